"""What JSX elements become: Markdown, or plain HTML for `plain_markdown` to finish."""

import html
import re
import textwrap

from redisnav.formats import mdx_props
from redisnav.formats.elements import Element, callout_label, code_block, content, indented, labelled
from redisnav.text.markdown.code import code_span, mask, unmask

_UNSEEN = {"head", "Head", "script", "style", "svg", "iframe", "BrowserOnly"}
_CALLOUTS = {"Note", "Tip", "Info", "Warning", "Caution", "Danger", "Important"}
_HTML = re.compile(
    r"a|b|strong|code|pre|sup|sub|del|summary|dl|dt|dd|caption|h[1-6]|table|thead|tbody|tfoot|tr|th|td|math|semantics|annotation"
    r"|m(?:[ino]|row|text|su[bp]|subsup|frac|sqrt|root|over|under|underover|table|t[rd])"
)
_FIELD = re.compile(r"\w*(?:Field|Param|Parameter|Property|Prop|Option|Argument|Attribute)")
_KEPT_ATTRIBUTES = ("href", "id", "colspan", "rowspan", "src", "alt", "encoding")


def render(element: Element) -> str:
    """Return an element as Markdown or HTML. An unknown component gives its title, its text attributes and its body."""
    element.body = element.body or element.named.get("children", "")
    match element.name:
        case name if name in _UNSEEN:
            return ""
        case name if name in _CALLOUTS:
            return _titled(callout_label(name, element.argument("title")), element)
        case "Admonition" | "Callout" | "Aside":
            return _titled(callout_label(element.argument("type") or "note", element.argument("title")), element)
        case "TabItem" | "Tab" | "Tabs.Tab":
            return _titled(element.argument("label", "title", "value", "name"), element)
        case "Tabs":
            return content(element)
        case name if name.endswith("Badge"):
            label = element.body.strip() or element.argument("text", "label", "content", "title")
            return label and f"({label})"
        case name if _FIELD.fullmatch(name) and (field := mdx_props.field(element.named)):
            text = " ".join(filter(None, [element.named.get("description"), content(element).strip()]))
            return f"\n\n{element.indent}{field}{': ' if text else ''}{text}\n\n{element.indent}"
        case name if name == "CodeBlock" or (name[:1].isupper() and element.named.get("code")):
            written = unmask(element.named.get("code") or element.body).strip("\n ")
            code = mask(code_block(written, element.argument("language", "lang"), element))
            return f"**{element.named['title']}**\n{code}" if element.named.get("title") else code
        case "Link":
            return _html(Element("a", named={"href": element.argument("to", "href")}, body=element.body))
        case "Heading" if re.fullmatch(r"h[1-6]", element.argument("as")):
            return _html(Element(element.named["as"], named=element.named, body=element.body))
        case "MethodEndpoint":
            return mask(code_span(f"{element.argument('method').upper()} {element.argument('path')}"))
        case "img" | "Image" | "ThemedImage":
            return _opening_tag("img", element) if element.named.get("src") else element.argument("alt")
        case "br" | "hr":
            return f"<{element.name}>"
        case "p" if "\n" not in element.body:
            return _html(element)
        case "li":
            return "- " + indented(element.body.strip(), Element("li", indent="  "))
        case name if _HTML.fullmatch(name):
            return _html(element)
        case name if name[:1].isupper():
            return _component(element)
    return content(element)


def _component(element: Element) -> str:
    title = element.argument(*(name for name in mdx_props.TITLES if name != "name" or "Icon" not in element.name))
    described, listed = mdx_props.description(element, title), mdx_props.data(element)
    if not title and not listed and "\n" not in element.body:  # it may stand in a sentence
        return f"{element.body} ({described})" if element.body and described else element.body or described
    parts = filter(None, [described, listed, textwrap.dedent(element.body).strip("\n")])
    element.body = "\n" + "\n\n".join(parts) if described or listed else element.body
    if not title:
        return _titled("", element) if described or listed else content(element)
    return _titled(f"[{title}]({element.named['href']})" if element.named.get("href") else title, element)


def _titled(label: str, element: Element) -> str:
    paragraph_break = f"\n\n{element.indent}"
    return paragraph_break + labelled(label, element.body, element) + paragraph_break


def _html(element: Element) -> str:
    return f"{_opening_tag(element.name, element)}{element.body}</{element.name}>"


def _opening_tag(name: str, element: Element) -> str:
    kept = {key.lower(): value for key, value in element.named.items() if key.lower() in _KEPT_ATTRIBUTES}
    return f"<{name}" + "".join(f' {key}="{html.escape(html.unescape(value))}"' for key, value in kept.items()) + ">"

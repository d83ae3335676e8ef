"""Markdown that still reads well when cut into passages: no raw HTML, and no links defined elsewhere."""

import html
import re
from collections.abc import Callable

from markdownify import markdownify

from redisnav.errors import InvalidInput
from redisnav.markdown.blocks import block_tokens
from redisnav.markdown.code import code_span, fence, fenced_lines, mask, mask_code, unmask
from redisnav.sources.formats.allowance import Allowance

_ATTRIBUTES = r"(?:\s[^<>]{0,2000})?"
_WRAPPERS = (
    "a|abbr|article|aside|b|button|center|dd|details|div|dl|dt|em|figcaption|figure|font|i|ins|kbd|mark|nobr"
    "|ol|p|picture|section|small|source|span|strong|sub|sup|tt|u|ul|video|wbr"
)
# Only with real attributes: `<b>` is markup, but `<a number>` and `<source>` in prose are placeholders.
_WRAPPER = re.compile(
    rf"</(?:{_WRAPPERS}|li)\s*>"
    rf"|<(?!source>|section>)(?:{_WRAPPERS})(?:\s(?:[^<>=]{{0,200}}=[^<>]{{0,2000}}|open|markdown))?\s*/?>",
    re.IGNORECASE,
)
_DEFINITION = re.compile(
    r"^ {0,8}\[([^\[\]^][^\[\]]{0,200})\]:(?=\s)[ \t]*+\n?[ \t]*+"
    rf"(?!{mask('`')})<?([^\s<>]+)>?(?: +[\"'(].*)?[ \t]*$",
    re.MULTILINE,
)
_REFERENCE = re.compile(r"\[([^\[\]]{1,500})\](?:\[([^\[\]]{0,200})\]|(?![(:]))")
_LINKED_IMAGE = re.compile(r"\[(!\[[^\[\]]{0,500}\](?:[(\[][^()\[\]]{0,2000}[)\]])?)\]\[([^\[\]]{1,200})\]")
_ENTITY = re.compile(r"&(?!lt;|gt;|#124;|vert;|#6[02];)#?\w{2,8};")


def tidy(markdown: str) -> str:
    text = _replace("table", _table, mask_code(markdown))
    text = _without_html(_inline_references(_mask_indented_code(text)))
    return _squeeze_blank_lines(unmask(text)).strip("\n")


def attribute(tag: str, name: str) -> str:
    found = re.search(rf"(?<![\w-]){name}\s*=\s*(?:\"([^\"]*)\"|'([^']*)'|([^\s>]+))", tag, re.IGNORECASE)
    return next(filter(None, found.groups()), "") if found else ""


def _squeeze_blank_lines(text: str) -> str:
    kept = [""]
    for line, fenced in fenced_lines(text):
        if fenced or line.strip():
            kept.append(line)
        elif kept[-1]:
            kept.append("")
    return "\n".join(kept)


def _mask_indented_code(text: str) -> str:
    if not re.search(r"(?m)^(?: {4}|\t)[^\n<]*<", text):
        return text
    lines = text.split("\n")
    for token in block_tokens(unmask(text)):
        if token.type == "code_block" and token.map and token.level == 0:
            start, end = token.map
            lines[start:end] = map(mask, lines[start:end])
    return "\n".join(lines)


def _inline_references(text: str) -> str:
    def key(label: str) -> str:
        return " ".join(unmask(label).lower().split())

    def inline(match: re.Match[str]) -> str:
        target = targets.get(key(match[2] or match[1]))
        return allowance.spend(f"[{match[1]}]({target})") if target else match[0]

    allowance = Allowance()
    targets = {key(label): target for label, target in reversed(_DEFINITION.findall(text))}
    if not targets:
        return text
    return _REFERENCE.sub(inline, _LINKED_IMAGE.sub(inline, _DEFINITION.sub("", text)))


def _without_html(text: str) -> str:
    if "<" in text:
        text = re.sub(r"<!--(?:(?!<!--).)*?-->", "", text, flags=re.DOTALL)
        for names, convert in _ELEMENTS:
            text = _replace(names, convert, text)
        text = re.sub(rf"<img{_ATTRIBUTES}>", lambda tag: _image(tag[0]), text)
        text = re.sub(r"(?<!!)\[\]\(http[^\s()]*+\)|<input\s[^<>=]{0,200}+=[^<>]{0,2000}+>", "", text)
        text = re.sub(r"</?br\s*/?>|<hr\s*/?>", " ", text, flags=re.IGNORECASE)
        text = _WRAPPER.sub("", re.sub(rf"<li{_ATTRIBUTES}>", "- ", text))
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\xa0", " "), text)


def _replace(names: str, convert: Callable[[str, str], str], text: str) -> str:
    """Rewrite each innermost element, given its opening tag and its content."""
    element = rf"(<({names}){_ATTRIBUTES}>)((?:[^<]++|<(?!/?\2[\s>]))*+)</\2\s*>"
    return re.sub(element, lambda match: convert(match[1], match[3]), text, flags=re.IGNORECASE)


def _table(tag: str, content: str) -> str:
    try:
        markup = f"{tag}{content}</table>"
        table = markdownify(markup, escape_asterisks=False, escape_underscores=False, table_infer_header=True)
    except RecursionError:
        raise InvalidInput("an HTML table nests too deeply") from None
    return f"\n\n{table.strip()}\n\n"


def _code_text(content: str) -> str:
    return html.unescape(_WRAPPER.sub("", re.sub(r"</?(?:br|code)\b[^<>]*>", "", unmask(content))))


def _code(_: str, content: str) -> str:
    return content if "](" in content else mask(code_span(_code_text(content)))


def _bold(_: str, content: str) -> str:
    return f"**{content.strip().strip('*')}**" if content.strip() else content


def _link(tag: str, content: str) -> str:
    target = attribute(tag, "href")
    return f"[{' '.join(content.split())}]({target})" if target and content.strip() else content


def _image(tag: str) -> str:
    return f"![{attribute(tag, 'alt')}]({attribute(tag, 'src')})" if attribute(tag, "alt") else ""


def _heading(tag: str, content: str) -> str:
    anchor = attribute(tag, "id")
    return f"\n\n{'#' * int(tag[2])} {' '.join(content.split())}{f' {{#{anchor}}}' if anchor else ''}\n\n"


_ELEMENTS: list[tuple[str, Callable[[str, str], str]]] = [
    ("script|style|svg|iframe|select", lambda *_: ""),
    ("pre", lambda _, content: f"\n\n{mask(fence(_code_text(content)))}\n\n"),
    ("code", _code),
    ("b|strong", _bold),
    ("summary", lambda tag, content: _bold(tag, " ".join(content.split())) + "\n"),
    ("del", lambda _, content: f"~~{content}~~"),
    ("note", lambda _, content: f"**Note:** {content}"),
    ("a", _link),
    ("h[1-6]", _heading),
]

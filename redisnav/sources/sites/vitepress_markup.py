"""What VitePress adds to Markdown, as plain Markdown: containers, code groups, badges, snippets and Vue."""

import html
import posixpath
import re
import textwrap

from redisnav.formats import mdx_components
from redisnav.formats.document import Document
from redisnav.formats.elements import Element, Nesting, callout_label
from redisnav.formats.fences import plain_fences
from redisnav.formats.front_matter import FrontMatter
from redisnav.formats.includes import Includes
from redisnav.formats.line_ranges import between_markers, numbered_lines
from redisnav.text.markdown.code import fence, line_roles, mask, mask_code, unmask
from redisnav.text.markdown.sections import heading_text, slug

_INCLUDE = re.compile(r"<!--\s*+@include:\s*+([^#{}>\n]{1,300}?)(?:#([\w-]++))?(?:\{(\d*+),(\d*+)\})?\s*+-->")
_SNIPPET = re.compile(
    r"(?P<indent>[ \t]*+)<<< *+(?P<file>[^\s#{\[]++)(?:#(?P<region>[\w-]++))? *+(?:\{(?P<options>[^{}]*+)\})? *+"
    r"(?:\[(?P<title>.+)\])?\s*"
)
_REGION = re.compile(r"#(?:pragma )?(?:end ?)?region\b", re.IGNORECASE)
_CONTAINER = re.compile(r"(?m)^([ \t>]*+):{3,}+ *+([\w-]*+) *+(.{0,300}?)(?: ?\{\w[^{}\n]*\})?[ \t]*+$")
_WITHOUT_LABEL = {"", "code-group", "raw", "v-pre"}
_ALERT = re.compile(r"(?m)^([ \t]*+> *+)\[!(\w++)\](.*)")
_FENCE_TITLE = re.compile(r"(?<=[ \w}])\[([^\[\]\"]++)\]")
_CODE_MARK = re.compile(r" *(?://|#|<!--|/\*|--) ?\[!code ([^\]\n]++)\](?: ?(?:-->|\*/))?")
_CHANGES = {"++": "added", "--": "removed"}

_ATTRIBUTE = r"""([\w:@#.\[\]-]++)(?:\s*+=\s*+("[^"]{0,5000}+"|'[^']{0,5000}+'|[^\s<>"']++))?"""
_COMPONENT = re.compile(
    r"(?<![\w\\])<(?P<closing>/?)(?P<name>[A-Z][a-z][\w.]{0,80}+|[A-Z]{2,9}[a-z]\w{0,80}+|[a-z]++(?:-[a-z]++)++|template)"
    rf"(?P<props>(?:\s++{_ATTRIBUTE}){{0,50}}+)\s*+(?P<empty>/?)>"
    r"|</(?P<glued>[A-Z][\w.]{0,80}+|[a-z]++(?:-[a-z]++)++|template)>"
)
_THEME_BADGE = re.compile(r" ?<sup class=\"vt-badge ?([\w-]*+)\"(?: data-text=\"([^\"]*+)\")? ?(?:/>|></sup>)")
_THEME_BADGES = {"ts": "TypeScript", "dev-only": "dev only"}
_PREFERENCE = re.compile(r"(?m)^([ \t]*+)<div class=\"(options|composition)-api\">[ \t]*+$")
_INLINE_PREFERENCE = re.compile(r"(?<=</span>)(?=<span class=\"(?:options|composition)-api\">)")
_DEMO = re.compile(r"(?ms)^( *+)<div class=\"demo\"[^<>]*+>$(.{0,3000}?)^\1</div>")
_FRONT_MATTER_VALUE = re.compile(r"\{\{ *+\$frontmatter\.(\w++) *+\}\}")
_LINK_ATTRIBUTES = re.compile(r"(?<=\))\{(?:[.#][\w-]++ *+|[\w-]++=\"[^\"\n]*+\" *+)++\}")
_HEADING = re.compile(r"(?m)^(#{1,6} .{0,500}?)[ \t]*+(<Badge [^<>]*/>|<Badge[^<>]*+>[^<>]*+</Badge>)[ \t]*+$")


def to_markdown(document: Document, includes: Includes, root: str) -> str:
    """Convert a VitePress page. `root` is the folder that `@` stands for in the path of an include."""
    text = mask_code(_plain_code(_with_files(document.body, includes, root)))
    text = _FRONT_MATTER_VALUE.sub(lambda value: mask(document.front.text(value[1].lower())), text)
    text = _ALERT.sub(lambda alert: f"{alert[1]}**{callout_label(alert[2], alert[3])}**", _CONTAINER.sub(_label, text))
    text = _LINK_ATTRIBUTES.sub("", re.sub(r"(?im)^\[\[toc\]\]$", "", text))
    return "\n\n".join([*_home_page(document.front), unmask(_without_components(_vue_theme(text)))])


def _with_files(text: str, includes: Includes, root: str) -> str:
    def path(name: str) -> list[str]:
        is_from_root = name.startswith("@")
        return [posixpath.join(root if is_from_root else includes.folder, name.lstrip("@/" if is_from_root else ""))]

    def include(found: re.Match[str]) -> str:
        name, region, first, last = (unmask(part) for part in found.groups(""))

        def expand(body: str) -> str:
            part = numbered_lines(_region(body, region) if region else body, f"{first}-{last}")
            return _with_files(part, includes, root)

        return includes.read(path(name.strip()), expand)

    def snippet(found: re.Match[str]) -> str:
        code = includes.read(path(found["file"]), lambda body: _region(body, found["region"] or ""))
        named = re.search(r"(?:^| )([a-zA-Z][\w+#]*)", found["options"] or "")
        language = named[1] if named else posixpath.splitext(found["file"])[1][1:]
        title = f" [{found['title']}]" if found["title"] else ""
        return textwrap.indent(fence(textwrap.dedent(code), language + title), found["indent"]) if code else ""

    lines = (
        snippet(found) if role == "prose" and (found := _SNIPPET.fullmatch(line)) else line
        for line, role in line_roles(text)
    )
    return unmask(_INCLUDE.sub(include, mask_code("\n".join(lines))))


def _region(text: str, name: str) -> str:
    """Return the `#region` of this name, or else the section whose heading has this anchor.

    An empty name selects the whole text.
    """
    if not name:
        return text
    start, end = (rf"#(?:pragma )?{word}region +{re.escape(name)}(?![\w-])" for word in ("", "end ?"))
    if re.search(start, text, re.IGNORECASE):
        lines = between_markers(text, f"(?i){start}", f"(?i){end}" if re.search(end, text) else "(?i)#end ?region")
        return "\n".join(line for line in lines.split("\n") if not _REGION.search(line))
    words = r"\W+".join(map(re.escape, name.split("-")))
    heading = re.search(rf"(?im)^(#{{1,6}}) +(?:{words}|.*\{{#{re.escape(name)}\}}) *$", text)
    return re.split(rf"(?m)^#{{1,{len(heading[1])}}} ", text[heading.end() :])[0] if heading else ""


def _plain_code(text: str) -> str:
    """Turn a code tab's label into the fence's title, and `[!code ++]` and `[!code --]` into words."""
    lines = []
    for line, role in line_roles(text):
        if role == "opening":
            line = _FENCE_TITLE.sub(r' title="\1"', line)
        elif role == "code" and "[!code" in line:
            line = _CODE_MARK.sub(_code_mark, line)
        lines.append(line)
    return plain_fences("\n".join(lines))


def _code_mark(mark: re.Match[str]) -> str:
    change = _CHANGES.get(mark[1][:2])
    return mark[0].replace(f"[!code {mark[1]}]", change) if change else ""


def _label(container: re.Match[str]) -> str:
    indent, kind, title = container.groups()
    if kind in _WITHOUT_LABEL:
        return indent
    return f"{indent}\n{indent}**{title if kind == 'details' and title else callout_label(kind, title)}**\n{indent}"


def _vue_theme(text: str) -> str:
    """For the theme of Vue's own sites: spell out its badges, label its two API styles, and drop its demos."""
    text = _THEME_BADGE.sub(lambda badge: f" ({badge[2] or _THEME_BADGES.get(badge[1], badge[1])})", text)
    text = _PREFERENCE.sub(lambda block: f"{block[0]}\n\n{block[1]}**{block[2].capitalize()} API:**\n", text)
    return _DEMO.sub("", _INLINE_PREFERENCE.sub(" / ", text))


def _without_components(text: str) -> str:
    text = _HEADING.sub(_with_anchor, text)
    nesting = Nesting(_component)
    closed = set(re.findall(r"</([\w.-]++)", text))
    position = 0
    for tag in _COMPONENT.finditer(text):
        name = tag["name"] or tag["glued"]
        if tag["empty"] or "=" in (tag["props"] or "") or name in closed:  # or it is a type, or a mention
            nesting.text(text[position : tag.start()])
            position, is_closing = tag.end(), tag["closing"] or tag["glued"]
            if not is_closing:
                props = re.findall(_ATTRIBUTE, tag["props"])
                nesting.open(
                    Element(name, named={key: html.unescape(value.strip("\"'")) or "true" for key, value in props})
                )
            if is_closing or tag["empty"]:
                nesting.close(name)
    return nesting.result() + text[position:]


def _with_anchor(heading: re.Match[str]) -> str:
    """Give a heading that has a badge an explicit anchor, since VitePress leaves the badge out of the anchor."""
    title, _, explicit = heading[1].partition(" {#")
    anchor = explicit.rstrip("} ") or slug(heading_text(unmask(title.lstrip("# "))), "vitepress")
    return f"{title} {heading[2]} {{#{anchor}}}"


def _component(element: Element) -> str:
    if element.named.get("href") and (label := element.body.strip() or element.argument("title", "text")):
        return f"[{' '.join(label.split())}]({element.named['href']})"
    return mdx_components.render(element)


def _home_page(front: FrontMatter) -> list[str]:
    """Return the hero and the features, which the home layout takes from the front matter."""
    hero, features = front.table("hero"), front.get("features")
    listed = map(FrontMatter.of, features if isinstance(features, list) else [])
    lines = [f"# {hero.text('name')}" if hero.text("name") else "", hero.text("text"), hero.text("tagline")]
    return [*filter(None, lines), *(f"**{item.text('title')}** {item.text('details')}" for item in listed)]

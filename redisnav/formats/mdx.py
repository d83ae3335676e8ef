"""MDX as plain Markdown: imports, exports and JSX are gone, and the text that they show is kept."""

import posixpath
import re
import textwrap
from dataclasses import dataclass, field, replace

from redisnav.formats import mdx_components, mdx_props
from redisnav.formats.api_objects import FROM_SOURCE_CODE
from redisnav.formats.document import Converted, Document
from redisnav.formats.elements import Element, Nesting, callout_label, indented
from redisnav.formats.fences import plain_fences
from redisnav.formats.includes import Includes
from redisnav.formats.plain_markdown import plain_markdown
from redisnav.formats.raw_html import mentioned_tags
from redisnav.text.markdown.blocks import block_tokens
from redisnav.text.markdown.code import line_roles, mask, mask_code, unmask

_STRING = r"""(?:"(?:[^"\\\n]|\\.){0,2000}+"|'(?:[^'\\\n]|\\.){0,2000}+'|`[^`]{0,50000}+`)"""


def _braces(depth: int) -> str:
    inner = f"|{_braces(depth - 1)}" if depth else ""
    return rf"""\{{(?:[^{{}}"'`/]{{1,2000}}+|/\*[^*]{{0,5000}}+\*/|{_STRING}|["'`/]{inner}){{0,1000}}+\}}"""


BRACES = _braces(8)
_VALUE = rf"""(?:"[^"]{{0,5000}}+"|'[^']{{0,5000}}+'|{BRACES}|[\w%#.-]++)"""
_PROP = re.compile(rf"([\w:-]++)(?:\s*+=\s*+({_VALUE}))?|{BRACES}")
_TOKEN = re.compile(
    r"(?P<script>^(?:import\s++(?:[\"'{*]|\w++(?:\s*+,\s*+[{*]|\s++from\s++[\"']))"
    r"|export\s++(?:[{*]|(?:const|let|var|function|default|class|async)\s)))"
    r"|\\(?P<escaped>[{}])|\\<|<!--(?s:(?!<!--).)*?-->"
    r"|<(?P<closing>/?)(?P<name>[A-Za-z][\w.-]{0,80}+|(?=>))"
    rf"(?P<props>(?:\s++(?:[\w:-]++(?:\s*+=\s*+{_VALUE})?|{BRACES})){{0,100}}+)\s*+(?P<empty>/?)>"
    rf"|(?P<expression>{BRACES})",
    re.MULTILINE,
)
_SCRIPT_PART = re.compile(rf"{_STRING}|//.*|[(\[{{}}\])]|\n[ \t]*+\n")
_DEFAULT_IMPORT = re.compile(r"import\s++(\w++)[^\"'\n;]{0,200}[\"']([^\"'\n]++)[\"']")
_ADMONITION = re.compile(r"^([ \t>]*+):{3,}+ ?(?:([a-zA-Z][\w-]*+)(?:\[(.*)\])?(?:\{.*\})?(.*)|[ \t]*+$)", re.M)
_SOURCE_COMMENT = re.compile(r"^[ \t]*+\[[\w, ]++\]\(docblock://[^\s()]*+\)", re.MULTILINE)
_FENCE_LINE = re.compile(r"(?P<indent>[ \t]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(?P<marks>`{3,})(?P<info>[^`]*)")
_RAW_LOADER = "!!raw-loader!"


def convert(document: Document, includes: Includes) -> Converted:
    return Converted(plain_markdown(to_markdown(document, includes)))


def to_markdown(document: Document, includes: Includes) -> str:
    values = {f"frontmatter.{key}": document.front.text(key) for key in document.front}
    return Mdx(values, includes, has_indented_code=document.suffix != ".mdx").to_markdown(document.body)


@dataclass
class Mdx:
    """One file's conversion."""

    values: dict[str, str] = field(default_factory=dict)
    """What expressions such as `frontMatter.title` stand for."""
    includes: Includes | None = None
    has_indented_code: bool = False
    _imports: dict[str, str] = field(default_factory=dict, init=False)
    _tab_labels: list[list[str]] = field(default_factory=list, init=False)

    def to_markdown(self, text: str) -> str:
        text = text if self.has_indented_code else _with_fences_aligned(text)
        masked = mask_code(plain_fences(_unwrap_live_fences(text)))
        masked, generated = _SOURCE_COMMENT.subn("", _ADMONITION.sub(_admonition, masked))
        if generated and self.includes:
            self.includes.notes[FROM_SOURCE_CODE] += generated
        markdown = unmask(self._expand(masked))
        return markdown if self.has_indented_code else _outdent(markdown)

    def _expand(self, text: str) -> str:
        nesting = Nesting(self._render)
        closed = set(re.findall(r"</([\w.-]*+)", text))
        mentioned = mentioned_tags(text)
        position = 0
        while token := _TOKEN.search(text, position):
            nesting.text(text[position : token.start()])
            position = token.end()
            if token["script"]:
                position = _end_of_script(text, token.start())
                self._imports.update(_DEFAULT_IMPORT.findall(text, token.start(), position))
            elif token["expression"]:
                nesting.text(self._expression(token))
            elif token.start() in mentioned:
                nesting.text(token[0])
            elif token["name"] is None or not (token["empty"] or "=" in token["props"] or token["name"] in closed):
                nesting.text(token["escaped"] or token[0])  # `<T>` with no closing tag is a placeholder
            else:
                if not token["closing"]:
                    nesting.open(self._element(token["name"], token["props"]))
                if token["closing"] or token["empty"]:
                    nesting.close(token["name"])
                    del self._tab_labels[len(self._tab_labels) - (token["name"] == "Tabs") :]
        return nesting.result() + text[position:]

    def _props(self, text: str) -> dict[str, str]:
        return {name: self._prop(value) for name, value in _PROP.findall(text) if name}

    def _prop(self, written: str) -> str:
        """Return an attribute's value as text: "true" if it has none, and an array or an object as it is written."""
        if not written.startswith("{"):
            return written.strip("\"'") if written else "true"
        code = unmask(written[1:-1]).strip()
        return self._evaluate(code) or (code if re.fullmatch(r"(?s)[\[{].*|[-\d.]+|true|false", code) else "")

    def _element(self, name: str, props: str) -> Element:
        """Make the element for an opening tag. A tab with no label takes the next of the enclosing `<Tabs items=…>`."""
        element = Element(name, named=self._props(props))
        if name == "Tabs":
            self._tab_labels.append(mdx_props.listed(element.named.pop("items", "")))
        elif name in ("Tab", "Tabs.Tab") and self._tab_labels and self._tab_labels[-1]:
            element.named.setdefault("label", self._tab_labels[-1].pop(0))
        return element

    def _expression(self, token: re.Match[str]) -> str:
        code = token[0][1:-1].strip()
        if anchor := re.fullmatch(r"/\*\s*+(#[^\s*]++)\s*+\*/", code):
            return f"{{{anchor[1]}}}"
        if (value := self._evaluate(code)) is not None:
            return mask(value)
        # Other braces are text: an anchor, mathematics, or a placeholder in a path.
        is_script = re.match(r"/[*/]|props\.|frontMatter\.", code) or re.search(r"=>|&&|</|/>|require\(", code)
        return "" if is_script else token[0]

    def _evaluate(self, code: str) -> str | None:
        code = unmask(code).strip()
        if re.fullmatch(_STRING, code):
            return re.sub(r"\\([\"'`\\$])", r"\1", code[1:-1])
        if self._imports.get(code, "").startswith(_RAW_LOADER) and self.includes:
            return self.includes.read([_imported_file(self._imports[code], self.includes)])
        return self.values.get(code.lower())

    def _render(self, element: Element) -> str:
        target = self._imports.get(element.name, "")
        if not (self.includes and target.endswith((".md", ".mdx"))):
            return mdx_components.render(element)
        props = {"children": element.body, **element.named}
        partial = replace(self, values={f"props.{name.lower()}": value for name, value in props.items()})
        return indented(self.includes.read([_imported_file(target, self.includes)], partial.to_markdown), element)


def _imported_file(target: str, includes: Includes) -> str:
    target = target.removeprefix(_RAW_LOADER)
    return target.removeprefix("@site/") if target.startswith("@site/") else posixpath.join(includes.folder, target)


def _end_of_script(text: str, start: int) -> int:
    """Return where a block of imports and exports ends: at the first blank line outside brackets."""
    depth = 0
    for part in _SCRIPT_PART.finditer(text, start):
        depth += (part[0] in "([{") - (part[0] in ")]}")
        # A bracket left open must not swallow the page, so only an indented or closing line goes on.
        if part[0].startswith("\n") and (depth <= 0 or text[part.end() : part.end() + 1] not in " \t})]"):
            return part.start()
    return len(text)


def _admonition(match: re.Match[str]) -> str:
    indent, kind, bracketed, rest = match.groups()
    if not kind:
        return indent
    return f"{indent}\n{indent}**{callout_label(kind, bracketed or rest.rstrip(': '))}**\n{indent}"


def _unwrap_live_fences(text: str) -> str:
    """Remove the marks of `mdx-code-block` fences. They only hide MDX from editors, and the site runs their content."""
    lines: list[str] = []
    is_live = False
    for line, role in line_roles(text):
        if role == "opening":
            is_live = line.rstrip().endswith("mdx-code-block")
        lines.append("" if is_live and role in ("opening", "closing") else line)
    return "\n".join(lines)


def _with_fences_aligned(text: str) -> str:
    """MDX closes a fence however deeply its end is indented, where Markdown would read on to the end of the page."""
    lines = text.split("\n")
    opening = None
    for number, line in enumerate(lines):
        fence = _FENCE_LINE.fullmatch(line) if "```" in line else None
        if fence and not opening:
            opening = fence
        elif fence and opening and not fence["info"].strip() and fence["marks"].startswith(opening["marks"]):
            lines[number] = " " * len(opening["indent"].expandtabs(4)) + fence["marks"]
            opening = None
    return "\n".join(lines)


def _outdent(markdown: str) -> str:
    """Dedent the blocks that Markdown would take for code, since MDX has no indented code."""
    lines = markdown.split("\n")
    for token in block_tokens(markdown):
        if token.type == "code_block" and token.map and token.level == 0:
            start, end = token.map
            lines[start:end] = textwrap.dedent("\n".join(lines[start:end])).split("\n")
    return "\n".join(lines)

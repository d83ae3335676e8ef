"""The HTML that Atlassian's editors produce, as Markdown that keeps all of its text."""

import re
import textwrap
from collections import Counter, defaultdict
from itertools import takewhile
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag
from bs4.builder import HTMLTreeBuilder
from bs4.element import PageElement
from markdownify import MarkdownConverter

from redisnav.errors import InvalidInput
from redisnav.markdown.code import code_span, fence, fenced_lines
from redisnav.markdown.tables import Cell, markdown_table

MAX_DEPTH = 100
MAX_TAGS = 100_000

# Only what would be read as markup is escaped, so that `max_memory` and `a < b` stay as they were typed.
_INLINE_MARKUP = re.compile(r"[`*\[\]]|\\(?![^\W_])|(?<![^\W_])_|_(?![^\W_])|<(?!\s)|&(?=#?\w+;)|~(?=~|$)|^~|(?<=\{)#")
_BLOCK_MARKUP = re.compile(r"^(\s*(?:\d{1,9}(?=[.)](?:\s|$)))?)((?<=\d)[.)]|[-+#=>|~])")
# Beautiful Soup takes quadratic time over void elements, such as `<br>`, unless they close themselves.
_VOID_NAMES = "|".join(HTMLTreeBuilder().empty_element_tags or ())
_OPEN_VOID = re.compile(rf'(<(?:{_VOID_NAMES})(?=[\s>])(?:[^<>"]|"[^"<]*")*+)(?<!/)>', re.IGNORECASE)
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "s": "~~", "del": "~~"}
_LINKS = {"a", "ac:link"}
_LINK_SCHEMES = {"http", "https", "mailto", "ftp", "tel"}


def attribute(element: Tag | None, name: str) -> str:
    return str(element.get(name) or "") if element else ""


def block(text: str) -> str:
    return f"\n\n{text.strip()}\n\n" if text.strip() else ""


class HtmlConverter(MarkdownConverter):
    """Converts one document. markdownify calls `convert_<tag>` with the element and its converted content.

    In `parent_tags`, `_inline` marks a table cell or a heading, and `_noformat` marks code.
    """

    def __init__(self, url: str) -> None:
        super().__init__(heading_style="atx", wrap=True, wrap_width=None)
        self.url = url
        self._cells: defaultdict[int, list[Cell]] = defaultdict(list)
        self._rows: defaultdict[int, list[list[Cell]]] = defaultdict(list)
        self._items: Counter[int] = Counter()

    def to_markdown(self, html: str) -> str:
        if html.count("<") > MAX_TAGS:
            raise InvalidInput(f"it is over the limit of {MAX_TAGS:,} tags")
        try:
            document = BeautifulSoup(_OPEN_VOID.sub(r"\1 />", f"<div>{html}</div>"), "html.parser")
            _check_depth(document)
            return _single_spaced(self.convert_soup(document))
        except (ParserRejectedMarkup, ValueError):
            raise InvalidInput("its markup is malformed") from None

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return _INLINE_MARKUP.sub(r"\\\g<0>", text)

    def process_text(self, el: Any, parent_tags: Any = None) -> str:
        text: str = super().process_text(el, parent_tags)  # type: ignore[misc]
        if text.endswith("!") and "_noformat" not in parent_tags and _precedes_link(el):
            text = text[:-1] + r"\!"  # or the link would become an image
        return text if _is_inline_text(el.previous_sibling) else self._not_a_block(text, parent_tags)

    def literal(self, text: str, parent_tags: set[str]) -> str:
        """Text that comes from an attribute or a parameter, and must not be read as markup."""
        line = " ".join(text.split())
        return line if "_noformat" in parent_tags else self._not_a_block(self.escape(line, parent_tags), parent_tags)

    def link(self, label: str, href: str, parent_tags: set[str]) -> str:
        target = self._absolute(href)
        if not target or not parent_tags.isdisjoint({"_noformat", *_LINKS}):
            return label
        if "\n\n" in label:
            return block(label) + block(self.link("", href, parent_tags))
        before, after = (" " if edge.isspace() else "" for edge in (label[:1], label[-1:]))
        return f"{before}[{' '.join(label.split()) or self.escape(target, parent_tags)}]({target}){after}"

    def code_block(self, code: str, language: str, parent_tags: set[str]) -> str:
        if "_noformat" in parent_tags or not code.strip():
            return code
        if "_inline" in parent_tags:
            return f" {code_span(code)} "
        language = language.strip().lower()
        is_named = language != "none" and re.fullmatch(r"[\w+#.-]+", language)
        return block(fence(re.sub(r"\r\n?", "\n", code), language if is_named else ""))

    def list_item(self, marker: str, text: str, parent_tags: set[str], box: str = "") -> str:
        if not (text := text.strip()):
            return ""
        if "_inline" in parent_tags:
            return f" {marker} {box}{text} "
        if box and re.match(r"```|[-#>|]|\d+\. ", text):
            box = f"{box.strip()}\n\n"
        indent = " " * (len(marker) + 1)
        return f"\n{marker} {textwrap.indent(box + text, indent).lstrip()}\n"

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return self.link(text, attribute(el, "href"), parent_tags)

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return self.image(attribute(el, "alt"), attribute(el, "src"), parent_tags) + text

    def image(self, description: str, source: str, parent_tags: set[str]) -> str:
        label, target = self.literal(description, parent_tags), self._absolute(source)
        return f"![{label}]({target})" if target and "_noformat" not in parent_tags else label

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        language = re.search(r"\b(?:code|language)-([\w+#]+)", attribute(el, "class"))
        return self.code_block(text, language[1] if language else "", parent_tags)

    def convert_code(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_noformat" in parent_tags or not text.strip():
            return text
        before, after = (" " if edge.isspace() else "" for edge in (text[0], text[-1]))
        if isinstance(el.previous_sibling, Tag) and el.previous_sibling.name != "br":
            before = " "  # the backticks of two spans that touch would run together
        return f"{before}{code_span(text)}{after}"

    convert_kbd = convert_samp = convert_code

    def convert_b(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        marks = _EMPHASIS[el.name]
        if "\n" in text or "_noformat" in parent_tags or not text.strip() or marks in map(_EMPHASIS.get, parent_tags):
            return text
        before, after = (" " if edge.isspace() else "" for edge in (text[0], text[-1]))
        return f"{before}{marks}{text.strip()}{marks}{after}"

    convert_strong = convert_i = convert_em = convert_s = convert_del = convert_b

    def convert_blockquote(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_inline" in parent_tags or "_noformat" in parent_tags:
            return f" {text.strip()} "
        return (
            block("\n".join(f"> {line}" if line else ">" for line in text.strip().split("\n"))) if text.strip() else ""
        )

    def as_block(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {text.strip()} " if "_inline" in parent_tags else block(text)

    convert_ul = convert_ol = convert_dt = convert_dd = convert_summary = convert_caption = convert_video = as_block

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if el.parent is None or el.parent.name != "ol":
            return self.list_item("-", text, parent_tags)
        number = _number(el.parent, "start") + self._items[id(el.parent)]
        self._items[id(el.parent)] += 1
        return self.list_item(f"{number}.", text, parent_tags)

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if el.parent is None or el.parent.name != "tr" or "table" not in parent_tags:
            return f" {text} "
        cell = Cell(" ".join(text.split()), el.name == "th", _number(el, "colspan"), _number(el, "rowspan"))
        self._cells[id(el.parent)].append(cell)
        return ""

    convert_th = convert_td

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if cells := self._cells.pop(id(el), None):
            self._rows[id(el.find_parent("table"))].append(cells)
        return text

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        rows = self._rows.pop(id(el), [])
        if "_inline" in parent_tags or "_noformat" in parent_tags:
            return f" {text} {'; '.join(', '.join(cell.text for cell in row) for row in rows)} "
        return block(text) + block(markdown_table(rows) if rows else "")

    def _not_a_block(self, text: str, parent_tags: set[str]) -> str:
        return _BLOCK_MARKUP.sub(r"\1\\\2", text) if parent_tags.isdisjoint({"_inline", "_noformat"}) else text

    def _absolute(self, href: str) -> str:
        try:
            target = urljoin(self.url, href.strip()) if href.strip() else ""
            is_followable = urlsplit(target).scheme in _LINK_SCHEMES
        except ValueError:
            return ""
        return quote(target, safe="%/:?#@!$&+,;=~", errors="replace") if is_followable else ""


def _is_inline_text(node: object) -> bool:
    """Whether what comes after `node` is sure not to start a line."""
    if not isinstance(node, Tag) or not node.get_text().strip():
        return False
    return all(element.name in (*_EMPHASIS, "a", "code", "span") for element in (node, *node.find_all()))


def _precedes_link(node: PageElement) -> bool:
    opened = takewhile(lambda element: isinstance(element, Tag), node.next_elements)
    return any(isinstance(element, Tag) and element.name in _LINKS for element in opened)


def _check_depth(document: BeautifulSoup) -> None:
    depths = {id(document): -1}
    for element in document.find_all():
        depths[id(element)] = depths[id(element.parent)] + 1
    if max(depths.values()) > MAX_DEPTH:
        raise InvalidInput(f"its elements are nested deeper than the limit of {MAX_DEPTH}")


def _single_spaced(markdown: str) -> str:
    lines: list[str] = []
    for line, is_code in fenced_lines(markdown.strip()):
        if is_code or line.strip():
            lines.append(line)
        elif lines and lines[-1]:
            lines.append("")
    return "\n".join(lines)


def _number(element: Tag, name: str) -> int:
    value = attribute(element, name)
    return int(value) if re.fullmatch(r"[1-9][0-9]{0,5}", value) else 1

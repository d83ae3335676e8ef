"""The one way from HTML to Markdown: for pages, raw HTML in Markdown, PDF, Word and Atlassian's editors."""

import re
import textwrap
from collections import Counter, defaultdict
from itertools import takewhile
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from bs4 import Tag
from bs4.element import PageElement
from markdownify import MarkdownConverter

from redisnav.errors import InvalidInput
from redisnav.text.markdown.code import code_span, fence, single_spaced
from redisnav.text.markdown.formulas import formula, script
from redisnav.text.markdown.html_code import code_language, code_text, is_code_block
from redisnav.text.markdown.html_tree import attribute, classes, one_line, parse_html
from redisnav.text.markdown.tables import Cell, markdown_table

# Only what would be read as markup is escaped, so that `max_memory` and `a < b` stay as they were typed.
_INLINE_MARKUP = re.compile(r"[`*\[\]]|\\(?![^\W_])|(?<![^\W_])_|_(?![^\W_])|<(?!\s)|&(?=#?\w+;)|~(?=~|$)|^~|(?<=\{)#")
_BLOCK_MARKUP = re.compile(r"^(\s*(?:\d{1,9}(?=[.)](?:\s|$)))?)((?<=\d)[.)]|[-+#=>|~])")
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "s": "~~", "del": "~~", "strike": "~~"}
_LINKS = {"a", "ac:link"}
_LINK_SCHEMES = {"http", "https", "mailto", "ftp", "tel"}
_TO_THE_END = 1_000_000


def block(text: str) -> str:
    return f"\n\n{text.strip()}\n\n" if text.strip() else ""


class HtmlConverter(MarkdownConverter):
    """Converts one document. markdownify calls `convert_<tag>` with the element and its converted content.

    In `parent_tags`, `_inline` marks a table cell or a heading, and `_noformat` marks code.
    """

    block_markup = _BLOCK_MARKUP
    """Matches text that would start a Markdown block. A backslash is put between its two groups."""

    def __init__(self, url: str = "") -> None:
        """Links are made absolute against `url`, if there is one."""
        super().__init__(heading_style="atx", wrap=True, wrap_width=None)
        self.url = url
        self._cells: defaultdict[int, list[Cell]] = defaultdict(list)
        self._rows: defaultdict[int, list[list[Cell]]] = defaultdict(list)
        self._items: Counter[int] = Counter()

    def to_markdown(self, xhtml: str) -> str:
        return self.tree_to_markdown(parse_html(f"<div>{xhtml}</div>", "html.parser"))

    def tree_to_markdown(self, content: Tag) -> str:
        try:
            return single_spaced(self.convert_soup(content).strip())
        except ValueError:
            raise InvalidInput("its markup is malformed") from None

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return _INLINE_MARKUP.sub(r"\\\g<0>", text)

    def process_text(self, el: Any, parent_tags: Any = None) -> str:
        text = self.plain(el, parent_tags)
        if text.endswith("!") and "_noformat" not in parent_tags and _precedes_link(el):
            text = text[:-1] + r"\!"  # or the link would become an image
        return text if _is_inline_text(el.previous_sibling) else self._not_a_block(text, parent_tags)

    def plain(self, el: Any, parent_tags: set[str]) -> str:
        """A text node, escaped, with its white space collapsed."""
        return str(super().process_text(el, parent_tags))  # type: ignore[misc]

    def unseen(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return ""

    def literal(self, text: str, parent_tags: set[str]) -> str:
        """Escape text from an attribute or a parameter, so that it is not read as markup."""
        line = " ".join(text.split())
        return line if "_noformat" in parent_tags else self._not_a_block(self.escape(line, parent_tags), parent_tags)

    def link(self, label: str, href: str, parent_tags: set[str]) -> str:
        target = self._target(href)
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
        label, target = self.literal(description, parent_tags), self._target(source)
        return f"![{label}]({target})" if target and "_noformat" not in parent_tags else label

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:
        if not text.strip() or not parent_tags.isdisjoint({"_inline", "_noformat"}):
            return f" {text} "
        title = re.sub(r"(?<!\S)#+$", r"\\\g<0>", " ".join(text.split()))  # closing marks would be dropped
        anchor = self.anchor(el, parent_tags)
        return block(f"{'#' * min(max(n, 1), 6)} {title}{f' {{#{anchor}}}' if anchor else ''}")

    def anchor(self, heading: Tag, parent_tags: set[str]) -> str:
        is_section = parent_tags.isdisjoint({"blockquote", "li"})
        return attribute(heading, "id") if is_section and re.fullmatch(r"[^\s{}]+", attribute(heading, "id")) else ""

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return self.code_block(code_text(el).rstrip(), code_language(el), parent_tags)

    def convert_div(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return (self.convert_pre if is_code_block(el) else self.as_block)(el, text, parent_tags)

    def convert_code(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_noformat" not in parent_tags and is_code_block(el):
            return self.convert_pre(el, text, parent_tags)
        if "_noformat" in parent_tags or not text.strip():
            return text
        before, after = (" " if edge.isspace() else "" for edge in (text[0], text[-1]))
        if isinstance(el.previous_sibling, Tag) and el.previous_sibling.name != "br":
            before = " "  # the backticks of two spans that touch would run together
        return f"{before}{code_span(text)}{after}"

    convert_kbd = convert_samp = convert_code

    def convert_tt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return self.convert_code(el, el.get_text(), parent_tags)

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """A footnote's mark goes in parentheses, so that it is not read as part of a number."""
        words = text.strip()
        before = el.previous_sibling.get_text() if el.previous_sibling else ""
        is_note = re.fullmatch(r"\[\W*\w{1,3}\W*\]\(\S*\)", words) or "#" in attribute(el.find_parent("a"), "href")
        if words and is_note:
            return f"{' ' if before[-1:].strip() else ''}(note {words})"
        after = el.next_sibling.get_text() if el.next_sibling and not isinstance(el.next_sibling, Tag) else ""
        return script(text, before, after, is_raised=el.name == "sup")

    convert_sub = convert_sup

    def convert_math(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return self.literal(formula(el), parent_tags)

    def convert_span(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Drop KaTeX's drawing of a formula, which repeats its MathML, and replace an icon by its `aria-label`."""
        if "katex-html" in classes(el) and el.find_previous_sibling(class_="katex-mathml"):
            return ""
        return text if text.strip() else self.literal(attribute(el, "aria-label"), parent_tags) or text

    def convert_svg(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if attribute(el, "aria-hidden") == "true":
            return ""
        label = attribute(el, "aria-label") or " ".join(map(one_line, el.find_all(["title", "text"])))
        return f" {self.literal(label, parent_tags)} " if label.strip() else ""

    def convert_input(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        is_box = attribute(el, "type").lower() == "checkbox" and not parent_tags.isdisjoint({"li", "td"})
        return ("[x]" if el.has_attr("checked") else "[ ]") + text if is_box else text

    def convert_button(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Put a space between adjacent buttons or labels, which the page separates only with CSS."""
        return f" {text}" if isinstance(el.previous_sibling, Tag) else text

    convert_label = convert_option = convert_button

    def convert_b(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        marks = _EMPHASIS[el.name]
        if "\n" in text or "_noformat" in parent_tags or not text.strip() or marks in map(_EMPHASIS.get, parent_tags):
            return text
        before, after = (" " if edge.isspace() else "" for edge in (text[0], text[-1]))
        return f"{before}{marks}{text.strip()}{marks}{after}"

    convert_strong = convert_i = convert_em = convert_s = convert_del = convert_strike = convert_b

    def convert_blockquote(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_inline" in parent_tags or "_noformat" in parent_tags:
            return f" {text.strip()} "
        return (
            block("\n".join(f"> {line}" if line else ">" for line in text.strip().split("\n"))) if text.strip() else ""
        )

    def as_block(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {text.strip()} " if "_inline" in parent_tags else block(text)

    convert_ul = convert_ol = convert_dt = convert_dd = convert_summary = convert_caption = convert_video = as_block
    convert_aside = convert_details = convert_figure = convert_figcaption = convert_address = convert_center = as_block
    convert_header = convert_footer = convert_main = convert_form = convert_fieldset = convert_legend = as_block

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if el.parent is None or el.parent.name != "ol":
            return self.list_item("-", text, parent_tags)
        number = _number(el.parent, "start") + self._items[id(el.parent)]
        self._items[id(el.parent)] += 1
        return self.list_item(f"{number}.", text, parent_tags)

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if el.parent is None or el.parent.name != "tr" or "table" not in parent_tags:
            return f" {text} "
        rows = _TO_THE_END if attribute(el, "rowspan") == "0" else _number(el, "rowspan")
        cell = Cell(" ".join(text.split()), el.name == "th", _number(el, "colspan"), rows)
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
        return block(text) + block(markdown_table(rows, has_header=self.is_header(rows[0])) if rows else "")

    def is_header(self, first_row: list[Cell]) -> bool:
        return all(cell.is_header for cell in first_row)

    def _not_a_block(self, text: str, parent_tags: set[str]) -> str:
        return self.block_markup.sub(r"\1\\\2", text) if parent_tags.isdisjoint({"_inline", "_noformat"}) else text

    def _target(self, href: str) -> str:
        try:
            target = urljoin(self.url, href.strip()) if href.strip() else ""
            is_followable = urlsplit(target).scheme in _LINK_SCHEMES or not (self.url or urlsplit(target).scheme)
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


def _number(element: Tag, name: str) -> int:
    value = attribute(element, name).strip()
    return int(value) if re.fullmatch(r"[1-9][0-9]{0,5}", value) else 1

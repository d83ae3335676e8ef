"""The raw HTML in a Markdown text, as Markdown. Prose that merely mentions a tag, or `Vec<U>`, stays as it is.

The text comes with its code masked, and leaves so.
"""

import html
import re
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from bs4 import Tag

from redisnav.formats.html_page import settle_anchor
from redisnav.formats.html_prose import ProseConverter
from redisnav.text.markdown.code import mask, unmask
from redisnav.text.markdown.html_tree import HEADING, VOID_ELEMENTS, check_tag_count, parse_html


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_UNSEEN = _names("script style select iframe svg")
_WHOLE = _UNSEEN | _names("table pre code dl ul ol math summary h1 h2 h3 h4 h5 h6")
"""Elements that are converted as one piece even if they hold blank lines.

Any other element with a blank line in it is taken to wrap Markdown.
"""
_BLOCKS = _names("article aside blockquote center dd details div dt figcaption figure footer form header li p section")
_PARTS = _names("caption col colgroup option tbody td tfoot th thead tr")
_INLINE = _names(
    "a abbr audio b big br button cite del dfn em font hr i img input ins kbd label mark nobr note picture q s samp"
    " small source span strike strong sub sup tt u var video wbr"
)
_ELEMENTS = _WHOLE | _BLOCKS | _PARTS | _INLINE
_OPTIONAL_END = _PARTS | _names("p li dt dd")
_FOREIGN = ("svg", "math", "script", "style")

_TAG = re.compile(
    r"(?<!\\)<(?P<closing>/?)(?P<name>[a-zA-Z][a-zA-Z0-9]{0,12}+)"
    r"""(?P<attributes>\s(?:"[^"]{0,5000}+"|'[^'\n]{0,2000}+'|[^<>]){0,2000}+|/)?>"""
)
_REAL_ATTRIBUTES = re.compile(r"=|^\s*(?:open|markdown|hidden|setup|scoped|module|controls|v-\w+)\b")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_BLANK_LINE = re.compile(r"\n[ \t>]*+\n")
_LINE_OPENING = re.compile(r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)]) +)?")
_FENCE = mask("```")
_MARKDOWN_BLOCK = re.compile(rf"\n[ \t]*+(?:\n|[{mask('`~')}]{{3}}|[-*+] |\d{{1,9}}[.)] |#{{1,6}} |\||> )")
_NEARBY = 500  # how far along a line to look, so that a very long one takes linear time


@dataclass
class _Tag:
    name: str
    start: int
    end: int
    paragraph: int
    is_closing: bool
    is_empty: bool
    has_attributes: bool
    before: str
    after: str
    """The rest of its line, on either side."""
    partner: "_Tag | None" = None

    @property
    def starts_line(self) -> bool:
        return bool(_LINE_OPENING.fullmatch(self.before)) or self.before.rstrip().endswith(">")

    @property
    def is_mentioned(self) -> bool:
        """Whether the tag stands in a sentence like a word, as in "use a <div> here"."""
        follows_word = not self.starts_line and re.search(r"[^\s|]\s+$|[(\"'“]$", self.before[-20:])
        precedes_word = re.match(r" +\w|[.,;:)\"'”]", self.after)
        if self.starts_line:
            return bool(precedes_word) and self.name in _UNSEEN and not (self.has_attributes or self.is_closing)
        return bool(follows_word) and (bool(precedes_word) or not (self.after.strip() or self.is_closing))

    @property
    def is_markup(self) -> bool:
        if self.partner or self.name in ("br", "hr", "wbr", "nobr") or self.is_empty:
            return True
        if self.is_closing or self.has_attributes:
            return not self.is_mentioned and self.name not in _UNSEEN
        is_alone = self.starts_line and not self.after.strip() and self.name in _BLOCKS
        if self.name == "li" and "<ul>" in self.before:
            return True
        is_type = self.name == "p" and self.before[-1:].isalnum() and not self.after[:1].isalnum()  # `Parser<P>`
        return is_alone or (self.name in _OPTIONAL_END - {"option", "col"} and not self.is_mentioned and not is_type)


def without_html(text: str) -> str:
    if "<" not in text:
        return text
    text = _COMMENT.sub(_comment, text)
    tags = [tag for tag in _paired(_tags(text)) if tag.is_markup]
    pieces: list[str] = []
    position, margin = 0, ""
    for index, tag in enumerate(tags):
        if tag.start < position:
            continue
        between = text[position : tag.start]
        opening = _LINE_OPENING.match(tag.before)
        if opening and ("\n" in between or not pieces):
            margin = re.sub(r"[^>\t]", " ", opening[0])  # that of the list item or the quotation around it
        last = tag.partner if tag.partner and not tag.is_closing and _is_one_piece(tag, tag.partner) else tag
        markdown = _markdown(text, tags, index, last)
        if opening and opening[0] == tag.before != margin:
            markdown = markdown.lstrip("\n")  # it is the first thing in a list item
        pieces += [between, markdown.replace("\n", f"\n{margin}")]
        position = last.end
    return "".join(pieces) + text[position:]


def mentioned_tags(text: str) -> set[int]:
    """Return the offsets of the tags that a sentence only mentions."""
    return {tag.start for tag in _paired(_tags(text)) if tag.is_mentioned and not tag.is_markup}


def _comment(comment: re.Match[str]) -> str:
    """Remove a comment, unless it is a `<!--` that a sentence mentions.

    As in CommonMark, only a comment that starts a line may run past its paragraph.
    """
    before = comment.string[max(0, comment.start() - _NEARBY) : comment.start()].rpartition("\n")[2]
    is_mention = comment[0][4:5] == " " and re.search(r"\w $", before) and _BLANK_LINE.search(comment[0])
    return comment[0] if is_mention else ""


def _tags(text: str) -> list[_Tag]:
    tags: list[_Tag] = []
    paragraph = position = 0
    for found in _TAG.finditer(text):
        name, attributes = found["name"].lower(), found["attributes"] or ""
        has_attributes = bool(_REAL_ATTRIBUTES.search(attributes))
        if name in _ELEMENTS and (has_attributes or not attributes.strip("/ \t\n")):  # `<a number>` is a placeholder
            paragraph += bool(_BLANK_LINE.search(text, position, found.start()))
            start, position = found.span()
            before = text[max(0, start - _NEARBY) : start].rpartition("\n")[2]
            after = text[position : position + _NEARBY].partition("\n")[0]
            is_empty = attributes.endswith("/") or (name in VOID_ELEMENTS and has_attributes)
            tags.append(
                _Tag(name, start, position, paragraph, bool(found["closing"]), is_empty, has_attributes, before, after)
            )
            check_tag_count(len(tags))
    return tags


def _paired(tags: list[_Tag]) -> list[_Tag]:
    unclosed: defaultdict[str, list[_Tag]] = defaultdict(list)
    for tag in tags:
        if not tag.is_closing and not tag.is_empty:
            unclosed[tag.name].append(tag)
        elif tag.is_closing and unclosed[tag.name] and _is_element(opening := unclosed[tag.name].pop(), tag):
            opening.partner, tag.partner = tag, opening
    return tags


def _is_element(opening: _Tag, closing: _Tag) -> bool:
    if opening.paragraph != closing.paragraph:
        return not closing.is_mentioned and (not opening.is_mentioned or opening.has_attributes)
    return not (opening.is_mentioned and closing.is_mentioned)


def _is_one_piece(opening: _Tag, closing: _Tag) -> bool:
    return opening.name in _WHOLE or opening.paragraph == closing.paragraph


def _markdown(text: str, tags: list[_Tag], index: int, last: _Tag) -> str:
    """Convert the text from the tag at `index` to the tag `last`."""
    first = tags[index]
    is_one_line = "|" in first.before or last.after.lstrip().startswith("|") or bool(re.match(r"#+ ", first.before))
    if first is not last or first.name == "img":
        is_power = first.name in ("sup", "sub") and bool(first.before[-1:].strip())
        markup = _element(text, tags, index, last)
        convert = _convert_short if len(markup) < _NEARBY else _convert
        markdown = convert(markup, is_power, is_one_line) + " " * (is_power and last.after[:1].isalnum())
    elif first.name == "input" and "checkbox" in (written := text[first.start : first.end]):
        markdown = "[x]" if re.search(r"\schecked\b", written) else "[ ]"
    elif first.name == "li" and not first.is_closing:
        markdown = "- " if _LINE_OPENING.fullmatch(first.before) else " - "
    else:
        is_between_words = first.before.strip() and first.after.strip()
        markdown = " " if first.name in ("br", "hr") or (first.name not in _INLINE and is_between_words) else ""
    return markdown


def _element(text: str, tags: list[_Tag], index: int, last: _Tag) -> str:
    """The element's HTML, with each `<` that is only text masked."""
    first = tags[index]
    pieces: list[str] = []
    position, foreign = first.start, 0
    while position < last.end:
        tag = tags[index]
        between = text[position : tag.start]
        written = "" if tag.is_empty and tag.name not in VOID_ELEMENTS else text[tag.start : tag.end]
        pieces += [between if foreign else between.replace("<", mask("<")), written]
        if tag.name in _FOREIGN and tag.partner:
            foreign += -1 if tag.is_closing else 1
        position, index = tag.end, index + 1
    margin = re.match(r"[ \t>]*", first.before)
    return "".join(pieces).replace(f"\n{margin[0]}" if margin else "\n", "\n")


def _convert(markup: str, is_power: bool, is_one_line: bool) -> str:
    base = mask("x") * is_power  # a power needs something to follow
    soup = parse_html(f"<body>{base}{markup}")
    body, converter = soup.body or soup, _RawConverter()
    for heading in body.find_all(HEADING):
        settle_anchor(heading)
    converter.unroll_tables(body)
    markdown: str = converter.process_tag(body, {"_inline"} if is_one_line else set())  # type: ignore[attr-defined]
    return (re.sub(r"\s+", " ", markdown) if is_one_line else markdown).removeprefix(base)


_convert_short = lru_cache(maxsize=2048)(_convert)  # tables repeat the same few elements thousands of times


class _RawConverter(ProseConverter):
    """Converts HTML whose text is already Markdown, and so must not be escaped."""

    def holds_blocks(self, table: Tag) -> bool:
        return super().holds_blocks(table) or bool(
            re.search(rf"\n\s*{_FENCE}.*\n.+\n.*\n\s*{_FENCE}", table.get_text())
        )

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return html.escape(text, quote=False).replace("&amp;", "&").replace("&gt;", ">")

    def process_text(self, el: Any, parent_tags: Any = None) -> str:
        if _MARKDOWN_BLOCK.search(el) and el.strip() and parent_tags.isdisjoint({"_inline", "_noformat"}):
            first, _, rest = self.escape(el, parent_tags).partition("\n")
            return f"{first}\n{textwrap.dedent(rest)}"
        return self.plain(el, parent_tags)

    def code_block(self, code: str, language: str, parent_tags: set[str]) -> str:
        return mask(super().code_block(unmask(code), language, parent_tags))

    def convert_code(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text if "](" in text else mask(super().convert_code(el, unmask(text), parent_tags))

    def convert_kbd(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_b(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text if el.find_parent("summary") else super().convert_b(el, text.replace("**", ""), parent_tags)

    def convert_note(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text if text.lstrip().startswith("**Note") else f"**Note:** {text}"

    convert_strong = convert_b
    convert_select = convert_iframe = ProseConverter.unseen

"""The HTML converter, set for documentation: as little markup as will keep the page's structure."""

import re

from bs4 import Tag

from redisnav.text.markdown.from_html import HtmlConverter, block
from redisnav.text.markdown.html_code import code_text
from redisnav.text.markdown.html_tree import HEADING, attribute, one_line
from redisnav.text.markdown.tables import Cell

_MAX_CARD = 400  # characters
_STRUCTURE = re.compile(r"`|\](?=\()|(?<=\{)#")
_TAG_START = re.compile(r"<(?=[/!]|\w+\s+[\w-]+=)")


class ProseConverter(HtmlConverter):
    block_markup = re.compile(r"^(\s*(?:\d{1,9}(?=[.)]\s))?)((?<=\d)[.)]|(?:[-+]|#{1,6})(?=\s)|>|~~~|[-=]{3,}\s*$)")

    def tree_to_markdown(self, content: Tag) -> str:
        self.unroll_tables(content)
        return super().tree_to_markdown(content)

    def unroll_tables(self, content: Tag) -> None:
        for table in filter(self.holds_blocks, content.find_all("table")):
            if not table.find_parent("pre"):
                _unroll(table)

    def holds_blocks(self, table: Tag) -> bool:
        """Whether its cells hold sections or lines of code, which a Markdown table cannot."""
        has_sections = any(heading.find_next_sibling() for heading in table.find_all(HEADING))
        return has_sections or any("\n" in code_text(code).strip() for code in table.find_all("pre"))

    def escape(self, text: str, parent_tags: set[str]) -> str:
        """Escape only what would change the page's structure, so that `__init__` and `*args` stay searchable."""
        if "a" in parent_tags and text.count("[") != text.count("]"):
            text = re.sub(r"[\[\]]", lambda bracket: f"&#{ord(bracket[0])};", text)
        return _TAG_START.sub("&lt;", _STRUCTURE.sub(r"\\\g<0>", text))

    def is_header(self, first_row: list[Cell]) -> bool:
        return True

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Convert a link.

        One around paragraphs (a card) becomes one line, and one around a section leaves only its content.
        """
        if not text.strip() or el.find(["pre", "table", "h1", "h2"]) or (el.find(HEADING) and len(text) > _MAX_CARD):
            return text
        text = re.sub(r"(?m)^#{3,6} (.*?)(?: \{#\S+\})?$", r"\1:", text)
        link = super().convert_a(el, re.sub(r"\s+", " ", text), parent_tags)
        return block(link) if "\n\n" in text else link

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        label, source = attribute(el, "alt").strip(), attribute(el, "src")
        return self.image(label, "" if "_inline" in parent_tags else source, parent_tags) * (label not in ("", source))

    def convert_dt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        label = " ".join(text.replace("**", "").split())
        return self.as_block(el, f"**{label}**" if label and not el.find(HEADING) else text, parent_tags)

    def convert_em(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Drop emphasis.

        Sphinx emphasises each word and comma of a type separately, which would bury it in asterisks.
        """
        return self.convert_span(el, text, parent_tags)

    convert_i = convert_em
    convert_summary = convert_dt


def _unroll(table: Tag) -> None:
    """Turn each cell of a table into a block, labelled with its column's name."""
    rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
    first = rows[0].find_all(["td", "th"], recursive=False) if len(rows) > 1 else []
    has_spans = table.select_one("[colspan], [rowspan]")
    names = [one_line(cell) for cell in first] if all(cell.name == "th" for cell in first) and not has_spans else []
    if names:
        rows.pop(0).decompose()
    for row in rows:
        for column, cell in enumerate(row.find_all(["td", "th"], recursive=False)):
            cell.name = "div"
            if column < len(names) and names[column] and one_line(cell):
                cell.insert(0, label := Tag(name="dt"))
                label.string = names[column]
        row.name = "div"
    table.name = "div"

"""HTML as a tree of bounded size, and small questions about its elements."""

import re
from typing import Literal

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag
from bs4.builder import HTMLTreeBuilder

from redisnav.errors import InvalidInput

MAX_DEPTH = 150
MAX_TAGS = 100_000
HEADING = re.compile(r"^h[1-6]$")
VOID_ELEMENTS = frozenset(HTMLTreeBuilder().empty_element_tags or ())

# With html.parser, bs4 takes quadratic time over void elements, such as `<br>`, unless they close themselves.
_OPEN_VOID = re.compile(rf'(<(?:{"|".join(VOID_ELEMENTS)})(?=[\s>])(?:[^<>"]|"[^"<]*")*+)(?<!/)>', re.IGNORECASE)


def parse_html(markup: str, parser: Literal["lxml", "html.parser"] = "lxml") -> BeautifulSoup:
    """Parse HTML, or raise InvalidInput if it is too large or too deep.

    `lxml` repairs markup as a browser would. `html.parser` keeps the nesting as written, which XHTML needs.
    """
    check_tag_count(markup.count("<"))
    try:
        soup = BeautifulSoup(markup if parser == "lxml" else _OPEN_VOID.sub(r"\1 />", markup), parser)
    except (ParserRejectedMarkup, ValueError):
        raise InvalidInput("its markup is malformed") from None
    level: list[Tag] = [soup]
    for _ in range(MAX_DEPTH + 1):
        if not (level := [child for element in level for child in element.children if isinstance(child, Tag)]):
            return soup
    raise InvalidInput(f"its HTML nests deeper than the limit of {MAX_DEPTH}")


def check_tag_count(tags: int) -> None:
    if tags > MAX_TAGS:
        raise InvalidInput(f"its HTML is over the limit of {MAX_TAGS:,} tags")


def attribute(element: Tag | None, name: str) -> str:
    return str(element.get(name) or "") if element else ""


def classes(element: Tag) -> list[str]:
    return [name for name in element.get_attribute_list("class") if name]


def one_line(element: Tag | None) -> str:
    return " ".join(element.get_text().split()) if element else ""

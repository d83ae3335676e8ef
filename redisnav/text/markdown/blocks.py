"""Markdown as a list of top-level blocks."""

from __future__ import annotations

import re
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from redisnav.errors import InvalidInput

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_TOKENS = 200_000


@cache
def parser() -> MarkdownIt:
    from markdown_it import MarkdownIt  # most lookups parse nothing

    return MarkdownIt("commonmark").enable("table")


@cache
def _block_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Inline parsing is most of the cost, and block structure does not depend on it. With the `reference`
    # rule, a line such as `[error]: timeout` would belong to no block, and be lost.
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "text_join", "reference"])


class Block(NamedTuple):
    kind: str
    text: str
    level: int = 0
    """A heading's level, in which case `text` is its content."""
    item_lines: tuple[int, ...] = ()
    """The lines of `text` at which a list's items start."""


class _BoundedTokens(list["Token"]):
    """A token list that refuses to grow past `MAX_TOKENS`.

    Two bytes of Markdown can make three tokens, of some hundred bytes each, so a small file could exhaust memory.
    """

    def append(self, token: Token) -> None:
        if len(self) >= MAX_TOKENS:
            raise InvalidInput(f"its structure is over the limit of {MAX_TOKENS:,} tokens; split it into several pages")
        super().append(token)


def block_tokens(markdown: str) -> list[Token]:
    tokens = _BoundedTokens()
    _block_parser().block.parse(markdown, _block_parser(), {}, tokens)
    return tokens


def blocks(markdown: str) -> list[Block]:
    """The blocks, verbatim, except that a fence left open is closed."""
    markdown = re.sub(r"\r\n?", "\n", markdown)
    lines = markdown.split("\n")
    tokens = block_tokens(markdown)
    found: list[Block] = []
    for index, token in enumerate(tokens):
        if token.map and token.level == 0:
            start, end = token.map
            text = "\n".join(lines[start:end]).rstrip()
            if token.type == "heading_open":
                found.append(Block("heading", tokens[index + 1].content, int(token.tag[1])))
            elif token.type == "fence" and not _is_closed(text, token.markup):
                found.append(Block("fence", f"{text}\n{token.markup}"))
            else:
                found.append(Block(token.type.removesuffix("_open"), text, 0, _item_lines(tokens, index, start)))
    return found


def _item_lines(tokens: list[Token], opening: int, start: int) -> tuple[int, ...]:
    inside = takewhile(lambda token: token.level, map(tokens.__getitem__, range(opening + 1, len(tokens))))
    return tuple(item.map[0] - start for item in inside if item.map and item.level == 1 and item.tag == "li")


def _is_closed(fenced: str, marks: str) -> bool:
    _, newline, last = fenced.rpartition("\n")
    return bool(newline) and last.strip().startswith(marks) and not last.strip().strip(marks[0])

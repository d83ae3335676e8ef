"""A passage as pieces that can each be quoted alone: a paragraph with the code that it introduces, or a table's row.

This runs in every search, so it finds blocks by their empty lines, and not with the parser.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from redisnav.text.markdown.blocks import Block
from redisnav.text.markdown.code import line_roles
from redisnav.text.markdown.passages import groups, text_of

GAP = "[…]"
_LONG_BLOCK = 400  # characters; a longer table or list is quoted by its rows or items
_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)]) ")
_BEFORE_ITEM = re.compile(rf"\n(?={_ITEM.pattern})")
_TABLE = re.compile(r"[^\n]*\|[^\n]*\n[ |:-]*-[ |:-]*\n")


class Piece(NamedTuple):
    text: str
    frame: str = ""
    """What must come before a row or an item: the table's header, or the list's lead-in. Several pieces share it."""
    is_row: bool = False
    """True for a table's row or a list's item, which follows the one before it with no empty line."""

    def is_beside(self, other: "Piece") -> bool:
        """Whether both are rows of one table, or items of one list."""
        return self.is_row and other.is_row and self.frame == other.frame


class Excerpts:
    def __init__(self, markdown: str) -> None:
        self._pieces = pieces_of(markdown) or [Piece("")]
        self.pieces = [piece.text for piece in self._pieces]

    def join(self, kept: Sequence[int]) -> str:
        return excerpt(self._pieces, kept)


def pieces_of(markdown: str) -> list[Piece]:
    return [piece for group in groups(list(_blocks(markdown))) for piece in _pieces(group)]


def excerpt(pieces: Sequence[Piece], kept: Sequence[int]) -> str:
    """Join the pieces whose indexes are in `kept`, in their order, with `GAP` wherever some are left out."""
    text, last = "", -1
    for place in sorted(kept):
        piece, skipped = pieces[place], pieces[last + 1 : place]
        rows_above = sum(1 for _ in takewhile(piece.is_beside, reversed(skipped)))
        if text and rows_above == len(skipped) and piece.is_beside(pieces[last]):
            text += "\n"
        else:
            text = with_gap(text) if len(skipped) > rows_above else text
            text += ("\n\n" if text else "") + piece.frame
        text += f"{GAP}\n{piece.text}" if rows_above else piece.text
        last = place
    return with_gap(text) if text and last + 1 < len(pieces) else text


def with_gap(text: str) -> str:
    """Mark that something follows: at the end of the last sentence, or else in a paragraph of its own."""
    if not text or text.endswith(GAP):
        return text or GAP
    ends_item = _ITEM.match(text.rpartition("\n")[2])
    return f"{text} {GAP}" if text.endswith(".") and not ends_item else f"{text}\n\n{GAP}"


def _blocks(markdown: str) -> Iterator[Block]:
    """Split Markdown at its empty lines. Indented text stays with the block before it, as in a list's item."""
    lines: list[str] = []
    after_break = False
    for line, role in line_roles(markdown):
        if after_break and line[:1].strip():
            yield from _block(lines)
            lines = []
        after_break = role == "prose" and not line.strip()
        lines.append(line)
    yield from _block(lines)


def _block(lines: list[str]) -> Iterator[Block]:
    if text := "\n".join(lines).strip("\n"):
        is_code = text.startswith(("```", "~~~"))
        yield Block(
            "fence" if is_code else "table" if _TABLE.match(text) else "list" if _ITEM.match(text) else "paragraph",
            text,
        )


def _pieces(group: Sequence[Block]) -> list[Piece]:
    *lead_in, body = group
    frame = f"{text_of(lead_in)}\n\n" if lead_in else ""
    if len(body.text) > _LONG_BLOCK and body.kind == "table" and "```" not in body.text:
        header, rule, *rows = body.text.split("\n")
        return [Piece(row, f"{frame}{header}\n{rule}\n", is_row=True) for row in rows]
    if len(body.text) > _LONG_BLOCK and body.kind == "list" and "```" not in body.text and "~~~" not in body.text:
        return [Piece(item, frame, is_row=True) for item in _BEFORE_ITEM.split(body.text)]
    return [Piece(text_of(group))]

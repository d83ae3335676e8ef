"""A passage as pieces that can each be quoted alone: a paragraph with the code that it introduces, or a table's row.

This runs in every search, so it finds blocks by their empty lines, and not with the parser.
"""

import re
from collections.abc import Iterator, Sequence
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


def pieces_of(markdown: str) -> list[Piece]:
    return [piece for group in groups(list(_blocks(markdown))) for piece in _pieces(group)]


def excerpt(pieces: Sequence[Piece], kept: Sequence[int]) -> str:
    """Join the pieces whose indexes are in `kept`, in their order, with `GAP` wherever some are left out."""
    text, last = "", None
    for place in sorted(kept):
        piece = pieces[place]
        if last is not None and all(one.is_row and one.frame == piece.frame for one in pieces[last : place + 1]):
            text += f"\n{piece.text}"
        else:
            text += _separator(text, is_next=last is not None and last + 1 == place) + piece.frame + piece.text
        last = place
    return text


def _separator(before: str, *, is_next: bool) -> str:
    """A gap is marked at the end of the sentence before it, or else in a paragraph of its own."""
    if not before:
        return ""
    if is_next:
        return "\n\n"
    return f" {GAP}\n\n" if before.endswith(".") else f"\n\n{GAP}\n\n"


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

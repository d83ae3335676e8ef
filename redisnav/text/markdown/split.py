"""Cutting Markdown into pieces that fit a size and are each valid Markdown.

Cuts are made by halving the number of blocks, lines or sentences, not by filling pieces one after
another. An edit inside a paragraph therefore moves no cut outside that paragraph's own piece.
"""

import re
import textwrap
from collections.abc import Callable, Sequence

from redisnav.text.markdown.blocks import Block, blocks

Fits = Callable[[str], bool]

_MAX_NESTING = 10
_ITEM_MARKER = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)]) ?")
# Ever finer places to cut: after sentences, lines, words, and at last anywhere.
_BREAKS = [re.compile(pattern) for pattern in (r"(?<=[.!?] )", r"(?<=\n)", r"(?<= )", "")]
# Code is cut at an empty line if it has one, so that a comment stays with what it describes.
_CODE_BREAKS = [re.compile(r"(?<=\n\n)(?=\S)"), re.compile(r"(?<=\n\n)(?!\n)"), *_BREAKS[1:]]


def split(markdown: str, fits: Fits) -> list[str]:
    return split_blocks(blocks(markdown), fits)


def split_blocks(found: Sequence[Block], fits: Fits, depth: int = 0) -> list[str]:
    whole = "\n\n".join(map(_source, found))
    if not found or fits(whole):
        return [whole] if whole else []
    if len(found) == 1:
        return [piece for piece in _split_block(found[0], fits, depth) if piece.strip()]
    middle = (len(found) + 1) // 2
    return split_blocks(found[:middle], fits, depth) + split_blocks(found[middle:], fits, depth)


def shorten(markdown: str, characters: int) -> str:
    """The start of `markdown`, valid and at most `characters` long."""
    if len(markdown) <= characters:
        return markdown
    kept = ""
    for block in blocks(markdown):
        room = characters - len(kept)
        if len(_source(block)) > room:
            return (kept + _start_of(block, room)).rstrip()
        kept += _source(block) + "\n\n"
    return kept.rstrip()


def _start_of(block: Block, room: int) -> str:
    text = _source(block)
    closing = "\n" + text.rpartition("\n")[2] if block.kind == "fence" else ""
    head = text[: max(0, room - len(closing))]
    if block.kind == "table" and head.count("\n") < 3:
        return _start_of_first_row(text, room)
    if block.kind in ("fence", "table"):
        head = head.rpartition("\n")[0]
        return head + closing if head.count("\n") >= (1 if closing else 2) else ""
    # Inside a list or a quote, stop before any fence; anywhere, before an unfinished link or code span.
    head = re.split(r"```|~~~", head.rpartition(" ")[0])[0]
    head = re.sub(r"!?\[[^\[\]]*(\]\([^)]*)?$", "", head)
    return head.rpartition("`")[0] if head.count("`") % 2 else head


def _start_of_first_row(table: str, room: int) -> str:
    """Shorten a table of which not even one whole row fits: to part of that row, or else to the header's words."""
    header, rule, row = [*table.split("\n"), ""][:3]
    start = row[: max(0, room - len(header) - len(rule) - 2)].rpartition(" ")[0]
    return f"{header}\n{rule}\n{start}" if start.strip("| ") else header.replace("|", " ").strip()[: max(0, room)]


def _source(block: Block) -> str:
    return f"{'#' * block.level} {block.text}" if block.level else block.text


def _split_block(block: Block, fits: Fits, depth: int) -> list[str]:
    lines = block.text.split("\n")
    if block.kind == "fence" and fits(f"{lines[0]}\n.\n{lines[-1]}"):
        return _framed(f"{lines[0]}\n", "\n".join(lines[1:-1]), f"\n{lines[-1]}", fits)
    if block.kind == "table" and len(lines) > 2 and fits("\n".join(lines[:2] * 2)):
        return _framed(f"{lines[0]}\n{lines[1]}\n", "\n".join(lines[2:]), "", fits)
    if block.kind == "code_block":
        return _framed("````\n", textwrap.dedent(block.text), "\n````", fits)
    if len(block.item_lines) > 1:
        return [piece for half in _halves_of_list(block, lines) for piece in split_blocks([half], fits, depth)]
    if depth < _MAX_NESTING and (block.item_lines or block.kind == "blockquote"):
        return split_blocks(blocks(_unwrap(block)), fits, depth + 1)
    return [piece.strip() for piece in _halve(_source(block), fits, _BREAKS)]


def _halves_of_list(block: Block, lines: list[str]) -> tuple[Block, Block]:
    middle = (len(block.item_lines) + 1) // 2
    cut = block.item_lines[middle]
    return (
        Block(block.kind, "\n".join(lines[:cut]).rstrip(), 0, block.item_lines[:middle]),
        Block(block.kind, "\n".join(lines[cut:]), 0, tuple(line - cut for line in block.item_lines[middle:])),
    )


def _unwrap(block: Block) -> str:
    """The content of a quote, or of a list of one item."""
    if block.kind == "blockquote":
        return re.sub(r"(?m)^ {0,3}> ?", "", block.text)
    first, _, rest = block.text.partition("\n")
    marker = _ITEM_MARKER.match(first)
    width = marker.end() if marker else 0
    return first[width:] + "\n" + re.sub(rf"(?m)^ {{0,{width}}}", "", rest.expandtabs(4))


def _framed(opening: str, body: str, closing: str, fits: Fits) -> list[str]:
    def frame(part: str) -> str:
        return opening + part.strip("\n") + closing

    return [frame(part) for part in _halve(body, lambda part: fits(frame(part)), _CODE_BREAKS) if part.strip()]


def _halve(text: str, fits: Fits, breaks: Sequence[re.Pattern[str]]) -> list[str]:
    if fits(text):
        return [text]
    for finer, pattern in enumerate(breaks):
        cuts = _places(pattern, text)
        if cuts:
            cut = cuts[len(cuts) // 2]
            return _halve(text[:cut], fits, breaks[finer:]) + _halve(text[cut:], fits, breaks[finer:])
    return [text]


def _places(pattern: re.Pattern[str], text: str) -> Sequence[int]:
    if not pattern.pattern:
        return range(1, len(text))
    return [match.start() for match in pattern.finditer(text) if 0 < match.start() < len(text)]

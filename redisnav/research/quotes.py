"""Choosing and finding quotes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from redisnav.text.markdown.blocks import block_tokens
from redisnav.text.markdown.compact import without_padding, without_targets
from redisnav.text.markdown.excerpts import GAP

QUOTE_CHARACTERS = 600
SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+")


def find_quote(quote: str, text: str) -> str | None:
    """The quote as the text has it, or None. White space may differ.

    A quote from a search's shortened passage is found too: it may lack link targets, table padding, and whatever a
    gap's mark stands for. Nothing else may be missing, or a list would read as complete when it is not.
    """
    if not any(map(str.isalnum, quote)):
        return None
    if found := re.search(r"\s+".join(map(re.escape, quote.split())), text):
        return found[0]
    rest = _bare(text)
    for part in quote.split(GAP):
        if _bare(part) not in rest:
            return None
        rest = rest.partition(_bare(part))[2] if _bare(part) else rest
    return quote


def _bare(markdown: str) -> str:
    return " ".join(without_targets(without_padding(markdown), lambda _: True).split())


def opening_of(markdown: str) -> str:
    """Return the first whole blocks or sentences: as many as fit in `QUOTE_CHARACTERS`, and at least one."""
    if not (spans := list(_spans(markdown))):
        return ""
    start, first_end = spans[0]
    return markdown[start : max(end for _, end in spans if end <= max(first_end, start + QUOTE_CHARACTERS))].strip()


def start_of(text: str, characters: int) -> str:
    """Cut the text to at most `characters`: at a space, unless it has none that early, as in Japanese."""
    return text if len(text) <= characters else text[: characters + 1].rpartition(" ")[0] or text[:characters]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the offsets of the pieces that a quote is made of: blocks, or the sentences of a long paragraph."""
    line_starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text)), len(text)]
    for token in block_tokens(text):
        if token.map and not token.level:
            start, end = (line_starts[line] for line in token.map)
            if end - start > QUOTE_CHARACTERS and token.type == "paragraph_open":
                cuts = [start, *(match.end() for match in SENTENCE_BREAK.finditer(text, start, end)), end]
                yield from pairwise(cuts)
            else:
                yield start, end

"""Cutting a section into passages that each make sense alone."""

from collections.abc import Sequence

from redisnav.text.markdown.blocks import Block
from redisnav.text.markdown.split import Fits, split_blocks

_CODE = ("fence", "code_block")
_LABEL_CHARACTERS = 40
_SCRAP_CHARACTERS = 200

Group = list[Block]


def passages(found: Sequence[Block], fits: Fits, fits_loosely: Fits) -> list[str]:
    """Cut blocks into passages that satisfy `fits`.

    A passage may grow up to `fits_loosely` where a cut would separate a block from the sentence that introduces it, or
    would leave a very short passage.
    """
    joined: list[str] = []
    for piece in _halve(groups(found), fits, fits_loosely):
        has_scrap = joined and min(len(joined[-1]), len(piece)) < _SCRAP_CHARACTERS
        if has_scrap and fits_loosely(both := f"{joined[-1]}\n\n{piece}"):
            joined[-1] = both
        else:
            joined.append(piece)
    return joined


def groups(found: Sequence[Block]) -> list[Group]:
    """Group each block with the labels and sentences that introduce it."""
    grouped: list[Group] = []
    for block in found:
        if grouped and _introduces(grouped[-1][-1], block):
            grouped[-1].append(block)
        else:
            grouped.append([block])
    return grouped


def text_of(found: Sequence[Block]) -> str:
    return "\n\n".join(block.text for block in found)


def _introduces(first: Block, second: Block) -> bool:
    if first.kind in (*_CODE, "table"):
        return False
    is_label = len(first.text) < _LABEL_CHARACTERS and not first.text.endswith(".")
    return is_label or first.text.rstrip("*_").endswith(":") or (first.kind == "paragraph" and second.kind in _CODE)


def _halve(grouped: Sequence[Group], fits: Fits, fits_loosely: Fits) -> list[str]:
    whole = text_of([block for group in grouped for block in group])
    if not grouped or fits(whole):
        return [whole] if whole else []
    if len(grouped) > 1:
        middle = (len(grouped) + 1) // 2
        return _halve(grouped[:middle], fits, fits_loosely) + _halve(grouped[middle:], fits, fits_loosely)
    *lead_in, body = grouped[0]
    if (lead_in or body.kind in _CODE) and fits_loosely(whole):
        return [whole]
    before, after = split_blocks(lead_in, fits), split_blocks([body], fits)
    if before and after and fits_loosely(both := f"{before[-1]}\n\n{after[0]}"):
        return [*before[:-1], both, *after[1:]]
    return before + after

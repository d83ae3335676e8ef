"""Leaving out the parts of Markdown that tell a reader nothing."""

import re
from collections.abc import Callable
from itertools import groupby
from operator import itemgetter

from redisnav.text.markdown.code import fenced_lines, outside_code
from redisnav.text.markdown.inline import LINK

_TABLE_ROW = re.compile(r"[ >]*\|")
_RULE = re.compile(r"[ >|:-]+")
_PADDING = re.compile(r"(?<=\|) {2,}|(?<=[^ ]) {2,}(?=\|)")
_PARAGRAPH = re.compile(r"(?:\A|(?<=\n\n))[^\s|>].*(?:\n.+)*")  # not indented code, a table or a quote
# After a line that is long enough to have been wrapped, and before one that starts no list item or other block.
_WRAP = re.compile(r"\n(?<=.{50}\n)(?<![ \\]\n) *(?=[^\W\d]|[`(\[])")


def without_padding(markdown: str) -> str:
    """Remove the spaces and dashes that only line up a table's columns."""
    if "|" not in markdown:
        return markdown
    return "\n".join(
        line if fenced or not _TABLE_ROW.match(line) else _tight(line) for line, fenced in fenced_lines(markdown)
    )


def unwrapped(markdown: str) -> str:
    """Join the lines of each paragraph that its author wrapped. In JSON, each line break costs about three tokens."""
    runs = groupby(fenced_lines(markdown), key=itemgetter(1))
    texts = ((fenced, "\n".join(map(itemgetter(0), lines))) for fenced, lines in runs)
    return "\n".join(text if fenced else _PARAGRAPH.sub(_one_line, text) for fenced, text in texts)


def without_targets(markdown: str, is_dropped: Callable[[str], bool]) -> str:
    """Replace each link whose target `is_dropped` by its text."""

    def shorter(link: re.Match[str]) -> str:
        return link["text"] if not link["image"] and is_dropped(link["bracketed"] or link["bare"] or "") else link[0]

    return outside_code(markdown, lambda prose: LINK.sub(shorter, prose)) if "](" in markdown else markdown


def _one_line(paragraph: re.Match[str]) -> str:
    return paragraph[0] if " | " in paragraph[0] else _WRAP.sub(" ", paragraph[0])


def _tight(row: str) -> str:
    return _PADDING.sub(" ", re.sub("-{4,}", "---", row) if _RULE.fullmatch(row) else row)

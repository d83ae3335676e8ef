"""Links, and the text that a reader sees."""

import re
from operator import itemgetter
from typing import NamedTuple

from redisnav.text.markdown.code import mask_code, unmask

LINK = re.compile(
    r"[!\[](?:(?<=\[)|(?<=!)(?P<image>\[))"  # `re` finds a fixed first character many times faster than an optional one
    r"(?P<text>(?:[^\[\]]|\[[^\[\]]{0,500}\]){0,500}+)\]"
    r"\(\s*(?:<(?P<bracketed>[^<>\n]{0,2000})>|(?P<bare>(?:[^\s()]|\([^\s()]{0,200}\)){0,2000}+))"
    r"(?:\s+\"[^\"\n]{0,500}\")?\s*\)"
)
_DECORATIVE_LINE = re.compile(r"\n(?:[ \t>]*(?:```|~~~).*|[ \t|:-]+$)", re.MULTILINE)


class InlineLink(NamedTuple):
    text: str
    target: str


def links(markdown: str) -> list[InlineLink]:
    """The inline links outside code, images excepted."""
    if "](" not in markdown:
        return []
    return [
        InlineLink(plain_text(unmask(link["text"])), unmask(link["bracketed"] or link["bare"] or ""))
        for link in LINK.finditer(mask_code(markdown))
        if not link["image"]
    ]


def plain_text(markdown: str) -> str:
    """Return the text on one line, without link targets, fences and emphasis. This is what is embedded and indexed."""
    text = LINK.sub(itemgetter("text"), markdown) if "](" in markdown else markdown
    text = _DECORATIVE_LINE.sub(" ", f"\n{text}")
    return " ".join(text.replace("`", " ").replace("*", " ").replace("|", " ").split())

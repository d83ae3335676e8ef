"""Whether the answer is in a reply. Matching ignores case, link targets, and all but letters and digits."""

import re
from collections.abc import Sequence

_LINK_TARGET = re.compile(r"(?<=\])\((?:[^()\s]|\([^()\s]*\))*+\)")

Fact = Sequence[str]
"""Spans of the documentation, any one of which gives the fact."""


def share_answered(facts: Sequence[Fact], reply: str) -> float:
    return 1 - len(missed_facts(facts, reply)) / len(facts)


def missed_facts(facts: Sequence[Fact], reply: str) -> list[Fact]:
    return [fact for fact in facts if not holds(reply, fact)]


def holds(text: str, fact: Fact) -> bool:
    bare = letters(text)
    return any(letters(span) in bare for span in fact)


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", _LINK_TARGET.sub("", text)).lower()

"""A source's name in a question, as in "flask upload a file", which says where to look and not what for."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from redisnav import ids

# Only where a name usually stands, since `requests` and `click` are also ordinary words.
_NAME = re.compile(r"(?:\b(?:in|with|for|using) |^)([\w@./-]*\w)[,:]?(?=[.?!]?(?:\s|$))", re.IGNORECASE)
_MIN_WORDS_LEFT = 2


class NamedSource(NamedTuple):
    sources: frozenset[str]
    rest: str
    """The question without the name."""


def named_source(text: str, searched: Iterable[str]) -> NamedSource:
    """The name stays if the question is about the library itself, or about how it works with another."""
    names = [(name.lower(), source) for source in searched for name in ids.names_of_source(source)]
    known = {name for name, _ in names}
    found = {match[1].lower() for match in _NAME.finditer(text)} & known
    rest = _NAME.sub(lambda match: "" if match[1].lower() in found else match[0], text).strip()
    is_dropped = len(found) == 1 and len(rest.split()) >= _MIN_WORDS_LEFT
    return NamedSource(frozenset(source for name, source in names if name in found), rest if is_dropped else text)

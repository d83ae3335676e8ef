"""A source's name in a question, as in "flask upload a file", which says where to look and not what for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from redisnav import ids

_WORD = re.compile(r"(?:\b(?P<lead>in|with|for|using|does) )?(?P<word>@?\w(?:[\w@./-]*\w)?)[,:]?", re.IGNORECASE)
_MIN_WORDS_LEFT = 2


class NamedSources(NamedTuple):
    certain: frozenset[str] = frozenset()
    """Those whose name stands where a name usually does, or starts a dotted name."""
    possible: frozenset[str] = frozenset()
    """Those too, and any whose name is somewhere in the question: `requests` and `click` are also ordinary words."""
    words: frozenset[str] = frozenset()
    """The names of the certain ones."""

    def __or__(self, other: "NamedSources") -> "NamedSources":
        return NamedSources(self.certain | other.certain, self.possible | other.possible, self.words | other.words)


class SourceNames:
    """The words that stand for the searched sources."""

    def __init__(self, chosen: Sequence[str], others: Sequence[str] = ()) -> None:
        """Nobody chose the `others`, such as indirect dependencies, so a word like `send` is seldom meant as one."""
        self._chosen = _by_name(tuple(chosen))
        self._others = _by_name(tuple(others))

    def named_in(self, text: str, modules: Sequence[str] = ()) -> NamedSources:
        """`modules` are known to be names, as those in a traceback's frames are."""
        words = {_plain(module) for module in modules if self._sources(_plain(module))}
        possible: set[str] = set()
        for match in _WORD.finditer(text):
            word = _plain(match["word"])
            module = word.partition(".")[0]
            possible.update(self._sources(word), self._sources(module))
            if self._is_in_place(match):
                words.add(word)
            elif module != word and self._sources(module):
                words.add(module)
        certain = frozenset(source for word in words for source in self._sources(word))
        return NamedSources(certain, certain | possible, frozenset(words))

    def without_name(self, text: str) -> str:
        """The name stays if the question is about the library itself, or about how it works with another."""
        found = {_plain(match["word"]) for match in _WORD.finditer(text) if self._is_in_place(match)}
        if len(found) != 1:
            return text
        rest = _WORD.sub(lambda match: "" if self._is_in_place(match) else match[0], text).split()
        return " ".join(rest) if len(rest) >= _MIN_WORDS_LEFT else text

    def _is_in_place(self, match: re.Match[str]) -> bool:
        return bool(match["lead"] or not match.start()) and _plain(match["word"]) in self._chosen

    def _sources(self, word: str) -> list[str]:
        return [*self._chosen.get(word, ()), *self._others.get(word, ())]


@lru_cache(maxsize=32)
def _by_name(sources: tuple[str, ...]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for source in sources:
        for name in set(_names_of(source)):
            found[name].append(source)
    return dict(found)


def _names_of(source: str) -> Iterator[str]:
    """Also the scope of `@scope/name`, and a name without the language's that registries often put before it."""
    for name in map(_plain, ids.names_of_source(source)):
        yield name
        if name.startswith("@"):
            yield name[1:].partition("/")[0]
        yield re.sub(r"^(?:python-|node-|py(?=[a-z]{3}))", "", name)


def _plain(name: str) -> str:
    return name.lower().replace("_", "-").lstrip("-")

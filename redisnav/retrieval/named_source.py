"""A source's name in a question, as in "flask upload a file", which says where to look and not what for."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from redisnav import ids
from redisnav.models.tokens import ordinariness

_WORD = re.compile(r"(?:\b(?P<lead>in|with|for|using|does) )?(?P<word>@?\w(?:[\w@./-]*\w)?)[,:]?", re.IGNORECASE)
_MIN_WORDS_LEFT = 2


class NamedSources(NamedTuple):
    certain: frozenset[str] = frozenset()
    """Those whose name is no ordinary word, stands where a name usually does, or starts a dotted name."""
    possible: frozenset[str] = frozenset()
    """Those too, and any whose name is somewhere in the question: `requests` and `click` are also ordinary words."""
    words: frozenset[str] = frozenset()
    """The names of the certain ones."""
    scope: frozenset[str] = frozenset()
    """If a certain one is a chosen package: the chosen sources without the other packages."""

    def __or__(self, other: "NamedSources") -> "NamedSources":
        return NamedSources(*(own | others for own, others in zip(self, other, strict=True)))


class SourceNames:
    """The words that stand for the searched sources."""

    def __init__(self, chosen: Sequence[str], others: Sequence[str] = ()) -> None:
        """Nobody chose the `others`, such as indirect dependencies, so a word like `send` is seldom meant as one."""
        self._all_chosen = chosen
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
            if self._is_a_name(match):
                words.add(word)
            elif module != word and self._sources(module):
                words.add(module)
        certain = frozenset(source for word in words for source in self._sources(word))
        is_scoped = any(_is_package(source) for word in words for source in self._chosen.get(word, ()))
        scope = certain.union(filterfalse(_is_package, self._all_chosen)) if is_scoped else frozenset()
        return NamedSources(certain, certain | possible, frozenset(words), scope)

    def without_name(self, text: str) -> str:
        """The name stays if the question is about the library itself, or about how it works with another."""
        found = {_plain(match["word"]) for match in _WORD.finditer(text) if self._is_a_name(match)}
        if len(found) != 1:
            return text
        rest = _WORD.sub(lambda match: "" if self._is_a_name(match) else match[0], text).split()
        return " ".join(rest) if len(rest) >= _MIN_WORDS_LEFT else text

    def _is_a_name(self, match: re.Match[str]) -> bool:
        word = _plain(match["word"])
        if self._sources(word) and not ordinariness(word):
            return True
        return word in self._chosen and bool(match["lead"] or not match.start())

    def _sources(self, word: str) -> list[str]:
        return self._chosen.get(word) or self._others.get(word, [])


@lru_cache(maxsize=32)
def _by_name(sources: tuple[str, ...]) -> dict[str, list[str]]:
    """A nickname counts only where no source has it as its own name."""
    by_name, by_nickname = defaultdict(list), defaultdict(list)
    for source in sources:
        names = set(map(_plain, ids.names_of_source(source)))
        for name in names:
            by_name[name].append(source)
        for nickname in set(map(_nickname, names)):
            by_nickname[nickname].append(source)
    return {**by_nickname, **by_name}


def _nickname(name: str) -> str:
    """The scope of `@scope/name`, or what people call `python-dotenv`, `pyyaml` and `jinja2`."""
    if name.startswith("@"):
        return name[1:].partition("/")[0]
    return re.sub(r"^(?:python-|node-|py(?=[a-z]{3}))|(?<=[a-z]{4})\d$", "", name)


def _is_package(source: str) -> bool:
    return len(ids.names_of_source(source)) > 1


def _plain(name: str) -> str:
    return name.lower().replace("_", "-").lstrip("-")

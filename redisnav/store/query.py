"""RediSearch queries, built so that no value can become syntax.

RedisVL's filters are not used here, for three reasons. One with no values matches every record, which would open
pages to a caller with no rights. Its tag clauses add to BM25 scores, so rights would change the ranking. And it cannot
write around the fault that `Filter.__str__` describes.
"""

import re
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from urllib.parse import quote

from redisnav import ids

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_NOT_IN_TAGS = re.compile(r"[,`\\\x00-\x1f\x7f]|^\s|\s$")
_ESCAPES = {ord(sign): f"\\{sign}" for sign in f" {string.punctuation}"}
_MAX_TAG_BYTES = 2000
_UNSCORED = "=>{$weight:0}"


def tag(value: str) -> str:
    """A value in a form that RediSearch matches exactly. An id is left as it is."""
    if len(value.encode(errors="surrogatepass")) > _MAX_TAG_BYTES:
        return ids.digest(value)
    return _NOT_IN_TAGS.sub(lambda match: quote(match[0], safe=""), value) or "%"


def tags(values: Iterable[str]) -> list[str]:
    return list(map(tag, dict.fromkeys(values)))


def pack_vector(vector: "NDArray[np.float32]") -> bytes:
    return vector.astype("<f2").tobytes()


def unpack_vectors(packed: Sequence[bytes]) -> "NDArray[np.float32]":
    import numpy as np

    return np.frombuffer(b"".join(packed), "<f2").reshape(len(packed), -1).astype(np.float32)


@dataclass(frozen=True)
class Filter:
    """Conditions that must all hold, and terms that score. The conditions never alter a score."""

    clauses: tuple[str, ...] = ()
    matches_nothing: bool = False
    terms: tuple[str, ...] = ()
    needs_a_term: bool = False

    @classmethod
    def any_of(cls, field: str, values: Iterable[str]) -> "Filter":
        escaped = [tag(value).translate(_ESCAPES) for value in values]
        if not escaped:
            return cls(matches_nothing=True)
        # RediSearch ignores the weight of a single value, so that one is repeated.
        return cls((f"(@{field}:{{{'|'.join(escaped if escaped[1:] else escaped * 2)}}}){_UNSCORED}",))

    def __and__(self, other: "Filter") -> "Filter":
        scored = self if self.terms else other
        matches_nothing = self.matches_nothing or other.matches_nothing
        return replace(scored, clauses=self.clauses + other.clauses, matches_nothing=matches_nothing)

    def __invert__(self) -> "Filter":
        if self.matches_nothing:
            return Filter()
        return Filter((f"-({self})",)) if self.clauses else Filter(matches_nothing=True)

    def optional(self) -> "Filter":
        """The same terms, scoring the records that have them and leaving none out."""
        return Filter(terms=self.terms)

    def __str__(self) -> str:
        one_of = f"({'|'.join(self.terms)})"
        if self.needs_a_term and (not self.clauses or len(self.terms) == 1):
            return " ".join([one_of, *self.clauses])
        # Beside another clause, RediSearch 2.10.5 scores some records by one term of a union and forgets
        # the others. So the union only selects, and each term scores as an optional clause of its own.
        selecting = [one_of + _UNSCORED] if self.needs_a_term else []
        return " ".join([*selecting, *self.clauses, *(f"~{term}" for term in self.terms)]) or "*"


def any_term(terms: Iterable[str], field: str = "") -> Filter:
    """Text that holds one of `terms`, which come from words.terms. A query has one such part at most."""
    unique = list(dict.fromkeys(terms))
    if not all(re.fullmatch(r"\w+", term) for term in unique):
        raise ValueError("search terms must come from words.terms")
    scoped = tuple(f"(@{field}:{term})" if field else term for term in unique)
    return Filter(matches_nothing=not unique, terms=scoped, needs_a_term=True)

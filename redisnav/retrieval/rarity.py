"""How much each term says, judged by how few of the searched passages hold it."""

import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from redisnav.store.entities import CHUNKS
from redisnav.store.query import Filter, any_term
from redisnav.store.reads import Reads

_COMMON = 100
_ALL = ""  # the term under which the number of passages is remembered
_MATCHES_SCORED = 4000  # a keyword search takes as long as its terms have matches
_MIN_MATCHES = 300


@dataclass(frozen=True)
class Rarity:
    passages: int
    passages_with: Mapping[str, int]
    is_exact: bool = True
    """Whether a count of 0 proves that no passage has the term."""

    @classmethod
    def ask(cls, reads: Reads, wanted: Iterable[str], where: Filter) -> Callable[[], "Rarity"]:
        """Queue the counts. Call the result once the reads are sent.

        Large counts are remembered until the catalog changes: they take longest, and need not be exact.
        """
        common, wanted = _common_counts(reads.revision, where), dict.fromkeys([_ALL, *wanted])
        counts = {term: common[term] for term in wanted if term in common}
        asked = {
            term: reads.count(CHUNKS, any_term([term]) & where if term else where)
            for term in wanted
            if term not in counts
        }

        def rarity() -> Rarity:
            counts.update((term, count.value) for term, count in asked.items())
            common.update((term, count.value) for term, count in asked.items() if count.value >= _COMMON)
            return cls(counts[_ALL], counts)

        return rarity

    def weight(self, term: str) -> float:
        """Its inverse document frequency."""
        return max(0, math.log((self.passages + 1) / (self.passages_with[term] + 0.5)))

    def shares(self, wanted: Iterable[str]) -> dict[str, float]:
        """The terms' weights, scaled to sum to one."""
        weights = {term: self.weight(term) for term in wanted}
        total = sum(weights.values())
        return {term: weight / total for term, weight in weights.items()} if total > 0 else {}

    def rarest_first(self, wanted: Iterable[str]) -> list[str]:
        """Without those that no passage has."""
        return sorted(filter(self.passages_with.__getitem__, wanted), key=self.passages_with.__getitem__)

    def selective(self, wanted: Sequence[str], effort: int = 1) -> list[str]:
        """The terms worth sending to a keyword search. The commonest cost most, and choose least."""
        kept, matches = [], 0
        for term in self.rarest_first(wanted):
            if matches + self.passages_with[term] > _MATCHES_SCORED * effort and matches >= _MIN_MATCHES:
                break
            kept.append(term)
            matches += self.passages_with[term]
        return kept

    def only(self, seen: Container[str]) -> "Rarity":
        """As if no passage held the terms that are not in `seen`."""
        counts = {term: count * (term in seen) for term, count in self.passages_with.items()}
        return Rarity(self.passages, counts, is_exact=False)


def covered(shares: Mapping[str, float], found: Container[str]) -> float:
    """How much of a question's rarity the terms in `found` make up."""
    return sum(share for term, share in shares.items() if term in found)


@lru_cache(maxsize=64)
def _common_counts(revision: str, where: Filter) -> dict[str, int]:
    return {}

"""Ordering the candidates: a weighted sum of signals."""

from collections.abc import Mapping
from dataclasses import dataclass

from redisnav.retrieval.evidence import Candidate, Evidence
from redisnav.retrieval.signals import WEIGHTS, measure


@dataclass(frozen=True)
class Ranked:
    page: Candidate
    shares: Mapping[str, float]

    @property
    def score(self) -> float:
        return sum(self.shares.values())


def rank(evidence: Evidence) -> list[Ranked]:
    ranked = [
        Ranked(page, {name: WEIGHTS[name] * value for name, value in values.items()})
        for page, values in zip(evidence.candidates, measure(evidence), strict=True)
    ]
    return best_first(ranked)


def best_first(ranked: list[Ranked]) -> list[Ranked]:
    return sorted(ranked, key=lambda one: (-one.score, one.page.page_id))

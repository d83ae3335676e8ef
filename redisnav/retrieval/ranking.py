"""Ordering the candidates: a weighted sum of signals."""

from typing import NamedTuple

import numpy as np

from redisnav.retrieval.evidence import Candidate, Evidence
from redisnav.retrieval.signals import WEIGHTS, Field, Values


class Ranked(NamedTuple):
    page: Candidate
    shares: dict[str, float]
    """What each signal adds to the score."""

    @property
    def score(self) -> float:
        return sum(self.shares.values())


def measure(evidence: Evidence) -> Values:
    """A row for each candidate, and a column for each signal."""
    field = Field(evidence)
    return np.column_stack([signal(field) for signal in WEIGHTS])


def rank(evidence: Evidence) -> list[Ranked]:
    if not evidence.candidates:
        return []
    names = [signal.__name__ for signal in WEIGHTS]
    rows = zip(evidence.candidates, (measure(evidence) * list(WEIGHTS.values())).tolist(), strict=True)
    return best_first([Ranked(page, dict(zip(names, shares, strict=True))) for page, shares in rows])


def best_first(ranked: list[Ranked]) -> list[Ranked]:
    return sorted(ranked, key=lambda one: (-one.score, one.page.page_id))

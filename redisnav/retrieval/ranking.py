"""Ordering pages and passages. Each order is a weighted sum of signals, which the searches in `also` then add to."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from redisnav import ids
from redisnav.retrieval import page_signals, passage_signals
from redisnav.retrieval.evidence import Candidate, Evidence, FoundChunks
from redisnav.retrieval.mentions import Mention, subject
from redisnav.retrieval.page_signals import PageField, Values
from redisnav.retrieval.passage_signals import ChunkField, PagePrior
from redisnav.retrieval.question import Rarity

Chances = dict[str, float]
"""For each chunk's id, the chance that it holds the answer."""

# Scores are log odds. These few numbers were chosen by hand, on the questions that the weights were fitted to.
_BESIDE_THE_POINT = 6.5  # a chunk that is this far behind its search's best is never quoted
_QUESTION_SOFTNESS, _HINT_SOFTNESS = 1.6, 1.3  # they spread the chance over more passages
_NEARNESS_TO_QUESTION = 3  # its weight among the signals of a hint's chunks
_NAMED_SOURCE = 1  # small, since the name may have been meant as an ordinary word
_EVEN_AGREEMENT, _TRUST_SLOPE = 0.28, 14
_LEAST_TRUST = 0.05


class RankedPage(NamedTuple):
    candidate: Candidate
    shares: dict[str, float]
    """What each signal adds to the score."""

    @property
    def page_id(self) -> str:
        return self.candidate.page_id

    @property
    def score(self) -> float:
        return sum(self.shares.values())


class Ranking(NamedTuple):
    pages: list[RankedPage]
    passages: Chances
    """Best first. They sum to one."""
    trust: list[float]
    """In each search in `also`, from 0 to 1."""
    subjects: list[Mention]
    """The things that the question is about and nothing else. Their pages come first."""


def rank(evidence: Evidence, language: str) -> Ranking:
    pages = _score_pages(evidence)
    priors = {one.page_id: PagePrior(one.score, one.candidate.page.outline) for one in pages}
    asked = chances(evidence.asked, evidence.rarity, priors)
    by_hint = [chances(hint, evidence.rarity, {}, evidence.asked) for hint in evidence.hinted]
    pairs = zip(evidence.hinted, by_hint, strict=True)
    trust = _trust([_agreement(evidence.asked, hint, asked, found) for hint, found in pairs])
    hinted: defaultdict[str, float] = defaultdict(float)
    for found, weight in zip(by_hint, trust, strict=True):
        for chunk_id, chance in found.items() if weight >= _LEAST_TRUST else ():
            hinted[chunk_id] += weight * chance
    subjects = subject(evidence.question, evidence.mentions, evidence.rarity, language)
    pages = best_first(_with_hints(pages, hinted) if hinted and pages else pages, subjects)
    openings = {one.opening: 1 / len(subjects) for one in subjects}
    mixed = {
        chunk: sum(part.get(chunk, 0) for part in (asked, hinted, openings)) for chunk in {*asked, *hinted, *openings}
    }
    return Ranking(pages, normalised(mixed), trust, subjects)


def chances(
    found: FoundChunks, rarity: Rarity, priors: Mapping[str, PagePrior], asked: FoundChunks | None = None
) -> Chances:
    """The softmax of the chunks' scores. For a search in `also`, nearness to what was `asked` counts too."""
    if not found.chunks:
        return {}
    scores = measure_chunks(found, rarity, priors) @ list(passage_signals.WEIGHTS.values())
    if named := (asked or found).question.named_sources:
        scores += [_NAMED_SOURCE * (ids.source_of(chunk.page_id) in named) for chunk in found.chunks]
    if asked:
        vectors = [chunk.vector for chunk in found.chunks]
        scores += _NEARNESS_TO_QUESTION * page_signals.similarities(vectors, asked.question.vectors)[:, 0]
    behind = zip(found.chunks, (scores.max() - scores).tolist(), strict=True)
    softness = _HINT_SOFTNESS if asked else _QUESTION_SOFTNESS
    return normalised({chunk.id: math.exp(-gap / softness) for chunk, gap in behind if gap < _BESIDE_THE_POINT})


def measure_pages(evidence: Evidence) -> Values:
    """A row for each candidate, and a column for each signal."""
    field = PageField(evidence)
    return np.column_stack([signal(field) for signal in page_signals.WEIGHTS])


def measure_chunks(found: FoundChunks, rarity: Rarity, priors: Mapping[str, PagePrior]) -> Values:
    """A row for each chunk, and a column for each signal."""
    field = ChunkField(found, rarity.shares(found.question.terms), priors)
    return np.column_stack([signal(field) for signal in passage_signals.WEIGHTS])


def best_first(pages: Sequence[RankedPage], subjects: Sequence[Mention]) -> list[RankedPage]:
    """By score, after the pages of what the question is about. Among those, the exact letter case comes first."""
    pinned = {one.named.page_id: one.is_exact for one in sorted(subjects, key=lambda one: one.is_exact)}
    return sorted(pages, key=lambda page: (-pinned.get(page.page_id, -1), -page.score, page.page_id))


def normalised(odds: Mapping[str, float]) -> Chances:
    total = sum(odds.values()) or 1
    return {chunk_id: odds[chunk_id] / total for chunk_id in sorted(odds, key=lambda one: (-odds[one], one))}


def _score_pages(evidence: Evidence) -> list[RankedPage]:
    if not evidence.candidates:
        return []
    names = [signal.__name__ for signal in page_signals.WEIGHTS]
    rows = (measure_pages(evidence) * list(page_signals.WEIGHTS.values())).tolist()
    pages = [
        RankedPage(page, dict(zip(names, shares, strict=True)))
        for page, shares in zip(evidence.candidates, rows, strict=True)
    ]
    for page in pages:
        if ids.source_of(page.page_id) in evidence.question.named_sources:
            page.shares["named_source"] = _NAMED_SOURCE
    return pages


def _agreement(asked: FoundChunks, hint: FoundChunks, ours: Chances, theirs: Chances) -> float:
    """How far a search in `also` agrees with the question: in its meaning, and in the passages that it favours."""
    overlap = sum(math.sqrt(chance * ours.get(chunk_id, 0)) for chunk_id, chance in theirs.items())
    first, second = asked.question.vectors, hint.question.vectors
    nearness = overlap if first is None or second is None else float(first[0] @ second[0])
    return nearness + overlap


def _trust(agreements: list[float]) -> list[float]:
    """One caller wrote all the hints, so the one that agrees best with the question vouches for the others."""
    vouched = ((own + max(agreements)) / 2 for own in agreements)
    return [1 / (1 + math.exp(_TRUST_SLOPE * (_EVEN_AGREEMENT - agreement))) for agreement in vouched]


def _with_hints(pages: list[RankedPage], hinted: Chances) -> list[RankedPage]:
    """Scores are log odds, so the chances that the hints give a page's chunks can be added to its own."""
    by_page: defaultdict[str, float] = defaultdict(float)
    for chunk_id, chance in hinted.items():
        by_page[chunk_id.partition("#")[0]] += chance
    total = float(np.logaddexp.reduce([page.score for page in pages]))
    return [
        RankedPage(
            one.candidate, {**one.shares, "also": math.log1p(by_page[one.page_id] * math.exp(total - one.score))}
        )
        for one in pages
    ]

"""Ordering pages and passages. Each order is a weighted sum of signals, which the searches in `also` then add to."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from redisnav import ids
from redisnav.records import LEGACY
from redisnav.retrieval import page_signals, passage_signals
from redisnav.retrieval.evidence import OF_OBJECTS, Candidate, Evidence
from redisnav.retrieval.mentions import Mention, subject
from redisnav.retrieval.page_signals import PageField, Values
from redisnav.retrieval.passage_signals import ChunkField, ChunkTable
from redisnav.retrieval.pasted import template_in
from redisnav.retrieval.question import Question
from redisnav.store.views import Chunk
from redisnav.text.markdown.changelog import CHANGELOG

# Scores are log odds. These few numbers were chosen by hand, on the questions that the weights were fitted to.
_BESIDE_THE_POINT = 6.5  # a chunk that is this far behind its search's best is never quoted
_QUESTION_SOFTNESS, _HINT_SOFTNESS = 1.6, 1.3  # they spread the chance over more passages
_QUESTION_IN_HINT = 0.4  # the share of a chunk's score for the question that counts for a hint too
_NAMED_SOURCE = 1
_NO_CHANCE = 1e-6
_EVEN_AGREEMENT, _TRUST_SLOPE = 0.28, 14
_LEAST_TRUST = 0.05
_LEGACY_BEHIND = 3
_CHANGELOG_LEAD = 2  # that release notes need over all else, unless the question is about versions
_MESSAGE_SHARE = 0.4  # of a message, that the literals in its raiser spell
_RAISERS_TRIED = 8
_RAISER_CHANCE = 0.3
_COMPARED, _LIKE_POWER = 18, 4


class RankedPage(NamedTuple):
    candidate: Candidate
    score: float
    shares: dict[str, float]
    """What each signal adds to the score."""

    @property
    def page_id(self) -> str:
        return self.candidate.page_id

    def raised(self, signal: str, share: float) -> "RankedPage":
        return RankedPage(self.candidate, self.score + share, {**self.shares, signal: share})


class Raiser(NamedTuple):
    """The code that wrote a pasted message."""

    chunk: Chunk
    text: str
    """Words of the message that it has."""


class Ranking(NamedTuple):
    pages: list[RankedPage]
    chunks: list[Chunk]
    """All of them, best first."""
    chances: dict[str, float]
    """By id, the chance that a chunk holds the answer. Those that are beside the point have none."""
    trust: list[float]
    """In each search in `also`, from 0 to 1."""
    subjects: list[Mention]
    """The things that the question is about and nothing else. Their pages come first."""
    raiser: Raiser | None = None


def rank(evidence: Evidence) -> Ranking:
    table = ChunkTable(evidence)
    pages = _score_pages(table)
    subjects = subject(evidence.question, evidence.mentions, evidence.rarity)
    if not evidence.chunks:
        return Ranking(best_first(pages, subjects), [], {}, [0] * len(evidence.hints), subjects)

    field = ChunkField(table, evidence.question, {page.page_id: page.score for page in pages})
    scores = _score_chunks(field)
    asked = _chances(scores, _QUESTION_SOFTNESS)
    by_hint = [
        _chances(_score_chunks(ChunkField(table, hint, {})) + _QUESTION_IN_HINT * scores, _HINT_SOFTNESS)
        for hint in evidence.hints
    ]
    trust = _trust([_agreement(evidence.question, *pair, asked) for pair in zip(evidence.hints, by_hint, strict=True)])
    trusted = (weight * found for weight, found in zip(trust, by_hint, strict=True) if weight >= _LEAST_TRUST)
    hinted = sum(trusted, np.zeros(len(asked)))

    raiser = _raiser(field)
    openings = {one.opening for one in subjects}
    mixed = asked + hinted + table.each(lambda chunk: chunk.id in openings) / (len(openings) or 1)
    if raiser:
        mixed += _RAISER_CHANCE * table.each(lambda chunk: chunk is raiser.chunk)
    mixed = _without_likes(evidence.chunks, mixed)
    order = np.lexsort((-scores, -mixed)).tolist()
    shares = (mixed / mixed.sum()).tolist()
    chances = {evidence.chunks[row].id: shares[row] for row in order if shares[row]}
    pages = best_first(_with_passages(pages, evidence, hinted, chances), subjects)
    pages.sort(key=_is_unasked(evidence, chances))
    return Ranking(pages, [evidence.chunks[row] for row in order], chances, trust, subjects, raiser)


def page_field(table: ChunkTable) -> PageField:
    coverage: dict[str, float] = {}
    for chunk, share in zip(table.chunks, table.covered(table.evidence.question.terms).tolist(), strict=True):
        coverage[chunk.page_id] = max(share, coverage.get(chunk.page_id, 0))
    return PageField(
        table.evidence, [one for one in table.evidence.candidates if one.page.kind not in OF_OBJECTS], coverage
    )


def measure_pages(field: PageField) -> Values:
    """A row for each candidate, and a column for each signal."""
    return np.array([signal(field) for signal in page_signals.WEIGHTS]).T


def measure_chunks(field: ChunkField) -> Values:
    """A row for each chunk, and a column for each signal."""
    return np.array([signal(field) for signal in passage_signals.WEIGHTS]).T


def best_first(pages: Sequence[RankedPage], subjects: Sequence[Mention]) -> list[RankedPage]:
    """By score, after the pages of what the question is about. Among those, the exact letter case comes first."""
    pinned = {one.named.page_id: one.is_exact for one in sorted(subjects, key=lambda one: one.is_exact)}
    return sorted(pages, key=lambda page: (-pinned.get(page.page_id, -1), -page.score, page.page_id))


def _is_unasked(evidence: Evidence, chances: Mapping[str, float]) -> Callable[[RankedPage], bool]:
    """Tells the pages that come after all others: an old copy of an API, and release notes that do not answer."""
    question = evidence.question
    with_chance = {chunk_id.partition("#")[0] for chunk_id in chances}

    def is_unasked(ranked: RankedPage) -> bool:
        page = ranked.candidate.page
        if page.kind == CHANGELOG:
            return not question.is_about_versions and page.page_id not in with_chance
        return LEGACY in page.tags and not question.is_about_legacy

    return is_unasked


def _score_pages(table: ChunkTable) -> list[RankedPage]:
    field = page_field(table)
    if not field.candidates:
        return []
    names = [signal.__name__ for signal in page_signals.WEIGHTS]
    rows = (measure_pages(field) * list(page_signals.WEIGHTS.values())).tolist()
    pages = [
        RankedPage(page, sum(shares), dict(zip(names, shares, strict=True)))
        for page, shares in zip(field.candidates, rows, strict=True)
    ]
    named = table.evidence.question.sources.certain
    return [one.raised("named_source", _NAMED_SOURCE) if ids.source_of(one.page_id) in named else one for one in pages]


def _score_chunks(field: ChunkField) -> Values:
    scores = measure_chunks(field) @ np.array([*passage_signals.WEIGHTS.values()])
    question = field.table.evidence.question
    if not question.is_about_legacy:
        scores -= _LEGACY_BEHIND * field.table.is_legacy
    is_note = field.table.is_changelog > 0
    if not question.is_about_versions and not is_note.all():
        is_outdone = scores < scores[~is_note].max() + _CHANGELOG_LEAD
        scores -= (_BESIDE_THE_POINT + _CHANGELOG_LEAD) * (is_note & is_outdone)
    return np.asarray(scores)


def _chances(scores: Values, softness: float) -> Values:
    behind = scores.max() - scores
    odds = np.exp(-behind / softness) * (behind < _BESIDE_THE_POINT)
    return np.asarray(odds / odds.sum())


def _without_likes(chunks: Sequence[Chunk], chances: Values) -> Values:
    """If a chunk does not answer, nor does a much like one, such as its async twin. So that one has less chance."""
    chances, better = chances.copy(), list[set[str]]()
    for row in np.argsort(-chances)[:_COMPARED].tolist():
        own = set(chunks[row].text_words.split())
        likeness = max((len(own & other) for other in better), default=0) / (len(own) + 1)
        chances[row] *= 1 - likeness**_LIKE_POWER
        better.append(own)
    return chances


def _raiser(field: ChunkField) -> Raiser | None:
    """The code whose string literals spell most of the question, if any spell enough."""
    table, best = field.table, None
    least = _MESSAGE_SHARE / (2 if field.search.is_error else 1)
    is_current = 1 - table.is_legacy / 2
    likely = (field.phrases + field.coverage / 2) * (field.phrases > 0) * table.is_code * is_current
    for row in np.argsort(-likely)[:_RAISERS_TRIED].tolist():
        template = template_in(table.chunks[row].text, field.search.text) if likely[row] > 0 else None
        if template and template.share > least:
            best, least = Raiser(table.chunks[row], template.longest), template.share
    return best


def _agreement(question: Question, hint: Question, theirs: Values, ours: Values) -> float:
    """How far a search in `also` agrees with the question: in its meaning, and in the passages that it favours."""
    overlap = float(np.sqrt(theirs * ours).sum())
    first, second = question.vectors, hint.vectors
    nearness = overlap if first is None or second is None else float(first[0] @ second[0])
    return nearness + overlap


def _trust(agreements: list[float]) -> list[float]:
    """One caller wrote all the hints, so the one that agrees best with the question vouches for the others."""
    vouched = ((own + max(agreements)) / 2 for own in agreements)
    return [1 / (1 + math.exp(_TRUST_SLOPE * (_EVEN_AGREEMENT - agreement))) for agreement in vouched]


def _with_passages(
    guides: list[RankedPage], evidence: Evidence, hinted: Values, chances: Mapping[str, float]
) -> list[RankedPage]:
    """Scores are log odds, so the chances that the hints give a guide's chunks can be added to its own.

    The other pages are scored by their best chunk, on the scale at which the best guide is level with its own.
    """
    if evidence.hints:
        by_hints = _by_page(evidence.chunks, hinted)
        total = float(np.logaddexp.reduce([page.score for page in guides] or [0]))
        guides = [one.raised("also", _added(by_hints[one.page_id], one.score - total)) for one in guides]
    best: defaultdict[str, float] = defaultdict(lambda: _NO_CHANCE)
    for chunk_id, chance in reversed(list(chances.items())):
        best[chunk_id.partition("#")[0]] = chance
    in_guides = max((best[one.page_id] for one in guides), default=1)
    level = max((one.score for one in guides), default=0) - math.log(in_guides)
    others = (RankedPage(one, 0, {}) for one in evidence.candidates if one.page.kind in OF_OBJECTS)
    return [*guides, *(one.raised("passage", level + math.log(best[one.page_id])) for one in others)]


def _added(chance: float, log_chance: float) -> float:
    """What `chance` adds to a logarithm of another."""
    return math.log1p(chance * math.exp(-log_chance))


def _by_page(chunks: Sequence[Chunk], chances: Values) -> Mapping[str, float]:
    totals: defaultdict[str, float] = defaultdict(float)
    for chunk, chance in zip(chunks, chances.tolist(), strict=True):
        totals[chunk.page_id] += chance
    return totals

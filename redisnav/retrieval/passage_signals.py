"""The signals that order chunks for one search. Each gives a number for every chunk; WEIGHTS says what it is worth.

The weights are fitted by benchmarks/fit_passages.py. No signal knows anything of a particular corpus or package.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from redisnav import ids
from redisnav.records import CODE, LEGACY, REFERENCE
from redisnav.retrieval.evidence import Evidence
from redisnav.retrieval.page_signals import Values, share_of_best, similarities
from redisnav.retrieval.question import Question
from redisnav.store.views import Chunk
from redisnav.text.markdown.changelog import CHANGELOG

_K1, _B, _USUAL_TERMS = 1.2, 0.5, 80  # of BM25
_HEADING_COUNT = 2


class ChunkTable:
    """The chunks side by side, with what does not depend on the search."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.chunks = chunks = evidence.chunks
        wanted = dict.fromkeys(term for search in evidence.searches for term in search.terms)
        self._columns = {term: column for column, term in enumerate(wanted)}
        needles, shape = [f" {term} " for term in wanted], (len(chunks), len(wanted))
        headings = [chunk.title_words + chunk.heading_words for chunk in chunks]
        self.counts = np.reshape([one.text_words.count(needle) for one in chunks for needle in needles], shape)
        self.in_heading = np.reshape([needle in heading for heading in headings for needle in needles], shape) > 0
        self.has = (self.counts > 0) | self.in_heading
        self.lengths = self.each(lambda chunk: chunk.text_words.count(" ") - 1)
        self.is_code = self.each(lambda chunk: chunk.kind == CODE)
        self.is_reference = self.each(lambda chunk: chunk.kind == REFERENCE)
        self.is_changelog = self.each(lambda chunk: chunk.kind == CHANGELOG)
        self.is_legacy = self.each(lambda chunk: LEGACY in chunk.tags)
        self.has_vector = self.each(lambda chunk: bool(chunk.vector))
        self.sources = [ids.source_of(chunk.page_id) for chunk in chunks]

    def each(self, value: Callable[[Chunk], float]) -> Values:
        return np.array([value(chunk) for chunk in self.chunks], float)

    def columns(self, terms: Iterable[str]) -> list[int]:
        return [self._columns[term] for term in terms]

    def covered(self, terms: Iterable[str], found: Values | None = None) -> Values:
        """How much of the terms' rarity each chunk holds, anywhere or as `found` says."""
        shares = self.evidence.rarity.shares(terms)
        return np.asarray(
            (self.has if found is None else found)[:, self.columns(shares)] @ np.array([*shares.values()])
        )


@dataclass(frozen=True)
class ChunkField:
    table: ChunkTable
    search: Question
    page_scores: Mapping[str, float]
    """Empty for a search in `also`, which ranks no pages."""

    @cached_property
    def similarities(self) -> Values:
        """A chunk with no vector is taken to be as near as most."""
        vectors = None if self.search.vectors is None else self.search.vectors[:1]
        return similarities([chunk.vector for chunk in self.table.chunks], vectors)[:, 0]

    @cached_property
    def coverage(self) -> Values:
        return self.table.covered(self.search.subject_terms)

    @cached_property
    def bm25(self) -> Values:
        """Worked out here, since Redis was given only the rarer terms, and its versions score differently."""
        table, terms = self.table, self.search.terms
        columns = table.columns(terms)
        counts = table.counts[:, columns] + _HEADING_COUNT * table.in_heading[:, columns]
        saturation = _K1 * (1 - _B + _B * table.lengths / _USUAL_TERMS)
        weights = np.array([table.evidence.rarity.weight(term) for term in terms])
        return share_of_best(counts / (counts + saturation[:, None]) @ weights)

    def is_from(self, sources: frozenset[str]) -> Values:
        return np.array([source in sources for source in self.table.sources], float)


def meaning(field: ChunkField) -> Values:
    """The cosine similarity of the chunk and the search."""
    return field.similarities


def words(field: ChunkField) -> Values:
    """BM25, as a share of the best."""
    return field.bm25


def coverage(field: ChunkField) -> Values:
    """How much of the search's rarity the chunk holds."""
    return field.coverage


def coverage_without_vector(field: ChunkField) -> Values:
    """Where words are all there is to go by, they count for more."""
    return field.coverage * (1 - field.table.has_vector)


def no_vector(field: ChunkField) -> Values:
    return 1 - field.table.has_vector


def heading_coverage(field: ChunkField) -> Values:
    """How much of the search's rarity is in the title and the heading: the chunk is about it."""
    return field.table.covered(field.search.subject_terms, field.table.in_heading)


def phrases(field: ChunkField) -> Values:
    """How many of the search's pairs of words stand side by side in the chunk too."""
    table = field.table
    pairs = list(pairwise(term for term in field.search.subject_terms if "_" not in term))
    found = np.zeros(len(table.chunks))
    for pair in pairs:
        needle = " {} {} ".format(*pair)
        for row in np.flatnonzero(table.counts[:, table.columns(pair)].all(axis=1)).tolist():
            found[row] += needle in table.chunks[row].text_words
    return found / (len(pairs) + 1)


def length(field: ChunkField) -> Values:
    """A few words can be very near to a question, and still say too little to answer it."""
    return np.log(field.table.lengths + 5)


def definition(field: ChunkField) -> Values:
    """The chunk defines a name that the search writes as code, or the function that a traceback ends in."""
    names = [*(name.written for name in field.search.names), *(frame.file for frame in field.search.frames)]
    defining = {chunk_id for name in names for chunk_id in field.table.evidence.definitions.get(name, ())}
    return field.table.each(lambda chunk: chunk.id in defining)


def named_source(field: ChunkField) -> Values:
    return field.is_from(field.search.sources.certain)


def maybe_named_source(field: ChunkField) -> Values:
    return field.is_from(field.search.sources.possible)


def code(field: ChunkField) -> Values:
    return field.table.is_code


def reference(field: ChunkField) -> Values:
    return field.table.is_reference


def page_rank(field: ChunkField) -> Values:
    """How the chunk's page ranks, with its links and standing. A file of code is taken to rank as most pages do."""
    scores = field.page_scores
    usual = sorted(scores.values())[len(scores) // 2] if scores else 0
    return field.table.each(lambda chunk: scores.get(chunk.page_id, usual))


def page_size(field: ChunkField) -> Values:
    """A long page's chance is shared among many chunks."""
    sections = {page_id: page.outline.sections for page_id, page in field.table.evidence.pages.items()}
    return np.log(field.table.each(lambda chunk: sections[chunk.page_id] + 1))


WEIGHTS: dict[Callable[[ChunkField], Values], float] = {
    meaning: 12.3,
    words: 2.95,
    coverage: 4.34,
    coverage_without_vector: 1,
    no_vector: 0,
    heading_coverage: 0,
    phrases: 1,
    length: 0.43,
    definition: 1,
    named_source: 2,
    maybe_named_source: 1,
    code: 0,
    reference: 0,
    page_rank: 0.28,
    page_size: -0.45,
}

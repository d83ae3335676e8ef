"""The signals that order the chunks that one search found. WEIGHTS says what each is worth.

The weights are fitted by benchmarks/fit_passages.py. No signal knows anything of a particular corpus.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from redisnav.retrieval.evidence import FoundChunks
from redisnav.retrieval.page_signals import Values, share_of_best, similarities
from redisnav.retrieval.question import covered
from redisnav.store.views import ChunkMatch


class PagePrior(NamedTuple):
    score: float
    chunks: int


@dataclass(frozen=True)
class ChunkField:
    """One search's chunks side by side."""

    found: FoundChunks
    shares: Mapping[str, float]
    """The rarity of the search's terms."""
    pages: Mapping[str, PagePrior]
    """Empty for a search in `also`, which ranks no pages."""

    def each(self, value: Callable[[ChunkMatch], float]) -> Values:
        return np.array([value(chunk) for chunk in self.found.chunks], float)


def meaning(field: ChunkField) -> Values:
    """The cosine similarity of the chunk and the search."""
    return similarities([chunk.vector for chunk in field.found.chunks], field.found.question.vectors)[:, 0]


def words(field: ChunkField) -> Values:
    """BM25, as a share of the best. A chunk that a full ranking left out is taken to be a little behind its last."""
    ranking = field.found.matching
    scores = {chunk.id: chunk.score for chunk in ranking}
    floor = 0.8 * ranking[-1].score if len(ranking) >= field.found.depth else 0
    return share_of_best(field.each(lambda chunk: scores.get(chunk.id, floor)))


def coverage(field: ChunkField) -> Values:
    """How much of the search's rarity the chunk holds. Unlike BM25, this is judged within the searched pages."""
    return field.each(lambda chunk: covered(field.shares, chunk.terms))


def length(field: ChunkField) -> Values:
    """A few words can be very near to a question, and still say too little to answer it."""
    return np.log(field.each(lambda chunk: len(chunk.text_words)) + 5)


def page_rank(field: ChunkField) -> Values:
    """How the chunk's page ranks, with its links and standing."""
    floor = min((page.score for page in field.pages.values()), default=0)
    return field.each(lambda chunk: page.score if (page := field.pages.get(chunk.page_id)) else floor)


def page_size(field: ChunkField) -> Values:
    """A long page's chance is shared among many chunks."""
    usual = median([page.chunks for page in field.pages.values()] or [1])
    return np.log(field.each(lambda chunk: page.chunks if (page := field.pages.get(chunk.page_id)) else usual))


WEIGHTS: dict[Callable[[ChunkField], Values], float] = {
    meaning: 12.3,
    words: 2.95,
    coverage: 4.34,
    length: 0.43,
    page_rank: 0.28,
    page_size: -0.45,
}

"""The signals that order chunks for one search. Each gives a number for every chunk; WEIGHTS says what it is worth.

The weights are fitted by benchmarks/fit_passages.py. No signal knows anything of a particular corpus or package.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from redisnav import ids
from redisnav.records import CODE, LEGACY, REFERENCE
from redisnav.retrieval.evidence import OF_OBJECTS, Evidence
from redisnav.retrieval.page_signals import Values, share_of_best, similarities
from redisnav.retrieval.question import Question
from redisnav.store.views import Chunk
from redisnav.text.markdown.changelog import CHANGELOG
from redisnav.text.words import camel_case_parts, terms

_K1, _B, _USUAL_TERMS = 1.2, 0.5, 80  # of BM25
_HEADING_COUNT = 2
_LISTING = re.compile(r"""\n(?:import |from |export [{*]|\s+["']?[\w$]+(?: as \w+)?["']?,(?=\n))""")
_RANK_WITHOUT_VECTOR = 15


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
        self.is_guide = 1 - self.is_code - self.is_reference
        self.is_legacy = self.each(lambda chunk: LEGACY in chunk.tags)
        self.has_vector = self.each(lambda chunk: bool(chunk.vector))
        self.sources = [ids.source_of(chunk.page_id) for chunk in chunks]

    @cached_property
    def own_names(self) -> list[frozenset[str]]:
        language = self.evidence.question.language
        return [_own_name(one.heading or one.title if one.kind in OF_OBJECTS else "", language) for one in self.chunks]

    @cached_property
    def listing_shares(self) -> Values:
        def share(chunk: Chunk) -> float:
            may_list = chunk.file and ("#line-" in chunk.suffix or "__all__" in chunk.suffix)
            return len(_LISTING.findall(chunk.text)) / chunk.text.count("\n") if may_list else 0

        return self.each(share)

    @cached_property
    def page_sizes(self) -> Values:
        sections = {page_id: page.outline.sections for page_id, page in self.evidence.pages.items()}
        return self.among_guides(np.log(self.each(lambda chunk: sections[chunk.page_id] + 1)))

    def each(self, value: Callable[[Chunk], float]) -> Values:
        return np.array([value(chunk) for chunk in self.chunks], float)

    def among_guides(self, values: Values) -> Values:
        """Each guide's value less their mean, so that guides as a whole gain nothing over other chunks."""
        return np.asarray((values - values @ self.is_guide / (self.is_guide.sum() or 1)) * self.is_guide)

    def columns(self, terms: Iterable[str]) -> list[int]:
        return [self._columns[term] for term in terms]

    def covered(self, terms: Iterable[str], *, in_heading: bool = False) -> Values:
        """How much of the terms' rarity each chunk holds."""
        shares, found = self.evidence.rarity.shares(terms), self.in_heading if in_heading else self.has
        return np.asarray(found[:, self.columns(shares)] @ np.array([*shares.values()]))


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
        table, wanted = self.table, self.search.terms
        columns = table.columns(wanted)
        counts = table.counts[:, columns] + _HEADING_COUNT * table.in_heading[:, columns]
        saturation = _K1 * (1 - _B + _B * table.lengths / _USUAL_TERMS)
        weights = np.array([table.evidence.rarity.weight(term) for term in wanted])
        return share_of_best(counts / (counts + saturation[:, None]) @ weights)

    @cached_property
    def phrases(self) -> Values:
        table = self.table
        pairs = list(pairwise(term for term in self.search.subject_terms if "_" not in term))
        found = np.zeros(len(table.chunks))
        for pair in pairs:
            needle = " {} {} ".format(*pair)
            for row in np.flatnonzero(table.counts[:, table.columns(pair)].all(axis=1)).tolist():
                found[row] += needle in table.chunks[row].text_words
        return found / (len(pairs) + 1)

    def is_from(self, sources: frozenset[str]) -> Values:
        return np.array([source in sources for source in self.table.sources], float)


def meaning(field: ChunkField) -> Values:
    """The cosine similarity of a guide's chunk and the search. A reference's texts are too short to compare so."""
    return field.table.among_guides(field.similarities)


def meaning_rank(field: ChunkField) -> Values:
    """Its rank by similarity, which means as much when all similarities are close together."""
    has_vector = field.table.has_vector > 0
    ranks = np.argsort(np.argsort(-np.where(has_vector, field.similarities, -1), kind="stable"))
    is_ranked = has_vector & (field.search.vectors is not None)
    return np.asarray(-np.log(np.where(is_ranked, ranks, _RANK_WITHOUT_VECTOR) + 2))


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
    return field.table.covered(field.search.subject_terms, in_heading=True)


def own_name(field: ChunkField) -> Values:
    """How much of its object's own name the search has."""
    asked = set(field.search.terms)
    return np.array([len(asked & name) / (len(name) + 0.5) for name in field.table.own_names])


def phrases(field: ChunkField) -> Values:
    """How many of the search's pairs of words stand side by side in the chunk too."""
    return field.phrases


def length(field: ChunkField) -> Values:
    """A few words can be very near to a question, and still say too little to answer it."""
    return np.log(field.table.lengths + 5)


def definition(field: ChunkField) -> Values:
    """The chunk defines a function, an option or a constant that the search names, or that a traceback ends in.

    Not a class, which is more often named only to say where to look.
    """
    names = [name.written for name in field.search.names if name.own.isupper() or not name.own[0].isupper()]
    defining = field.table.evidence.defining([*names, *(frame.file for frame in field.search.frames)])
    return field.table.each(lambda chunk: chunk.id in defining)


def source_of_definition(field: ChunkField) -> Values:
    """A name tells the package, as far as only one defines it."""
    defining = field.table.evidence.defining(field.search.defined)
    sources = frozenset(ids.source_of(chunk_id.partition("#")[0]) for chunk_id in defining)
    return field.is_from(sources) / (len(sources) or 1)


def named_source(field: ChunkField) -> Values:
    return field.is_from(field.search.sources.possible)


def imports(field: ChunkField) -> Values:
    """The share of the lines that only import or list names. They match any question about those, and answer none."""
    return field.table.listing_shares


def raises(field: ChunkField) -> Values:
    """The question is an error, and the chunk raises one, or says that something does."""
    if not field.table.evidence.question.is_error:
        return np.zeros(len(field.table.chunks))
    return field.table.each(lambda chunk: " rais " in chunk.text_words or " throw " in chunk.text_words)


def default_value(field: ChunkField) -> Values:
    """The question asks for a default, and the chunk gives one. The word is too common to count otherwise."""
    if "default" not in field.table.evidence.question.terms:
        return np.zeros(len(field.table.chunks))
    return np.asarray(field.table.counts[:, field.table.columns(["default"])[0]] > 0, float)


def reference(field: ChunkField) -> Values:
    return field.table.is_reference


def page_rank(field: ChunkField) -> Values:
    """How a guide ranks as a page, with its links and standing."""
    return field.table.among_guides(field.table.each(lambda chunk: field.page_scores.get(chunk.page_id, 0)))


def page_size(field: ChunkField) -> Values:
    """A long guide's chance is shared among many chunks."""
    return field.table.page_sizes


@lru_cache(maxsize=8192)
def _own_name(dotted: str, language: str) -> frozenset[str]:
    name = dotted.removesuffix(".__init__").rpartition(".")[2].replace("_", " ")
    return frozenset(camel_case_parts(name, language) or terms(name, language))


WEIGHTS: dict[Callable[[ChunkField], Values], float] = {
    meaning: 5.76,
    meaning_rank: 0.42,
    words: 2.73,
    coverage: 1.80,
    coverage_without_vector: 1.50,
    no_vector: -1.50,
    heading_coverage: 1.18,
    own_name: 0.79,
    phrases: 2.97,
    length: 0.79,
    definition: 1.19,
    source_of_definition: 1.89,
    named_source: 3.24,
    imports: -5.05,
    raises: 0.97,
    default_value: 1.56,
    reference: -0.50,
    page_rank: 0.42,
    page_size: -0.56,
}

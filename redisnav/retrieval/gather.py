"""A search's three round trips: count the terms and find pages, find chunks, and fetch the best of both."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, TypeVar

from redisnav import ids
from redisnav.retrieval.definitions import Definitions, find_definitions
from redisnav.retrieval.evidence import OF_OBJECTS, Candidate, Evidence, Matches, best_of_each_page, count_votes
from redisnav.retrieval.mentions import Mention, worth_following
from redisnav.retrieval.question import Question
from redisnav.retrieval.rarity import Rarity
from redisnav.retrieval.reader import Reader
from redisnav.store.entities import CHUNKS, PAGES
from redisnav.store.query import Filter, any_term
from redisnav.store.reads import Changed, Later, Reads
from redisnav.store.records import OutlineText, Stored
from redisnav.store.rows import Standing
from redisnav.store.views import Chunk, ChunkMatch, PageMatch

S = TypeVar("S", bound=Stored)

CHUNKS_FOUND = 40  # by each search for the question
NEARBY_CHUNKS = 30
CHUNKS_FETCHED, NEARBY_CHUNKS_FETCHED = 40, 20
HINT_CHUNKS = 12
HINT_CHUNKS_FETCHED = 16
PAGES_FOUND = 20
PAGES_FETCHED = 28
LINKED_PAGES = 15
_MAX_NAMED_SOURCES = 4
_HOLDERS = 5
_EFFORT = 4  # a narrow search can afford this many times the common terms


class _Overview(NamedTuple):
    """What the first round trip finds."""

    rarity: Rarity
    within_named: Rarity | None
    mentions: list[Mention]
    definitions: Definitions
    holders: dict[str, list[str]]
    pages: list[list[Stored]]
    """Rankings for the question."""
    hinted_pages: list[str]


def gather(
    reader: Reader, question: Question, hints: Sequence[Question], where: Filter, size: int, *, by_page: bool
) -> Evidence:
    """Find at least `size` pages, with the chunks that may answer.

    Unless the reply goes `by_page`, a page of a package's objects is known only by its chunks, and is not fetched.
    """
    is_large = _is_large(reader)
    overview = _overview(reader, question, hints, where, max(size, PAGES_FOUND * (3 if is_large else 1)), is_large)
    matches, chunk_ids = _find_chunks(reader, question, hints, overview, where, is_large)

    rankings: list[Iterable[Stored]] = [matches.similar, matches.matching, *overview.pages]
    best_pages = _fused(map(_page_ids, rankings))
    page_ids = dict.fromkeys(
        [
            *(chunk_id.partition("#")[0] for chunk_id in chunk_ids),
            *(page for pages in overview.holders.values() for page in pages[:_HOLDERS]),
            *best_pages[: max(size, PAGES_FETCHED)],
        ]
    )
    votes = count_votes(matches.similar, matches.matching)
    linked = [page_id for page_id in votes if page_id not in page_ids][:LINKED_PAGES]
    wanted = where if by_page else where & ~Filter.any_of("kind", OF_OBJECTS)
    with reader.reads() as reads:
        fetched = [reads.record(reader.keys.chunk(chunk_id), Chunk) for chunk_id in chunk_ids]
        described = _describe_pages(reads, reader, question, wanted, [*page_ids, *linked])
    chunks = [chunk for one in fetched for chunk in one.value]
    candidates = described(set(linked).difference(best_pages))
    if not by_page:
        candidates += map(_known_by, best_of_each_page(one for one in chunks if one.kind in OF_OBJECTS).values())
    return Evidence(
        question=question,
        hints=hints,
        rarity=overview.rarity,
        within_named=overview.within_named,
        matches=matches,
        chunks=_current(chunks, {one.page_id: one.page for one in candidates}),
        definitions=overview.definitions.chunks,
        deprecated=overview.definitions.deprecated,
        mentions=overview.mentions,
        holders=overview.holders,
        votes=votes,
        candidates=candidates,
    )


def nearest_chunks(reader: Reader, question: Question, pages: Mapping[str, PageMatch]) -> list[Chunk]:
    """A chunk to quote from each of these pages, which were found by other means. It takes a fourth round trip."""
    with reader.reads() as reads:
        choices = []
        for page_id in pages:
            own = Filter.any_of("page_id", [page_id])
            by_meaning = reads.nearest(CHUNKS, question.vector, own, 1, Chunk)
            choices.append([by_meaning, reads.matching(CHUNKS, own & any_term(question.terms).optional(), 1, Chunk)])
    found = [[*by_meaning.value, *by_words.value] for by_meaning, by_words in choices]
    if not all(found):
        raise Changed
    return _current((chunks[0] for chunks in found), pages)


def _current(chunks: Iterable[Chunk], pages: Mapping[str, PageMatch]) -> list[Chunk]:
    """The chunks of these pages. If a page was rewritten between the two reads, the search starts again."""
    kept = [chunk for chunk in chunks if chunk.page_id in pages]
    if any(chunk.digest != pages[chunk.page_id].digest for chunk in kept):
        raise Changed
    return kept


def _is_large(reader: Reader) -> bool:
    """Whether a search of every chunk's vector would take too long. Only those of the best pages are then."""
    embedded = (source.pages for source in reader.catalog.sources.values() if not source.spec.keywords_only)
    return sum(embedded) > reader.settings.limits.scanned_pages


def _overview(
    reader: Reader, question: Question, hints: Sequence[Question], where: Filter, depth: int, is_large: bool
) -> _Overview:
    with reader.reads() as reads:
        rarity = Rarity.ask(reads, (term for one in (question, *hints) for term in one.terms), where)
        named = Filter.any_of("source", sorted(question.sources.certain)) & where
        is_counted = question.sources.certain and not reader.checks_live
        within_named = Rarity.ask(reads, question.subject_terms, named) if is_counted else lambda: None
        definitions = find_definitions(reads, question, hints, where)
        pages = _search_pages(reads, question, where, depth)
        by_hint = [one for hint in hints if is_large for one in _search_pages(reads, hint, where, PAGES_FOUND)]
        holding = {
            term: reads.matching(PAGES, any_term([term]) & where, PAGES_FOUND, Stored) for term in question.identifiers
        }
        pending = reads.pending_pages()
    reader.notice_pending(pending.value)
    holders = {term: _page_ids(found.value) for term, found in holding.items()}
    hinted_pages = [page.page_id for ranking in by_hint for page in ranking.value]
    counts, defining = rarity(), definitions()
    mentions = worth_following(question, defining.mentions, counts)
    return _Overview(counts, within_named(), mentions, defining, holders, [one.value for one in pages], hinted_pages)


def _search_pages(reads: Reads, question: Question, where: Filter, depth: int) -> list[Later[list[Stored]]]:
    return [
        reads.nearest(PAGES, question.vector, where, depth, Stored),
        reads.matching(PAGES, any_term(question.terms) & where, depth, Stored),
    ]


def _find_chunks(
    reader: Reader, question: Question, hints: Sequence[Question], overview: _Overview, where: Filter, is_large: bool
) -> tuple[Matches, list[str]]:
    """The question's matches, and the ids of the chunks that are worth fetching."""
    in_best_pages = where
    if is_large:
        found_pages = [page.page_id for ranking in overview.pages for page in ranking]
        in_best_pages &= Filter.any_of("page_id", dict.fromkeys([*found_pages, *overview.hinted_pages]))
    with reader.reads() as reads:
        search = _ChunkSearch(reads, overview, where, in_best_pages, trusts_counts=not reader.checks_live)
        by_meaning, by_words = asked = search.everywhere(question, CHUNKS_FOUND, ChunkMatch)
        nearby = search.near_names(question, NEARBY_CHUNKS)
        hinted = [search.everywhere(hint, HINT_CHUNKS, Stored) + search.near_names(hint, HINT_CHUNKS) for hint in hints]
    near_names = [one.value for one in nearby if one.value]
    fetched = CHUNKS_FETCHED + (NEARBY_CHUNKS_FETCHED if near_names else 0)
    chunk_ids = [
        *_best_chunks([*(one.value for one in asked), *near_names], fetched),
        *(chunk for hint in hinted for chunk in _best_chunks((one.value for one in hint), HINT_CHUNKS_FETCHED)),
        *(chunk for defining in overview.definitions.chunks.values() for chunk in defining),
        *(mention.opening for mention in overview.mentions),
    ]
    return Matches(by_meaning.value, by_words.value, CHUNKS_FOUND), list(dict.fromkeys(chunk_ids))


@dataclass
class _ChunkSearch:
    """The second round trip's queries."""

    reads: Reads
    overview: _Overview
    where: Filter
    in_best_pages: Filter
    """For the searches that would be slow in a large corpus. In a small one, it is `where`."""
    trusts_counts: bool
    """A count includes pages that a live check would refuse, and must not then decide what is searched."""

    def everywhere(self, search: Question, depth: int, view: type[S]) -> list[Later[list[S]]]:
        """But a package that it names is the only one that is searched by meaning."""
        meant = self.where & Filter.any_of("source", sorted(search.sources.scope)) if search.sources.scope else None
        wanted = self._any_of(search.subject_terms, _EFFORT // 2) if search.is_error else self._any_of(search.terms)
        by_words = wanted & (self.where if self.trusts_counts else self.in_best_pages)
        return [
            self.reads.nearest(CHUNKS, search.vector, meant or self.in_best_pages, depth, view),
            self.reads.matching(CHUNKS, by_words, depth, view),
        ]

    def near_names(self, search: Question, depth: int) -> list[Later[list[Stored]]]:
        """Within the sources that it may name, and within the pages that define what it names."""
        defining = [chunk for name in search.defined for chunk in self.overview.definitions.chunks.get(name, ())]
        pages = sorted({chunk.partition("#")[0] for chunk in defining})
        sources = sorted(search.sources.certain or search.sources.possible or set(map(ids.source_of, pages)))
        in_pages = Filter.any_of("page_id", pages) & self.where
        searches = [self.reads.matching(CHUNKS, any_term(search.subject_terms) & in_pages, depth // 2, Stored)]
        if len(sources) <= _MAX_NAMED_SOURCES:
            within = Filter.any_of("source", filter(None, sources)) & self.where
            searches.append(
                self.reads.matching(CHUNKS, self._any_of(search.subject_terms, _EFFORT) & within, depth, Stored)
            )
            if not search.sources.scope:
                searches.append(self.reads.nearest(CHUNKS, search.vector, within, depth, Stored))
        return searches

    def _any_of(self, terms: Sequence[str], effort: int = 1) -> Filter:
        return any_term(self.overview.rarity.selective(terms, effort) if self.trusts_counts else terms)


def _describe_pages(
    reads: Reads, reader: Reader, question: Question, where: Filter, page_ids: Sequence[str]
) -> Callable[[set[str]], list[Candidate]]:
    """Queue the reads. Once they are sent, call the result with the pages that only a link led to."""
    these = Filter.any_of("page_id", page_ids) & where
    pages = reads.matching(PAGES, these & any_term(question.terms).optional(), len(page_ids), PageMatch)
    by_source = groupby(sorted(page_ids, key=ids.source_of), ids.source_of)
    stored = [reads.entries(reader.keys.standing(source), list(members)) for source, members in by_source]

    def candidates(only_linked: set[str]) -> list[Candidate]:
        standing = {page_id: text for one in stored for page_id, text in one.value.items()}
        return [Candidate(page, Standing.parse(standing.get(page.id)), page.id in only_linked) for page in pages.value]

    return candidates


def _known_by(chunk: Chunk) -> Candidate:
    """A page, as far as one of its chunks tells."""
    page = PageMatch(
        page_id=chunk.page_id,
        score=1,
        policy=chunk.policy,
        digest=chunk.digest,
        kind=chunk.kind,
        tags=chunk.tags,
        summary="",
        links=(),
        commands=(),
        outline=OutlineText(b"[]"),
    )
    return Candidate(page, Standing(), is_only_linked=False)


def _best_chunks(rankings: Iterable[Sequence[Stored]], limit: int) -> list[str]:
    return _fused([chunk.id for chunk in ranking] for ranking in rankings)[:limit]


def _page_ids(ranking: Iterable[Stored]) -> list[str]:
    return list(dict.fromkeys(record.page_id for record in ranking))


def _fused(rankings: Iterable[Sequence[str]]) -> list[str]:
    """A rough order, by reciprocal rank, that only chooses the candidates."""
    scores: defaultdict[str, float] = defaultdict(float)
    for ranking in rankings:
        for rank, identifier in enumerate(ranking):
            scores[identifier] += 1 / (rank + 10)
    return sorted(scores, key=scores.__getitem__, reverse=True)

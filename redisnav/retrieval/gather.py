"""A search's three round trips: count the terms and find pages, find chunks, and fetch the best of both."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from redisnav import ids
from redisnav.records import CODE
from redisnav.retrieval.definitions import find_definitions
from redisnav.retrieval.evidence import Candidate, Evidence, Matches, count_votes
from redisnav.retrieval.mentions import Mention
from redisnav.retrieval.question import Question
from redisnav.retrieval.rarity import Rarity
from redisnav.retrieval.reader import Reader
from redisnav.store.entities import CHUNKS, PAGES
from redisnav.store.query import Filter, any_term
from redisnav.store.reads import Changed, Later, Reads
from redisnav.store.records import Stored
from redisnav.store.rows import Standing
from redisnav.store.views import Chunk, ChunkMatch, PageMatch

S = TypeVar("S", bound=Stored)

CHUNKS_FOUND = 40  # by each search for the question
CHUNKS_FETCHED = 44
HINT_CHUNKS = 12
PAGES_FOUND = 20
PAGES_FETCHED = 28
LINKED_PAGES = 15
_MAX_NAMED_SOURCES = 4
_HOLDERS = 5


class _Overview(NamedTuple):
    """What the first round trip finds."""

    rarity: Rarity
    within_named: Rarity | None
    mentions: list[Mention]
    definitions: dict[str, list[str]]
    holders: dict[str, list[str]]
    pages: list[list[Stored]]
    """Rankings for the question."""
    hinted_pages: list[str]


def gather(reader: Reader, question: Question, hints: Sequence[Question], where: Filter, size: int) -> Evidence:
    """Find at least `size` pages, with the chunks that may answer."""
    is_large = _is_large(reader)
    overview = _overview(reader, question, hints, where, max(size, PAGES_FOUND * (3 if is_large else 1)), is_large)
    found_pages = _fused(_page_ids(ranking) for ranking in overview.pages)
    searched = where
    if is_large:  # a page of source code has no text of its own, so only its chunks can be found
        searched &= Filter.any_of("page_id", [*found_pages, *overview.hinted_pages]) | Filter.any_of("kind", [CODE])

    with reader.reads() as reads:
        asked = _search_chunks(reads, reader, question, overview.rarity, searched, CHUNKS_FOUND, ChunkMatch)
        hinted = [_search_chunks(reads, reader, hint, overview.rarity, searched, HINT_CHUNKS, Stored) for hint in hints]
    similar, matching, *_ = rankings = [ranking.value for ranking in asked]
    chunk_ids = dict.fromkeys(
        [
            *_best_chunks(rankings, CHUNKS_FETCHED),
            *(chunk for hint in hinted for chunk in _best_chunks((one.value for one in hint), HINT_CHUNKS)),
            *(chunk for defining in overview.definitions.values() for chunk in defining),
            *(mention.opening for mention in overview.mentions),
        ]
    )
    best_pages = _fused(_page_ids(ranking) for ranking in (similar, matching, *overview.pages))
    page_ids = dict.fromkeys(
        [
            *(chunk_id.partition("#")[0] for chunk_id in chunk_ids),
            *(page for pages in overview.holders.values() for page in pages[:_HOLDERS]),
            *best_pages[: max(size, PAGES_FETCHED)],
        ]
    )
    votes = count_votes(similar, matching)
    linked = [page_id for page_id in votes if page_id not in page_ids][:LINKED_PAGES]

    with reader.reads() as reads:
        fetched = [reads.record(reader.keys.chunk(chunk_id), Chunk) for chunk_id in chunk_ids]
        described = _describe_pages(reads, reader, question, where, [*page_ids, *linked])
    candidates = described(set(linked).difference(best_pages))
    chunks = current((chunk for one in fetched for chunk in one.value), {one.page_id: one.page for one in candidates})
    return Evidence(
        question=question,
        hints=hints,
        rarity=overview.rarity,
        within_named=overview.within_named,
        matches=Matches(similar, matching, CHUNKS_FOUND),
        chunks=chunks,
        definitions=overview.definitions,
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
    return current((chunks[0] for chunks in found), pages)


def current(chunks: Iterable[Chunk], pages: Mapping[str, PageMatch]) -> list[Chunk]:
    """The chunks of these pages. If a page was rewritten between the two reads, the search starts again."""
    kept = [chunk for chunk in chunks if chunk.page_id in pages]
    if any(chunk.digest != pages[chunk.page_id].digest for chunk in kept):
        raise Changed
    return kept


def _is_large(reader: Reader) -> bool:
    """Whether a search of every chunk's vector would take too long. Chunks are then searched in the best pages only."""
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
    return _Overview(
        rarity(), within_named(), *definitions(), holders, [ranking.value for ranking in pages], hinted_pages
    )


def _search_pages(reads: Reads, question: Question, where: Filter, depth: int) -> list[Later[list[Stored]]]:
    return [
        reads.nearest(PAGES, question.vector, where, depth, Stored),
        reads.matching(PAGES, any_term(question.terms) & where, depth, Stored),
    ]


def _search_chunks(
    reads: Reads, reader: Reader, question: Question, rarity: Rarity, where: Filter, depth: int, view: type[S]
) -> list[Later[list[S]]]:
    """By meaning, by words, and by words within the sources that the question may name."""

    def by_words(wanted: Sequence[str], within: Filter) -> Later[list[S]]:
        # A count includes pages that a live check would refuse, and must not then decide what is searched.
        chosen = wanted if reader.checks_live else rarity.selective(wanted)
        return reads.matching(CHUNKS, any_term(chosen) & within, depth, view)

    searches = [reads.nearest(CHUNKS, question.vector, where, depth, view), by_words(question.terms, where)]
    named = question.sources.certain or question.sources.possible
    if named and len(named) <= _MAX_NAMED_SOURCES:
        within = where & Filter.any_of("source", sorted(named))
        searches.append(by_words(question.subject_terms, within))
        searches.append(reads.nearest(CHUNKS, question.vector, within, depth // 2, view))
    return searches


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

"""A search's three round trips: find pages and chunks, describe the pages, and fetch the text of the best."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from redisnav import ids
from redisnav.retrieval.evidence import Candidate, Evidence, FoundChunks, best_of_each_page, count_votes
from redisnav.retrieval.mentions import mentions, phrases
from redisnav.retrieval.question import Question, Rarity
from redisnav.retrieval.reader import Reader
from redisnav.store.entities import CHUNKS, COMMANDS, PAGES
from redisnav.store.query import Filter, any_term
from redisnav.store.reads import Changed, Later, Reads
from redisnav.store.records import Stored
from redisnav.store.rows import Standing
from redisnav.store.views import ChunkMatch, ChunkText, CommandFacts, Defining, Linking, PageHead, PageMatch

CHUNKS_READ = 60
HINT_CHUNKS_READ = 20
PAGES_READ = 20
FOUND_PAGES = 40
HINT_PAGES = 6
LINKED_PAGES = 25
_VOTING_PAGES = 8
_MAX_NAMESAKES = 50


class Texts(NamedTuple):
    chunks: dict[str, ChunkText]
    pages: dict[str, PageHead]


def gather(reader: Reader, question: Question, hints: Sequence[Question], where: Filter, size: int) -> Evidence:
    """Round one finds at least `size` pages, and round two describes them.

    Chunks are searched in round one, all of them. In a large corpus that takes too long, so there
    they are searched in round two, within the pages that round one found.
    """
    pages_first = reader.catalog.pages > reader.settings.limits.scanned_pages
    depth, names = max(size, PAGES_READ * (3 if pages_first else 1)), phrases(question.text)
    with reader.reads() as reads:
        named = Filter.any_of("names", names) & where
        commands = reads.matching(COMMANDS, named, _MAX_NAMESAKES, CommandFacts)
        openings = reads.matching(CHUNKS, named, _MAX_NAMESAKES, Defining)
        by_page = _search_pages(reads, question, where, depth)
        by_hint = [_search_pages(reads, hint, where, PAGES_READ) for hint in hints if pages_first]
        searches = [] if pages_first else _search_chunks(reads, question, hints, where)
        holding = {
            term: reads.matching(PAGES, any_term([term]) & where, PAGES_READ, Stored) for term in question.identifiers
        }
        rarity = Rarity.ask(reads, (term for one in (question, *hints) for term in one.terms), where)
        pending = reads.pending_pages()
    reader.notice_pending(pending.value)

    mentioned = mentions(names, commands.value, openings.value)
    holders = {term: [page.page_id for page in pages.value] for term, pages in holding.items()}
    found = [search() for search in searches]
    page_rankings = [ranking.value for ranking in by_page]
    chunk_rankings = [(one.similar, one.matching) for one in found]
    best = _best_pages(*(chunk_rankings[0] if found else ()), *page_rankings)
    hint_rankings = [(a.value, b.value) for a, b in by_hint] if pages_first else chunk_rankings[1:]
    chosen = dict.fromkeys(
        [
            *(one.named.page_id for one in mentioned),
            *(page for pages in holders.values() for page in pages[:5]),
            *best[: max(size, FOUND_PAGES * (2 if pages_first else 1))],
            *(page for pair in hint_rankings for page in _best_pages(*pair)[: HINT_PAGES * (3 if pages_first else 1)]),
        ]
    )
    votes = count_votes(*(chunk_rankings[0] if found else (ranking[:_VOTING_PAGES] for ranking in page_rankings)))
    linked = [page_id for page_id in votes if page_id not in chosen][:LINKED_PAGES]

    with reader.reads() as reads:
        these = Filter.any_of("page_id", [*chosen, *linked]) & where
        searches = _search_chunks(reads, question, hints, these) if pages_first else []
        candidates = _describe_pages(reads, reader, question, these, [*chosen, *linked])
    asked, *hinted = found or [search() for search in searches]
    votes = count_votes(asked.similar, asked.matching) if pages_first else votes
    return Evidence(asked, hinted, rarity(), mentioned, holders, votes, candidates(set(linked).difference(best)))


def gather_texts(reader: Reader, question: Question, chunk_ids: Sequence[str], digests: Mapping[str, str]) -> Texts:
    """Round three: these chunks, and the heads of the pages in `digests`. A page with no chunk gives its nearest."""
    without_chunk = digests.keys() - {ids.parse(chunk_id).page_id for chunk_id in chunk_ids}
    with reader.reads() as reads:
        heads = [reads.record(reader.keys.page(page_id), PageHead) for page_id in digests]
        choices = [[reads.record(reader.keys.chunk(chunk_id), ChunkText)] for chunk_id in chunk_ids]
        choices += (_nearest_chunk(reads, question, page_id) for page_id in sorted(without_chunk))
    chunks = [next((chunk for choice in one for chunk in choice.value), None) for one in choices]
    pages = [next(iter(head.value), None) for head in heads]
    if not all(record and record.digest == digests[record.page_id] for record in (*chunks, *pages)):
        raise Changed
    return Texts({chunk.id: chunk for chunk in chunks if chunk}, {page.page_id: page for page in pages if page})


def find_chunks(reads: Reads, question: Question, where: Filter, depth: int) -> Callable[[], FoundChunks]:
    """Queue a search of the chunks by meaning and by words. Call the result once the reads are sent."""
    similar = reads.nearest(CHUNKS, question.vector, where, depth, ChunkMatch)
    matching = reads.matching(CHUNKS, any_term(question.terms) & where, depth, ChunkMatch)
    return lambda: FoundChunks(question, similar.value, matching.value, depth)


def _search_chunks(
    reads: Reads, question: Question, hints: Sequence[Question], where: Filter
) -> list[Callable[[], FoundChunks]]:
    asked = find_chunks(reads, question, where, CHUNKS_READ)
    return [asked, *(find_chunks(reads, hint, where, HINT_CHUNKS_READ) for hint in hints)]


def _search_pages(reads: Reads, question: Question, where: Filter, depth: int) -> list[Later[list[Linking]]]:
    return [
        reads.nearest(PAGES, question.vector, where, depth, Linking),
        reads.matching(PAGES, any_term(question.terms) & where, depth, Linking),
    ]


def _describe_pages(
    reads: Reads, reader: Reader, question: Question, where: Filter, page_ids: list[str]
) -> Callable[[set[str]], list[Candidate]]:
    """The result takes the pages that only links led to."""
    pages = reads.matching(PAGES, where & any_term(question.terms).optional(), len(page_ids), PageMatch)
    by_source = groupby(sorted(page_ids, key=ids.source_of), ids.source_of)
    stored = [reads.entries(reader.keys.standing(source), list(members)) for source, members in by_source]

    def candidates(only_linked: set[str]) -> list[Candidate]:
        standing = {page_id: text for one in stored for page_id, text in one.value.items()}
        return [Candidate(page, Standing.parse(standing.get(page.id)), page.id in only_linked) for page in pages.value]

    return candidates


def _nearest_chunk(reads: Reads, question: Question, page_id: str) -> list[Later[list[ChunkText]]]:
    own = Filter.any_of("page_id", [page_id])
    return [
        reads.nearest(CHUNKS, question.vector, own, 1, ChunkText),
        reads.matching(CHUNKS, own & any_term(question.terms), 1, ChunkText),
        reads.matching(CHUNKS, own, 1, ChunkText),
    ]


def _best_pages(*rankings: Sequence[Stored]) -> list[str]:
    """A rough order, by reciprocal rank, that only chooses the candidates."""
    scores: defaultdict[str, float] = defaultdict(float)
    for ranking in rankings:
        for rank, page_id in enumerate(best_of_each_page(ranking)):
            scores[page_id] += 1 / (rank + 10)
    return sorted(scores, key=lambda page_id: -scores[page_id])

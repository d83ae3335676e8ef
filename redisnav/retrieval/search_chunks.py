"""Passages alone: hybrid search of the chunks, with no routes or links."""

from collections.abc import Sequence

from redisnav.retrieval.denied import denied_results
from redisnav.retrieval.locate import locate
from redisnav.retrieval.passages import fuse, with_pages
from redisnav.retrieval.question import Question, Rarity
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.results import NextCall, SearchReply
from redisnav.retrieval.verdict import is_sufficient, next_call
from redisnav.store.entities import CHUNKS
from redisnav.store.query import Filter, any_term
from redisnav.store.reads import Match

_MIN_READ = 50
_FIELDS = ("policy", "digest")


def search_chunks(reader: Reader, query: str, scope: Filter, page_ids: Sequence[str], limit: int) -> SearchReply:
    question = Question.parse(query, reader)
    if page_ids:
        exact = reader.pages(page_ids, ())
        page_ids = [given if given in exact else locate(reader, given)[0].page_id for given in page_ids]
        scope &= Filter.any_of("page_id", page_ids)
    similarities: dict[str, float] = {}

    def fetch(allowed: Filter, size: int) -> list[Match]:
        where, depth = allowed & scope, max(size, _MIN_READ)
        with reader.reads() as reads:
            similar = reads.nearest(CHUNKS, question.vector, where, depth, _FIELDS)
            matching = reads.matching(CHUNKS, any_term(question.terms) & where, depth, _FIELDS)
        similarities.update((match.id, match.score) for match in similar.value)
        return fuse(similar.value, matching.value)[:size]

    chunks = reader.first_open(limit, fetch)
    passages = with_pages(reader, chunks)
    similarity = max((similarities[chunk.id] for chunk in chunks if chunk.id in similarities), default=None)
    sufficient = is_sufficient(question, passages, _rarity(reader, question), similarity, reader.catalog)
    advice = next_call(query, passages, is_filtered=True)
    if len(page_ids) == 1:
        advice = NextCall(tool="read", arguments={"id": page_ids[0]})
    return SearchReply(
        results=[passage.hit() for passage in passages],
        denied_results=denied_results(reader, question, scope, limit, []),
        sufficient=sufficient,
        next_call=None if sufficient else advice,
        notices=reader.notices,
    )


def _rarity(reader: Reader, question: Question) -> Rarity:
    with reader.reads() as reads:
        rarity = Rarity.ask(reads, question)
        pending = reads.pending_pages()
    reader.notice_pending(pending.value)
    return rarity()

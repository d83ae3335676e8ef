"""Passages alone: hybrid search of the chunks, with no routes or links."""

from collections.abc import Sequence
from dataclasses import replace

from redisnav.retrieval.admit import open_rarity
from redisnav.retrieval.advice import AskedScope, with_verdict
from redisnav.retrieval.denied import denied_results
from redisnav.retrieval.locate import locate
from redisnav.retrieval.question import parse_question
from redisnav.retrieval.quoting import Quote
from redisnav.retrieval.rarity import Rarity
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.results import NextCall, SearchReply
from redisnav.retrieval.verdict import Case
from redisnav.store.entities import CHUNKS
from redisnav.store.query import Filter, any_term
from redisnav.store.reads import Changed
from redisnav.store.views import Chunk, Guarded, PageMatch, Versioned

_MIN_READ = 50
_LEXICAL_SHARE = 0.4


def search_chunks(reader: Reader, query: str, scope: Filter, page_ids: Sequence[str], limit: int) -> SearchReply:
    counted = reader.visible & scope
    question = parse_question(reader, query, counted)
    if page_ids:
        exact = reader.pages(page_ids, Guarded)
        page_ids = [given if given in exact else locate(reader, given)[0].page_id for given in page_ids]
        scope &= Filter.any_of("page_id", page_ids)

    def fetch(allowed: Filter, size: int) -> list[Versioned]:
        where, depth = allowed & scope, max(size, _MIN_READ)
        with reader.reads() as reads:
            similar = reads.nearest(CHUNKS, question.vector, where, depth, Versioned)
            matching = reads.matching(CHUNKS, any_term(question.terms) & where, depth, Versioned)
        return _fused(similar.value, matching.value)[:size]

    found = reader.first_open(limit, fetch)
    with reader.reads() as reads:
        fetched = [reads.record(reader.keys.chunk(one.id), Chunk) for one in found]
        heads = {one.page_id: reads.record(reader.keys.page(one.page_id), PageMatch) for one in found}
        rarity = Rarity.ask(reads, question.terms, counted)
        pending = reads.pending_pages()
    reader.notice_pending(pending.value)
    for match, chunk in zip(found, fetched, strict=True):
        if [record.digest for record in (*chunk.value, *heads[match.page_id].value)] != [match.digest] * 2:
            raise Changed

    chunks = [one.value[0] for one in fetched]
    quotes = [Quote.whole(chunk, question.language) for chunk in chunks]
    hits = [quote.hit(heads[quote.chunk.page_id].value[0].outline.entries) for quote in quotes]
    denied = denied_results(reader, question, scope, limit, [])
    reply = SearchReply(results=hits, denied_results=denied, sufficient=False, notices=reader.notices)
    case = Case(question, open_rarity(reader, rarity(), chunks), quotes, is_message=question.is_error)
    reply = with_verdict(reply, case, AskedScope(is_narrowed=True))
    if reply.next_call and len(page_ids) == 1:
        return reply.model_copy(update={"next_call": NextCall(tool="read", arguments={"id": page_ids[0]})})
    return reply


def _fused(similar: Sequence[Versioned], matching: Sequence[Versioned]) -> list[Versioned]:
    """One ranking from two, by a mix of their scores, each scaled from its worst to its best."""
    chunks = {chunk.id: chunk for chunk in (*matching, *similar)}
    scores = dict.fromkeys(chunks, 0.0)
    for ranking, share in ((similar, 1 - _LEXICAL_SHARE), (matching, _LEXICAL_SHARE)):
        worst = min(ranking[-1].score, 0.8 * ranking[0].score) if ranking else 0
        for chunk in ranking:
            scores[chunk.id] += share * (chunk.score - worst) / (ranking[0].score - worst or 1)
    return sorted((replace(chunk, score=scores[chunk.id]) for chunk in chunks.values()), key=lambda c: (-c.score, c.id))

"""Passages alone: hybrid search of the chunks, with no routes or links."""

from collections.abc import Sequence
from dataclasses import replace

from redisnav.config.settings import DEFAULT_MODEL
from redisnav.retrieval.admit import open_rarity
from redisnav.retrieval.denied import denied_results
from redisnav.retrieval.evidence import FoundChunks
from redisnav.retrieval.gather import find_chunks, gather_texts
from redisnav.retrieval.locate import locate
from redisnav.retrieval.question import Rarity, parse_question
from redisnav.retrieval.quoting import hit_of, shown_text
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.results import NextCall, SearchReply
from redisnav.retrieval.verdict import Case, judge, next_call
from redisnav.store.query import Filter
from redisnav.store.views import ChunkMatch, Guarded

_MIN_READ = 50
_LEXICAL_SHARE = 0.4


def search_chunks(reader: Reader, query: str, scope: Filter, page_ids: Sequence[str], limit: int) -> SearchReply:
    counted = reader.visible & scope
    question = parse_question(reader, query, counted)
    if page_ids:
        exact = reader.pages(page_ids, Guarded)
        page_ids = [given if given in exact else locate(reader, given)[0].page_id for given in page_ids]
        scope &= Filter.any_of("page_id", page_ids)
    rounds: list[tuple[FoundChunks, Rarity]] = []

    def fetch(allowed: Filter, size: int) -> list[ChunkMatch]:
        with reader.reads() as reads:
            found = find_chunks(reads, question, allowed & scope, max(size, _MIN_READ))
            rarity = Rarity.ask(reads, question.terms, counted)
            pending = reads.pending_pages()
        reader.notice_pending(pending.value)
        rounds.append((found(), rarity()))
        return fuse(rounds[-1][0])[:size]

    chunks = reader.first_open(limit, fetch)
    texts = gather_texts(reader, question, [one.id for one in chunks], {one.page_id: one.digest for one in chunks})
    hits = [hit_of(chunk, texts.pages[chunk.page_id], shown_text(chunk)) for chunk in texts.chunks.values()]
    admitted = FoundChunks(question, chunks if question.vector else [], chunks, limit)
    case = Case(hits, admitted, open_rarity(reader, rounds[-1][1], [admitted]), reader.catalog.language)
    sufficient, missing, notices = judge(case, has_default_model=reader.catalog.model == DEFAULT_MODEL)
    advice = next_call(question.text, hits, missing, None, can_widen=True)
    if len(page_ids) == 1:
        advice = NextCall(tool="read", arguments={"id": page_ids[0]})
    return SearchReply(
        results=hits,
        denied_results=denied_results(reader, question, scope, limit, []),
        sufficient=sufficient,
        missing=missing,
        next_call=None if sufficient else advice,
        notices=reader.notices | notices,
    )


def fuse(found: FoundChunks) -> list[ChunkMatch]:
    """One ranking from two, by a mix of their scores, each scaled from its worst to its best."""
    scores = dict.fromkeys((chunk.id for chunk in found.chunks), 0.0)
    for ranking, share in ((found.similar, 1 - _LEXICAL_SHARE), (found.matching, _LEXICAL_SHARE)):
        worst = min(ranking[-1].score, 0.8 * ranking[0].score) if ranking else 0
        for chunk in ranking:
            scores[chunk.id] += share * (chunk.score - worst) / (ranking[0].score - worst or 1)
    return sorted((replace(chunk, score=scores[chunk.id]) for chunk in found.chunks), key=lambda c: (-c.score, c.id))

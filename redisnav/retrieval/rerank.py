"""Ordering the best pages again, by a cross-encoder's score for the best passage of each."""

import math

from redisnav.errors import ModelUnavailable
from redisnav.retrieval.evidence import best_of_each_page
from redisnav.retrieval.ranking import Ranking, best_first
from redisnav.retrieval.reader import Reader
from redisnav.text.markdown.inline import plain_text

RERANKED_PAGES = 20
_WEIGHT = 0.3
_NO_ANSWER = -3  # below this logit, the cross-encoder sees no answer, and its order says little


def rerank(reader: Reader, question: str, ranking: Ranking) -> Ranking:
    best = best_of_each_page(ranking.chunks)
    pages = [page for page in ranking.pages if page.page_id in best][:RERANKED_PAGES]
    passages = (best[page.page_id] for page in pages)
    try:
        logits = reader.corpus.reranker.score(
            question,
            [plain_text(f"{one.title}. {one.heading}. {one.text}") for one in passages],
            reader.settings.rerank_deadline,
        )
    except ModelUnavailable as error:
        reader.notice("not_reranked", f"Reranking was skipped. {error}")
        return ranking
    if skipped := len(pages) - len(logits):
        reader.notice(
            "not_reranked", f"Reranking met its deadline, and skipped the last {skipped} of {len(pages)} pages."
        )
    gains = {page.page_id: _WEIGHT * max(logit, _NO_ANSWER) for page, logit in zip(pages, logits, strict=False)}
    scored = [page.raised("cross_encoder", gains[page.page_id]) for page in pages[: len(logits)]]
    least = min(gains.values(), default=0)
    odds = {
        chunk.id: ranking.chances[chunk.id] * math.exp(gains.get(chunk.page_id, least))
        for chunk in ranking.chunks
        if chunk.id in ranking.chances
    }
    total = sum(odds.values())
    return ranking._replace(
        pages=best_first(scored, ranking.subjects) + [page for page in ranking.pages if page.page_id not in gains],
        chunks=sorted(ranking.chunks, key=lambda chunk: -odds.get(chunk.id, 0)),
        chances={chunk_id: chance / total for chunk_id, chance in odds.items()},
    )

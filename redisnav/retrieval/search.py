"""Search in one call: route, hop, rank, quote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from redisnav.errors import ModelUnavailable
from redisnav.markdown.inline import plain_text
from redisnav.retrieval.commands import FACTS
from redisnav.retrieval.denied import denied_results
from redisnav.retrieval.evidence import Evidence, best_of_each_page, gather
from redisnav.retrieval.mentions import subject
from redisnav.retrieval.passages import Passage, best_passages, fuse
from redisnav.retrieval.question import Question
from redisnav.retrieval.ranking import Ranked, best_first, rank
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.results import Hit, SearchReply
from redisnav.retrieval.verdict import is_sufficient, next_call
from redisnav.store.query import Filter

RERANKED_PAGES = 20
RERANK_WEIGHT = 0.3
_NO_ANSWER = -3  # below this logit, the cross-encoder sees no answer, and its order says little


@dataclass(frozen=True)
class SearchOptions:
    limit: int
    rerank: bool = False
    explain: bool = False
    summaries: bool = False
    """Each page's summary in place of its best passage."""


def search(reader: Reader, query: str, scope: Filter, options: SearchOptions) -> SearchReply:
    question = Question.parse(query, reader)
    evidence, ranked, refused = _open_pages(reader, question, scope, options.limit)
    about = subject(question, evidence.mentions, evidence.rarity, reader.catalog.language)
    pinned = {mention.command.page_id for mention in about}
    ranked = _pinned_first(ranked, pinned)[: max(options.limit, RERANKED_PAGES if options.rerank else 0)]
    fused = best_of_each_page(fuse(evidence.similar_chunks, evidence.matching_chunks))
    chosen = {page_id: chunk.id for page_id, chunk in fused.items()}
    chosen |= {m.command.page_id: m.command.fields["opening"] for m in about}
    quoted = best_passages(reader, question, [one.page for one in ranked], chosen)
    passages = {passage.chunk.page_id: passage for passage in quoted}
    if options.rerank:
        ranked = _pinned_first(_rerank(reader, question, ranked, quoted), pinned)[: options.limit]
    best = [passages[one.page.page_id] for one in ranked]
    similarity = evidence.similar_chunks[0].score if evidence.similar_chunks else None
    sufficient = bool(pinned) or is_sufficient(question, best, evidence.rarity, similarity, reader.catalog)
    return SearchReply(
        results=[_hit(evidence, one, passage, options) for one, passage in zip(ranked, best, strict=True)],
        denied_results=denied_results(reader, question, scope, options.limit, refused),
        sufficient=sufficient,
        next_call=None if sufficient else next_call(query, best, bool(scope.clauses)),
        route=list(_route(evidence, pinned, options)) if options.explain else [],
        notices=reader.notices,
    )


def _open_pages(
    reader: Reader, question: Question, scope: Filter, limit: int
) -> tuple[Evidence, list[Ranked], list[str]]:
    """The evidence from pages that the caller may read, their ranking, and the best pages that were refused."""
    gate = reader.gate
    refused: list[str] = []
    for size, allowed in reader.rounds(limit):
        evidence = gather(reader, question, allowed & scope, size)
        ranked = rank(evidence)
        named_first = chain((one for one in ranked if one.page.page_id in evidence.named), ranked)
        best = list({one.page.page_id: one.page for one in named_first}.values())[:size]
        admitted = gate.admit({page.page_id: page.fields["policy"] for page in best})
        refused += (page.page_id for page in best[:limit] if page.page_id in gate.refused and page.bm25)
        if (opened := evidence.only(gate.is_open)) is not evidence:
            ranked = rank(opened)  # so that no closed page has a say in the order
        if len(admitted) == len(best) or len(best) < size or min(len(admitted), len(ranked)) >= limit:
            break
    return opened, ranked, refused


def _pinned_first(ranked: list[Ranked], pinned: set[str]) -> list[Ranked]:
    return sorted(ranked, key=lambda one: one.page.page_id not in pinned)


def _rerank(reader: Reader, question: Question, ranked: list[Ranked], passages: Sequence[Passage]) -> list[Ranked]:
    texts = [plain_text(". ".join(p.chunk.fields[name] for name in ("title", "heading", "text"))) for p in passages]
    try:
        logits = reader.corpus.reranker.score(question.text, texts, reader.settings.rerank_deadline)
    except ModelUnavailable as error:
        reader.notice("not_reranked", f"Reranking was skipped. {error}")
        return ranked
    if skipped := len(ranked) - len(logits):
        reader.notice(
            "not_reranked", f"Reranking met its deadline, and skipped the last {skipped} of {len(ranked)} pages."
        )
    scored = zip(ranked, logits, strict=False)
    reranked = [
        Ranked(one.page, {**one.shares, "cross_encoder": RERANK_WEIGHT * max(logit, _NO_ANSWER)})
        for one, logit in scored
    ]
    return best_first(reranked) + ranked[len(logits) :]


def _hit(evidence: Evidence, ranked: Ranked, passage: Passage, options: SearchOptions) -> Hit:
    page_id, page = ranked.page.page_id, passage.page
    summary = Hit(id=page_id, page_id=page_id, title=page["title"], url=page["url"], text=page["summary"])
    details: dict[str, object] = {"score": round(ranked.score, 2)}
    if (mention := evidence.named.get(page_id)) and not options.summaries:
        facts = mention.command.fields
        details["command"] = {name: facts[name] for name in ("name", *FACTS) if facts[name] and name != "group"}
    if options.explain:
        shares = {name: round(share, 2) for name, share in ranked.shares.items() if round(share, 2)}
        details |= {"signals": shares, "via": list(evidence.votes.get(page_id, ()))[:3]}
    return (summary if options.summaries else passage.hit()).model_copy(update=details)


def _route(evidence: Evidence, pinned: set[str], options: SearchOptions) -> Iterator[str]:
    for mention in evidence.mentions:
        role = "the question is about it, so it comes first" if mention.command.page_id in pinned else "one signal"
        yield f"command {mention.command.name} by TAG: {role}"
    yield f"chunks and pages by BM25 on: {' '.join(evidence.question.terms)}"
    if evidence.question.vector:
        yield "chunks and pages by KNN"
    if linked := sum(page.is_only_linked for page in evidence.candidates):
        yield f"links from the best passages led to {linked} more pages"
    yield f"{len(evidence.candidates)} pages ranked" + (", then reranked" if options.rerank else "")

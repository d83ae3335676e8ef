"""Search in one call: gather, admit, rank, pack, judge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from redisnav.config.settings import DEFAULT_MODEL
from redisnav.retrieval.admit import admit
from redisnav.retrieval.commands import facts_of
from redisnav.retrieval.denied import denied_results
from redisnav.retrieval.evidence import Evidence
from redisnav.retrieval.gather import Texts, gather, gather_texts
from redisnav.retrieval.packing import Offer, Wishes, pack
from redisnav.retrieval.question import parse_question
from redisnav.retrieval.quoting import hit_of
from redisnav.retrieval.ranking import RankedPage, Ranking, rank
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.rerank import RERANKED_PAGES, rerank
from redisnav.retrieval.results import Hit, SearchReply
from redisnav.retrieval.verdict import Case, judge, next_call

_TOKENS_AN_OFFER = 100  # so that about twice as many passages are weighed as will fit
_MAX_OFFERS = 100
_VERDICT_TOKENS = 60  # kept free for `missing` and `next_call`


@dataclass(frozen=True)
class SearchRequest:
    query: str
    limit: int
    max_tokens: int
    also: Sequence[str] = ()
    fills_limit: bool = True
    """Give `limit` pages, even where the budget would be better spent on fewer."""
    source: str | None = None
    path: str | None = None
    tag: str | None = None
    rerank: bool = False
    explain: bool = False
    summaries: bool = False
    """Each page's summary in place of its passages."""


def search(reader: Reader, request: SearchRequest) -> SearchReply:
    language, scope = reader.catalog.language, reader.scope(request.source, request.path, request.tag)
    question = parse_question(reader, request.query, reader.visible & scope, reader.sources.covered(request.source))
    hints = [parse_question(reader, text, reader.visible & scope) for text in request.also]
    evidence, refused = admit(
        reader,
        request.limit,
        lambda allowed, size: gather(reader, question, hints, allowed & scope, size),
        partial(rank, language=language),
    )
    ranking = rank(evidence, language)
    texts = gather_texts(reader, question, *_shortlist(ranking, request))
    if request.rerank:
        ranking = rerank(reader, question.text, ranking, texts)
    denied = denied_results(reader, question, scope, request.limit, refused)
    route = list(_route(evidence, ranking, request)) if request.explain else []
    reply = SearchReply(results=[], denied_results=denied, sufficient=False, route=route, notices=reader.notices)

    tokens = request.max_tokens - reply.tokens() - _VERDICT_TOKENS
    for _ in range(2):  # again, if the verdict took more than was kept free for it
        hits = _results(evidence, ranking, texts, request, language, tokens)
        case = Case(hits, evidence.asked, evidence.rarity, language)
        judged = _with_verdict(reply, case, ranking, request, reader.catalog.model)
        if (excess := judged.tokens() - request.max_tokens) <= 0:
            break
        tokens -= excess + _VERDICT_TOKENS
    return judged


def _with_verdict(reply: SearchReply, case: Case, ranking: Ranking, request: SearchRequest, model: str) -> SearchReply:
    is_lookup = any(one.is_plain_lookup for one in ranking.subjects)
    sufficient, missing, notices = judge(case, has_default_model=model == DEFAULT_MODEL, is_lookup=is_lookup)
    can_widen = bool(request.path or request.tag)
    advice = next_call(case.asked.question.text, case.hits, missing, request.source, can_widen=can_widen)
    verdict = {"sufficient": sufficient, "missing": missing, "next_call": None if sufficient else advice}
    return reply.model_copy(update={"results": case.hits, "notices": reply.notices | notices, **verdict})


def _shortlist(ranking: Ranking, request: SearchRequest) -> tuple[list[str], dict[str, str]]:
    """The chunks whose text is worth fetching, best first, and the digest of each page that may be quoted."""
    required = RERANKED_PAGES if request.rerank else request.limit if request.fills_limit else 1
    pages = ranking.pages[: max(request.limit, required)] if request.fills_limit or request.rerank else ranking.pages
    digests = {page.page_id: page.candidate.page.digest for page in pages}
    chunks = [
        (chunk_id, page_id) for chunk_id in ranking.passages if (page_id := chunk_id.partition("#")[0]) in digests
    ]
    wanted = {page.page_id for page in pages[: max(required, request.limit * request.fills_limit)]}
    offers = 0 if request.summaries else min(request.max_tokens // _TOKENS_AN_OFFER + 4, _MAX_OFFERS)
    firsts = {page_id: chunk_id for chunk_id, page_id in reversed(chunks) if page_id in wanted}
    chosen = [chunk for place, chunk in enumerate(chunks) if place < offers or firsts.get(chunk[1]) == chunk[0]]
    wanted |= {page_id for _, page_id in chosen}
    return [chunk_id for chunk_id, _ in chosen], {page_id: digests[page_id] for page_id in wanted}


def _results(
    evidence: Evidence, ranking: Ranking, texts: Texts, request: SearchRequest, language: str, tokens: int
) -> list[Hit]:
    pages = {page.page_id: page for page in ranking.pages[: request.limit if request.fills_limit else None]}
    if request.summaries:
        heads = (texts.pages[page_id] for page_id in pages)
        summaries = (Hit(id=one.id, page_id=one.id, title=one.title, url=one.url, text=one.summary) for one in heads)
        return [hit.model_copy(update={"score": round(pages[hit.page_id].score, 2)}) for hit in summaries]

    def result(offer: Offer) -> Hit:
        hit = hit_of(offer.chunk, texts.pages[offer.chunk.page_id], offer.text, truncated=offer.is_cut)
        return hit.model_copy(update=_details(evidence, pages[hit.page_id], request.explain))

    openings = {one.opening for one in ranking.subjects}
    offers = [
        Offer(chunk, ranking.passages.get(chunk.id, 0)) for chunk in texts.chunks.values() if chunk.page_id in pages
    ]
    offers.sort(key=lambda offer: (offer.chunk.id not in openings, -offer.chance))
    required = list(pages)[: request.limit if request.fills_limit else 1]
    wishes = Wishes(_wanted_terms(evidence, ranking), language, required, request.limit, tokens)
    hits = {hit.page_id: hit for hit in pack(offers, wishes, result)} if offers else {}
    return [hits[page_id] for page_id in pages if page_id in hits]


def _wanted_terms(evidence: Evidence, ranking: Ranking) -> dict[str, float]:
    """The rarity of the question's terms, and of each hint's as far as it is trusted."""
    shares = dict(evidence.shares)
    for hint, trust in zip(evidence.hinted, ranking.trust, strict=True):
        for term, share in evidence.rarity.shares(hint.question.terms).items():
            shares[term] = shares.get(term, 0) + share * trust / len(ranking.trust)
    return shares


def _details(evidence: Evidence, page: RankedPage, explain: bool) -> dict[str, object]:
    details: dict[str, object] = {"score": round(page.score, 2)}
    if page.page_id in evidence.commands:
        command, _ = evidence.commands[page.page_id]
        details["command"] = {"name": command.name} | {k: v for k, v in facts_of(command).items() if v and k != "group"}
    if explain:
        shares = {name: round(share, 2) for name, share in page.shares.items() if round(share, 2)}
        details |= {"signals": shares, "via": list(evidence.votes.get(page.page_id, ()))[:3]}
    return details


def _route(evidence: Evidence, ranking: Ranking, request: SearchRequest) -> Iterator[str]:
    roles = {
        one.name: "the question is about it, so it comes first" if one in ranking.subjects else "one signal"
        for one in evidence.mentions
        if one in ranking.subjects or one.named.page_id in evidence.commands
    }
    yield from (f"command {name} by TAG: {role}" for name, role in roles.items())
    yield f"chunks and pages by BM25 on: {' '.join(evidence.question.terms)}"
    if evidence.question.vector:
        yield "chunks and pages by KNN"
    for hint, trust in zip(evidence.hinted, ranking.trust, strict=True):
        yield f"also {hint.question.text!r}, trusted at {trust:.2f}"
    if linked := sum(page.is_only_linked for page in evidence.candidates):
        yield f"links from the best passages led to {linked} more pages"
    yield f"{len(evidence.candidates)} pages ranked" + (", then reranked" if request.rerank else "")

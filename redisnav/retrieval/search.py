"""Search in one call: gather, admit, rank, pack, judge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from redisnav import ids
from redisnav.retrieval.admit import admit
from redisnav.retrieval.advice import AskedScope, with_verdict
from redisnav.retrieval.denied import denied_results
from redisnav.retrieval.evidence import Evidence, best_of_each_page
from redisnav.retrieval.gather import gather, nearest_chunks
from redisnav.retrieval.named_source import SourceNames
from redisnav.retrieval.question import Question, clauses_of, parse_question
from redisnav.retrieval.quoting import Quote
from redisnav.retrieval.ranking import Ranking, rank
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.removed_names import notice_removed_names
from redisnav.retrieval.rerank import RERANKED_PAGES, rerank
from redisnav.retrieval.results import Hit, SearchReply
from redisnav.retrieval.selection import QuoteChoice
from redisnav.retrieval.verdict import Case
from redisnav.store.query import Filter
from redisnav.text.markdown.split import shorten
from redisnav.text.words import prose_terms

_ADVICE_TOKENS = 60  # what `missing` and `next_call` usually take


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
    scope = reader.scope(request.source, request.path, request.tag)
    question, *hints = _questions(reader, request, reader.visible & scope)

    def gathered(allowed: Filter, size: int) -> Evidence:
        return gather(reader, question, hints, allowed & scope, size, by_page=request.fills_limit)

    evidence, refused = admit(reader, request.limit, gathered)
    ranking = _with_a_chunk_for_each_page(reader, evidence, rank(evidence), request)
    if request.rerank:
        ranking = rerank(reader, question.text, ranking)
    denied = denied_results(reader, question, scope, request.limit, refused)
    notice_removed_names(reader, request.query, reader.visible & scope)
    _notice_deprecations(reader, evidence)
    route = list(_route(evidence, ranking, request)) if request.explain else []
    reply = SearchReply(results=[], denied_results=denied, sufficient=False, route=route, notices=reader.notices)
    return answer(reply, evidence, ranking, request)


def answer(reply: SearchReply, evidence: Evidence, ranking: Ranking, request: SearchRequest) -> SearchReply:
    """Pack the results into an empty reply, and judge them."""
    scope = AskedScope(request.source, is_narrowed=bool(request.path or request.tag))
    case = Case(
        evidence.question,
        evidence.rarity,
        quotes=[],
        hints=dict(zip(evidence.hints, ranking.trust, strict=True)),
        chances=ranking.chances,
        within_named=evidence.within_named,
        is_lookup=any(one.is_plain_lookup for one in ranking.subjects),
        is_message=evidence.question.is_error or bool(ranking.raiser),
    )

    def judged(hits: list[Hit], quotes: Sequence[Quote]) -> SearchReply:
        packed = replace(case, quotes=quotes, facts={hit.id: hit.command for hit in hits})
        return with_verdict(reply.model_copy(update={"results": hits}), packed, scope)

    if request.summaries:
        return judged(*_summaries(evidence, ranking, request.limit))
    selection = QuoteChoice(evidence, ranking, request.limit, fills_limit=request.fills_limit, explain=request.explain)
    kept_free = 0 if evidence.hints else _ADVICE_TOKENS  # with hints, most replies are sufficient
    quotes = selection.quotes(request.max_tokens - reply.tokens() - kept_free)
    finished = judged(selection.hits(quotes), quotes)
    for _ in range(3):  # the verdict may take more than was kept free, and changes with the quotes
        excess = finished.tokens() - request.max_tokens
        if excess <= 0:
            break
        quotes = selection.fewer_quotes(excess)
        finished = judged(selection.hits(quotes), quotes)
    return finished


def _questions(reader: Reader, request: SearchRequest, where: Filter) -> list[Question]:
    """The query, then the hints, or else its own clauses. A source that any of them names may be meant by all."""
    covered, records = reader.sources.covered(request.source), reader.catalog.sources
    chosen = [name for name in covered if not records[name].spec.keywords_only]
    sources = SourceNames(chosen, [name for name in covered if records[name].spec.keywords_only])
    texts = [request.query, *(request.also or clauses_of(request.query))]
    question, *hints = (parse_question(reader, text, where, sources) for text in texts)
    hinted = frozenset[str]().union(*(hint.sources.certain for hint in hints))
    question = replace(question, sources=question.sources._replace(possible=question.sources.possible | hinted))
    return [question, *(replace(hint, sources=hint.sources | question.sources) for hint in hints)]


def _notice_deprecations(reader: Reader, evidence: Evidence) -> None:
    """A guide's example may still use what the code has deprecated."""
    named = evidence.question.sources.certain
    meant = [one for one in evidence.deprecated if not named or ids.source_of(one.page_id) in named]
    if sentences := [f"`{one.name}` is deprecated: {shorten(one.deprecated, 160)}" for one in meant[:2]]:
        reader.notice("deprecated", " ".join(sentences))


def _with_a_chunk_for_each_page(
    reader: Reader, evidence: Evidence, ranking: Ranking, request: SearchRequest
) -> Ranking:
    """A page that must be quoted may have been found by its title or by a link alone."""
    required = max(RERANKED_PAGES * request.rerank, request.limit if request.fills_limit else 1)
    quotable = {chunk.page_id for chunk in ranking.chunks}
    lacking = {one.page_id: one.candidate.page for one in ranking.pages[:required] if one.page_id not in quotable}
    if not lacking:
        return ranking
    return ranking._replace(chunks=ranking.chunks + nearest_chunks(reader, evidence.question, lacking))


def _summaries(evidence: Evidence, ranking: Ranking, limit: int) -> tuple[list[Hit], list[Quote]]:
    """Each page's summary, as a result and as what the verdict judges."""
    best = best_of_each_page(ranking.chunks)
    hits, quotes, language = [], [], evidence.question.language
    for ranked in ranking.pages[:limit]:
        page_id, summary, chunk = ranked.page_id, ranked.candidate.page.summary, best[ranked.page_id]
        url, score = chunk.url.partition("#")[0], round(ranked.score, 2)
        hits.append(Hit(id=page_id, page_id=page_id, title=chunk.title, url=url, text=summary, score=score))
        words = " ".join(prose_terms(summary, language))
        quotes.append(Quote.whole(replace(chunk, text=summary, text_words=words, heading_words="", file=""), language))
    return hits, quotes


def _route(evidence: Evidence, ranking: Ranking, request: SearchRequest) -> Iterator[str]:
    roles = {
        one.name: "the question is about it, so it comes first" if one in ranking.subjects else "one signal"
        for one in evidence.mentions
        if one in ranking.subjects or one.named.page_id in evidence.commands
    }
    yield from (f"command {name} by TAG: {role}" for name, role in roles.items())
    yield f"chunks and pages by BM25 on: {' '.join(evidence.question.terms)}"
    if named := evidence.question.sources.possible:
        yield f"also within {', '.join(sorted(named))}"
    if evidence.question.vector:
        yield "chunks and pages by KNN"
    for hint, trust in zip(evidence.hints, ranking.trust, strict=True):
        yield f"also {hint.text!r}, trusted at {trust:.2f}"
    if linked := sum(page.is_only_linked for page in evidence.candidates):
        yield f"links from the best passages led to {linked} more pages"
    yield f"{len(evidence.candidates)} pages ranked" + (", then reranked" if request.rerank else "")

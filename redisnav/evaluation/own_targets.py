"""Targets in this process: `search`, the three baselines beneath it, and `research`."""

from collections.abc import Sequence
from typing import Any, cast

from redisnav.errors import Forbidden, InvalidInput, NotFound
from redisnav.evaluation.golden import GoldenQuestion
from redisnav.evaluation.trace import (
    DEPTH,
    REPLY_TOKENS,
    RetrievalTrace,
    Stopwatch,
    ToolCall,
    TracedAnswer,
    TracedCitation,
)
from redisnav.models.tokens import count_tokens
from redisnav.navigator import Navigator
from redisnav.records import Caller
from redisnav.research.quotes import find_quote
from redisnav.retrieval.records import EntityRecord, RecordsReply
from redisnav.retrieval.results import Hit, SearchReply
from redisnav.store.records import to_json

CHUNK_TOOLS = {"flat": "search_chunks", "bm25": "text_search_chunks", "dense": "vector_search_chunks"}
_CHUNK_LIMITS = (40, 100)  # the second only if the first held too few pages
_WHOLE_TEXT = 100_000  # tokens


def search_arguments(question: GoldenQuestion, max_tokens: int | None, *, for_pages: bool) -> dict[str, Any]:
    """Return the arguments of `search` for a question.

    `for_pages` asks for the ten pages that are scored. Otherwise there is no `limit`, so that the reply is the one that
    an agent would get.
    """
    given = {
        "limit": DEPTH if for_pages else None,
        "max_tokens": max_tokens,
        "also": question.also or None,
        "source": question.source,
    }
    return {"query": question.question, **{name: value for name, value in given.items() if value is not None}}


def search(
    docs: Navigator, caller: Caller, rerank: bool, max_tokens: int | None, question: GoldenQuestion
) -> RetrievalTrace:
    """Trace `search`. A question with both spans and pages is asked once for each, and the first call is timed."""
    arguments = search_arguments(question, max_tokens, for_pages=not question.is_about_words)
    arguments["rerank"] = rerank
    watch = Stopwatch()
    reply = docs.search(caller=caller, **arguments)
    trace = _trace(reply, [ToolCall(tool="search", arguments=arguments)], watch.milliseconds)
    if question.answers and question.primary:
        reply = docs.search(caller=caller, rerank=rerank, **search_arguments(question, None, for_pages=True))
    return trace.model_copy(update={"page_ids": [hit.page_id for hit in reply.results]})


def search_chunks(
    docs: Navigator, caller: Caller, tool: str, max_tokens: int | None, question: GoldenQuestion
) -> RetrievalTrace:
    """Trace a baseline that returns a flat list of chunks.

    The ranking is the first ten distinct pages, and the text is that of the best chunks that fit the budget.
    """
    registry, calls, watch = docs.core.registry, [], Stopwatch()
    for limit in _CHUNK_LIMITS:
        arguments = {**search_arguments(question, _WHOLE_TEXT, for_pages=False), "limit": limit}
        calls.append(ToolCall(tool=tool, arguments=arguments))
        reply = whole = cast(SearchReply | RecordsReply, registry.run(registry.named(tool), arguments, caller))
        pages = [chunk.page_id for chunk in reply.results]
        if distinct := list(dict.fromkeys(pages))[DEPTH - 1 :]:
            reply = reply.model_copy(update={"results": reply.results[: pages.index(distinct[0]) + 1]})
        if distinct or len(pages) < limit or not question.primary:
            break
    trace = _trace(reply, calls, watch.milliseconds)
    if not question.is_about_words:
        return trace
    text, tokens = _filling(whole.results, max_tokens or REPLY_TOKENS)
    return trace.model_copy(
        update={"text": text, "tokens": tokens, "sufficient": None}
    )  # `sufficient` was about the uncut reply


def research(docs: Navigator, caller: Caller, question: GoldenQuestion) -> RetrievalTrace:
    """Trace `research`. The ranking is the pages that the answer cites, in order."""
    call, watch = ToolCall(tool="research", arguments={"question": question.question}), Stopwatch()
    reply = docs.call(call.tool, call.arguments, caller=caller)
    latency, fields = watch.milliseconds, reply.model_dump(mode="json")
    citations = [verify(docs, caller, citation) for citation in fields.get("citations", [])]
    return RetrievalTrace(
        page_ids=[citation.page_id for citation in citations if citation.page_id],
        text=fields.get("answer") or "",
        tool_calls=[call],
        errors=[] if fields["status"] == "completed" else [f"The research ended as {fields['status']}."],
        notices=list(reply.notices.values()),
        latency_ms=latency,
        tokens=reply.tokens(),
        answer=TracedAnswer(outcome=fields.get("outcome") or "", text=fields.get("answer") or "", citations=citations),
    )


def verify(docs: Navigator, caller: Caller, citation: dict[str, Any]) -> TracedCitation:
    """Check a citation's quote against the index, independently of research's own checks."""
    page_id, quote = citation.get("page_id") or "", citation["quote"]
    try:
        cited = docs.read(citation["id"], caller=caller, max_tokens=_WHOLE_TEXT)
        verified = bool(find_quote(quote, cited.text)) and cited.page_id == page_id
    except (NotFound, Forbidden, InvalidInput):
        verified = False
    return TracedCitation(id=citation["id"], page_id=page_id, quote=quote, verified=verified)


def _filling(chunks: Sequence[Hit | EntityRecord], budget: int) -> tuple[str, int]:
    """Take the chunks that fit the budget, in order, and return their text and their cost in tokens.

    A chunk's cost includes its id, heading and URL.
    """
    texts, spent = [], 0
    for chunk in chunks:
        fields = dict(chunk) if isinstance(chunk, Hit) else chunk.fields
        shown = {"id": chunk.id, **{name: fields.get(name, "") for name in ("heading", "url", "text")}}
        if spent + (tokens := count_tokens(to_json(shown))) <= budget:
            texts += [shown["heading"], shown["text"]]
            spent += tokens
    return "\n\n".join(texts), spent


def _trace(reply: SearchReply | RecordsReply, calls: list[ToolCall], latency_ms: float) -> RetrievalTrace:
    passages = [one for hit in reply.results if isinstance(hit, Hit) for one in hit.passages()]
    return RetrievalTrace(
        page_ids=[result.page_id for result in reply.results],
        text="\n\n".join(text for one in passages for text in (one.heading, one.text)),
        tool_calls=calls,
        notices=list(reply.notices.values()),
        latency_ms=latency_ms,
        tokens=reply.tokens(),
        sufficient=reply.sufficient if isinstance(reply, SearchReply) else None,
    )

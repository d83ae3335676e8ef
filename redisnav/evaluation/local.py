"""Targets in this process: `search`, the three baselines beneath it, and `research`."""

from typing import Any, cast

from redisnav.errors import Forbidden, InvalidInput, NotFound
from redisnav.evaluation.trace import DEPTH, Answer, Citation, RetrievalTrace, Stopwatch, ToolCall
from redisnav.navigator import Navigator, registry_of
from redisnav.records import Caller
from redisnav.retrieval.records import RecordsReply
from redisnav.retrieval.results import SearchReply

CHUNK_TOOLS = {"flat": "search_chunks", "bm25": "text_search_chunks", "dense": "vector_search_chunks"}
_CHUNK_LIMITS = (40, 100)  # the second only if the first held too few pages
_WHOLE_TEXT = 100_000  # tokens


def search(docs: Navigator, caller: Caller, rerank: bool, question: str) -> RetrievalTrace:
    """With the default budget, which shortens passages and is never refused."""
    watch = Stopwatch()
    reply = docs.search(question, caller=caller, limit=DEPTH, rerank=rerank)
    call = ToolCall(tool="search", arguments={"query": question, "limit": DEPTH, "rerank": rerank})
    return _trace(reply, [call], watch.milliseconds)


def search_chunks(docs: Navigator, caller: Caller, tool: str, question: str) -> RetrievalTrace:
    """The chunks that a reader would need to see ten pages; those after them count as not returned."""
    registry, calls, watch = registry_of(docs), [], Stopwatch()
    for limit in _CHUNK_LIMITS:
        calls.append(ToolCall(tool=tool, arguments={"query": question, "limit": limit, "max_tokens": _WHOLE_TEXT}))
        reply = cast(SearchReply | RecordsReply, registry.run(registry.named(tool), calls[-1].arguments, caller))
        pages = [chunk.page_id for chunk in reply.results]
        if distinct := list(dict.fromkeys(pages))[DEPTH - 1 :]:
            reply = reply.model_copy(update={"results": reply.results[: pages.index(distinct[0]) + 1]})
        if distinct or len(pages) < limit:
            break
    return _trace(reply, calls, watch.milliseconds)


def research(docs: Navigator, caller: Caller, question: str) -> RetrievalTrace:
    """The ranking is the pages that the answer cites, in order."""
    call, watch = ToolCall(tool="research", arguments={"question": question}), Stopwatch()
    reply = docs.call(call.tool, call.arguments, caller=caller)
    latency, fields = watch.milliseconds, reply.model_dump(mode="json")
    citations = [verify(docs, caller, citation) for citation in fields.get("citations", [])]
    return RetrievalTrace(
        page_ids=[citation.page_id for citation in citations if citation.page_id],
        tool_calls=[call],
        errors=[] if fields["status"] == "completed" else [f"The research ended as {fields['status']}."],
        notices=list(reply.notices.values()),
        latency_ms=latency,
        tokens=reply.tokens(),
        answer=Answer(outcome=fields.get("outcome") or "", text=fields.get("answer") or "", citations=citations),
    )


def verify(docs: Navigator, caller: Caller, citation: dict[str, Any]) -> Citation:
    """Against the index, whatever the tool's own checks found."""
    page_id, quote = citation.get("page_id") or "", citation["quote"]
    try:
        cited = docs.read(citation["id"], caller=caller, max_tokens=_WHOLE_TEXT)
        verified = bool(quote.strip()) and quote in cited.text and cited.page_id == page_id
    except (NotFound, Forbidden, InvalidInput):
        verified = False
    return Citation(id=citation["id"], page_id=page_id, quote=quote, verified=verified)


def _trace(reply: SearchReply | RecordsReply, calls: list[ToolCall], latency_ms: float) -> RetrievalTrace:
    return RetrievalTrace(
        page_ids=[result.page_id for result in reply.results],
        tool_calls=calls,
        notices=list(reply.notices.values()),
        latency_ms=latency_ms,
        tokens=reply.tokens(),
        sufficient=reply.sufficient if isinstance(reply, SearchReply) else None,
    )

"""What a reply tells the agent to do next: stop, or what is missing and which call may find it."""

from typing import Any, NamedTuple

from redisnav.records import REFERENCE
from redisnav.retrieval.quoting import Quote
from redisnav.retrieval.results import NextCall, SearchReply
from redisnav.retrieval.verdict import Case, judge

OFF_TOPIC = "off_topic"
NOT_MENTIONED = "not_mentioned"
MAX_MISSING = 6
MAX_REPEATED_QUERY = 200


class AskedScope(NamedTuple):
    """Where the caller asked to search."""

    source: str | None = None
    is_narrowed: bool = False
    """To some of the pages, as by a path or a tag."""


def with_verdict(reply: SearchReply, case: Case, scope: AskedScope) -> SearchReply:
    verdict = judge(case)
    if verdict.is_sufficient:
        return reply.model_copy(update={"sufficient": True})
    notices = dict(reply.notices)
    if verdict.is_off_topic:
        notices[OFF_TOPIC] = "These results are probably about something else."
    if absence := _absence(case, is_off_topic=verdict.is_off_topic):
        notices[NOT_MENTIONED] = absence
    missing = case.question.words_of(case.lacking[:MAX_MISSING])[:MAX_MISSING]
    advice = _next_call(case, scope, is_off_topic=verdict.is_off_topic)
    return reply.model_copy(update={"missing": missing, "next_call": advice, "notices": notices})


def _absence(case: Case, *, is_off_topic: bool) -> str:
    """Say what is nowhere to be found, so that the agent does not go on looking."""
    question = case.question
    if case.is_message or not case.rarity.is_exact or not any(map(str.isalnum, question.text)):
        return ""
    unknown = question.words_of(case.unknown)
    if case.has_few_passages and not is_off_topic:
        unknown = [word for word in unknown if not word.islower()]
    if unknown:
        return f"Nothing that was searched mentions: {', '.join(unknown[:MAX_MISSING])}."
    counts = case.within_named.passages_with if case.within_named else {}
    absent = case.unknown_to_named or [term for term in case.shares if is_off_topic and counts.get(term) == 0]
    if unknown := question.words_of(absent)[:MAX_MISSING]:
        return f"Nothing in {' or '.join(sorted(question.sources.certain))} mentions: {', '.join(unknown)}."
    return ""


def _next_call(case: Case, scope: AskedScope, *, is_off_topic: bool) -> NextCall:
    """Search more widely if the caller narrowed it, see what there is if nothing is near, or else read on."""
    text = case.question.text
    query = text if len(text) <= MAX_REPEATED_QUERY else text[:MAX_REPEATED_QUERY].rsplit(maxsplit=1)[0]
    is_lost = is_off_topic or not case.quotes
    if scope.is_narrowed:
        within: dict[str, Any] = {} if scope.source is None else {"source": scope.source}
        return NextCall(tool="search", arguments={"query": query, **within})
    if is_lost and scope.source is not None:
        return NextCall(tool="search", arguments={"query": query})
    if is_lost and len(named := case.question.sources.certain) == 1:
        return NextCall(tool="find_pages", arguments={"query": query, "source": min(named)})
    if is_lost:
        return NextCall(tool="list_sources", arguments={})
    return _read_on((case.trusted or case.quotes)[0])


def _read_on(best: Quote) -> NextCall:
    """The source of a documented object says what its documentation leaves out; a section, what its passage does."""
    chunk = best.chunk
    section = chunk.id.rpartition("~")[0]
    if chunk.kind == REFERENCE and chunk.heading in chunk.id:  # not the block of undocumented members
        return NextCall(tool="read", arguments={"id": section, "code": True})
    return NextCall(tool="read", arguments={"id": section if best.is_cut or chunk.file else chunk.page_id})

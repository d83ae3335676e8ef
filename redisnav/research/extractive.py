"""An answer without a model: the passages that the searches packed, with their code."""

import textwrap
from collections.abc import Sequence
from itertools import chain

from redisnav.errors import Unavailable
from redisnav.research.jira_mentions import issue_keys
from redisnav.research.question_parts import parts_of
from redisnav.research.quotes import opening_of, start_of
from redisnav.research.replies import Answer, Citation
from redisnav.research.steps import Call, Quotable
from redisnav.retrieval.verdict import OFF_TOPIC

MAX_PAGES = 5
_PASSAGES_A_PART = 2
_NOT_FOUND = "Nothing that you may read answers this question."
_DENIED = "Sources on this question exist, but they are closed to you."
_COULD_NOT_LOOK = "Some sources could not be read, or your rights on them could not be checked."


def extractive_answer(calls: Sequence[Call]) -> Answer:
    """Answer with the passages that the calls found, and name the parts of the question that they may not answer."""
    citations = quotes(calls)
    if not citations:
        return no_answer(calls).model_copy(update={"extractive": True})
    text, notices = as_markdown(citations), _open_parts(calls)
    return Answer(outcome="answered", answer=text, citations=citations, extractive=True, notices=notices)


def quotes(calls: Sequence[Call]) -> list[Citation]:
    """The issues that were fetched, the passages for the whole question, and the best for each later search."""
    issues = [source for call in calls if call.tool in ("jira_issue", "jira_sla") for source in call.sources]
    first, *later = [_passages(call) for call in calls if not call.is_jira and OFF_TOPIC not in call.notices] or [[]]
    room = max(1, MAX_PAGES - len({issue.id for issue in issues}))
    passages: dict[str, Quotable] = {}
    for source in chain(first, *(found[:_PASSAGES_A_PART] for found in later)):
        if len({source.page_id, *(one.page_id for one in passages.values())}) <= room:
            passages[source.id] = max(passages.get(source.id, source), source, key=lambda one: len(one.text))
    return [
        *(cite(issue, opening_of(issue.text)) for issue in issues),
        *(cite(source, source.text) for source in passages.values()),
    ]


def as_markdown(citations: Sequence[Citation]) -> str:
    def place(citation: Citation) -> str:
        return " › ".join(filter(None, [citation.title, citation.heading]))

    return "\n\n".join(
        f"**{place(citation)}** [{number}]\n\n{textwrap.indent(citation.quote, '> ', lambda _: True)}"
        for number, citation in enumerate(citations, start=1)
    )


def cite(source: Quotable, quote: str) -> Citation:
    return Citation(
        id=source.id, page_id=source.page_id, title=source.title, heading=source.heading, url=source.url, quote=quote
    )


def no_answer(calls: Sequence[Call]) -> Answer:
    """Return the outcome `not_found` or `denied`.

    Raises Unavailable if a source could not be read, since "nothing found" would then be a guess.
    """
    if any(call.could_not_look for call in calls):
        raise Unavailable(_COULD_NOT_LOOK)
    if any(call.met_closed_source for call in calls):
        return Answer(outcome="denied", answer=_DENIED)
    return Answer(outcome="not_found", answer=_NOT_FOUND)


def with_limits(answer: Answer, calls: Sequence[Call]) -> Answer:
    """Add to the answer the closed pages that the calls met, and their notices."""
    denied = {page.page_id: page for call in calls for page in call.denied_results}
    notices = {code: text for call in calls for code, text in call.notices.items() if code != OFF_TOPIC}
    if any(call.could_not_look for call in calls):
        notices["could_not_check"] = _COULD_NOT_LOOK
    return answer.model_copy(update={"denied_results": list(denied.values()), "notices": notices | answer.notices})


def _open_parts(calls: Sequence[Call]) -> dict[str, str]:
    """Return a notice that names each part of the question whose search was not sufficient.

    A statement that only gives background to a question is not such a part.
    """
    parts = parts_of(calls[0].query)  # the first call searches for the whole question
    asked = [part for part in parts if not part.endswith(".")] or parts
    missed = [call for call in calls if call.query in asked and not call.sufficient and not issue_keys(call.query)]
    listed = " ".join(
        f"“{start_of(call.query, 200)}”" + (f" (no passage has: {', '.join(call.missing)})" if call.missing else "")
        for call in missed
    )
    return {"open_parts": f"These passages may not answer: {listed}"} if listed else {}


def _passages(call: Call) -> list[Quotable]:
    """Return the passages that a search quoted. Summaries and a command's facts are not the page's own words."""
    return [source for source in call.sources if call.query and source.id != source.page_id and source.text.strip()]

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
from redisnav.retrieval.advice import NOT_MENTIONED, OFF_TOPIC
from redisnav.text.markdown.excerpts import with_gap

MAX_PAGES = 5
_PASSAGES_A_PART = 2
_PART_CHARACTERS = 200
_WORDS_TO_STAND_ALONE = 6  # "How do I fix it?" does not
_OF_ONE_SEARCH = (OFF_TOPIC, NOT_MENTIONED)
_NOT_FOUND = "Nothing that you may read answers this question."
_DENIED = "Sources on this question exist, but they are closed to you."
_COULD_NOT_LOOK = "Some sources could not be read, or your rights on them could not be checked."


def extractive_answer(calls: Sequence[Call]) -> Answer:
    """Answer with the passages that the calls found, and name the parts of the question that they may not answer."""
    citations = quotes(calls)
    if not citations:
        return no_answer(calls).model_copy(update={"extractive": True})
    admissions = [f"**Not answered:** “{start_of(call.query, _PART_CHARACTERS)}”" for call in _unanswered(calls)]
    text = "\n\n".join([*admissions, as_markdown(citations)])
    return Answer(outcome="answered", answer=text, citations=citations, extractive=True, notices=_open_parts(calls))


def quotes(calls: Sequence[Call]) -> list[Citation]:
    """The issues that were fetched, the passages for the whole question, and the best for each later search."""
    issues = [source for call in calls if call.tool in ("jira_issue", "jira_sla") for source in call.sources]
    first, *later = list(map(_passages, _on_topic(calls) if calls else [])) or [[]]
    room = max(1, MAX_PAGES - len({issue.id for issue in issues}))
    passages: dict[str, Quotable] = {}
    for source in chain(first, *(found[:_PASSAGES_A_PART] for found in later)):
        if len({source.page_id, *(one.page_id for one in passages.values())}) <= room:
            passages[source.id] = max(passages.get(source.id, source), source, key=lambda one: len(one.text))
    return [
        *(cite(issue, _opening(issue.text)) for issue in issues),
        *(cite(source, source.text) for source in passages.values()),
    ]


def _on_topic(calls: Sequence[Call]) -> list[Call]:
    """The searches to quote from.

    Where a part has no answer, the search for the whole question is half about nothing, so only the other parts count.
    Where the whole has none, nor has a part that only gives background, or that says too little to be searched alone.
    """
    whole, *others = calls
    found = [call for call in others if not call.is_jira and OFF_TOPIC not in call.notices]
    answered = [call for call in found if call in _asked(calls) and len(call.query.split()) >= _WORDS_TO_STAND_ALONE]
    if OFF_TOPIC in whole.notices:
        return [call for call in found if call in answered or call.query not in parts_of(whole.query)]
    return answered if answered and _unanswered(calls) else [whole, *found]


def _unanswered(calls: Sequence[Call]) -> list[Call]:
    return [call for call in _asked(calls) if OFF_TOPIC in call.notices]


def _asked(calls: Sequence[Call]) -> list[Call]:
    """The searches for each part of the question. A statement that only gives background is no such part."""
    parts = parts_of(calls[0].query)  # the first call searches for the whole question
    asked = [part for part in parts if not part.endswith(".")] or parts
    return [call for call in calls if call.query in asked and not issue_keys(call.query)]


def _opening(text: str) -> str:
    opening = opening_of(text)
    return opening if opening == text.strip() else with_gap(opening)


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
    notices = {code: text for call in calls for code, text in call.notices.items() if code not in _OF_ONE_SEARCH}
    if any(call.could_not_look for call in calls):
        notices["could_not_check"] = _COULD_NOT_LOOK
    return answer.model_copy(update={"denied_results": list(denied.values()), "notices": notices | answer.notices})


def _open_parts(calls: Sequence[Call]) -> dict[str, str]:
    """Return a notice that names each part of the question whose search was not sufficient."""
    missed = [call for call in _asked(calls) if not call.sufficient]
    listed = " ".join(
        f"“{start_of(call.query, _PART_CHARACTERS)}”"
        + (f" (no passage has: {', '.join(call.missing)})" if call.missing else "")
        for call in missed
    )
    return {"open_parts": f"These passages may not answer: {listed}"} if listed else {}


def _passages(call: Call) -> list[Quotable]:
    """Return the passages that a search quoted. Summaries and a command's facts are not the page's own words."""
    return [source for source in call.sources if call.query and source.id != source.page_id and source.text.strip()]

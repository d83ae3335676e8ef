"""An answer without a model: verbatim quotes from the evidence."""

import textwrap
from collections.abc import Sequence
from itertools import chain, zip_longest

from redisnav.errors import Unavailable
from redisnav.research.parts import issue_keys, parts_of
from redisnav.research.quotes import best_quote
from redisnav.research.replies import Answer, Citation
from redisnav.research.steps import Call, Source

MAX_PAGES = 5
_MAX_SCORE_GAP = 3.5  # scores are log odds, so a page further behind is under a thirtieth as likely as the first
_NOT_FOUND = "Nothing that you may read answers this question."
_DENIED = "Sources on this question exist, but they are closed to you."
_COULD_NOT_LOOK = "Some sources could not be read, or your rights on them could not be checked."


def brief(calls: Sequence[Call], language: str) -> Answer:
    citations = quotes(calls, language)
    if not citations:
        return no_answer(calls).model_copy(update={"extractive": True})
    text, notices = as_markdown(citations), _open_parts(calls)
    return Answer(outcome="answered", answer=text, citations=citations, extractive=True, notices=notices)


def quotes(calls: Sequence[Call], language: str) -> list[Citation]:
    """The issues that were fetched, then a passage from each page. The searches take turns, so every part is heard."""
    issues = [source for call in calls if call.tool in ("jira_issue", "jira_sla") for source in call.sources]
    rankings = [_passages(call) for call in calls if call.sufficient]
    passages: dict[str, tuple[Source, str]] = {}
    for source, query in filter(None, chain(*zip_longest(*rankings))):
        passages.setdefault(source.page_id, (source, query))
    room = max(1, MAX_PAGES - len({issue.id for issue in issues}))
    chosen = [*((issue, "") for issue in issues), *list(passages.values())[:room]]
    return [cite(source, best_quote(source.text, query, language)) for source, query in chosen]


def as_markdown(citations: Sequence[Citation]) -> str:
    return "\n\n".join(
        f"**{citation.title}** [{number}]\n\n{textwrap.indent(citation.quote, '> ', lambda _: True)}"
        for number, citation in enumerate(citations, start=1)
    )


def cite(source: Source, quote: str) -> Citation:
    return Citation(id=source.id, page_id=source.page_id, title=source.title, url=source.url, quote=quote)


def no_answer(calls: Sequence[Call]) -> Answer:
    """Raises if a source could not be read, since "nothing found" would then be a guess."""
    if any(call.could_not_look for call in calls):
        raise Unavailable(_COULD_NOT_LOOK)
    if any(call.met_closed_source for call in calls):
        return Answer(outcome="denied", answer=_DENIED)
    return Answer(outcome="not_found", answer=_NOT_FOUND)


def with_limits(answer: Answer, calls: Sequence[Call]) -> Answer:
    """The answer, and what the evidence behind it lacked."""
    denied = {page.page_id: page for call in calls for page in call.denied_results}
    notices = {code: text for call in calls for code, text in call.notices.items()}
    if any(call.could_not_look for call in calls):
        notices["could_not_check"] = _COULD_NOT_LOOK
    return answer.model_copy(update={"denied_results": list(denied.values()), "notices": notices | answer.notices})


def _open_parts(calls: Sequence[Call]) -> dict[str, str]:
    parts = parts_of(calls[0].query)  # the first call searches for the whole question
    missed = [call.query for call in calls[1:] if call.query in parts and not call.sufficient]
    listed = " ".join(f"“{part}”" for part in missed if not issue_keys(part))
    return {"open_parts": f"Searched for alone, these parts found too little: {listed}"} if listed else {}


def _passages(call: Call) -> list[tuple[Source, str]]:
    """Summaries and a command's facts are left out: they are not the page's own words."""
    passages = [source for source in call.sources if source.id != source.page_id and source.text.strip()]
    least = (passages[0].score or 0) - _MAX_SCORE_GAP if passages else 0
    return [(source, call.query) for source in passages if source.score is None or source.score >= least]

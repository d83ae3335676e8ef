"""Whether a caller may still read everything that a stored run has read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from redisnav.access.gate import Gate
from redisnav.errors import Forbidden, NotFound, Unavailable
from redisnav.records import Caller
from redisnav.research.inquiry import DOCUMENTATION_TOOLS
from redisnav.research.steps import Call, Step
from redisnav.retrieval.reader import COULD_NOT_CHECK, Corpus, Reader
from redisnav.store.views import Guarded

if TYPE_CHECKING:
    from redisnav.atlassian.jira import Jira


def may_still_read(steps: Sequence[Step], gate: Gate, corpus: Corpus, jira: "Jira | None") -> bool:
    """Whether the caller may still read all that the steps read.

    Raises Unavailable if that cannot be checked. Sources that the answer does not cite count too, since they may have
    shaped the model's words.
    """
    calls = [step for step in steps if isinstance(step, Call) and step.sources]
    pages = {source.page_id for call in calls if not call.is_jira for source in call.sources}
    return (
        all(call.tool in DOCUMENTATION_TOOLS or gate.caller.may_use(call.tool) for call in calls)
        and _may_read_pages(pages, gate, corpus)
        and _may_read_jira([call for call in calls if call.is_jira], gate.caller, jira)
    )


def _may_read_pages(pages: set[str], gate: Gate, corpus: Corpus) -> bool:
    opened = corpus.database.consistently(lambda catalog: Reader(corpus, catalog, gate).pages(pages, Guarded))
    if gate.unchecked:
        raise Unavailable(COULD_NOT_CHECK)
    return opened.keys() == pages


def _may_read_jira(calls: Sequence[Call], caller: Caller, jira: "Jira | None") -> bool:
    if not calls or not jira:
        return not calls
    keys = list({source.id for call in calls for source in call.sources})
    try:
        return all(jira.may_read(caller, keys).values()) and all(_may_read_extras(one, caller, jira) for one in calls)
    except (Forbidden, NotFound):
        return False


def _may_read_extras(call: Call, caller: Caller, jira: "Jira") -> bool:
    """Whether the caller may still read a call's comments or SLAs, which have rights of their own."""
    key = call.sources[0].id
    if call.tool == "jira_comments":
        readable = {comment.url for comment in jira.comments(caller, key, limit=100).comments}
        return all(source.url in readable for source in call.sources)
    return call.tool != "jira_sla" or bool(jira.sla(caller, key))

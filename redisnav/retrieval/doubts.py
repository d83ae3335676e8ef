"""Saying that a reply may not be true to the project. Such a reply is never sufficient."""

from typing import TypeVar

from redisnav import ids
from redisnav.retrieval.project_state import ProjectWatch
from redisnav.retrieval.replies import Reply
from redisnav.retrieval.source_scope import SourceScope, some

R = TypeVar("R", bound=Reply)
_NOT_TRUE_TO_PROJECT = {"versions_differ", "not_exact"}


def with_doubts(reply: R, scope: SourceScope, watch: ProjectWatch) -> R:
    """Add what is in doubt about the packages that the reply cites."""
    cited = dict.fromkeys(ids.source_of(ids.parse(given).page_id) for given in reply.given_ids())
    uses = [scope.uses[source] for source in cited if source in scope.uses]
    notices = dict(reply.notices)
    if caveats := [use.caveat for use in uses if use.caveat]:
        notices["not_exact"] = f"{some(caveats, '; ')}."
    if changed := [use.source for use in watch.have_changed(uses)]:
        told = f"The installed files of {some(changed)} have changed since they were indexed. Run `redisnav sync`."
        notices.setdefault("versions_differ", told)
    if _NOT_TRUE_TO_PROJECT.isdisjoint(notices):
        return reply
    verdict = {"sufficient": False} if "sufficient" in type(reply).model_fields else {}
    return reply.model_copy(update={"notices": notices, **verdict})

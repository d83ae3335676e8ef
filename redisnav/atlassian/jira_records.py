"""The records that the Jira tools return, and the payloads from Jira that they are made of."""

from typing import Any

from pydantic import AliasPath, Field

from redisnav.atlassian.adf import Node, adf_to_markdown
from redisnav.atlassian.transport import Payload
from redisnav.errors import InvalidInput
from redisnav.records import Record
from redisnav.text.markdown.from_html import HtmlConverter

# Links, subtasks, the parent and counts are never asked for: they reveal issues that may be closed to the user.
SUMMARY_FIELDS = ("summary", "status", "assignee", "issuetype", "priority", "updated", "security")
DETAIL_FIELDS = (*SUMMARY_FIELDS, "description", "reporter", "resolution", "labels", "created")


class IssueSummary(Record):
    key: str
    url: str
    summary: str
    type: str
    status: str
    priority: str
    assignee: str
    updated: str


class Issue(IssueSummary):
    reporter: str
    resolution: str
    labels: tuple[str, ...]
    created: str
    text: str
    """The description, as Markdown."""


class IssueResults(Record):
    issues: tuple[IssueSummary, ...]
    incomplete: bool = False
    """The search stopped before it had seen every match or found as many as were asked for."""


class Comment(Record):
    id: str
    url: str
    author: str
    created: str
    internal: bool
    text: str


class Comments(Record):
    key: str
    url: str
    comments: tuple[Comment, ...]
    """The latest ones, oldest first."""
    has_earlier: bool = False


class SlaClock(Record):
    name: str
    state: str
    """`running`, `paused`, `completed` or `not started`. The rest describes the current or the last cycle."""
    breached: bool = False
    goal: str = ""
    remaining: str = ""
    breach_time: str = ""


class Sla(Record):
    key: str
    url: str
    clocks: tuple[SlaClock, ...]
    text: str


def _at(*path: str) -> Any:
    return Field(default=None, validation_alias=AliasPath(*path))


class IssuePayload(Payload):
    id: int
    key: str
    summary: str = Field(validation_alias=AliasPath("fields", "summary"))
    type: str | None = _at("fields", "issuetype", "name")
    status: str | None = _at("fields", "status", "name")
    priority: str | None = _at("fields", "priority", "name")
    assignee: str | None = _at("fields", "assignee", "displayName")
    reporter: str | None = _at("fields", "reporter", "displayName")
    resolution: str | None = _at("fields", "resolution", "name")
    labels: tuple[str, ...] | None = _at("fields", "labels")
    created: str | None = _at("fields", "created")
    updated: str | None = _at("fields", "updated")
    security: object = _at("fields", "security")
    description: Node | str | None = _at("fields", "description")
    rendered: str | None = _at("renderedFields", "description")

    def to_summary(self, url: str) -> IssueSummary:
        return IssueSummary(url=url, **self._texts(*IssueSummary.model_fields.keys() - {"url"}))

    def to_issue(self, url: str) -> Issue:
        texts = self._texts(*Issue.model_fields.keys() - {"url", "labels", "text"})
        return Issue(url=url, labels=self.labels or (), text=_markdown(self.description, self.rendered, url), **texts)

    def _texts(self, *names: str) -> dict[str, str]:
        return {name: getattr(self, name) or "" for name in names}


class SearchPayload(Payload):
    issues: list[IssuePayload]
    next_page_token: str | None = None
    total: int = 0


class CommentPayload(Payload):
    id: str
    author: str | None = _at("author", "displayName")
    created: str = ""
    body: Node | str | None = None
    rendered_body: str | None = None
    visibility: object = None
    jsd_public: bool | None = None

    def to_comment(self, issue_url: str) -> Comment:
        return Comment(
            id=self.id,
            url=f"{issue_url}?focusedCommentId={self.id}",
            author=self.author or "",
            created=self.created,
            internal=self.jsd_public is False,
            text=_markdown(self.body, self.rendered_body, issue_url),
        )


class CommentsPayload(Payload):
    comments: list[CommentPayload]
    total: int


class _Cycle(Payload):
    breached: bool = False
    paused: bool = False
    goal: str | None = _at("goalDuration", "friendly")
    remaining: str | None = _at("remainingTime", "friendly")
    breach_time: str | None = _at("breachTime", "iso8601")


class ClockPayload(Payload):
    name: str
    ongoing_cycle: _Cycle | None = None
    completed_cycles: tuple[_Cycle, ...] = ()

    def to_clock(self) -> SlaClock:
        if cycle := self.ongoing_cycle:
            state = "paused" if cycle.paused else "running"
        elif self.completed_cycles:
            cycle, state = self.completed_cycles[-1], "completed"
        else:
            return SlaClock(name=self.name, state="not started")
        return SlaClock(
            name=self.name,
            state=state,
            breached=cycle.breached,
            goal=cycle.goal or "",
            remaining=cycle.remaining or "",
            breach_time=cycle.breach_time or "",
        )


class SlaPayload(Payload):
    values: list[ClockPayload]
    is_last_page: bool = True


def clock_line(clock: SlaClock) -> str:
    facts = {"goal": clock.goal, "remaining": clock.remaining, "breach time": clock.breach_time}
    details = [clock.state, "breached" if clock.breached else "not breached"]
    return f"- {clock.name}: " + ", ".join(details + [f"{name} {value}" for name, value in facts.items() if value])


def _markdown(source: Node | str | None, rendered: str | None, url: str) -> str:
    """Convert a description or a comment. Cloud sends an ADF tree; Data Center sends wiki markup and its HTML."""
    try:
        if isinstance(source, Node):
            return adf_to_markdown(source, url)
        return HtmlConverter(url).to_markdown(rendered) if rendered else source or ""
    except InvalidInput as error:
        return f"(This text is not shown, because {error}. It is at {url})"

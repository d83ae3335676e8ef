"""The four Jira tools. They exist only where Jira is configured."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import BaseModel, Field

from redisnav.access.gate import Gate
from redisnav.retrieval.replies import Omittable, Part, Reply
from redisnav.text.markdown.split import shorten
from redisnav.tools.tool import Arguments, Tool, Word

if TYPE_CHECKING:
    from redisnav.atlassian.jira import Jira

_INCOMPLETE = {"incomplete": "The search stopped before it had seen every match. Narrow it."}
_HAS_EARLIER = {"has_earlier": "The issue has earlier comments."}


class JiraResult(Part):
    id: str = Field(description="The issue's key.")
    url: str
    fields: Omittable[dict[str, str]] = {}
    text: Omittable[str] = Field(default="", description="A description, a comment or the SLA clocks, as Markdown.")
    truncated: Omittable[bool] = False

    def shortened(self, characters: int) -> "JiraResult":
        if not characters:
            return JiraResult(id=self.id, url=self.url, truncated=True)
        text = shorten(self.text, characters)
        return self if text == self.text else self.model_copy(update={"text": text, "truncated": True})

    def content(self) -> str:
        facts = "\n".join(f"{name}: {value}" for name, value in self.fields.items())
        return f"{facts}\n\n{self.text}".strip()


class JiraReply(Reply):
    results: list[JiraResult]

    def paragraphs(self) -> Iterator[str]:
        for result in self.results:
            yield f"## {result.id}\nid: {result.id}\nurl: {result.url}\n{result.content()}"
            yield "[…]" if result.truncated else ""
        yield "" if self.results else "No results."

    def given_ids(self) -> list[str]:
        return [result.id for result in self.results]

    def lengths(self) -> list[int]:
        return [len(result.text) for result in self.results]

    def shortened(self, characters: int) -> Self:
        return self.model_copy(update={"results": [result.shortened(characters) for result in self.results]})


class SearchIssues(Arguments):
    text: Word = Field(default="", description="A few words that the summary or the description holds. Not JQL.")
    project: Word = Field(default="", description="A project's key.")
    status: Word = ""
    assignee: Word = Field(default="", description="An account, or `me`.")
    limit: int = Field(default=10, ge=1, le=100, description="How many issues.")

    def default_budget(self) -> int:
        return max(4000, 200 * self.limit)


class OfIssue(Arguments):
    key: Annotated[str, Field(min_length=1, max_length=300)] = Field(description="Such as OPS-12.")


class CommentsOfIssue(OfIssue):
    limit: int = Field(default=20, ge=1, le=100, description="How many of the latest comments.")

    def default_budget(self) -> int:
        return max(4000, 200 * self.limit)


def jira_tools(jira: "Jira") -> list[Tool]:
    def search(given: SearchIssues, gate: Gate) -> JiraReply:
        found = jira.search(gate.caller, given.text, given.project, given.status, given.assignee, given.limit)
        results = [_result(issue.key, issue) for issue in found.issues]
        return JiraReply(results=results, notices=_INCOMPLETE if found.incomplete else {})

    def issue(given: OfIssue, gate: Gate) -> JiraReply:
        found = jira.issue(gate.caller, given.key)
        return JiraReply(results=[_result(found.key, found)])

    def comments(given: CommentsOfIssue, gate: Gate) -> JiraReply:
        found = jira.comments(gate.caller, given.key, given.limit)
        results = [_result(found.key, comment) for comment in found.comments]
        return JiraReply(results=results, notices=_HAS_EARLIER if found.has_earlier else {})

    def sla(given: OfIssue, gate: Gate) -> JiraReply:
        found = jira.sla(gate.caller, given.key)
        return JiraReply(results=[JiraResult(id=found.key, url=found.url, text=found.text)])

    example = {"key": "OPS-12"}
    return [
        Tool(
            "jira_search",
            "Finds Jira issues by words, project, status or assignee. Results can lag: confirm with jira_issue.",
            SearchIssues,
            JiraReply,
            search,
            example={"text": "replica lag", "status": "Open"},
        ),
        Tool(
            "jira_issue",
            "Gets one Jira issue as it is now: its status, assignee, description and other fields.",
            OfIssue,
            JiraReply,
            issue,
            example=example,
        ),
        Tool("jira_comments", "Gets a Jira issue's comments.", CommentsOfIssue, JiraReply, comments, example=example),
        Tool("jira_sla", "Gets a Jira service request's SLA clocks.", OfIssue, JiraReply, sla, example=example),
    ]


def _result(key: str, record: BaseModel) -> JiraResult:
    values = record.model_dump(exclude={"key", "id"})
    url, text = values.pop("url"), values.pop("text", "")
    fields = {name: ", ".join(value) if isinstance(value, tuple) else str(value) for name, value in values.items()}
    return JiraResult(id=key, url=url, text=text, fields={name: fields[name] for name in fields if values[name]})

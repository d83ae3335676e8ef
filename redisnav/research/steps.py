"""What a run records: its tool calls, with the evidence that each gave, and its model's turns."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field

from redisnav.retrieval.commands import CommandReply
from redisnav.retrieval.read import ReadReply
from redisnav.retrieval.records import RecordsReply
from redisnav.retrieval.replies import Part, Reply
from redisnav.retrieval.results import DeniedResult, SearchReply
from redisnav.tools.jira import JiraReply


class Quotable(Part):
    """Text that a tool gave, and that may therefore be quoted."""

    id: str
    page_id: str
    title: str
    heading: str = ""
    url: str = ""
    text: str = ""


class Call(Part):
    kind: Literal["call"] = "call"
    tool: str
    arguments: str
    text: str = Field(description="The result as the model reads it.")
    query: str = ""
    sources: list[Quotable] = []
    sufficient: bool = False
    missing: list[str] = []
    denied_results: list[DeniedResult] = []
    notices: dict[str, str] = {}
    error: str = Field(default="", description="The code of the tool's error.")

    @property
    def is_jira(self) -> bool:
        return self.tool.startswith("jira_")

    @property
    def could_not_look(self) -> bool:
        return self.error in ("unavailable", "busy") or "could_not_check" in self.notices

    @property
    def met_closed_source(self) -> bool:
        # A forbidden Jira search has found nothing: the user has no account.
        return bool(self.denied_results) or (self.error == "forbidden" and self.tool != "jira_search")


class Request(Part):
    """A tool call that the model asks for."""

    id: str
    tool: str
    arguments: str
    reasoning: dict[str, Any] = Field(
        default={}, description="Fields that the service put on this call, and wants back."
    )

    @property
    def values(self) -> dict[str, Any]:
        """The parsed arguments. Empty if they are not a JSON object, so that the tool's error says what it takes."""
        return values_in(self.arguments)

    @property
    def valid_arguments(self) -> str:
        """The arguments as valid JSON.

        Some services refuse a history with malformed ones, even from their own model.
        """
        return json.dumps(self.values)


class Turn(Part):
    kind: Literal["turn"] = "turn"
    number: int
    content: str = ""
    requests: list[Request] = []
    reasoning: dict[str, Any] = Field(
        default={}, description="Fields that a chat completion had on its message, and that the service wants back."
    )
    items: list[dict[str, Any]] = Field(default=[], description="The whole output, if it came from the Responses API.")


Step = Annotated[Call | Turn, Field(discriminator="kind")]


def values_in(arguments: str) -> dict[str, Any]:
    """Parse a tool call's arguments. The result is empty if they are not a JSON object."""
    with suppress(ValueError, RecursionError):
        if isinstance(values := json.loads(arguments), dict):
            return values
    return {}


def call_from(tool: str, arguments: str, query: str, reply: Reply) -> Call:
    verdict = dict(reply) if isinstance(reply, SearchReply) else {"notices": reply.notices}
    call = {"tool": tool, "arguments": arguments, "query": query, "text": reply.as_text()}
    return Call.model_validate({**verdict, **call, "sources": list(_sources(reply))})


def _sources(reply: Reply) -> Iterator[Quotable]:
    match reply:
        case SearchReply():
            for hit in reply.results:
                yield from (
                    Quotable.model_validate({**dict(hit), **dict(one), "url": hit.url_of(one)})
                    for one in hit.passages()
                )
                if hit.command:
                    yield Quotable.model_validate({**dict(hit), "id": hit.page_id, "text": _lines(hit.command)})
        case ReadReply():
            yield Quotable.model_validate(dict(reply))
            yield from (Quotable(id=link.page_id, page_id=link.page_id, title=link.title) for link in reply.links)
        case CommandReply():
            for one in reply.results:
                yield Quotable(id=one.id, page_id=one.page_id, title=one.name, url=one.url, text=one.as_text())
        case RecordsReply():
            for record in reply.results:
                title, url = record.fields.get("title", record.id), record.fields.get("url", "")
                yield Quotable(id=record.id, page_id=record.page_id, title=title, url=url, text=_lines(record.fields))
        case JiraReply():
            for issue in reply.results:
                title = f"{issue.id} {issue.fields.get('summary', '')}".strip()
                yield Quotable(id=issue.id, page_id=issue.id, title=title, url=issue.url, text=issue.content())


def _lines(fields: dict[str, str]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in fields.items())

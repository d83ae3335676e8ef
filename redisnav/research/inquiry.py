"""One run's tool calls and model turns. To resume, a run starts again, and reuses the steps that it has stored."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

from anyio import to_thread

from redisnav.errors import NotFound, RedisnavError
from redisnav.records import Caller
from redisnav.research.jira_mentions import SLA, issue_keys
from redisnav.research.question_parts import parts_of
from redisnav.research.quotes import start_of
from redisnav.research.steps import Call, Step, Turn, call_from, values_in
from redisnav.tools.builtin import MAX_HINT_CHARACTERS
from redisnav.tools.registry import Registry, parse_arguments
from redisnav.tools.tool import OnProgress, Tool

DOCUMENTATION_TOOLS = ("search", "find_pages", "search_chunks", "get_command", "read")
_MAX_NAMED_ISSUES = 3
_MAX_TOKENS_A_CALL = 6000
_PROGRESS_CHARACTERS = 200


def toolbox(registry: Registry, caller: Caller) -> dict[str, Tool]:
    """Return the tools that research may use: the documentation tools, and any other that the caller could call.

    The research tools themselves are left out.
    """
    others = (tool for tool in registry.exposed_tools() if caller.may_use(tool.scope))
    tools = [*map(registry.named, DOCUMENTATION_TOOLS), *others]
    return {tool.name: tool for tool in tools if tool.scope not in ("research", "list_sources", "add_source")}


@dataclass
class Inquiry:
    question: str
    caller: Caller
    registry: Registry
    tools: Mapping[str, Tool]
    earlier: Sequence[Step]
    save: Callable[[Step], Awaitable[None]]
    report: OnProgress
    calls: list[Call] = field(default_factory=list)

    @property
    def has_jira(self) -> bool:
        return any(tool.startswith("jira_") for tool in self.tools)

    async def gather(self) -> None:
        """Search for the question and each of its parts, and fetch the issues that it names. This needs no model."""
        parts = [part for part in parts_of(self.question) if part != self.question]
        whole = {"query": self.question, "also": [start_of(part, MAX_HINT_CHARACTERS) for part in parts]}
        # Each part is also searched alone, since only that says whether it has an answer.
        for arguments in (whole, *({"query": part} for part in parts)) if parts else ({"query": self.question},):
            if (found := await self.call("search", json.dumps(arguments, ensure_ascii=False))).error:
                raise RedisnavError(found.text)
        wanted = ["jira_issue", "jira_sla"] if SLA.search(self.question) else ["jira_issue"]
        for key in issue_keys(self.question)[:_MAX_NAMED_ISSUES]:
            for tool in filter(self.tools.__contains__, wanted):
                await self.call(tool, json.dumps({"key": key}))

    def has_called(self, tool: str, arguments: str) -> bool:
        return any(_is_same(call, tool, arguments) for call in self.calls)

    async def call(self, tool: str, arguments: str) -> Call:
        finished = (step for step in self.earlier if isinstance(step, Call) and _is_worth_keeping(step))
        if not (call := next((step for step in finished if _is_same(step, tool, arguments)), None)):
            await self.report(_describe(tool, arguments) if tool in self.tools else "Refusing an unknown tool")
            call = await to_thread.run_sync(self._run, tool, arguments, abandon_on_cancel=True)
            await self.save(call)
        self.calls.append(call)
        return call

    async def turn(self, number: int, ask: Callable[[], Awaitable[Turn]]) -> Turn:
        if not (turn := next((one for one in self.earlier if isinstance(one, Turn) and one.number == number), None)):
            await self.save(turn := await ask())
        return turn

    def _run(self, name: str, arguments: str) -> Call:
        try:
            if not (tool := self.tools.get(name)):
                raise NotFound(f"No tool is named {name[:100]!r}. The tools are: {', '.join(self.tools)}.")
            given = parse_arguments(tool, arguments)
            budget = min(given.max_tokens or given.default_budget(), _MAX_TOKENS_A_CALL)
            reply = self.registry.run(tool, {**values_in(arguments), "max_tokens": budget}, self.caller)
        except RedisnavError as error:
            return Call(tool=name, arguments=arguments, text=str(error), error=error.code)
        return call_from(name, arguments, getattr(given, "query", ""), reply)


def _is_worth_keeping(call: Call) -> bool:
    return not (call.error or call.could_not_look)


def _is_same(call: Call, tool: str, arguments: str) -> bool:
    return call.tool == tool and (values_in(call.arguments) or call.arguments) == (values_in(arguments) or arguments)


def _describe(tool: str, arguments: str) -> str:
    """Describe a call for a progress message: on one line, and without control characters."""
    subject = " ".join(value for value in values_in(arguments).values() if isinstance(value, str))
    printable = "".join(character if character.isprintable() else " " for character in subject)
    return start_of(f"{tool}: {printable}", _PROGRESS_CHARACTERS)

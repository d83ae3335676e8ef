"""Research as tools: one blocking call for agents, and its companions for programs."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any

from anyio.from_thread import start_blocking_portal
from pydantic import Field, StringConstraints

from redisnav.access.gate import Gate
from redisnav.research.replies import ResearchReply
from redisnav.research.researcher import Researcher
from redisnav.retrieval.replies import Reply
from redisnav.tools.tool import MAX_QUERY_CHARACTERS, Arguments, OnProgress, Tool

LongWork = Callable[[Any, Gate, OnProgress], Awaitable[Reply]]


class _Researching(Arguments):
    def default_budget(self) -> int:
        return 8000  # an answer of quotes holds each of them twice


class Ask(_Researching):
    question: Annotated[str, StringConstraints(pattern=r"\S", max_length=MAX_QUERY_CHARACTERS)] = Field(
        description="The whole question, in the user's words."
    )


class OfRun(_Researching):
    run_id: Annotated[str, Field(max_length=100)]


def blocking(work: Callable[[OnProgress], Awaitable[Reply]], on_progress: Callable[[str], None] | None = None) -> Reply:
    """Run async work, and wait for its reply.

    An interrupt cancels it. It gets an event loop of its own, so this also works where one is running.
    """

    async def report(message: str) -> None:
        if on_progress:
            on_progress(message)

    with start_blocking_portal() as portal:
        return portal.call(work, report)


def research_tool(work: LongWork) -> Tool:
    return Tool(
        "research",
        "Answers a whole question, with citations whose quotes are checked against their sources. It takes up to a "
        "few minutes and returns when it is done: do not poll. For passages to read yourself, search is much quicker.",
        Ask,
        ResearchReply,
        _without_progress(work),
        work,
        example={"question": "How do I retry a failed job, and when does it stop being retried?"},
    )


def research_tools(researcher: Researcher) -> list[Tool]:
    async def ask(given: Ask, gate: Gate, on_progress: OnProgress) -> Reply:
        return await researcher.ask(given.question, gate.caller, on_progress)

    async def resume(given: OfRun, gate: Gate, on_progress: OnProgress) -> Reply:
        return await researcher.resume(given.run_id, gate, on_progress)

    companion = partial(Tool, reply=ResearchReply, exposed_by_default=False, companion_of="research")
    return [
        research_tool(ask),
        companion(
            "research_start",
            "Starts research in the background, and returns its run_id at once.",
            Ask,
            run=lambda given, gate: researcher.start(given.question, gate.caller),
        ),
        companion(
            "research_get",
            "Gives a run's status and, once it has ended, its answer.",
            OfRun,
            run=lambda given, gate: researcher.get(given.run_id, gate),
        ),
        companion(
            "research_stop",
            "Cancels a run.",
            OfRun,
            run=lambda given, gate: researcher.stop(given.run_id, gate),
            read_only=False,
        ),
        companion(
            "research_resume",
            "Goes on with a run that failed, timed out or was cancelled, from its last step, and waits for the answer.",
            OfRun,
            run=_without_progress(resume),
            run_with_progress=resume,
        ),
    ]


def _without_progress(work: LongWork) -> Callable[[Any, Gate], Reply]:
    return lambda given, gate: blocking(partial(work, given, gate))

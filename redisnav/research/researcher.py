"""Runs, from a question to a reply: asking, starting, getting, stopping and resuming."""

from __future__ import annotations

import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import TYPE_CHECKING

import anyio
from anyio import to_thread

from redisnav.access.gate import Gate
from redisnav.config.settings import DEFAULT_LANGUAGE, Llm
from redisnav.errors import Forbidden, NotFound
from redisnav.records import Caller
from redisnav.research.replies import Answer, ResearchReply
from redisnav.retrieval.reader import Corpus
from redisnav.store.runs import RunStore
from redisnav.tools.registry import Registry
from redisnav.tools.tool import OnProgress, ignore_progress

# A server lists its tools before any run, so what a run needs is imported where it is used.
if TYPE_CHECKING:
    from redisnav.atlassian.jira import Jira
    from redisnav.research.attempt import Attempt
    from redisnav.research.inquiry import Inquiry
    from redisnav.research.model import Model
    from redisnav.research.run import Run

_RUN_ID = re.compile(r"[0-9a-f]{32}")
_WITHHELD = "A source that this run read is now closed to you, or gone. Ask the question again."


class Researcher:
    def __init__(self, corpus: Corpus, registry: Registry, jira: Jira | None) -> None:
        self._corpus = corpus
        self._registry = registry
        self._jira = jira
        self._settings = corpus.settings
        self._store = RunStore(corpus.database, corpus.settings.research)
        self._background = ThreadPoolExecutor(corpus.settings.research.max_runs, "redisnav-research")

    def close(self) -> None:
        """Waits for the runs that `start` began here."""
        self._background.shutdown()

    async def ask(self, question: str, caller: Caller, on_progress: OnProgress) -> ResearchReply:
        attempt = await to_thread.run_sync(self._begin_new, question, caller, on_progress)
        return await self._finish(attempt, caller)

    async def resume(self, run_id: str, gate: Gate, on_progress: OnProgress) -> ResearchReply:
        attempt = await to_thread.run_sync(self._begin_again, run_id, gate, on_progress)
        return await self._finish(attempt, gate.caller)

    def start(self, question: str, caller: Caller) -> ResearchReply:
        attempt = self._begin_new(question, caller, ignore_progress)
        self._background.submit(copy_context().run, lambda: anyio.run(self._finish, attempt, caller))
        return attempt.run.reply_with(Answer())

    def get(self, run_id: str, gate: Gate) -> ResearchReply:
        from redisnav.research.rights import may_still_read

        run = self.load(run_id, gate.caller)
        if run.status == "running" or may_still_read(run.steps, gate, self._corpus, self._jira):
            return run.reply()
        outcome = "denied" if run.status == "completed" else None
        return run.reply_with(Answer(outcome=outcome, notices={"withheld": _WITHHELD}))

    def stop(self, run_id: str, gate: Gate) -> ResearchReply:
        self._store.stop(self.load(run_id, gate.caller).id)
        return self.get(run_id, gate)

    def set_context(self, run_id: str, context_id: str, caller: Caller) -> None:
        self._store.set_context(self.load(run_id, caller).id, context_id)

    def load(self, run_id: str, caller: Caller) -> Run:
        """Load one of the caller's runs. Someone else's run raises the same NotFound as an absent one."""
        from redisnav.research.run import Run

        fields = self._store.load(run_id) if _RUN_ID.fullmatch(run_id) else {}
        if fields.get("owner") != (caller.user or ""):
            raise NotFound("You have no run with this id. It may have expired.")
        return Run.parse(run_id, fields)

    def _begin_new(self, question: str, caller: Caller, on_progress: OnProgress) -> Attempt:
        self._corpus.database.catalog().require_content(self._settings.namespace)
        return self._begin(secrets.token_hex(16), question, caller, on_progress)

    def _begin_again(self, run_id: str, gate: Gate, on_progress: OnProgress) -> Attempt:
        from redisnav.research.rights import may_still_read

        run = self.load(run_id, gate.caller)
        if not may_still_read(run.steps, gate, self._corpus, self._jira):
            raise Forbidden(_WITHHELD)
        return self._begin(run.id, run.question, gate.caller, on_progress)

    def _begin(self, run_id: str, question: str, caller: Caller, on_progress: OnProgress) -> Attempt:
        from redisnav.research.attempt import Attempt

        fields = {"owner": caller.user or "", "question": question, "error": ""}
        lease = self._store.begin(run_id, fields)
        return Attempt(self._store, lease, self.load(run_id, caller), on_progress)

    async def _finish(self, attempt: Attempt, caller: Caller) -> ResearchReply:
        await attempt.carry_out(partial(self._answer, attempt, caller), self._settings.research.deadline)
        return await to_thread.run_sync(lambda: self.load(attempt.run.id, caller).reply())

    async def _answer(self, attempt: Attempt, caller: Caller) -> Answer:
        from redisnav.research.extractive import extractive_answer, with_limits
        from redisnav.research.inquiry import Inquiry, toolbox

        run, tools = attempt.run, await to_thread.run_sync(toolbox, self._registry, caller)
        await attempt.report(f"{'Resuming' if run.steps else 'Starting'} run {run.id}")
        inquiry = Inquiry(run.question, caller, self._registry, tools, run.steps, attempt.save, attempt.report)
        await inquiry.gather()
        llm = self._settings.llm
        answer = await self._consult(llm, inquiry, attempt) if llm else extractive_answer(inquiry.calls)
        return with_limits(answer, inquiry.calls)

    async def _consult(self, llm: Llm, inquiry: Inquiry, attempt: Attempt) -> Answer:
        from redisnav.research.agent import Agent
        from redisnav.research.guidance import load_guidance

        language = await to_thread.run_sync(self._language)
        guidance = load_guidance(self._settings, has_jira=inquiry.has_jira)
        await attempt.record_instructions(guidance.versions)
        model = await to_thread.run_sync(_open_model, llm)
        try:
            return await Agent(inquiry, model, guidance.text, language).answer()
        finally:
            with anyio.CancelScope(shield=True):
                await model.aclose()

    def _language(self) -> str:
        return self._corpus.database.catalog().language or DEFAULT_LANGUAGE


def _open_model(llm: Llm) -> Model:
    """Create the model's client. Call it in a thread, since importing openai takes a second."""
    from redisnav.research.model import Model

    return Model(llm)

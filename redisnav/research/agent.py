"""The conversation in which a model looks for evidence, answers, and repairs its answer once."""

import json
from functools import partial
from typing import TYPE_CHECKING

from pydantic import ValidationError

from redisnav.errors import ModelUnavailable, describe
from redisnav.research.checks import Checked, check
from redisnav.research.claims import ClaimChecker
from redisnav.research.conversation import Conversation
from redisnav.research.draft import ANSWER, ANSWER_TOOL, draft_in
from redisnav.research.extractive import extractive_answer, no_answer
from redisnav.research.inquiry import Inquiry
from redisnav.research.replies import Answer, Removal
from redisnav.research.steps import Call, Request, Turn
from redisnav.research.stopping import MAX_REPEATS, MAX_STEPS, is_covered

if TYPE_CHECKING:
    from redisnav.research.model import Model

_STOPS = {
    "sufficient": "Every part of the question has evidence.",
    "repeated_calls": "The search was ended because calls repeated.",
    "step_limit": f"The search was ended at its limit of {MAX_STEPS} steps.",
}
_UNSUPPORTED = "Nothing of the model's answer passed the checks, so the reply is made without it."


class Agent(Conversation):
    def __init__(self, inquiry: Inquiry, model: "Model", guidance: str, language: str) -> None:
        super().__init__(guidance, _opening(inquiry))
        self._inquiry = inquiry
        self._model = model
        self._language = language
        self._repeats = 0
        self._stop: str | None = None
        self._was_covered = False
        self._has_repaired = False
        self._answer: Checked | None = None
        """The checked answer from the latest turn, or None if that turn only called tools."""

    async def answer(self) -> Answer:
        await self.run()
        assert self._answer
        return self._final(self._answer)

    async def take_turn(self, number: int) -> Turn:
        # Checked before the turn, so that the model gets one more once the evidence suffices, to open or compare pages.
        self._was_covered = is_covered(self._inquiry, self._language)
        turn = await self._inquiry.turn(number, partial(self._ask, number))
        self._answer = self._checked(turn)
        return turn

    async def reply_to(self, request: Request) -> str:
        if self._answer:
            return "Not accepted."  # the model sees this only if it is asked for a repair
        if len(self._inquiry.calls) >= MAX_STEPS:
            return _STOPS["step_limit"]
        if self._inquiry.has_called(request.tool, request.arguments):
            self._repeats += 1
            return "This call has been made already, and its result is above."
        return _result(await self._inquiry.call(request.tool, request.arguments))

    async def is_over(self, turn: Turn) -> bool:
        if not self._answer:
            self._stop_if_due()
            return False
        if self._answer.removed and not self._has_repaired:
            await self._ask_for_repair(self._answer.removed)
            return False
        return True

    async def _ask(self, number: int) -> Turn:
        await self._inquiry.report("Writing the answer" if self._stop else "Asking the model")
        tools = [] if self._stop else [tool.as_openai_function() for tool in self._inquiry.tools.values()]
        turn = await self._model.turn(number, self.history, [*tools, ANSWER_TOOL])
        if self._stop and turn.requests and all(request.tool != ANSWER for request in turn.requests):
            raise ModelUnavailable(f"{_STOPS[self._stop]} The model went on calling tools, and gave no answer.")
        return turn

    def _stop_if_due(self) -> None:
        due = {
            "sufficient": self._was_covered,
            "repeated_calls": self._repeats >= MAX_REPEATS,
            "step_limit": len(self._inquiry.calls) >= MAX_STEPS,
        }
        if stop := next(filter(due.get, due), None):
            self._stop = stop
            self.say(f"{_STOPS[stop]} Call `{ANSWER}` now.")

    def _checked(self, turn: Turn) -> Checked | None:
        try:
            draft = draft_in(turn)
        except ValidationError as error:
            return Checked("", [], [Removal(check="citation", reason=f"The answer is malformed: {describe(error)}.")])
        if draft is None:
            return None
        claims = ClaimChecker(self._inquiry.calls, has_jira=self._inquiry.has_jira)
        return check(draft, claims) if draft.text.strip() else Checked("", [], [])

    async def _ask_for_repair(self, faults: list[Removal]) -> None:
        self._has_repaired = True
        await self._inquiry.report("The answer failed a check, and goes back for repair")
        listed = "".join(f"\n- {fault.reason}" for fault in faults)
        self.say(f"Call `{ANSWER}` once more, with these faults mended. What fails again is removed.{listed}")

    def _final(self, checked: Checked) -> Answer:
        notices = {self._stop: _STOPS[self._stop]} if self._stop and self._stop != "sufficient" else {}
        if checked.text and checked.citations:
            answer = Answer(outcome="answered", answer=checked.text, citations=checked.citations)
        elif checked.removed:
            answer, notices = (
                extractive_answer(self._inquiry.calls),
                notices | {"unsupported": _UNSUPPORTED},
            )
        else:
            answer = no_answer(self._inquiry.calls)
        return answer.model_copy(update={"removed": checked.removed, "notices": answer.notices | notices})


def _opening(inquiry: Inquiry) -> str:
    """Write the first message: the results so far, and the question.

    Each result is a JSON string, so that a page's text cannot pose as the end of the data.
    """
    results = (
        f"{call.tool} {call.arguments} returned: {json.dumps(_result(call), ensure_ascii=False)}"
        for call in inquiry.calls
    )
    return "\n\n".join([*results, f"The question: {inquiry.question}"])


def _result(call: Call) -> str:
    return f"Error ({call.error}): {call.text}" if call.error else call.text

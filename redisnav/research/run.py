"""A run as it is stored, and the reply that it makes."""

import json
from collections.abc import Mapping

from pydantic import Field

from redisnav.research.extractive import as_markdown, quotes, with_limits
from redisnav.research.replies import Answer, ResearchReply, RunStatus
from redisnav.research.steps import Call, Step
from redisnav.retrieval.replies import Part

_STEP = "step:"
_RESUME = "Its steps are kept, and research_resume goes on from them."
_ENDINGS = {"timed_out": "The run met its deadline.", "cancelled": "The run was stopped."}


class Run(Part):
    id: str
    owner: str = Field(description="The user's name; empty for an anonymous caller.")
    question: str
    context_id: str = Field(default="", description="The conversation that an A2A client said the run belongs to.")
    status: RunStatus
    error: str = ""
    progress: str = Field(default="", description="One message a line.")
    instructions: dict[str, str] = {}
    steps: list[Step] = []
    answer: Answer | None = None

    @classmethod
    def parse(cls, run_id: str, fields: Mapping[str, str]) -> "Run":
        numbers = sorted(int(name.removeprefix(_STEP)) for name in fields if name.startswith(_STEP))
        steps = [json.loads(fields[step_field(number)]) for number in numbers]
        nested = {name: json.loads(fields[name]) for name in ("instructions", "answer") if name in fields}
        return cls.model_validate({**fields, **nested, "id": run_id, "steps": steps})

    @property
    def calls(self) -> list[Call]:
        """The run's tool calls. One that failed and was made again is listed once."""
        return list({(step.tool, step.arguments): step for step in self.steps if isinstance(step, Call)}.values())

    def reply(self) -> ResearchReply:
        return self.reply_with(self.answer or (Answer() if self.status == "running" else self._partial()))

    def reply_with(self, answer: Answer) -> ResearchReply:
        run = {"run_id": self.id, "status": self.status, "steps": len(self.calls), "instructions": self.instructions}
        return ResearchReply.model_validate({**dict(answer), **run})

    def _partial(self) -> Answer:
        """Make the reply of an unfinished run: quotes from its evidence so far.

        It has no outcome, so that it cannot be taken for an answer.
        """
        citations = quotes(self.calls)
        notices: dict[str, str] = {self.status: f"{_ENDINGS.get(self.status, self.error)} {_RESUME}"}
        partial = Answer(answer=as_markdown(citations), citations=citations, extractive=True, notices=notices)
        return with_limits(partial, self.calls)


def step_field(number: int) -> str:
    return f"{_STEP}{number}"

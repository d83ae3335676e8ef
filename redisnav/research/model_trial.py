"""The smallest conversation that shows whether a model can do research: one tool call, and its result."""

import asyncio
import time
from contextlib import aclosing

from pydantic import BaseModel

from redisnav.config.settings import Llm
from redisnav.errors import ModelUnavailable
from redisnav.research.conversation import Conversation
from redisnav.research.model import Model
from redisnav.research.steps import Request, Turn
from redisnav.tools.schemas import openai_function


class _Note(BaseModel):
    text: str


_TOOLS = [openai_function("note", "Notes a word.", _Note)]


class _Trial(Conversation):
    def __init__(self, model: Model) -> None:
        super().__init__("You are testing a tool. Be brief.", "Call `note` with the word `ping`.")
        self._model = model

    async def take_turn(self, number: int) -> Turn:
        return await self._model.turn(number, self.history, _TOOLS)

    async def reply_to(self, request: Request) -> str:
        return "Noted."

    async def is_over(self, turn: Turn) -> bool:
        if turn.number == 1 and not any(request.values for request in turn.requests):
            raise ModelUnavailable(
                "The model answered, but made no valid tool call. Set llm.model to one that can, and check that "
                "the service has tool calls switched on."
            )
        return turn.number == 2


async def try_model(llm: Llm, seconds: float) -> str:
    """Have the model call a tool, for `doctor`. Return a description of what happened, or raise ModelUnavailable."""
    async with aclosing(Model(llm, retries=0)) as model:
        started = time.monotonic()
        try:
            await asyncio.wait_for(_Trial(model).run(), seconds)
        except TimeoutError:
            raise ModelUnavailable(
                f"The model took over {seconds:g} s for two short turns. Raise research.deadline, or change llm.model."
            ) from None
        return f"{llm.model} called a tool and took its result, in {time.monotonic() - started:.1f} s."

"""The one loop that talks to a language model. Research, the evaluation kit's agent and `doctor` each subclass it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import count
from typing import Literal

from redisnav.research.steps import Request, Turn


@dataclass(frozen=True)
class Remark:
    role: Literal["system", "user"]
    text: str


@dataclass(frozen=True)
class ToolResult:
    request_id: str
    text: str


History = list[Remark | Turn | ToolResult]


class Conversation(ABC):
    def __init__(self, instructions: str, opening: str) -> None:
        self.history: History = [Remark("system", instructions), Remark("user", opening)]

    async def run(self) -> None:
        """Let the model take turns until `is_over`. Every tool call gets a result, as services require."""
        for number in count(1):
            self.history.append(turn := await self.take_turn(number))
            for request in turn.requests:
                self.history.append(ToolResult(request.id, await self.reply_to(request)))
            if await self.is_over(turn):
                return

    def say(self, text: str) -> None:
        self.history.append(Remark("user", text))

    @abstractmethod
    async def take_turn(self, number: int) -> Turn:
        """Ask the model to go on from `history`."""

    @abstractmethod
    async def reply_to(self, request: Request) -> str:
        """Handle one of the model's tool calls, and return the text that the model gets as its result."""

    @abstractmethod
    async def is_over(self, turn: Turn) -> bool:
        """Whether this turn was the last. If it was not, this may `say` something to the model."""

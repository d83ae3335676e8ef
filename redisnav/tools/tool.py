"""What a tool is, and the arguments that many share."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from redisnav.access.gate import Gate
from redisnav.retrieval.replies import Reply
from redisnav.tools.schemas import openai_function, plain_schema

MAX_QUERY_CHARACTERS = 2000

Query = Annotated[str, Field(max_length=MAX_QUERY_CHARACTERS, description="A question or keywords.")]
Id = Annotated[str, Field(min_length=1, max_length=2000)]
Word = Annotated[str, Field(max_length=1000)]
OnProgress = Callable[[str], Awaitable[None]]


async def ignore_progress(message: str) -> None:
    pass


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True)

    max_tokens: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """A bound on the whole reply."""

    def default_budget(self) -> int:
        return 4000


class Scoped(Arguments):
    source: Word | None = None
    """Only this source."""
    path: Word | None = None
    """Only pages under this path: a section of the docs, or a wiki's space key or parent page."""
    tag: Word | None = None
    """Only pages with this tag."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    reply: type[Reply]
    run: Callable[[Any, Gate], Reply]
    run_with_progress: Callable[[Any, Gate, OnProgress], Awaitable[Reply]] | None = None
    """For long work, which is cancelled when its caller goes away."""
    example: dict[str, Any] | None = None
    exposed_by_default: bool = True
    companion_of: str | None = None
    """Listed or not, it can be called wherever that tool can, and under that tool's scope."""
    read_only: bool = True

    @property
    def scope(self) -> str:
        return self.companion_of or self.name

    def parameters(self) -> dict[str, Any]:
        return plain_schema(self.arguments)

    def as_openai_function(self) -> dict[str, Any]:
        return openai_function(self.name, self.description, self.arguments)

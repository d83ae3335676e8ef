"""What a tool is, and the arguments that many share."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from redisnav.access.gate import Gate
from redisnav.retrieval.replies import Reply
from redisnav.tools.schemas import openai_function, plain_schema

MAX_QUERY_CHARACTERS = 20_000

Query = Annotated[str, Field(max_length=MAX_QUERY_CHARACTERS, description="A question, keywords, or a pasted error.")]
Id = Annotated[str, Field(min_length=1, max_length=2000)]
Word = Annotated[str, Field(max_length=1000)]
OnProgress = Callable[[str], Awaitable[None]]


async def ignore_progress(message: str) -> None:
    pass


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    max_tokens: Annotated[int, Field(ge=1, le=100_000)] | None = Field(
        default=None, description="A bound on the whole reply."
    )

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Any) -> Any:
        """Models send null or "" for an optional argument that they do not mean, and a list as its JSON text."""
        if not isinstance(given, dict):
            return given
        optional = {field.alias or name: field for name, field in cls.model_fields.items() if not field.is_required()}
        meant = {}
        for name, value in given.items():
            if name in optional and isinstance(value, str) and "list[" in str(optional[name].annotation):
                value = _as_list(value, wrap=name == "also")
            # An empty source is the unnamed one.
            if name not in optional or value not in (None, "", []) or (name, value) == ("source", ""):
                meant[name] = value
        return meant

    def default_budget(self) -> int:
        return 4000


class Scoped(Arguments):
    source: Word | None = Field(default=None, description="Only this source.")
    path: Word | None = Field(
        default=None,
        description="Only pages under this path: a section of the docs, or a wiki's space key or parent page.",
    )
    tag: Word | None = Field(default=None, description="Only pages with this tag.")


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
    owner_only: bool = False
    """No other caller is offered it or may call it, whatever the settings say."""

    @property
    def scope(self) -> str:
        return self.companion_of or self.name

    def parameters(self) -> dict[str, Any]:
        return plain_schema(self.arguments)

    def as_openai_function(self) -> dict[str, Any]:
        return openai_function(self.name, self.description, self.arguments)


def _as_list(text: str, *, wrap: bool) -> object:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(text), list):
            return parsed
    return [text] if wrap else text

"""What a target did for one question. Nothing here knows the right answer."""

import time
from collections.abc import Sequence
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict, Field

DEPTH = 10
"""How many pages a target is asked for, and how many are scored."""
REPLY_TOKENS = 2000
"""The budget of a reply in which answer spans are looked for."""


class Observation(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )


class ToolCall(Observation):
    tool: str
    arguments: dict[str, Any] = {}
    error: str | None = None
    """A call may fail without failing the question: an agent can correct it."""


class TracedCitation(Observation):
    id: str
    page_id: str
    quote: str
    verified: bool
    """The quote is verbatim in the text that `id` names."""


class TracedAnswer(Observation):
    outcome: str
    text: str
    citations: list[TracedCitation] = []


class RetrievalTrace(Observation):
    page_ids: list[str] = []
    """The results, best first. Each may also be a URL, a path, or a section's or a chunk's id. Repeats are dropped."""
    text: str = ""
    """All of the documentation that an agent would read in the reply. Answer spans are looked for here."""
    tool_calls: list[ToolCall] = []
    errors: list[str] = []
    """Any error fails the question."""
    notices: list[str] = []
    """What limited the result without failing it."""
    latency_ms: float | None = Field(default=None, ge=0)
    tokens: int | None = Field(default=None, ge=0)
    """The size of the target's reply, in tokens."""
    sufficient: bool | None = None
    answer: TracedAnswer | None = None


class Target(Protocol):
    """What `--target module:attribute` names."""

    def __call__(self, question: str, /) -> RetrievalTrace | Sequence[str]: ...


class Stopwatch:
    def __init__(self) -> None:
        self._start = time.perf_counter()

    @property
    def milliseconds(self) -> float:
        return round(1000 * (time.perf_counter() - self._start), 2)

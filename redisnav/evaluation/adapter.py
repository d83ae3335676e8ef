"""A target as the harness sees it, and the options that choose one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from redisnav.errors import RedisnavError, describe
from redisnav.evaluation.golden import GoldenQuestion
from redisnav.evaluation.trace import RetrievalTrace


@dataclass(frozen=True)
class TargetOptions:
    """Each field is the command-line option of its name."""

    target: str
    rerank: bool = False
    flat_tools: bool = False
    steps: int | None = None
    timeout: float | None = None
    get: bool = False
    tool: str | None = None
    request: str | None = None
    results: str | None = None
    pattern: str | None = None
    header: Sequence[str] = ()
    strip_prefix: Sequence[str] = ()
    max_tokens: int | None = None
    also: str | None = None
    source_field: str | None = None


@dataclass(frozen=True)
class Adapter:
    name: str
    """The target's name in reports. It must hold no secret."""
    ask: Callable[[GoldenQuestion], RetrievalTrace]
    gives_page_ids: bool = False
    """True if the results are page ids already, and need no mapping."""
    is_live: bool = True
    """False for a saved trace, where the time that `ask` takes is not the target's latency."""
    version: str = ""
    """Anything else that distinguishes two targets of the same name, such as their headers."""
    secrets: Sequence[str] = ()
    raw: Callable[[GoldenQuestion], str] | None = None
    """Returns the target's unparsed reply to a question, for `--check`."""

    def redact(self, text: str) -> str:
        return redact(text, self.secrets)


def redact(text: str, secrets: Sequence[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[redacted]")
    return text


def explain(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return "; ".join(map(explain, error.exceptions))
    if isinstance(error, ValidationError):
        return f"Not a valid {error.title}: {describe(error)}"
    text = str(error) if isinstance(error, RedisnavError) else f"{type(error).__name__}: {error}".removesuffix(": ")
    return text.encode(errors="replace").decode()

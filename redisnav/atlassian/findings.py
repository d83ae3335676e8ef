"""What `redisnav doctor` reports."""

from collections.abc import Callable, Iterable

from redisnav.errors import RedisnavError
from redisnav.records import Record

Step = tuple[str, Callable[[], str]]


class Finding(Record):
    check: str
    ok: bool
    detail: str
    warning: bool = False
    """It is ok, in that redisnav works, but something should be changed."""


def examine(steps: Iterable[Step]) -> list[Finding]:
    """Run each named step, which describes what it found or raises. Each builds on the last, so a failure ends it."""
    findings = []
    for check, step in steps:
        try:
            findings.append(Finding(check=check, ok=True, detail=step()))
        except RedisnavError as error:
            return [*findings, Finding(check=check, ok=False, detail=str(error))]
    return findings

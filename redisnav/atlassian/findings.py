"""What `redisnav doctor` reports."""

from collections.abc import Callable, Iterable

from redisnav.errors import RedisnavError
from redisnav.records import Record

DoctorStep = tuple[str, Callable[[], str]]


class Finding(Record):
    check: str
    ok: bool
    detail: str
    warning: bool = False
    """The check passed, but something should be changed."""


def examine(steps: Iterable[DoctorStep]) -> list[Finding]:
    """Run the named steps in order, and stop at the first that fails, since each builds on the last.

    A step returns a description of what it found, or raises.
    """
    findings = []
    for check, step in steps:
        try:
            findings.append(Finding(check=check, ok=True, detail=step()))
        except RedisnavError as error:
            return [*findings, Finding(check=check, ok=False, detail=str(error))]
    return findings

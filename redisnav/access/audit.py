"""The audit log: one line of JSON for each tool call. It holds ids, never questions or text."""

import json
import os
from collections.abc import Iterable
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from redisnav.access.gate import Gate
from redisnav.errors import Unavailable

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def record(log: Path, tool: str, gate: Gate, given: Iterable[str], error: str | None = None) -> None:
    """If the line cannot be written, the reply is not given."""
    entry = {
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "request_id": request_id.get(),
        "user": gate.caller.user,
        "tool": tool,
        "given": list(dict.fromkeys(given)),
        "refused": sorted(gate.refused),
        "unchecked": sorted(gate.unchecked),
        "error": error,
    }
    try:
        # One unbuffered append, so that the lines of several workers do not mix.
        with open(log, "ab", buffering=0, opener=partial(os.open, mode=0o600)) as file:
            file.write(json.dumps(entry).encode() + b"\n")
    except OSError as failure:
        raise Unavailable(f"The audit log cannot be written ({failure.strerror}). Check audit_log.") from None

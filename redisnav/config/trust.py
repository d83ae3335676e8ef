"""What the user has agreed to in a project's redisnav.toml.

A cloned file is a stranger's, and its settings can name a program to run or a host that gets a key. Trust is given to
content, so a later change to the file needs it again. It is kept in the user's own home, which no file can move.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from redisnav import ids


def default_home() -> Path:
    return Path.home() / ".redisnav"


def is_trusted(file: Path, part: Any) -> bool:
    """Whether the user has trusted this part of the file, such as its settings or one of its origins."""
    return _fingerprint(part) in _trusted(file)


def grant(file: Path, parts: Iterable[Any], *, keep_earlier: bool = False) -> None:
    fingerprints = {*map(_fingerprint, parts), *(_trusted(file) if keep_earlier else ())}
    (record := _record(file)).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    record.write_text("\n".join(sorted(fingerprints)), encoding="utf-8")


def revoke(file: Path) -> None:
    _record(file).unlink(missing_ok=True)


def _trusted(file: Path) -> list[str]:
    with suppress(OSError, ValueError):
        return _record(file).read_text(encoding="utf-8").split()
    return []


def _record(file: Path) -> Path:
    return Path(os.environ.get("REDISNAV_HOME") or default_home(), "trusted", ids.digest(str(file)))


def _fingerprint(part: Any) -> str:
    return ids.digest(json.dumps(part, sort_keys=True, default=str))

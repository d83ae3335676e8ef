"""Asking the user's npm, which answers in JSON."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from redisnav.ecosystems.programs import run_tool, without_credentials
from redisnav.ecosystems.project_files import table
from redisnav.errors import InvalidInput, Unavailable
from redisnav.text.files import folder_and_parents

_OPTIONS = ("--json", "--ignore-scripts", "--no-update-notifier", "--fetch-retries=1", "--fetch-retry-mintimeout=1000")


def run_npm(folder: Path, *arguments: str) -> Any:
    """npm's answer with the set-up of `folder`, or None if the registry has no such thing."""
    # In a member of a workspace, npm would miss the root's .npmrc, and ask the public registry for a private name.
    configured = (one for one in folder_and_parents(folder) if (one / ".npmrc").is_file())
    return _answer(arguments, next(configured, folder))


def run_npm_anonymously(*arguments: str) -> Any:
    """The same with no set-up at all: a token would also open private packages on the public registry."""
    with TemporaryDirectory(prefix="redisnav-") as empty:
        variables = {name: value for name, value in os.environ.items() if not name.lower().startswith("npm_config_")}
        variables |= {f"npm_config_{name}": f"{empty}/{name}" for name in ("userconfig", "globalconfig", "cache")}
        Path(empty, "package.json").write_text("{}")  # or npm would look for a project's .npmrc in the parents
        return _answer(arguments, Path(empty), variables)


def _answer(arguments: Sequence[str], folder: Path, variables: Mapping[str, str] | None = None) -> Any:
    if re.search(r"\.(tgz|tar|gz)$", arguments[1], re.IGNORECASE):
        return None  # npm would take such a version for a file
    done = run_tool(["npm", *arguments, *_OPTIONS, "--workspaces=false"], folder, variables)
    try:
        answer = json.loads(done.stdout or "null")
    except ValueError:
        answer = None
    error = table(answer, "error")
    if not done.returncode or error.get("code") in ("E404", "ETARGET"):
        return None if done.returncode else answer
    cause = without_credentials(" ".join(str(error.get("summary") or done.stderr).split()))[:300]
    if error.get("code") == "EINTEGRITY":
        raise InvalidInput(f"{arguments[1]} does not have the hash that its registry gives, so it is refused.")
    raise Unavailable(f"npm {' '.join(arguments[:2])} failed: {cause}")

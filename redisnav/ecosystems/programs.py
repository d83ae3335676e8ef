"""Running the user's pip or npm."""

import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from redisnav.errors import Unavailable

TIMEOUT_SECONDS = 600


def run_tool(
    command: Sequence[str], folder: Path | None = None, variables: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a program and return its result, whatever its exit status. `variables` replaces the environment."""
    if not (program := shutil.which(command[0])):
        raise Unavailable(f"This needs the {command[0]} program; install it.")
    try:
        return subprocess.run(
            [program, *command[1:]],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Unavailable(f"{command[0]} did not answer within {TIMEOUT_SECONDS} seconds.") from None
    except OSError as error:
        raise Unavailable(f"{program} cannot be run: {error.strerror}.") from None


def without_credentials(text: str) -> str:
    """For an address, or a message that may quote one."""
    return re.sub(r"://[^/\s]*@", "://", text)

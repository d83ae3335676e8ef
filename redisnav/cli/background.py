"""Making the missing vectors in a process of its own, which goes on after the terminal is closed."""

import os
import subprocess
import sys

from redisnav.cli.output import note
from redisnav.navigator import Navigator

_NICENESS = 10


def embed_in_background(docs: Navigator) -> None:
    """Start `redisnav embed` with the same settings, if any vector is missing."""
    if not (pages := docs.status().pages_awaiting_vectors):
        return
    settings = docs.settings
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    log = settings.home / f"embed-{settings.namespace}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "redisnav", "embed"],  # -P, or a folder `redisnav` here would be run
            env=os.environ | ({"REDISNAV_PROJECT": str(settings.project)} if settings.project else {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
    if sys.platform != "win32":
        os.setpriority(os.PRIO_PROCESS, process.pid, max(_NICENESS, os.getpriority(os.PRIO_PROCESS, 0)))
    note(
        f"Keywords answer now. Process {process.pid} is making the vectors of {pages:,} pages, for search by meaning. "
        f"`redisnav status` shows how many are left, and {log} has its output."
    )

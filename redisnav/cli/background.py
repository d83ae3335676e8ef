"""Finishing a project's index in a process of its own, which goes on after the terminal is closed."""

import os
import subprocess
import sys

from redisnav.cli.output import note
from redisnav.config.settings import Settings
from redisnav.navigator import Navigator
from redisnav.project_sync import due

_NICENESS = 10


def finish_in_background(docs: Navigator) -> None:
    """Start `redisnav embed`, if any vector is missing or any installed package is yet to be indexed."""
    pages, watch = docs.status().pages_awaiting_vectors, docs.core.watch
    packages = len(due.unlisted(watch, docs.core.database.catalog())) if watch else 0
    work = [f"indexing {packages:,} more installed packages"] if packages else []
    work += [f"making the vectors of {pages:,} pages, for search by meaning"] if pages else []
    if work:
        process = start_in_background(docs.settings, "embed")
        note(f"Keywords answer now. Process {process.pid} is {' and '.join(work)}. See `redisnav status`.")


def start_in_background(settings: Settings, *arguments: str) -> subprocess.Popen[bytes]:
    """Run a command with the same settings. Its output goes to a log in the home."""
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (settings.home / f"embed-{settings.namespace}.log").open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "redisnav", *arguments],  # -P, or a folder `redisnav` here would be run
            env=os.environ | ({"REDISNAV_PROJECT": str(settings.project)} if settings.project else {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
    if sys.platform != "win32":
        os.setpriority(os.PRIO_PROCESS, process.pid, max(_NICENESS, os.getpriority(os.PRIO_PROCESS, 0)))
    return process

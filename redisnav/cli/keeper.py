"""Keeping the index up with a project while a local server runs.

The work is done by a process of its own, which reads the settings anew and does not slow the server's replies.
"""

import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from redisnav.errors import RedisnavError
from redisnav.project_sync import due

if TYPE_CHECKING:
    from redisnav.navigator import Navigator

_POLL_SECONDS = 1.5
_RETRY_SECONDS = 300


@contextmanager
def keeping_up() -> Iterator[None]:
    stopped = threading.Event()
    threading.Thread(target=_keep_up, args=[stopped], daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def _keep_up(stopped: threading.Event) -> None:
    """It acts on what two looks in a row agree on, since a package manager may still be at work."""
    if stopped.wait(_POLL_SECONDS):
        return
    # Only now, since an agent waits for the server's start.
    from redisnav.cli.background import start_in_background
    from redisnav.navigator import Navigator

    seen: set[str] = set()
    tried: set[str] = set()
    process: subprocess.Popen[bytes] | None = None
    retry_at = 0.0
    with suppress(RedisnavError), Navigator() as docs:
        while docs.core.watch:
            earlier, seen = seen, _what_is_due(docs)
            is_running = process is not None and process.poll() is None
            if not is_running and time.monotonic() > retry_at:
                tried = set()
            if seen == earlier and seen - tried:
                process = start_in_background(docs.settings, "catch-up")
                tried, retry_at = seen, time.monotonic() + _RETRY_SECONDS
            if stopped.wait(_POLL_SECONDS):
                return


def _what_is_due(docs: "Navigator") -> set[str]:
    """Each in a form that changes when there is something new to try."""
    watch = docs.core.watch
    assert watch
    with suppress(RedisnavError):  # such as a file that is half edited, or a Redis that is down
        if watch.project.read().tables:
            catalog = docs.core.database.catalog()
            stamps = {use.name: use.stamp for use in watch.state(catalog).uses}
            wanted = [*due.lagging(watch, catalog), *due.unlisted(watch, catalog)]
            return {f"{one.key(watch.project.root)} {stamps.get(one.name, '')}" for one in wanted}
    return set()

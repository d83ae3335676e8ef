"""The command `sync`: once, on a timer, or whenever a local file changes."""

import math
import time
from collections.abc import Callable, Hashable
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from redisnav.cli.background import finish_in_background
from redisnav.cli.options import Confirm, ConfirmOpening, DryRun, Json, Wait
from redisnav.cli.output import note, show_report
from redisnav.cli.progress import showing_progress
from redisnav.config.file import find_config
from redisnav.errors import InvalidInput, RedisnavError, Unavailable
from redisnav.ingest.ingester import SyncOptions
from redisnav.navigator import Navigator
from redisnav.project_sync.applying import Reread
from redisnav.project_sync.driver import Driver
from redisnav.project_sync.watching import local_states

commands = Typer()
_POLL_SECONDS = 1
_RETRY_SECONDS = 60

SyncOnce = Callable[[str | None], bool]
"""Syncs the source of this name, or all, and returns whether nothing failed."""


@commands.command()
def sync(
    name: Annotated[str | None, Argument(help="Only this source.")] = None,
    every: Annotated[float | None, Option(min=1, metavar="SECONDS", help="Repeat until stopped.")] = None,
    watch: Annotated[bool, Option("--watch", help="Sync again when a local folder or the lock file changes.")] = False,
    wait: Wait = False,
    dry_run: DryRun = False,
    confirm_removals: Confirm = False,
    confirm_opening: ConfirmOpening = False,
    as_json: Json = False,
) -> None:
    """Refresh the recorded sources. In a project, index what its redisnav.toml lists, as the project has it."""
    waits = wait or watch or bool(every)

    def once(name: str | None) -> bool:
        with Navigator() as docs:  # anew each time, with the rules as they are now
            with showing_progress() as progress:
                reports = docs.sync(
                    name,
                    dry_run=dry_run,
                    confirm_removals=confirm_removals,
                    confirm_opening=confirm_opening,
                    embed=waits,
                    progress=progress,
                )
            for report in reports:
                show_report(report, as_json)
            if not waits and not dry_run:
                finish_in_background(docs)
        return all(report.ok for report in reports)

    if watch:
        if confirm_opening:
            raise InvalidInput("--confirm-opening is for one sync. Run that first, and then --watch.")
        _watch(once, name, every or math.inf)
    while every:
        try:
            once(name)
        except Unavailable as error:
            note(f"Error: {error}")
        time.sleep(every)
    raise Exit(0 if once(name) else 1)


@commands.command(hidden=True)
def catch_up() -> None:
    """Index what the project has changed since its last sync. A local server runs this by itself."""
    with Navigator() as docs:
        for report in Driver(docs.core.ingester, docs.core.project, SyncOptions(), Reread.OUTDATED).catch_up():
            show_report(report, as_json=False)
        docs.embed_pending()


def _watch(once: SyncOnce, only: str | None, every: float) -> None:
    """Sync what has changed, until stopped. All is synced when the settings change, and a while after a failure."""
    with Navigator() as docs:

        def look() -> tuple[object, dict[str, Hashable]]:
            return find_config().values, local_states(docs.core.watch, docs.core.database.catalog())

        def due_after(is_ok: bool) -> float:
            return time.monotonic() + (every if is_ok else min(every, _RETRY_SECONDS))

        settings, states = look()  # before the sync, so that a change during it is not missed
        due = due_after(once(only))
        last_error = ""
        note("Watching for changes. Stop with Ctrl-C.")
        while True:
            time.sleep(_POLL_SECONDS)
            earlier_settings, earlier_states = settings, states
            try:
                settings, states = look()
                is_any_gone = earlier_states.keys() - states.keys()
                if settings != earlier_settings or is_any_gone or time.monotonic() > due:
                    due = math.inf
                    names = [only]
                else:
                    names = _changed(earlier_states, states, only)
                for name in names:
                    due = min(due, due_after(once(name)))
                last_error = ""
            except RedisnavError as error:  # such as a file that is half edited
                if str(error) != last_error:
                    note(f"Error: {error}")
                due = min(due, due_after(False))
                last_error = str(error)


def _changed(earlier: dict[str, Hashable], now: dict[str, Hashable], only: str | None) -> list[str | None]:
    changed = [name for name in now if name not in earlier or earlier[name] != now[name]]
    return [only] if changed and only is not None else [*changed]

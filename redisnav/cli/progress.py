"""Showing that long work goes on: one bar on a terminal, and a few lines in a log."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from redisnav.cli.output import note, printable
from redisnav.ingest.report import Progress

_FIRST_LINE_SECONDS = 5


@contextmanager
def showing_progress() -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console
    from rich.markup import escape

    console = Console(stderr=True)
    if not console.is_terminal:
        yield _progress_lines()
        return
    columns = (*bars.Progress.get_default_columns(), bars.MofNCompleteColumn())
    with bars.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4
    ) as display:
        bar = display.add_task("Starting", total=None)
        shown = ("", 0)

        def advance(stage: str, done: int, total: int) -> None:
            nonlocal shown
            if (stage, total) != shown:  # the estimate of the time left starts again
                shown = stage, total
                display.reset(bar, description=escape(printable(stage)), total=total, completed=done)
            display.update(bar, completed=done)

        yield advance


def _progress_lines() -> Progress:
    """Each pause is twice the last, so an hour's work leaves ten lines and a few seconds' work none."""
    pause = _FIRST_LINE_SECONDS
    next_line = monotonic() + pause

    def advance(stage: str, done: int, total: int) -> None:
        nonlocal pause, next_line
        if monotonic() >= next_line:
            note(f"{stage}: {done}/{total}")
            pause *= 2
            next_line = monotonic() + pause

    return advance

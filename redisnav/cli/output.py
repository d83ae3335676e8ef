"""Printing. Results go to stdout, and progress to stderr."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from pydantic import BaseModel

from redisnav.ingest.report import IngestReport, Progress
from redisnav.retrieval.replies import Reply

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# What the libraries' download bars write to redraw themselves.
_REDRAW = re.compile(r"\r|(\x1b\[A)+\Z")
_MAX_LISTED = 20


class PrintableStream:
    """A stderr that replaces control characters, with which a file's name or a query could drive the terminal."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.rich_proxied_file = stream  # where rich draws its bars and spinners, whose codes are meant

    def write(self, text: str) -> int:
        rich_is_drawing = getattr(sys.stderr, "rich_proxied_file", None) is self  # it takes stderr over meanwhile
        if rich_is_drawing:
            return self._stream.write(text)
        kept = redraw.end() if (redraw := _REDRAW.match(text)) else 0
        return self._stream.write(text[:kept] + _CONTROL.sub("\ufffd", text[kept:]))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def show(text: str) -> None:
    """Without control characters, with which a document could drive the terminal."""
    print(_CONTROL.sub("\ufffd", text), flush=True)


def show_json(value: BaseModel) -> None:
    text = value.model_dump_json(indent=2 if sys.stdout.isatty() else None)
    show(_CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text))  # JSON leaves the 8-bit ones unescaped


def show_reply(reply: Reply, as_json: bool) -> None:
    if as_json:
        show_json(reply)
    else:
        show(reply.as_text())


def show_list(title: str, items: list[str]) -> None:
    if items:
        more = [f"… and {len(items) - _MAX_LISTED:,} more (see --json)"] if items[_MAX_LISTED:] else []
        show("\n  ".join([f"{title}:", *items[:_MAX_LISTED], *more]))


def show_report(report: IngestReport, as_json: bool) -> None:
    if as_json:
        show_json(report)
        return
    counts = {
        "added": len(report.added),
        "changed": len(report.changed),
        "unchanged": report.unchanged,
        "removed": len(report.removed),
        "skipped": sum(report.skipped.values()),
        "failed": len(report.failed),
    }
    title = ("Dry run. " if report.dry_run else "") + (f"Pages of {report.source}" if report.source else "Pages")
    show(f"{title}: {', '.join(f'{count} {what}' for what, count in counts.items())}.")
    details = {f"skipped: {reason}": count for reason, count in report.skipped.items()}
    for what, count in {**details, **report.notes, "chunks embedded": report.embedded_chunks}.items():
        if count:
            show(f"  {count} {what}")
    if report.dry_run:
        steps = {"add": report.added, "change": report.changed, "open": report.opened, "remove": report.removed}
        for verb, pages in steps.items():
            show_list(f"Would {verb}", pages)
    else:
        show_list("Opened to more readers", report.opened)
    for origin, cause in report.failed.items():
        show(f"Failed: {origin}: {cause}")
    show_list("Gone from the source, but too many to remove without --confirm-removals", report.held_back)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console
    from rich.markup import escape

    columns = (*bars.Progress.get_default_columns(), bars.MofNCompleteColumn())
    tasks: dict[str, bars.TaskID] = {}
    with bars.Progress(*columns, console=Console(stderr=True), redirect_stdout=False, refresh_per_second=2) as display:

        def advance(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = display.add_task(escape(_CONTROL.sub("\ufffd", stage)))
            display.update(tasks[stage], completed=done, total=total)

        yield advance

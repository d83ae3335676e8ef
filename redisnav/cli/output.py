"""Printing. Results go to stdout, and progress to stderr."""

import re
import sys
from typing import Any, TextIO

from pydantic import BaseModel

from redisnav.ingest.report import IngestReport
from redisnav.retrieval.replies import Reply, counted

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# What the libraries' download bars write to redraw themselves.
_REDRAW = re.compile(r"\r|(\x1b\[A)+\Z")
_MAX_LISTED = 20
_KNOWN_BY = {"range": "not locked, so the newest in its range"}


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


def printable(text: str) -> str:
    """Replace control characters, with which a document or a model could drive the terminal."""
    return _CONTROL.sub("\ufffd", text)


def show(text: str) -> None:
    print(printable(text), flush=True)


def note(text: str) -> None:
    """Tell the user something that is no part of the result."""
    print(text, file=sys.stderr, flush=True)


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


def show_summary(report: IngestReport) -> None:
    """One line on a source, with how its version is known and where its guides came from. Then whatever failed."""
    facts = [counted(report.pages, "page"), _KNOWN_BY.get(report.known_by, report.known_by)]
    for what, count in report.notes.items():
        if what.startswith("guides"):
            facts.append(counted(count, "guide") + what.removeprefix("guides"))
    if not report.is_complete:
        facts.append("some guides are out of reach, and `sync` tries again")
    if report.pages:
        show(f"{report.source}: {'; '.join(filter(None, facts))}")
    for origin, cause in report.failed.items():
        show(f"Failed: {origin}: {cause}")
    show_list(f"Gone from {report.source}, but too many to remove without `sync --confirm-removals`", report.held_back)

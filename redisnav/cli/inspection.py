"""Commands that report on the index: `status`, `sources` and `check`."""

import json
from datetime import UTC, datetime
from typing import Annotated

from typer import Exit, Option, Typer

from redisnav.cli.options import Json
from redisnav.cli.output import note, show, show_json, show_list
from redisnav.navigator import Navigator
from redisnav.project_sync.inventory import inventory

commands = Typer()
_UNITS = {"d": 86400, "h": 3600, "min": 60}


@commands.command()
def status(as_json: Json = False) -> None:
    """Show the server, the sources and what is indexed."""
    with Navigator() as docs:
        state = docs.status()
    if as_json:
        show_json(state)
        return
    show(f"Redis: {state.redis}{'' if docs.settings.redis_url else ' (embedded)'}\nNamespace: {state.namespace}")
    if state.records:
        show(f"Model: {state.model}, in {state.language}; generation {state.generation}")
        counts = ", ".join(f"{count} {name}" for name, count in state.records.items())
        show(f"Indexed: {counts}; {state.indexing_failures} indexing failures")
    else:
        show("Nothing is indexed. Run `redisnav init` in a project, or `redisnav ingest SOURCE`.")
    show_list("Sources", [f"{source.name or '(unnamed)'}: {source.origin}" for source in state.sources])
    show_list("Warnings", state.warnings)


@commands.command()
def sources(
    show_all: Annotated[bool, Option("--all", help="Also indirect dependencies and standard libraries.")] = False,
    as_json: Json = False,
) -> None:
    """List the sources: name, origin, version, pages, commands and age. The JSON has all."""
    with Navigator() as docs:
        listed = inventory(docs.core.database)
        root = str(docs.core.project.root) if docs.core.project else None
    if as_json:
        print(json.dumps([source.model_dump(mode="json") for source in listed]))
        return
    shown = [source for source in listed if show_all or not source.keywords_only]
    for source in shown:
        sizes = (f"{source.pages:,} pages", f"{source.commands:,} commands")
        columns = [source.name or "(unnamed)", source.origin, source.version or "-", *sizes, _age(source.synced_at)]
        show("\t".join(columns + ["this project"] * (root in source.projects)))
    if len(shown) < len(listed):
        note(f"And {len(listed) - len(shown):,} more, such as indirect dependencies. Add --all to see them.")
    if not listed:
        show("No sources.")


def _age(synced_at: datetime | None) -> str:
    if not synced_at:
        return "age unknown"
    seconds = (datetime.now(UTC) - synced_at).total_seconds()
    ages = (f"{seconds // size:.0f} {unit} ago" for unit, size in _UNITS.items() if seconds >= size)
    return f"synced {next(ages, 'just now')}"


@commands.command()
def check(as_json: Json = False) -> None:
    """Find orphans, missing vectors, indexing failures and broken links. Broken links alone do not fail it."""
    with Navigator() as docs:
        report = docs.check()
    if as_json:
        show_json(report)
    else:
        show(f"Checked {report.pages} pages. The index {'is sound' if report.ok else 'has faults'}.")
        show_list("Orphans, whose page is gone", report.orphans)
        show_list("Missing records (remove the source and ingest it again)", report.missing_records)
        show_list("Missing vectors (run `redisnav reindex`)", report.missing_vectors)
        show_list("Indexing failures", [f"{count} {name}" for name, count in report.not_indexed.items()])
        broken = [f"{page} → {target}" for page, targets in report.broken_links.items() for target in targets]
        show_list("Broken links", broken)
    raise Exit(0 if report.ok else 1)

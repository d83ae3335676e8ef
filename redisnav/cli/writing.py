"""Commands that change what is indexed."""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from redisnav.cli.agent_setup import short_program
from redisnav.cli.options import Confirm, ConfirmOpening, DryRun, Json
from redisnav.cli.output import note, show, show_reply, show_report
from redisnav.cli.progress import showing_progress
from redisnav.config.settings import Settings
from redisnav.navigator import Navigator
from redisnav.records import OriginFormat

commands = Typer()
DEMO_QUESTION = "A worker crashed. How do I get its jobs back?"


@commands.command()
def demo(question: Annotated[str, Argument()] = DEMO_QUESTION, as_json: Json = False) -> None:
    """Index the bundled sample in its own namespace, and answer a question."""
    namespace, sample = f"{Settings().namespace}-demo", str(files("redisnav") / "sample")
    settings = Settings(namespace=namespace)
    if not settings.redis_url:
        note(f"Starting a private Redis in {settings.home}. The first run downloads it.")
    with Navigator(settings=settings) as docs:
        moved = any(not source.name for source in docs.status().sources)  # perhaps from another installation
        note("Indexing the sample. The first run downloads the embedding model.")
        with showing_progress() as progress:
            report = docs.ingest(sample, base_url="https://tidewheel.example/docs/", moved=moved, progress=progress)
        if not as_json:
            show_report(report, as_json=False)
            show(f"\nQuestion: {question}\n")
        show_reply(docs.search(question, limit=3), as_json)
    command = shlex.join(short_program())
    note(f"\nIndex your project's dependencies, in its folder: {command} init")
    note(f"Index your own documentation: {command} ingest FOLDER")
    note(f"Explore the sample in a browser: REDISNAV_NAMESPACE={namespace} {command} serve")
    if not settings.redis_url:
        note(f"The private Redis is still running. Stop it with: {command} stop")


@commands.command()
def ingest(
    source: Annotated[str, Argument(help="A folder, a file, a git URL, a website, a package or confluence:SPACE.")],
    name: Annotated[str, Option(help="Needed for every source after the first. It prefixes the ids.")] = "",
    base_url: Annotated[str | None, Option(help="Where the pages are published.")] = None,
    format: Annotated[OriginFormat | None, Option(help="When no config file tells.")] = None,
    include: Annotated[list[str] | None, Option(help="Only files that match this glob. Repeatable.")] = None,
    exclude: Annotated[list[str] | None, Option(help="No files that match this glob. Repeatable.")] = None,
    drafts: Annotated[bool, Option("--drafts", help="Index drafts too.")] = False,
    archived: Annotated[bool, Option("--archived", help="Index archived versions too.")] = False,
    ref: Annotated[str | None, Option(help="A git branch, tag or commit.")] = None,
    subfolder: Annotated[str | None, Option(help="The folder in a git repository that holds the docs.")] = None,
    moved: Annotated[bool, Option("--moved", help="The recorded source is now at SOURCE.")] = False,
    dry_run: DryRun = False,
    confirm_removals: Confirm = False,
    confirm_opening: ConfirmOpening = False,
    as_json: Json = False,
) -> None:
    """Index a source, and record it for sync. It answers by keyword as soon as its text is read."""
    with Navigator() as docs, showing_progress() as progress:
        report = docs.ingest(
            source,
            name=name,
            base_url=base_url,
            format=format,
            include=include or (),
            exclude=exclude or (),
            drafts=drafts,
            archived=archived,
            ref=ref,
            subfolder=subfolder,
            moved=moved,
            dry_run=dry_run,
            confirm_removals=confirm_removals,
            confirm_opening=confirm_opening,
            progress=progress,
        )
        is_in_project = docs.core.project and docs.core.project.read().tables
    show_report(report, as_json)
    if is_in_project:
        note("This project searches what its redisnav.toml lists. Give --source, or list it with `redisnav add`.")
    raise Exit(0 if report.ok else 1)


@commands.command()
def embed() -> None:
    """Finish what `init` or `sync` left for later: indirect dependencies, and then the vectors, guides first."""
    with Navigator() as docs, showing_progress() as progress:
        chunks = docs.embed_pending(progress=progress)
    show(f"Embedded {chunks} chunks.")


@commands.command()
def remove(name: Annotated[str, Argument(help='The source; "" is the unnamed one.')], as_json: Json = False) -> None:
    """Remove a source with all its pages."""
    with Navigator() as docs:
        show_report(docs.remove_source(name), as_json)


@commands.command()
def load(
    schema: Annotated[Path, Argument(help="A RedisVL YAML file.")],
    records: Annotated[Path, Argument(help="JSONL or CSV. Each record has a page_id.")],
) -> None:
    """Declare an entity, and replace its records."""
    with Navigator() as docs:
        show(f"Loaded {docs.load_entity(schema, records)} records. `redisnav tools` lists the tools to expose.")


@commands.command()
def unload(entity: str) -> None:
    """Remove a declared entity with its records."""
    with Navigator() as docs:
        docs.unload_entity(entity)


@commands.command()
def reindex(
    model: Annotated[str | None, Option(help="A sentence-transformers model, or openai:NAME.")] = None,
    language: Annotated[str | None, Option(help="The language to stem words in.")] = None,
) -> None:
    """Build a new generation beside the old one and switch to it, while searches go on."""
    chosen = {name: value for name, value in (("model", model), ("language", language)) if value}
    with Navigator(settings=Settings(**chosen)) as docs:
        with showing_progress() as progress:
            docs.reindex(progress=progress)
        status = docs.status()
    show(f"Generation {status.generation} is in use, with {status.model}, in {status.language}.")


@commands.command()
def export(file: Path) -> None:
    """Write the namespace to a file, vectors and closed pages included."""
    with Navigator() as docs, showing_progress() as progress:
        pages = docs.export_to(file, progress=progress)
    show(f"Exported {pages} pages to {file}.")


@commands.command("import")
def import_(file: Path) -> None:
    """Fill an empty namespace from an exported file."""
    with Navigator() as docs, showing_progress() as progress:
        pages = docs.import_from(file, progress=progress)
    show(f"Imported {pages} pages.")

"""Commands for a project: `init`, `add`, `trust` and `prune`."""

import json
import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer, confirm

from redisnav.cli.agent_setup import set_up_agents
from redisnav.cli.background import finish_in_background
from redisnav.cli.options import DryRun, Json, Wait
from redisnav.cli.output import note, show, show_json, show_list, show_report, show_summary
from redisnav.cli.progress import showing_progress
from redisnav.config import trust
from redisnav.config.file import FILE_NAME, ConfigFile, find_config, nearest_file
from redisnav.config.settings import Settings
from redisnav.ecosystems.project import find_project
from redisnav.errors import InvalidInput
from redisnav.navigator import Navigator
from redisnav.project_sync.agents import AgentName
from redisnav.project_sync.initializing import InitReport
from redisnav.retrieval.replies import counted
from redisnav.text.files import folder_and_parents

commands = Typer()


@commands.command()
def init(
    agents: Annotated[list[AgentName] | None, Option("--agent", help="Write this agent's configuration.")] = None,
    agents_md: Annotated[bool, Option("--agents-md", help="Add a few lines on when to search to AGENTS.md.")] = False,
    wait: Wait = False,
    as_json: Json = False,
) -> None:
    """List this project's dependencies and docs in redisnav.toml, and index them. It returns once keywords answer."""
    root = _root()
    may_ask = sys.stdin.isatty() and sys.stderr.isatty() and not as_json
    if may_ask and (file := find_config(root).untrusted):
        _offer_trust(file)
    started = time.monotonic()
    with Navigator(settings=Settings(project=root)) as docs:
        with showing_progress() as progress:
            report = docs.init(embed=wait, progress=progress)
        _show_init(report, time.monotonic() - started, as_json)
        if not wait:
            finish_in_background(docs)
    set_up_agents(root, agents or [], report.packages, agents_md=agents_md, may_ask=may_ask)
    raise Exit(0 if report.ok else 1)


@commands.command()
def add(
    origin: Annotated[str, Argument(help="pypi:NAME or npm:NAME, either with @VERSION; or a folder or a URL.")],
    name: Annotated[str, Option(help="By default the package's or the folder's.")] = "",
    as_json: Json = False,
) -> None:
    """Index a package, at the version that this project uses, or a folder. A project's redisnav.toml records it."""
    had_file = nearest_file(Path.cwd())
    with Navigator() as docs, showing_progress() as progress:
        reports = docs.add(origin, name=name, progress=progress)
    for report in reports:
        show_report(report, as_json)
    if not had_file and (file := nearest_file(Path.cwd())):
        note(f"Recorded in {file}. In this project, a search now covers what that file lists.")
    raise Exit(0 if all(report.ok for report in reports) else 1)


@commands.command("trust")
def trust_(revoke: Annotated[bool, Option("--revoke", help="Take the trust back.")] = False) -> None:
    """Let this project's files, as they are now, give settings and name private addresses and outside folders."""
    from redisnav.project_sync.strangers import what_needs_trust  # it loads the HTTP client

    path = nearest_file(Path.cwd())
    root = path.parent if path else find_project(Path.cwd())
    if not root:
        raise InvalidInput(f"There is no {FILE_NAME} and no manifest in this folder or above it.")
    file = ConfigFile.read(path) if path else ConfigFile(root / FILE_NAME, {}, {})
    if revoke:
        trust.revoke(file.path)
        show(f"{file.path.parent} is no longer trusted.")
        return
    others = what_needs_trust(file.path.parent)
    trust.grant(file.path, [file.settings, *file.origins.values(), *others])
    if path:
        settings = ", ".join(file.settings) or "none"
        show(f"{file.path} is trusted, with its {len(file.origins)} origins and the settings: {settings}.")
    show_list("The project's lock files, index settings and environments may now lead to", others)
    if not path and not others:
        show("Nothing in this project needs trust.")


@commands.command()
def prune(dry_run: DryRun = False, as_json: Json = False) -> None:
    """Remove the versions and other sources that projects brought in, and that no project uses now."""
    with Navigator() as docs:
        report = docs.prune(dry_run=dry_run)
    if as_json:
        show_json(report)
        return
    show_list("Projects that are gone", report.forgotten_projects)
    show_list("Would remove" if dry_run else "Removed", report.removed)
    if not report.removed:
        show("Nothing to remove.")
    show_list("Kept, since they were added outside a project (see `redisnav remove`)", report.kept)


def _root() -> Path:
    """The nearest folder that has a manifest or a redisnav.toml, or else the working folder."""
    here = Path.cwd()
    with_manifest = find_project(here)
    return next((one for one in folder_and_parents(here) if one == with_manifest or (one / FILE_NAME).exists()), here)


def _offer_trust(file: ConfigFile) -> None:
    note(f"{file.path} has settings, which can run a program or send a key elsewhere:")
    note(json.dumps(file.settings, indent=2, default=str))
    if confirm("Trust them?", default=False, err=True):
        trust.grant(file.path, [file.settings], keep_earlier=True)


def _show_init(report: InitReport, seconds: float, as_json: bool) -> None:
    for source in report.sources:
        (show_json if as_json else show_summary)(source)
    for line in (*report.left_out, *(f"Failed: {error}" for error in report.failed)):
        note(line)
    pages = [source.pages for source in report.sources if source.pages]
    failures = len(report.failed) + sum(not source.ok for source in report.sources)
    summary = f"Indexed {counted(len(pages), 'source')}, {counted(sum(pages), 'page')}, in {seconds:.0f} s"
    note(f"{summary}{f'; {failures} failed' if failures else ''}. {report.file} lists them.")

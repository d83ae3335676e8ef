"""Commands for a project: `init`, `add`, `trust` and `prune`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer, confirm

from redisnav.cli.agent_setup import set_up_agents
from redisnav.cli.background import embed_in_background
from redisnav.cli.options import DryRun, Json
from redisnav.cli.output import note, progress_bars, show, show_json, show_list, show_report, show_summary
from redisnav.config import trust
from redisnav.config.file import FILE_NAME, ConfigFile, find_config, nearest_file
from redisnav.config.settings import Settings
from redisnav.ecosystems.npm.api.typescript_entries import imported_name
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.project import ProjectDependencies, find_project, read_project
from redisnav.errors import InvalidInput
from redisnav.ingest.ingester import SyncOptions
from redisnav.navigator import Navigator
from redisnav.project_sync.adding import add_to_index, add_to_project, list_packages
from redisnav.project_sync.agents import AgentName
from redisnav.project_sync.pruning import prune as prune_sources
from redisnav.text.files import folder_and_parents

commands = Typer()


@commands.command()
def init(
    agents: Annotated[list[AgentName] | None, Option("--agent", help="Write this agent's configuration.")] = None,
    agents_md: Annotated[bool, Option("--agents-md", help="Add a few lines on when to search to AGENTS.md.")] = False,
    wait: Annotated[bool, Option("--wait", help="Return only when every vector is made.")] = False,
    as_json: Json = False,
) -> None:
    """List this project's direct dependencies in redisnav.toml, and index them. It returns once keywords answer."""
    root, may_ask = _root(), sys.stdin.isatty() and sys.stderr.isatty() and not as_json
    if may_ask and (file := find_config(root).untrusted):
        _offer_trust(file)
    with Navigator(settings=Settings(project=root)) as docs:
        docs.settings.require_access_settings()
        project = docs.core.project
        assert project
        packages = _packages(read_project(root))
        if not packages and not project.wanted():
            raise InvalidInput(
                f"{root} has no dependency from PyPI or npm in a pyproject.toml, a requirements file or a "
                "package.json. Name a source with `redisnav add`."
            )
        if added := list_packages(project, packages):
            note(f"Added to {project.file}: {', '.join(added)}.")
        with progress_bars() as progress:
            reports = docs.sync(embed=False, progress=progress)
        for report in reports:
            (show_json if as_json else show_summary)(report)
        if wait:
            with progress_bars() as progress:
                docs.embed_pending(progress=progress)
        else:
            embed_in_background(docs)
    set_up_agents(root, agents or [], agents_md=agents_md, may_ask=may_ask)
    raise Exit(0 if all(report.ok for report in reports) else 1)


@commands.command()
def add(
    origin: Annotated[str, Argument(help="pypi:NAME or npm:NAME, either with @VERSION; or a folder or a URL.")],
    name: Annotated[str, Option(help="By default the package's or the folder's.")] = "",
    as_json: Json = False,
) -> None:
    """Index a package, at the version that this project uses, or a folder. A project's redisnav.toml records it."""
    here = Path.cwd()
    # A redisnav.toml without origins is a set-up that searches everything, and only `init` makes it a project.
    new_project = None if find_config().project_file or nearest_file(here) else find_project(here)
    with Navigator(settings=Settings(project=new_project) if new_project else None) as docs, progress_bars() as bars:
        ingester, project, options = docs.core.ingester, docs.core.project, SyncOptions(progress=bars)
        if project:
            reports = add_to_project(ingester, project, origin, name, options, here)
        else:
            reports = [add_to_index(ingester, origin, name, options, here)]
    for report in reports:
        show_report(report, as_json)
    if new_project and project and project.wanted():
        note(f"Recorded in {project.file}. In this project, a search now covers what that file lists.")
    raise Exit(0 if all(report.ok for report in reports) else 1)


@commands.command("trust")
def trust_(revoke: Annotated[bool, Option("--revoke", help="Take the trust back.")] = False) -> None:
    """Let the nearest redisnav.toml, as it is now, give settings and name private addresses and outside folders."""
    if not (path := nearest_file(Path.cwd())):
        raise InvalidInput(f"There is no {FILE_NAME} in this folder or above it.")
    file = ConfigFile.read(path)
    if revoke:
        trust.revoke(file.path)
        show(f"{file.path} is no longer trusted.")
        return
    trust.grant(file.path, [file.settings, *file.origins.values()])
    settings = ", ".join(file.settings) or "none"
    show(f"{file.path} is trusted, with its {len(file.origins)} origins and the settings: {settings}.")


@commands.command()
def prune(dry_run: DryRun = False, as_json: Json = False) -> None:
    """Remove the versions and other sources that projects brought in, and that no project uses now."""
    with Navigator() as docs:
        report = prune_sources(docs.core.ingester, dry_run=dry_run)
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


def _packages(found: ProjectDependencies) -> list[PackageOrigin]:
    """The dependencies that are worth a source. Tells the user of all that is left out."""
    for file, tool in found.not_read.items():
        note(f"Not read: {file.relative_to(found.root)} ({tool}).")
    for file, cause in found.failed.items():
        note(f"Not read in full: {file}: {cause}.")
    packages: dict[PackageOrigin, None] = {}
    names = {one.name for one in found.dependencies if one.registry == "npm"}
    for one in found.dependencies:
        if not one.in_registry:
            note(f"Left out: {one.name} comes from a folder, a URL or git. `redisnav add` takes that folder or URL.")
        elif not (one.name.startswith("@types/") and imported_name(one.name) in names):  # its package brings it
            packages[PackageOrigin(one.registry, one.name)] = None
    return list(packages)

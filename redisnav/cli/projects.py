"""The command that adds a package or a folder under a name of its own."""

import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from redisnav.cli.options import Json
from redisnav.cli.output import progress_bars, show_report
from redisnav.errors import Conflict, InvalidInput
from redisnav.navigator import Navigator
from redisnav.sources.origins import canonical_origin
from redisnav.sources.packages.origin import PREFIXES, PackageOrigin

commands = Typer()


@commands.command()
def add(
    origin: Annotated[str, Argument(help="pypi:NAME or npm:NAME, either with @VERSION; or a folder or a URL.")],
    name: Annotated[str, Option(help="By default NAME@VERSION, or the folder's name.")] = "",
    as_json: Json = False,
) -> None:
    """Index a package, at the version that this project uses, or a folder."""
    if origin.startswith(PREFIXES):
        from redisnav.sources.packages.registries import pin

        package = pin(_as_the_project_uses(PackageOrigin.parse(origin)))
        origin, names = str(package), package.source_names()
    elif re.fullmatch(r"@?\w[\w.@/-]*", origin) and not Path(origin).exists():
        raise InvalidInput(f"{origin} is not a folder or a file. For a package, write pypi:{origin} or npm:{origin}.")
    else:
        origin = canonical_origin(origin)
        names = [_name_from(origin)]
    with Navigator() as docs, progress_bars() as progress:
        name = name or _free_name(origin, names, {source.name: source.origin for source in docs.status().sources})
        report = docs.ingest(origin, name=name, progress=progress)
    show_report(report, as_json)
    raise Exit(0 if report.ok else 1)


def _as_the_project_uses(wanted: PackageOrigin) -> PackageOrigin:
    from redisnav.project.reading import find_dependency

    used = None if wanted.version else find_dependency(Path.cwd(), wanted.registry, wanted.name)
    if not used:
        return wanted
    if not used.in_registry:
        raise InvalidInput(
            f"This project takes {wanted.name} from a folder, a URL or git, so {wanted.label} may be another package. "
            f"Add that folder or repository, or give a version, as in {wanted.label}@1.2.3."
        )
    if used.version:
        print(f"This project uses {wanted.name} {used.version}, by {used.version_from}.", file=sys.stderr)
    return replace(wanted, version=used.version or used.requirement)


def _name_from(origin: str) -> str:
    last = re.split(r"[/\\:]", origin.rstrip("/\\"))[-1].removesuffix(".git")
    if not (name := re.sub(r"[^a-z0-9._]+", "-", last.lower()).strip("-._")[:64]):
        raise InvalidInput(f"Give {origin} a --name, in Latin letters and digits.")
    return name


def _free_name(origin: str, names: list[str], origins: Mapping[str, str]) -> str:
    """The name under which this origin is recorded, or else the first that no source has."""
    recorded = (name for name, other in origins.items() if other == origin)
    if (name := next(recorded, next((name for name in names if name not in origins), None))) is None:
        raise Conflict(f"The source {names[0]} comes from {origins[names[0]]}. Give {origin} a --name of its own.")
    return name

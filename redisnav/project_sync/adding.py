"""Adding one package, folder or address: to the index, and in a project to its redisnav.toml as well."""

import os
import re
from dataclasses import replace
from pathlib import Path

from redisnav.config import trust
from redisnav.ecosystems.origin import PackageOrigin, package_of
from redisnav.ecosystems.project import find_dependency
from redisnav.errors import Conflict, InvalidInput
from redisnav.ingest.ingester import Ingester, SyncOptions, source_spec
from redisnav.ingest.report import IngestReport
from redisnav.project_sync.editing import set_origins
from redisnav.project_sync.naming import name_of_place, name_outside_project
from redisnav.project_sync.sync import ProjectSync
from redisnav.sources.origins import canonical_origin
from redisnav.sources.packages.registries import Registries
from redisnav.sources.wanted import Project
from redisnav.store import projects


def add_to_index(
    ingester: Ingester, origin: str, name: str, options: SyncOptions, folder: Path, *, public_only: bool = False
) -> IngestReport:
    """Index an origin for no project. `folder` decides a package's version and index."""
    if package := package_of(origin):
        registries = Registries(folder, public_only=public_only)
        package = registries.pin(_as_used(package, folder))
        registries.fetch_once(package, ingester.settings.home)
    origin = str(package) if package else _place(origin, folder)
    name = name or name_outside_project(origin, ingester.database.catalog())
    report = ingester.sync(source_spec(origin=origin, name=name), options)
    projects.unmark_as_managed(ingester.database, name)
    return report


def add_to_project(
    ingester: Ingester,
    project: Project,
    origin: str,
    name: str,
    options: SyncOptions,
    folder: Path,
    *,
    public_only: bool = False,
) -> list[IngestReport]:
    """Index an origin, and only then write it to the project's file, so that a typo leaves nothing there."""
    if package := package_of(origin):
        written = _package_to_write(package, project, folder, Registries(folder, public_only=public_only))
        name = name or name_for_package(package, project)
    else:
        written = _place_to_write(place := _place(origin, folder), project.root)
        name = name or _name_for_place(place, project)
    table = next((one.table for one in project.wanted() if one.name == name), {}) | {"origin": written}
    wanted = project.read_table(name, table)
    reports = ProjectSync(ingester, project, options, public_only=public_only).add(wanted)
    if all(report.source in ingester.database.catalog().sources for report in reports):
        set_origins(project.file, {name: written})
        if not package:
            trust.grant(project.file, [{"origin": written}], keep_earlier=True)
    return reports


def list_packages(project: Project, packages: list[PackageOrigin]) -> list[str]:
    """Write to the project's file those of the packages that it lacks, and return their names there."""
    taken = {one.name: _package_in(one.table) for one in project.wanted()}
    new: dict[str, str] = {}
    for package in packages:
        if package not in taken.values():
            taken[name := _free_name(package, taken)] = package
            new[name] = package.label
    if new or not project.file.exists():
        set_origins(project.file, new)
    return list(new)


def name_for_package(package: PackageOrigin, project: Project) -> str:
    """The name under which the project lists this package, or would."""
    plain = PackageOrigin(package.registry, package.name)
    taken = {one.name: _package_in(one.table) for one in project.wanted()}
    return next((name for name, other in taken.items() if other == plain), None) or _free_name(plain, taken)


def _free_name(package: PackageOrigin, taken: dict[str, PackageOrigin | None]) -> str:
    for name in (package.name.lower(), f"{package.registry}/{package.name.lower()}"):
        if name not in taken:
            return name
    raise Conflict(f"redisnav.toml has another source named {name}. Rename it, or give {package.label} a --name.")


def _package_in(table: dict[str, object]) -> PackageOrigin | None:
    """The package that a table names, without its version."""
    try:
        package = package_of(str(table["origin"]))
    except InvalidInput:
        return None
    return package and PackageOrigin(package.registry, package.name)


def _as_used(package: PackageOrigin, folder: Path) -> PackageOrigin:
    used = None if package.version else find_dependency(folder, package.registry, package.name)
    return package.as_used(used) if used else package


def _package_to_write(package: PackageOrigin, project: Project, folder: Path, registries: Registries) -> str:
    """Without a version if it can follow the lock file. Otherwise an exact one, so that every clone gets the same."""
    used = _as_used(package, folder)
    followed = project.read_table(package.name.lower(), {"origin": str(package)})
    if package.index or (not package.version and any(one.package == used and not one.is_unused for one in followed)):
        return str(package)
    return replace(registries.pin(used), index="").label


def _place(origin: str, folder: Path) -> str:
    if re.fullmatch(r"@?\w[\w.@/-]*", origin) and not (folder / origin).exists():
        raise InvalidInput(f"{origin} is not a folder or a file. For a package, write pypi:{origin} or npm:{origin}.")
    return canonical_origin(origin, folder)


def _place_to_write(place: str, root: Path) -> str:
    if not Path(place).is_absolute() or Path(place).anchor != root.anchor:
        return place
    relative = Path(os.path.relpath(place, root)).as_posix()
    return relative if relative.split("/")[0] in (".", "..") else f"./{relative}"


def _name_for_place(place: str, project: Project) -> str:
    listed = {one.name: one.origin for one in project.wanted()}
    name = next((name for name, origin in listed.items() if origin == place), None) or name_of_place(place)
    if listed.get(name, place) != place:
        raise Conflict(f"The source {name} comes from {listed[name]}. Give {place} a --name of its own.")
    return name

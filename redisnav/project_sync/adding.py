"""Adding one package, folder or address: to the index, and in a project to its redisnav.toml as well."""

import os
import re
from pathlib import Path
from typing import Any

from redisnav.config import trust
from redisnav.config.file import ORIGIN_KEYS, nearest_file
from redisnav.ecosystems.origin import PackageOrigin, package_of
from redisnav.ecosystems.project import find_project, project_around
from redisnav.ecosystems.release import Fetched
from redisnav.errors import Conflict, InvalidInput
from redisnav.ingest.ingester import source_spec
from redisnav.ingest.report import IngestReport
from redisnav.project_sync.driver import Driver
from redisnav.project_sync.editing import set_tables
from redisnav.project_sync.plan import name_of_place, name_outside_project
from redisnav.sources.origins import canonical_origin
from redisnav.sources.wanted import ProjectReading
from redisnav.store import projects
from redisnav.store.catalog import Catalog


def add(driver: Driver, origin: str, name: str) -> list[IngestReport]:
    if adds_to_project(driver):
        return add_to_project(driver, origin, name, Path.cwd())
    return [add_to_index(driver, origin, name, Path.cwd())]


def adds_to_project(driver: Driver) -> bool:
    """A redisnav.toml without origins is a set-up that searches everything, and only `init` makes it a project."""
    project = driver.project
    if not project:
        return False
    is_new_project = not nearest_file(project.root) and find_project(project.root)
    return bool(driver.ingester.settings.project_file or is_new_project or project.read().tables)


def exact_origin(origin: str, driver: Driver) -> str:
    """The form in which an origin is recorded. For a package, that names the very files that the project has."""
    package = package_of(origin)
    return str(_fetch(driver, package).origin) if package else canonical_origin(origin)


def add_to_index(driver: Driver, origin: str, name: str, folder: Path) -> IngestReport:
    """Index an origin for no project. The present one, if any, still decides a package's version and index."""
    ingester = driver.ingester
    package = package_of(origin)
    origin = str(_fetch(driver, package).origin) if package else _place(origin, folder)
    catalog = ingester.database.catalog()
    name = name or name_outside_project(origin, catalog)
    report = ingester.sync(source_spec(**recorded_options(origin, catalog), origin=origin, name=name), driver.options)
    if name in catalog.managed and not catalog.sources[name].is_owner_only:
        projects.unmark_as_managed(ingester.database, name)
    return report


def add_to_project(driver: Driver, origin: str, name: str, folder: Path) -> list[IngestReport]:
    """Index an origin, and only then write it to the project's file, so that a typo leaves nothing there."""
    project = driver.project
    assert project
    database = driver.ingester.database
    reading = project.read()
    if package := package_of(origin):
        name = name or name_for_package(package, reading.tables)
        table = {"origin": _package_to_write(driver, package, reading)}
    else:
        place = _place(origin, folder)
        name = name or _name_for_place(place, reading)
        table = {"origin": place_to_write(place, project.root)}
        if name not in reading.tables:
            table |= recorded_options(place, database.catalog())
    whole_table = reading.tables.get(name, {}) | table
    reports = driver.index_typed(reading, reading.read_table(name, whole_table))
    if all(report.source in database.catalog().sources for report in reports):
        set_tables(project.file, {name: table})
        if not package and whole_table == table:
            trust.grant(project.file, [table], keep_earlier=True)
    driver.note_state(project.read())
    driver.embed(reports)
    return reports


def recorded_options(origin: str, catalog: Catalog) -> dict[str, Any]:
    """Those of a source that has this origin, so that adding it again publishes nothing that was left out."""
    spec = next((source.spec for source in catalog.sources.values() if source.spec.origin == origin), None)
    return spec.model_dump(mode="json", include=set(ORIGIN_KEYS) - {"origin"}, exclude_defaults=True) if spec else {}


def name_for_package(package: PackageOrigin, tables: dict[str, dict[str, Any]]) -> str:
    """The name under which these tables list the package, or would."""
    for name, table in tables.items():
        if _package_in(table) == package.unversioned:
            return name
    for name in (package.name.lower(), f"{package.ecosystem}/{package.name.lower()}"):
        if name not in tables:
            return name
    raise Conflict(f"redisnav.toml has another source named {name}. Rename it, or give {package.label} a --name.")


def place_to_write(place: str, root: Path) -> str:
    if not Path(place).is_absolute() or Path(place).anchor != root.anchor:
        return place
    relative = Path(os.path.relpath(place, root)).as_posix()
    return relative if relative.split("/")[0] in (".", "..") else f"./{relative}"


def _package_in(table: dict[str, Any]) -> PackageOrigin | None:
    """The package that a table names, without its version."""
    try:
        package = package_of(str(table["origin"]))
    except InvalidInput:
        return None
    return package and package.unversioned


def _package_to_write(driver: Driver, package: PackageOrigin, reading: ProjectReading) -> str:
    """Without a version if it can follow the project. Otherwise an exact one, so that every clone gets the same."""
    if package.place or (not package.version and reading.dependencies.used_as(package)):
        return str(package)
    return _fetch(driver, package).origin.label


def _fetch(driver: Driver, package: PackageOrigin) -> Fetched:
    from redisnav.ecosystems.releases import Releases  # it loads the HTTP client

    dependencies = driver.project.read().dependencies if driver.project else project_around(Path.cwd())
    return Releases(dependencies, driver.ingester.settings.home, public_only=driver.public_only).named(package)


def _place(origin: str, folder: Path) -> str:
    if re.fullmatch(r"@?\w[\w.@/-]*", origin) and not (folder / origin).exists():
        raise InvalidInput(f"{origin} is not a folder or a file. For a package, write pypi:{origin} or npm:{origin}.")
    return canonical_origin(origin, folder)


def _name_for_place(place: str, reading: ProjectReading) -> str:
    listed = {one.name: one.origin for one in reading.listed}
    name = next((name for name, origin in listed.items() if origin == place), None) or name_of_place(place)
    if listed.get(name, place) != place:
        raise Conflict(f"The source {name} comes from {listed[name]}. Give {place} a --name of its own.")
    return name

"""A project's first step: listing its direct dependencies and its own documents, and indexing them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.project import ProjectDependencies, other_manifests
from redisnav.errors import InvalidInput
from redisnav.ingest.report import IngestReport
from redisnav.project_sync.adding import name_for_package, place_to_write, recorded_options
from redisnav.project_sync.driver import Driver
from redisnav.project_sync.editing import set_tables
from redisnav.sources.wanted import ProjectReading
from redisnav.store.catalog import Catalog

_README = re.compile(r"readme\.(md|markdown|rst|txt)", re.IGNORECASE)
_DOCUMENT_SUFFIXES = (".md", ".mdx", ".markdown", ".rst", ".ipynb")

Tables = dict[str, dict[str, Any]]


class InitReport(BaseModel):
    file: Path
    """The project's redisnav.toml."""
    listed: list[str] = []
    """The names that were added to it."""
    packages: list[str] = []
    """The names of all the packages that it lists."""
    sources: list[IngestReport] = []
    left_out: list[str] = []
    """What was seen and not read, such as the manifest of another ecosystem."""
    failed: list[str] = []
    """An error for each manifest that cannot be read."""

    @property
    def ok(self) -> bool:
        return not self.failed and all(report.ok for report in self.sources)


def init(driver: Driver) -> InitReport:
    project = driver.project
    assert project
    driver.ingester.settings.require_access_settings()
    reading = project.read()
    found = reading.dependencies
    failed = [error for _, error in found.failed]
    new = _package_tables(found, reading.tables)
    new |= _document_tables(reading, reading.tables | new, driver.ingester.database.catalog())
    if not new and not reading.tables:
        nothing = f"{project.root} has no dependency from PyPI or npm, and no docs. Name a source with `redisnav add`."
        raise InvalidInput(" ".join(failed) or nothing)
    if new:
        set_tables(project.file, new)
    left_out = [f"Not read: {file} ({ecosystem})." for file, ecosystem in other_manifests(project.root).items()]
    left_out += dict.fromkeys(found.files.reach.refused)
    sources = driver.sync()
    packages = list(dict.fromkeys(one.package.name for one in project.read().listed if one.package))
    return InitReport(
        file=project.file, listed=list(new), packages=packages, sources=sources, left_out=left_out, failed=failed
    )


def _package_tables(found: ProjectDependencies, tables: Tables) -> Tables:
    new: Tables = {}
    for dependency in found.direct:
        package = PackageOrigin(dependency.ecosystem, dependency.name)
        name = name_for_package(package, tables | new)
        if name not in tables:
            new[name] = {"origin": package.label}
    return new


def _document_tables(reading: ProjectReading, tables: Tables, catalog: Catalog) -> Tables:
    """Nobody asked for these to be served, so they are the owner's alone."""
    listed = [Path(one.origin) for one in reading.listed if Path(one.origin).is_absolute()]
    new = {}
    for name, path in _own_documents(reading.root):
        is_covered = any(path.is_relative_to(one) or one.is_relative_to(path) for one in listed)
        name = f"project-{name}" if name in tables else name
        if not is_covered and name not in tables:
            origin = place_to_write(str(path), reading.root)
            new[name] = {"origin": origin, **recorded_options(str(path), catalog), "owner_only": True}
    return new


def _own_documents(root: Path) -> Iterator[tuple[str, Path]]:
    for path in sorted(root.iterdir()):
        if path.is_symlink():
            continue
        if _README.fullmatch(path.name) and path.is_file() and path.stat().st_size:
            yield "readme", path
        elif path.name in ("docs", "doc") and any(file.suffix in _DOCUMENT_SUFFIXES for file in path.rglob("*")):
            yield path.name, path

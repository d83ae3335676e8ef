"""What a project asks to have indexed: the origins in its redisnav.toml, at the versions in its lock file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from redisnav.config.file import ConfigFile
from redisnav.ecosystems.origin import PREFIXES, PackageOrigin
from redisnav.ecosystems.project import UsedVersions
from redisnav.ecosystems.project_files import ProjectFiles
from redisnav.errors import InvalidInput, describe
from redisnav.records import NAME_PATTERN, SourceSpec
from redisnav.sources.origins import canonical_origin


@dataclass(frozen=True)
class WantedSource:
    name: str
    """The NAME of `[sources.NAME]`."""
    table: dict[str, Any]
    """That table, as it is written."""
    origin: str = ""
    """A full path or address, or a package with the version or the range that the project uses."""
    package: PackageOrigin | None = None
    is_unused: bool = False
    """It is a package without a version, which the project does not depend on."""
    version_from: Path | None = None
    manifest: Path | None = None
    problem: str = ""
    """Why it cannot be indexed."""

    def spec(self, name: str, origin: str) -> SourceSpec:
        return SourceSpec.model_validate({**self.table, "name": name, "origin": origin})


class Project:
    """A project's files, read again whenever one of them has changed. It is safe to share between threads."""

    def __init__(self, file: Path) -> None:
        self.file, self.root = file, file.parent
        self._last: tuple[ProjectFiles, list[WantedSource]] | None = None

    def wanted(self) -> list[WantedSource]:
        """A name is here twice if two members of a workspace use two versions of its package."""
        if not (last := self._last) or last[0].have_changed():
            files = ProjectFiles()
            files.watch(self.file)
            tables = ConfigFile.read(self.file).origins if self.file.exists() else {}
            used = UsedVersions(self.root, files)
            last = self._last = files, [one for name in tables for one in self._read(name, tables[name], used)]
        return last[1]

    def read_table(self, name: str, table: dict[str, Any]) -> list[WantedSource]:
        """What a `[sources.NAME]` would ask for, if the file had it."""
        return self._read(name, table, UsedVersions(self.root, ProjectFiles()))

    def _read(self, name: str, table: dict[str, Any], used: UsedVersions) -> list[WantedSource]:
        wanted = WantedSource(name, table)
        try:
            if not re.fullmatch(NAME_PATTERN, name):
                raise InvalidInput("a source's name has only small Latin letters, digits and ._@/+-")
            origin = wanted.spec(name, table["origin"]).origin
            if origin.startswith(PREFIXES):
                return list(_versions(wanted, PackageOrigin.parse(origin), used))
            return [replace(wanted, origin=canonical_origin(origin, self.root))]
        except ValidationError as error:
            return [replace(wanted, problem=describe(error))]
        except InvalidInput as error:
            return [replace(wanted, problem=str(error))]


def _versions(wanted: WantedSource, package: PackageOrigin, used: UsedVersions) -> Iterator[WantedSource]:
    dependencies = [] if package.version else used.of(package.registry, package.name)
    if not dependencies:
        yield replace(wanted, origin=str(package), package=package, is_unused=not package.version)
    for dependency in dependencies:
        exact = package.as_used(dependency)
        yield replace(
            wanted, origin=str(exact), package=exact, version_from=dependency.version_from, manifest=dependency.manifest
        )

"""What a project asks to have indexed: the origins in its redisnav.toml, as the project has them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from redisnav import ids
from redisnav.config.file import FILE_NAME, ConfigFile
from redisnav.config.settings import Settings
from redisnav.ecosystems.dependency import Dependency, is_same_version
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.origin import PackageOrigin, origin_of, package_of
from redisnav.ecosystems.project import ProjectDependencies, find_project, read_project
from redisnav.ecosystems.stamps import are_unchanged, from_root, stamp_of
from redisnav.errors import InvalidInput, describe
from redisnav.records import NAME_PATTERN, SourceSpec
from redisnav.sources.origins import canonical_origin
from redisnav.text.files import folder_and_parents


@dataclass(frozen=True)
class WantedSource:
    name: str
    """The NAME of `[sources.NAME]`, or that of a package which the file does not list."""
    table: dict[str, Any]
    """That table, as it is written."""
    origin: str = ""
    """A full path or address, or a package with the version or the range that the project uses."""
    package: PackageOrigin | None = None
    dependency: Dependency | None = None
    """How the project has the package. None if it has not, or has another version than the table names."""
    is_listed: bool = True
    problem: str = ""
    """Why it cannot be indexed."""
    caveat: str = ""
    """Why its files may differ from those that the project runs."""

    @property
    def is_unused(self) -> bool:
        """It is a package without a version, which the project does not depend on."""
        return bool(self.package and not self.package.version and not self.dependency)

    @property
    def is_installed(self) -> bool:
        return bool(self.dependency and self.dependency.copy)

    def key(self, root: Path) -> str:
        """Changes whenever other files are wanted, but for a change within an installed copy."""
        marks = [*_marks(self.dependency, root), self.caveat, self.problem] if self.dependency else [self.caveat]
        return f"{self.origin} {ids.digest(*marks)[:12]}" if any(marks) else self.origin

    def spec(self, name: str, origin: str) -> SourceSpec:
        return SourceSpec.model_validate({**self.table, "name": name, "origin": origin})


class ProjectReading:
    """A project's files at one moment. Its dependencies are read only if they are asked about."""

    def __init__(self, file: Path) -> None:
        self.root = file.parent
        self._file_stamp = {file.name: stamp_of(file)}
        self.tables = ConfigFile.read(file).origins if file.is_file() else {}

    @cached_property
    def dependencies(self) -> ProjectDependencies:
        return read_project(self.root)

    @property
    def stamps(self) -> Mapping[str, str]:
        """Of all that has been read."""
        read = self.dependencies.files.stamps if "dependencies" in vars(self) else {}
        return self._file_stamp | {from_root(self.root, path): stamp for path, stamp in read.items()}

    @cached_property
    def listed(self) -> list[WantedSource]:
        """A name is here twice if two members of a workspace use two versions of its package."""
        return [one for name, table in self.tables.items() for one in self.read_table(name, table)]

    @cached_property
    def unlisted(self) -> list[WantedSource]:
        """The project's other packages, such as its dependencies' own. None unless the file lists a dependency."""
        listed = {(one.package.ecosystem, one.package.name) for one in self.listed if one.package}
        followed = {one.dependency.ecosystem for one in self.listed if one.dependency}
        if not followed:
            return []
        holders = {one.name: one.package and one.package.ecosystem for one in self.listed}
        found = []
        for dependency in self.dependencies.dependencies:
            if dependency.ecosystem in followed and (dependency.ecosystem, dependency.name) not in listed:
                name = dependency.name.lower()
                if holders.setdefault(name, dependency.ecosystem) != dependency.ecosystem:
                    name = f"{dependency.ecosystem}/{name}"
                found.append(_as_used(WantedSource(name, {"keywords_only": True}, is_listed=False), dependency))
        return [one for one in found if not one.problem and re.fullmatch(NAME_PATTERN, one.name)]

    def read_table(self, name: str, table: dict[str, Any]) -> list[WantedSource]:
        """What a `[sources.NAME]` asks for, whether or not the file has it yet."""
        wanted = WantedSource(name, table)
        try:
            if not re.fullmatch(NAME_PATTERN, name):
                raise InvalidInput("a source's name has only small Latin letters, digits and ._@/+-")
            origin = wanted.spec(name, table["origin"]).origin
            if package := package_of(origin):
                return self._versions(replace(wanted, origin=str(package), package=package), package)
            return [replace(wanted, origin=canonical_origin(origin, self.root))]
        except ValidationError as error:
            return [replace(wanted, problem=describe(error))]
        except InvalidInput as error:
            return [replace(wanted, problem=str(error))]

    def _versions(self, wanted: WantedSource, package: PackageOrigin) -> list[WantedSource]:
        if not package.is_on_index or "owner_only" in wanted.table:
            raise InvalidInput("a package's source is shared, so a table cannot name a copy of it or set owner_only")
        try:
            used = [] if package.place else self.dependencies.used_as(package)
        except InvalidInput as error:
            return [replace(wanted, problem=str(error))]
        if package.version:
            return [_at_listed_version(wanted, package, used)]
        if used:
            return [_as_used(wanted, dependency) for dependency in used]
        if ECOSYSTEMS[package.ecosystem].has_manifest(self.root) or self.dependencies.dependencies:
            return [replace(wanted, caveat=f"{FILE_NAME} lists {package.name}, which the project does not depend on")]
        return [wanted]


class Project:
    """A project's files, read again whenever one of them has changed. It is safe to share between threads."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.root = file.parent
        self._last: ProjectReading | None = None

    @classmethod
    def around(cls, settings: Settings) -> "Project | None":
        """The one that the settings name, or that the working folder is in. Its file may be yet to come."""
        if settings.project_file:
            return cls(settings.project_file)
        here = Path.cwd()
        root = find_project(here) or next((one for one in folder_and_parents(here) if (one / ".git").exists()), None)
        return cls(root / FILE_NAME) if root else None

    def read(self) -> ProjectReading:
        last = self._last
        if not last or not are_unchanged(self.root, last.stamps):
            last = self._last = ProjectReading(self.file)
        return last


def _as_used(wanted: WantedSource, dependency: Dependency) -> WantedSource:
    try:
        package = origin_of(dependency)
    except InvalidInput:
        problem = f"{dependency.evidence} gives {dependency.name} a name or a version that cannot be read."
        return replace(wanted, dependency=dependency, problem=problem)
    used = replace(wanted, origin=str(package), package=package, dependency=dependency)
    return replace(used, problem=dependency.problem, caveat=dependency.caveat)


def _at_listed_version(wanted: WantedSource, package: PackageOrigin, used: list[Dependency]) -> WantedSource:
    for dependency in used:
        if is_same_version(dependency.version, package.version) and not dependency.problem:
            return _as_used(wanted, dependency)
    others = " and ".join(one.version for one in used if one.version and one.version != package.version)
    if not others:
        return wanted
    return replace(wanted, caveat=f"{FILE_NAME} lists {package.name} {package.version}, but the project uses {others}")


def _marks(dependency: Dependency, root: Path) -> list[str]:
    """What tells its files from others of the same version."""
    if dependency.copy:
        return [from_root(root, dependency.copy.folder), dependency.copy.commit, *dependency.types_versions]
    if dependency.lock:
        return [dependency.lock.fingerprint, dependency.lock.index, *dependency.types_versions]
    return []

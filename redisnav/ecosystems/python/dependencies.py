"""What a Python project depends on: its manifests, its lock file and its environment, put together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from redisnav.ecosystems.dependency import (
    Declared,
    Dependency,
    Installed,
    Locked,
    holds,
    missing_from,
    settle,
    with_broken_lock,
)
from redisnav.ecosystems.project_files import ProjectFiles
from redisnav.ecosystems.python import environments, installed
from redisnav.ecosystems.python.environments import Environment
from redisnav.ecosystems.python.locks import PythonLock, read_lock
from redisnav.ecosystems.python.manifests import conda_names, members, own_name, read_manifests, taken_from_elsewhere
from redisnav.ecosystems.python.requirements import Requirements
from redisnav.errors import InvalidInput
from redisnav.text.files import folder_and_parents

_ECOSYSTEM = "pypi"
_INSTALLERS = {"pip", "setuptools", "wheel", "uv"}  # in most environments, though nothing depends on them


@dataclass(frozen=True)
class _Versions:
    """All that may give a package's version."""

    folder: Path
    python: Mapping[str, str]
    copies: dict[str, Installed]
    pins: dict[str, list[Locked]]
    lock: PythonLock | None

    @property
    def names(self) -> set[str]:
        locked = self.lock.packages if self.lock else {}
        return {*(self.copies.keys() - _INSTALLERS), *self.pins, *locked}

    def settle(self, name: str, declared: Declared | None) -> Dependency:
        copy = self.copies.get(name)
        locked = self.lock.choose(name, copy, self.python) if self.lock else None
        if locked and locked.is_elsewhere and copy and copy.is_from_index:
            copy = None  # it is the index's package of that version, and not the fork
        dependency = settle(_ECOSYSTEM, self.folder, declared, locked or self._pin(name, copy), copy)
        if self.lock and not locked and declared and not declared.is_optional:
            return missing_from(self.lock.file, dependency)
        return dependency

    def _pin(self, name: str, copy: Installed | None) -> Locked | None:
        """The one that is installed, or else the first with hashes, or else the first."""
        pins = self.pins.get(name, [])
        return max(pins, key=lambda pin: (bool(copy and holds(pin, copy)), bool(pin.archives)), default=None)


def dependencies(folder: Path, files: ProjectFiles) -> list[Dependency]:
    workspace = _workspace_of(folder, files)
    environment = _environment(folder, workspace, files)
    copies = _copies(environment, files) if environment else {}
    python = environments.python_markers(folder, environment, files)
    required = Requirements(python)
    for member in (folder, *members(folder, files)):
        required.extend(read_manifests(member, files, python))
    itself = {name for name, copy in copies.items() if installed.source_folder(copy, files.reach) == folder}
    declared = [*required.declared, *_known_once_installed(folder, required, copies, files)]
    declared = _with_sources([one for one in declared if one.name not in itself], workspace, copies, files)
    try:
        versions = _Versions(folder, python, copies, required.pins, read_lock(workspace, files))
    except InvalidInput as error:
        if not declared:
            raise
        return [with_broken_lock(_ECOSYSTEM, folder, one, error) for one in declared]
    own = itself | {own_name(member, files) for member in (folder, workspace, *members(workspace, files))}
    others = versions.names - own - {one.name for one in declared}
    direct = [versions.settle(one.name, one) for one in declared if one.name not in own or one.name in copies]
    indirect = [versions.settle(name, None) for name in sorted(others)]
    if environment and (library := installed.standard_library(environment)):
        indirect.append(settle(_ECOSYSTEM, folder, None, None, library))
    return direct + indirect


def _known_once_installed(
    folder: Path, required: Requirements, copies: dict[str, Installed], files: ProjectFiles
) -> Iterator[Declared]:
    """What manifests ask for by conda's name, or only by a path or an address."""
    for name in conda_names(folder, files):
        if name in copies and name not in _INSTALLERS:
            yield Declared(name, folder / "environment.yml")
    for _, copy in sorted(copies.items()):
        place = "" if copy.is_from_index else installed.source_place(copy, files.reach)
        if place and any(one == place or one.startswith(f"{place}@") for one in required.unnamed):
            yield Declared(copy.name, folder / "requirements.txt", is_elsewhere=True, is_optional=True)


def _with_sources(
    declared: list[Declared], workspace: Path, copies: dict[str, Installed], files: ProjectFiles
) -> list[Declared]:
    """One table may ask for a package by name alone, while another says that it comes from a folder or from git."""
    elsewhere = {one.name for one in declared if one.is_elsewhere} | taken_from_elsewhere(workspace, files)
    elsewhere -= copies.keys()
    return [replace(one, is_elsewhere=True) if one.name in elsewhere else one for one in declared]


def _copies(environment: Environment, files: ProjectFiles) -> dict[str, Installed]:
    return installed.distributions(environment.site_packages, environment.folder, files.reach)


def _workspace_of(folder: Path, files: ProjectFiles) -> Path:
    """The uv workspace that has this project as a member, or else the project itself."""
    for parent in list(folder_and_parents(folder))[1:]:
        if (parent / "uv.lock").is_file():
            files.reach.open(parent / "pyproject.toml")
            if folder in members(parent, files):
                files.reach.open(parent)
                return parent
    return folder


def _environment(folder: Path, workspace: Path, files: ProjectFiles) -> Environment | None:
    if found := environments.find_environment(workspace, files):
        return found
    active = environments.active_environment(files)
    if active and _is_for(folder, active, files):
        environments.remember(active, files)
        return active
    others = environments.other_environments(folder, files)
    return next((one for one in others if _is_for(folder, one, files)), None)


def _is_for(folder: Path, environment: Environment, files: ProjectFiles) -> bool:
    """Whether it has most of what the project needs. It may be another's, which the user forgot to leave."""
    declared = read_manifests(folder, files, environments.python_markers(folder, environment, files)).declared
    needed = [one for one in declared if not one.is_optional] or declared
    names = [one.name for one in needed] or conda_names(folder, files)
    copies = _copies(environment, files)
    for member in (folder, *members(folder, files)):
        copy = copies.get(own_name(member, files))
        if copy and installed.source_folder(copy, files.reach) not in (None, member):
            return False  # it is that of another checkout of this project
    return 2 * sum(name in copies for name in names) > len(names)

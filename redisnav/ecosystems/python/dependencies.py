"""What a Python project depends on: its manifests, its lock file and its environment, put together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from redisnav.ecosystems.dependency import Declared, Dependency, Installed, Locked, missing_from, settle
from redisnav.ecosystems.project_files import ProjectFiles
from redisnav.ecosystems.python import environments, installed
from redisnav.ecosystems.python.environments import Environment
from redisnav.ecosystems.python.locks import Lock, read_lock
from redisnav.ecosystems.python.manifests import conda_names, members, own_name, read_manifests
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
    pins: dict[str, Locked]
    lock: Lock | None

    def settle(self, name: str, declared: Declared | None) -> Dependency:
        copy = self.copies.get(name)
        locked = self.lock.choose(name, copy, self.python) if self.lock else None
        if locked and locked.is_elsewhere and copy and copy.is_from_index:
            copy = None  # it is the index's package of that version, and not the fork
        dependency = settle(_ECOSYSTEM, self.folder, declared, locked or self.pins.get(name), copy)
        if self.lock and not locked and declared and not declared.is_optional:
            return missing_from(self.lock.file, dependency)
        return dependency


def dependencies(folder: Path, files: ProjectFiles) -> list[Dependency]:
    workspace = _workspace_of(folder, files)
    environment = _environment(folder, workspace, files)
    copies = _copies(environment, files) if environment else {}
    python = environments.python_markers(folder, environment, files)
    declared: list[Declared] = []
    pins: dict[str, Locked] = {}
    for member in (folder, *members(folder, files)):
        found = read_manifests(member, files, python)
        declared += found.declared
        pins |= found.pins
    from_conda = [name for name in conda_names(folder, files) if name in copies and name not in _INSTALLERS]
    declared += [Declared(name, folder / "environment.yml") for name in from_conda]
    try:
        lock = read_lock(workspace, files)
    except InvalidInput as error:
        if not declared:
            raise
        unknown = [settle(_ECOSYSTEM, folder, one, None, None) for one in declared]
        return [replace(one, problem=str(error), caveat="") for one in unknown]
    versions = _Versions(folder, python, copies, pins, lock)
    own = {own_name(member, files) for member in (folder, workspace, *members(workspace, files))}
    own |= {name for name, copy in copies.items() if installed.source_folder(copy, files.reach) == folder}
    others = {*(copies.keys() - _INSTALLERS), *pins, *(lock.packages if lock else ())}
    others -= own | {one.name for one in declared}
    direct = [versions.settle(one.name, one) for one in declared if one.name not in own or one.name in copies]
    indirect = [versions.settle(name, None) for name in sorted(others)]
    if environment and (library := installed.standard_library(environment)):
        indirect.append(settle(_ECOSYSTEM, folder, None, None, library))
    return direct + indirect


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
    if not active:
        return None
    declared = read_manifests(folder, files, environments.python_markers(folder, active, files)).declared
    wanted = [one.name for one in declared if not one.is_optional] or [one.name for one in declared]
    if not environments.has_most_of(_copies(active, files), wanted or conda_names(folder, files)):
        return None
    environments.remember(active, files)
    return active

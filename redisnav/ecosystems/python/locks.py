"""The version of a Python package that a project uses: from its lock file, a pin, or its environment."""

import os
import re
from dataclasses import replace
from functools import cached_property
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from redisnav.ecosystems.dependency import Dependency
from redisnav.ecosystems.project_files import ProjectFiles, table, tables
from redisnav.ecosystems.python.manifests import read_requirements, requirements_files
from redisnav.text.files import folder_and_parents

_LOCAL_SOURCES = {"git", "path", "url", "directory", "file", "editable", "virtual"}


class PythonVersions:
    def __init__(self, root: Path, files: ProjectFiles) -> None:
        self._root, self._files = root, files

    def fill(self, dependency: Dependency) -> Dependency:
        for lock in self._locks:
            data = self._files.data(lock)
            packages = tables(data.get("package") or data.get("packages"))
            if locked := [one for one in packages if canonicalize_name(str(one.get("name"))) == dependency.name]:
                version = self._choose(dependency.name, [str(one.get("version", "")) for one in locked])
                in_registry = dependency.in_registry and all(map(_is_in_registry, locked))
                return replace(dependency, version=version, version_from=lock, in_registry=in_registry)
        for one in (dependency, *(pin for pin in self._listed if pin.name == dependency.name)):
            if pin := re.fullmatch(r"===?\s*([^\s,*]+)", one.requirement):
                return replace(dependency, version=pin[1], version_from=one.manifest)
        version, folder = self._installed(dependency.name)
        return replace(dependency, version=version, version_from=folder)

    @cached_property
    def _locks(self) -> list[Path]:
        own = [self._root / name for name in ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")]
        candidates = [*own, *sorted(self._root.glob("pylock.*.toml"))]
        return [lock for lock in candidates if lock.is_file()] or self._workspace_locks()

    def _workspace_locks(self) -> list[Path]:
        """The uv.lock of a workspace that has this project as a member."""
        locks = [folder / "uv.lock" for folder in folder_and_parents(self._root)]
        return [lock for lock in locks if any(lock.parent / path == self._root for path in self._member_paths(lock))]

    def _member_paths(self, lock: Path) -> list[str]:
        sources = (table(package, "source") for package in tables(self._files.data(lock).get("package")))
        return [str(path) for source in sources if (path := source.get("editable") or source.get("virtual"))]

    @cached_property
    def _listed(self) -> list[Dependency]:
        files = requirements_files(self._root)
        return [one for file in files for one in read_requirements(file, self._files, with_constraints=True)]

    def _choose(self, name: str, versions: list[str]) -> str:
        """A lock file may hold a version for each Python or platform: the installed one, or else the newest."""
        if len(versions) > 1 and (installed := self._installed(name)[0]) in versions:
            return installed
        return max(versions, key=_order)

    def _installed(self, name: str) -> tuple[str, Path | None]:
        active = filter(None, map(os.environ.get, ("UV_PROJECT_ENVIRONMENT", "VIRTUAL_ENV", "CONDA_PREFIX")))
        environments = [self._root / folder for folder in (".venv", "venv", "env", *active)]
        for environment in environments:
            if folders := [*environment.glob("lib/python*/site-packages"), *environment.glob("Lib/site-packages")]:
                self._files.watch(folders[0])
                found = next(iter(distributions(name=name, path=list(map(str, folders)))), None)
                return (found.version, environment) if found else ("", None)
        return "", None


def _is_in_registry(package: dict[str, Any]) -> bool:
    """uv names the kind of source by a key, Poetry by `type`, and PDM and pylock.toml by a key of the package."""
    source = table(package, "source")
    return not (_LOCAL_SOURCES | {"vcs", "archive"}) & {
        *package,
        *({str(source["type"])} if "type" in source else source),
    }


def _order(version: str) -> Version:
    try:
        return Version(version)
    except InvalidVersion:
        return Version("0")

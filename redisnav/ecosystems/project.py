"""Finding a project, and reading its dependencies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from redisnav.ecosystems.dependency import Dependency, PackageRegistry
from redisnav.ecosystems.npm.locks import fill_npm_version
from redisnav.ecosystems.npm.manifests import PACKAGE_JSON, npm_dependencies
from redisnav.ecosystems.project_files import ProjectFiles
from redisnav.ecosystems.python.locks import PythonVersions
from redisnav.ecosystems.python.manifests import PYPROJECT, python_dependencies, requirements_files
from redisnav.errors import InvalidInput
from redisnav.text.files import folder_and_parents

_NOT_READ = {
    "Cargo.toml": "Rust",
    "go.mod": "Go",
    "pom.xml": "Maven",
    "build.gradle": "Gradle",
    "build.gradle.kts": "Gradle",
    "build.sbt": "sbt",
    "Gemfile": "Ruby",
    "composer.json": "PHP",
    "*.csproj": ".NET",
    "mix.exs": "Elixir",
    "pubspec.yaml": "Dart",
    "Package.swift": "Swift",
    "deno.json": "Deno",
    "bun.lock*": "Bun",
    "vcpkg.json": "vcpkg",
    "conanfile.*": "Conan",
    "environment.y*ml": "conda",
    "Pipfile": "Pipenv",
    "setup.py": "setuptools",
}


@dataclass(frozen=True)
class ProjectDependencies:
    root: Path
    dependencies: list[Dependency]
    """The direct ones. A package is here twice if two members of a workspace use two versions of it."""
    not_read: dict[Path, str]
    """Manifests of other ecosystems and tools, each with the name of its own."""
    failed: dict[Path, str]
    """Files that could not be read, or not wholly, each with the cause."""


def find_project(folder: Path, registry: PackageRegistry | None = None) -> Path | None:
    """The nearest folder, from `folder` upwards, that has a manifest."""
    for candidate in folder_and_parents(folder.resolve()):
        has_python = (candidate / PYPROJECT).is_file() or requirements_files(candidate)
        if (registry != "npm" and has_python) or (registry != "pypi" and (candidate / PACKAGE_JSON).is_file()):
            return candidate
    return None


def manifest_folders(folder: Path, registry: PackageRegistry) -> list[Path]:
    """The project around `folder`; or, where there is none, its subfolders such as `backend/` and `frontend/`."""
    if find_project(folder):
        return [root] if (root := find_project(folder, registry)) else []
    inner = (one for one in sorted(folder.resolve().glob("[!._]*/")) if one.name != "node_modules")
    return [one for one in inner if find_project(one, registry) == one]


def read_project(root: Path) -> ProjectDependencies:
    root, files = root.resolve(), ProjectFiles()
    used = UsedVersions(root, files)
    not_read = {file: tool for pattern, tool in _NOT_READ.items() for file in sorted(root.glob(pattern))}
    return ProjectDependencies(root, [*used.direct("pypi"), *used.direct("npm")], not_read, files.failed)


class UsedVersions:
    """The versions at which the project around a folder uses its packages."""

    def __init__(self, folder: Path, files: ProjectFiles) -> None:
        self._folder, self._files = folder, files
        self._read: dict[PackageRegistry, tuple[list[Dependency], list[Path]]] = {}

    def direct(self, registry: PackageRegistry) -> list[Dependency]:
        """Each direct dependency, once for each version of it."""
        if registry not in self._read:
            failed_before = set(self._files.failed)
            distinct: dict[tuple[str, str], Dependency] = {}
            for root in self._roots(registry):
                for one in _with_versions(root, registry, self._files):
                    if (one.name, one.version) not in distinct or not one.in_registry:
                        distinct[one.name, one.version] = one
            versioned = {name for name, version in distinct if version}
            found = [
                one for one in distinct.values() if one.version or not one.in_registry or one.name not in versioned
            ]
            self._read[registry] = found, [file for file in self._files.failed if file not in failed_before]
        return self._read[registry][0]

    def of(self, registry: PackageRegistry, name: str) -> list[Dependency]:
        """The package as the project uses it, directly or not. Empty if it does not.

        Raises InvalidInput if a file that cannot be read may be the one that has the version.
        """
        found = [one for one in self.direct(registry) if one.name == name]
        failed_before = set(self._files.failed)
        found = found or [one for one in self._indirect(registry, name) if one.version]
        self._read[registry][1].extend(self._files.failed.keys() - failed_before)
        for file in self._read[registry][1]:
            if not any(one.version for one in found) or re.search("lock|shrinkwrap", file.name):
                cause = self._files.failed[file]
                raise InvalidInput(f"{file}: {cause}. Mend it, or give a version, as in {registry}:{name}@1.2.3.")
        return found

    def _roots(self, registry: PackageRegistry) -> list[Path]:
        roots = manifest_folders(self._folder, registry)
        for folder in (self._folder, *roots):
            self._files.watch(folder)  # for a manifest or a lock file that is yet to come
        return roots

    def _indirect(self, registry: PackageRegistry, name: str) -> Iterator[Dependency]:
        for root in self._roots(registry):
            if registry == "pypi":
                yield PythonVersions(root, self._files).fill(Dependency(registry, name, root / PYPROJECT))
            else:
                yield fill_npm_version(Dependency(registry, name, root / PACKAGE_JSON), self._files)


def find_dependency(folder: Path, registry: PackageRegistry, name: str) -> Dependency | None:
    """The package as the nearest project above `folder` uses it."""
    found = UsedVersions(folder, ProjectFiles()).of(registry, name) if find_project(folder) else []
    return min(found, key=lambda dependency: (dependency.in_registry, not dependency.version), default=None)


def _with_versions(root: Path, registry: PackageRegistry, files: ProjectFiles) -> list[Dependency]:
    if registry == "pypi":
        return list(map(PythonVersions(root, files).fill, python_dependencies(root, files)))
    return [fill_npm_version(dependency, files) for dependency in npm_dependencies(root, files)]

"""Finding a project, and reading what it depends on."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from redisnav.config.file import ConfigFile, nearest_file
from redisnav.ecosystems.dependency import Dependency
from redisnav.ecosystems.ecosystem import Ecosystem
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.project_files import ProjectFiles
from redisnav.ecosystems.reach import Reach
from redisnav.errors import InvalidInput
from redisnav.text.files import folder_and_parents

MAX_DEPTH = 4
"""How many folders down a monorepo's projects are looked for."""
_NOT_PROJECTS = {
    *("node_modules", "site-packages", "vendor", "vendored", "third_party", "build", "dist", "target", "out", "tmp"),
    *("test", "tests", "fixtures", "testdata", "example", "examples", "samples", "template", "templates"),
    *("doc", "docs", "benchmarks"),
}
_OTHER_ECOSYSTEMS = {
    "Cargo.toml": "Rust",
    "go.mod": "Go",
    "pom.xml": "Maven",
    "build.gradle*": "Gradle",
    "build.sbt": "sbt",
    "Gemfile": "Ruby",
    "composer.json": "PHP",
    "*.csproj": ".NET",
    "mix.exs": "Elixir",
    "pubspec.yaml": "Dart",
    "Package.swift": "Swift",
    "deno.json": "Deno",
    "vcpkg.json": "vcpkg",
    "conanfile.*": "Conan",
}


@dataclass(frozen=True)
class ProjectDependencies:
    files: ProjectFiles
    dependencies: list[Dependency] = field(default_factory=list)
    """Direct ones first. A name is here twice if the project has two versions of it."""
    failed: list[tuple[str, str]] = field(default_factory=list)
    """For each manifest that cannot be read, its ecosystem and an error that names it."""
    types: list[Dependency] = field(default_factory=list)
    """The packages that only declare the types of those in `dependencies`."""

    @property
    def direct(self) -> list[Dependency]:
        return [one for one in self.dependencies if one.is_direct]

    def used_as(self, package: PackageOrigin) -> list[Dependency]:
        """The package as the project uses it: directly, or else not. Empty if it does not.

        Raises InvalidInput if a file that cannot be read may be the one that would give its version.
        """
        found = self._by_name.get((package.ecosystem, package.name))
        if found:
            return [one for one in found if one.is_direct == found[0].is_direct]
        for ecosystem, error in self.unreadable:
            if ecosystem == package.ecosystem and not package.version:
                raise InvalidInput(f"{error} Mend it, or give a version, as in {package.label}@1.2.3.")
        return []

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[Dependency]]:
        found: dict[tuple[str, str], list[Dependency]] = {}
        for one in (*self.dependencies, *self.types):
            found.setdefault((one.ecosystem, one.name), []).append(one)
        return found

    @cached_property
    def unreadable(self) -> list[tuple[str, str]]:
        """As `failed`, with the lock files."""
        return [*self.failed, *((one.ecosystem, one.problem) for one in self.dependencies if one.is_lock_broken)]


def find_project(folder: Path) -> Path | None:
    """The nearest folder, from `folder` upwards, that has a manifest."""
    for candidate in folder_and_parents(folder.resolve()):
        if any(ecosystem.has_manifest(candidate) for ecosystem in ECOSYSTEMS.values()):
            return candidate
    return None


def project_root(folder: Path) -> Path | None:
    """The folder of the nearest redisnav.toml that lists sources, or else the nearest that has a manifest."""
    file = nearest_file(folder.resolve())
    return file.parent if file and ConfigFile.read(file).origins else find_project(folder)


def read_project(root: Path, reach: Reach | None = None) -> ProjectDependencies:
    """All that the project at `root` depends on, with the projects in its subfolders. None of its programs is run."""
    root = root.resolve()
    files = ProjectFiles(reach or Reach(root))
    found: list[Dependency] = []
    failed = []
    folders = [root, *_folders_below(root)]
    for ecosystem in ECOSYSTEMS.values():
        covered: set[Path] = set()
        for folder in _project_folders(ecosystem, folders, files):
            try:
                if folder not in covered:
                    covered.update(ecosystem.members(folder, files))
                    found += ecosystem.dependencies(folder, files)
            except InvalidInput as error:
                failed.append((ecosystem.name, str(error)))
            except OSError as error:
                failed.append((ecosystem.name, f"{error.filename} cannot be read: {error.strerror}."))
    found = _distinct(found)
    types = [one for one in found if one.is_types]
    return ProjectDependencies(files, [one for one in found if not one.is_types], failed, types)


def project_around(folder: Path) -> ProjectDependencies:
    """The project that a command in `folder` belongs to. Outside any, it has no dependencies."""
    root = project_root(folder)
    return read_project(root) if root else ProjectDependencies(ProjectFiles(Reach(folder.resolve())))


def other_manifests(root: Path) -> dict[str, str]:
    """The manifests of ecosystems that redisnav does not read, each with that ecosystem's name."""
    return {file.name: name for pattern, name in _OTHER_ECOSYSTEMS.items() for file in sorted(root.glob(pattern))}


def _project_folders(ecosystem: Ecosystem, folders: list[Path], files: ProjectFiles) -> list[Path]:
    """Those with a manifest. If there is none, the nearest above, which a repository's subfolder belongs to."""
    root = folders[0]
    for name in ecosystem.manifests:
        if "*" not in name:
            files.watch(root / name)
    above = files.reach.upwards_from(root)
    return list(filter(ecosystem.has_manifest, folders)) or list(filter(ecosystem.has_manifest, above))[:1]


def _folders_below(folder: Path, depth: int = 1) -> Iterator[Path]:
    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
    except OSError:
        return
    for child in (folder / name for name in names):
        if _may_hold_projects(child):
            yield child
            if depth < MAX_DEPTH:
                yield from _folders_below(child, depth + 1)


def _may_hold_projects(folder: Path) -> bool:
    if folder.name.startswith((".", "_", "{")) or folder.name in _NOT_PROJECTS:
        return False
    try:
        return not any((folder / mark).exists() for mark in (".git", "pyvenv.cfg", "conda-meta"))
    except OSError:  # another user's, such as the data of a database in a container
        return False


def _distinct(found: list[Dependency]) -> list[Dependency]:
    """Each version once, known in the best way. A range goes if another manifest of the project has a version."""
    versioned = {(one.ecosystem, one.name) for one in found if one.version and one.is_direct}
    best: dict[object, Dependency] = {}
    for one in sorted(found, key=lambda one: (not one.is_direct, not one.copy)):
        if one.version or one.problem or (one.ecosystem, one.name) not in versioned:
            best.setdefault((one.ecosystem, one.name, one.version, one.problem, one.is_from_index), one)
    kept = {id(one) for one in best.values()}
    return sorted((one for one in found if id(one) in kept), key=lambda one: not one.is_direct)

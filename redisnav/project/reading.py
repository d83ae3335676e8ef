"""Finding a project, and reading its dependencies."""

from dataclasses import dataclass
from pathlib import Path

from redisnav.errors import InvalidInput
from redisnav.project.dependency import Dependency, PackageRegistry
from redisnav.project.files import ProjectFiles, folder_and_parents
from redisnav.project.npm_manifests import PACKAGE_JSON, npm_dependencies
from redisnav.project.npm_versions import fill_npm_version
from redisnav.project.python_manifests import PYPROJECT, python_dependencies, requirements_files
from redisnav.project.python_versions import PythonVersions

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


def read_project(root: Path) -> ProjectDependencies:
    root, files = root.resolve(), ProjectFiles()
    distinct: dict[tuple[str, str, str], Dependency] = {}
    for dependency in (*_with_versions(root, "pypi", files), *_with_versions(root, "npm", files)):
        key = (dependency.registry, dependency.name, dependency.version)
        if key not in distinct or not dependency.in_registry:
            distinct[key] = dependency
    versioned = {key[:2] for key in distinct if key[2]}
    dependencies = [dependency for key, dependency in distinct.items() if key[2] or key[:2] not in versioned]
    not_read = {file: tool for pattern, tool in _NOT_READ.items() for file in sorted(root.glob(pattern))}
    return ProjectDependencies(root, dependencies, not_read, files.failed)


def find_dependency(folder: Path, registry: PackageRegistry, name: str) -> Dependency | None:
    """The package as the project around `folder` uses it, directly or not.

    A file that cannot be read is an error here, since it may be the one that has the version.
    """
    if not (root := find_project(folder, registry)):
        return None
    files = ProjectFiles()
    direct = [dependency for dependency in _with_versions(root, registry, files) if dependency.name == name]
    if direct:
        found = min(direct, key=lambda dependency: (dependency.in_registry, not dependency.version))
    elif registry == "pypi":
        found = PythonVersions(root, files).fill(Dependency(registry, name, root / PYPROJECT))
    else:
        found = fill_npm_version(Dependency(registry, name, root / PACKAGE_JSON), files)
    for file, cause in files.failed.items():
        raise InvalidInput(f"{file}: {cause}. Mend it, or give a version, as in {registry}:{name}@1.2.3.")
    return found if direct or found.version else None


def _with_versions(root: Path, registry: PackageRegistry, files: ProjectFiles) -> list[Dependency]:
    if registry == "pypi":
        return list(map(PythonVersions(root, files).fill, python_dependencies(root, files)))
    return [fill_npm_version(dependency, files) for dependency in npm_dependencies(root, files)]

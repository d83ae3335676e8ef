"""The version of an npm package that a project uses: from its lock file, a pin, or node_modules."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from redisnav.ecosystems.dependency import Dependency
from redisnav.ecosystems.npm.manifests import GROUPS, PACKAGE_JSON
from redisnav.ecosystems.project_files import ProjectFiles, table
from redisnav.text.files import folder_and_parents

_VERSION = r"\d+\.\d+\.\d+(?:[-+][0-9A-Za-z.+-]+)?"
_YARN_ENTRY = re.compile(r'^(?P<wanted>[^\s#].*):\n  version:? "?(?P<version>[^"\n]+)', re.MULTILINE)


def fill_npm_version(dependency: Dependency, files: ProjectFiles) -> Dependency:
    if dependency.in_registry:
        for text, file in _candidates(dependency, files):
            # pnpm writes an alias's name before the version, and the peers after it.
            if version := re.match(rf"(?:[^(_]*?[@/])??({_VERSION})", text):
                return replace(dependency, version=version[1], version_from=file)
    return dependency


def _candidates(dependency: Dependency, files: ProjectFiles) -> Iterator[tuple[str, Path]]:
    project = dependency.manifest.parent
    for folder in folder_and_parents(project):
        member = PurePosixPath(project.relative_to(folder).as_posix())
        for name, read in _LOCK_READERS.items():
            yield read(dependency, member, folder / name, files), folder / name
    if pin := re.fullmatch(rf"=?v?({_VERSION})", dependency.requirement):
        yield pin[1], dependency.manifest
    for folder in folder_and_parents(project):
        installed = folder / "node_modules" / _installed_as(dependency) / PACKAGE_JSON
        yield str(files.data(installed).get("version", "")), folder / "node_modules"


def _from_npm(dependency: Dependency, member: PurePosixPath, lock: Path, files: ProjectFiles) -> str:
    data, name = files.data(lock), _installed_as(dependency)
    if "packages" not in data:  # the first format
        return "" if member.parts else str(table(data, "dependencies", name).get("version", ""))
    if member.parts and str(member) not in table(data, "packages"):
        return ""
    nearest_first = (
        table(data, "packages", str(folder / "node_modules" / name)) for folder in (member, *member.parents)
    )
    return str(next(filter(None, nearest_first), {}).get("version", ""))


def _from_pnpm(dependency: Dependency, member: PurePosixPath, lock: Path, files: ProjectFiles) -> str:
    data, name = files.data(lock), _installed_as(dependency)
    importer = table(data.get("importers", {".": data}), str(member))
    locked = next((table(importer, group)[name] for group in GROUPS if name in table(importer, group)), "")
    return str(table(locked).get("version", locked))


def _from_yarn(dependency: Dependency, member: PurePosixPath, lock: Path, files: ProjectFiles) -> str:
    """Yarn's first format is not YAML, but an entry starts alike in all of them."""
    if member.parts and "workspaces" not in files.data(lock.with_name(PACKAGE_JSON)):
        return ""
    name, versions = _installed_as(dependency), dependency.requirement
    aliased = f"{name}@npm:{dependency.name}@{versions}"
    keys = {aliased} if dependency.alias else {f"{name}@{versions}", f"{name}@npm:{versions}"}
    for entry in _YARN_ENTRY.finditer(files.text(lock)):
        if keys.intersection(entry["wanted"].replace('"', "").split(", ")):
            return entry["version"]
    return ""


def _installed_as(dependency: Dependency) -> str:
    return dependency.alias or dependency.name


_LOCK_READERS: dict[str, Callable[[Dependency, PurePosixPath, Path, ProjectFiles], str]] = {
    "pnpm-lock.yaml": _from_pnpm,
    "yarn.lock": _from_yarn,
    "npm-shrinkwrap.json": _from_npm,
    "package-lock.json": _from_npm,
}

"""What an npm project depends on: its package.json files, its lock file and node_modules, put together."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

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
from redisnav.ecosystems.npm import installed
from redisnav.ecosystems.npm.locks import VERSION, JavaScriptLock, read_lock
from redisnav.ecosystems.npm.manifests import NAME, PACKAGE_JSON, ManifestLine, entries, members, types_of
from redisnav.ecosystems.project_files import ProjectFiles
from redisnav.errors import InvalidInput
from redisnav.text.files import folder_and_parents

_ECOSYSTEM = "npm"
_PATCH_FILE = re.compile(r"(?P<name>(?:@[^+]+\+)?[^+]+)\+(?P<version>[^+]+?)(?:\+.*?)?(?:\.dev)?\.patch")


def dependencies(folder: Path, files: ProjectFiles) -> list[Dependency]:
    root = _workspace_of(folder, files)
    listed = [(one, entry) for one in (folder, *members(folder, files)) for entry in entries(one, root, files)]
    try:
        workspace = _Workspace(root, files, read_lock(root, files))
    except InvalidInput as error:
        return [with_broken_lock(_ECOSYSTEM, member, entry.declared, error) for member, entry in listed]
    for name in ("", *installed.STATE_FILES):
        files.watch(root / installed.NODE_MODULES / name)
    direct = [workspace.direct(member, entry) for member, entry in listed]
    return list(_with_types([*direct, *workspace.indirect(direct)]))


def _with_types(found: list[Dependency]) -> Iterator[Dependency]:
    """A package brings its @types with it."""
    versions = defaultdict(set)
    for one in found:
        versions[one.name].add(one.version)
    of_direct = {types_of(one.name) for one in found if one.is_direct}
    of_any = {types_of(one.name) for one in found}
    for one in found:
        if one.name in (of_direct if one.is_direct else of_any):
            yield replace(one, is_types=True)
        elif types_of(one.name) in versions:
            yield replace(one, types_versions=tuple(sorted(versions[types_of(one.name)])))
        else:
            yield one


@dataclass
class _Workspace:
    root: Path
    files: ProjectFiles
    lock: JavaScriptLock | None

    def direct(self, member: Path, entry: ManifestLine) -> Dependency:
        declared = entry.declared
        locked = self.lock.direct(PurePosixPath(member.relative_to(self.root).as_posix()), entry) if self.lock else None
        try:
            copy = self._copy(member, entry, locked)
        except InvalidInput as refusal:
            if declared.is_elsewhere or not locked or locked.is_elsewhere:
                return settle(_ECOSYSTEM, member, declared, locked, None).with_problem(str(refusal))
            self.files.reach.refused.append(str(refusal))
            copy = None
        dependency = self._settle(member, declared, locked or _pin(declared), copy)
        if self.lock and not locked and not declared.is_optional:
            return missing_from(self.lock.file, dependency)
        binary_lock = self.root / "bun.lockb"
        if not dependency.version and self.files.exists(binary_lock):
            problem = f"{binary_lock} is binary. Install the project, or have Bun write a bun.lock."
            return dependency.with_problem(problem)
        return dependency

    def indirect(self, direct: list[Dependency]) -> Iterator[Dependency]:
        locked = self.lock.by_name if self.lock else {}
        seen = {one.name for one in direct}
        outdated: dict[str, Installed] = {}
        for copy in installed.needed_by((one.copy for one in direct if one.copy), self.root, self.files.reach):
            lock = next((one for one in locked.get(copy.name, []) if holds(one, copy)), None)
            if copy.name in locked and not lock:
                outdated[copy.name] = copy
            elif NAME.fullmatch(copy.name):
                seen.add(copy.name)
                yield self._settle(self.root, None, lock, copy)
        for name in filter(NAME.fullmatch, sorted(locked.keys() - seen - self._members.keys())):
            for lock in locked[name]:
                yield self._settle(self.root, None, lock, outdated.get(name))

    def _settle(
        self, member: Path, declared: Declared | None, locked: Locked | None, copy: Installed | None
    ) -> Dependency:
        if locked and (locked.name, locked.version) in self._patched:
            locked = replace(locked, is_patched=True)
        return settle(_ECOSYSTEM, member, declared, locked, copy)

    @cached_property
    def _patched(self) -> set[tuple[str, str]]:
        """Names and versions. A lock has a patched package beside its original, and patch-package leaves no sign."""
        found = {(one.name, one.version) for one in self.lock.every() if one.is_patched} if self.lock else set()
        self.files.watch(self.root / "patches")
        for file in self.root.glob("patches/*.patch"):
            if named := _PATCH_FILE.fullmatch(file.name):
                found.add((named["name"].replace("+", "/"), named["version"]))
        return found

    @cached_property
    def _members(self) -> dict[str, Path]:
        folders = (self.root, *members(self.root, self.files))
        return {str(self.files.data(folder / PACKAGE_JSON).get("name")): folder for folder in folders}

    def _copy(self, member: Path, entry: ManifestLine, locked: Locked | None) -> Installed | None:
        """A member of the workspace needs no installing."""
        name, reach = entry.declared.name, self.files.reach
        self.files.watch(member / installed.NODE_MODULES / entry.installed_as / PACKAGE_JSON)
        copy = installed.find(entry.installed_as, member, self.root, reach)
        if not copy and name in self._members and (not locked or locked.is_elsewhere):
            copy = installed.copy_at(self._members[name], self.root, reach)
        if copy and copy.name != name:  # an override, or a fork under another name
            return replace(copy, name=name, is_from_index=False)
        return copy


def _pin(declared: Declared) -> Locked | None:
    version = VERSION.fullmatch(declared.requirement.lstrip("=v"))
    return Locked(declared.name, version[0], declared.manifest, is_pin=True) if version else None


def _workspace_of(folder: Path, files: ProjectFiles) -> Path:
    """The workspace that has this project as a member, or else the project itself."""
    for parent in list(folder_and_parents(folder))[1:]:
        if (parent / PACKAGE_JSON).is_file():
            for name in (PACKAGE_JSON, "pnpm-workspace.yaml"):
                files.reach.open(parent / name)
            if folder in members(parent, files):
                files.reach.open(parent)
                return parent
    return folder

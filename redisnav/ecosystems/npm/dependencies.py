"""What an npm project depends on: its package.json files, its lock file and node_modules, put together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from redisnav.ecosystems.dependency import Dependency, Installed, Locked, holds, missing_from, settle
from redisnav.ecosystems.npm import installed
from redisnav.ecosystems.npm.locks import VERSION, Lock, read_lock
from redisnav.ecosystems.npm.manifests import NAME, PACKAGE_JSON, Entry, entries, members, types_of
from redisnav.ecosystems.project_files import ProjectFiles
from redisnav.errors import InvalidInput
from redisnav.text.files import folder_and_parents

_ECOSYSTEM = "npm"


def dependencies(folder: Path, files: ProjectFiles) -> list[Dependency]:
    root = _workspace_of(folder, files)
    listed = [(one, entry) for one in (folder, *members(folder, files)) for entry in entries(one, root, files)]
    try:
        workspace = _Workspace(root, files, read_lock(root, files))
    except InvalidInput as error:
        unknown = [settle(_ECOSYSTEM, member, entry.declared, None, None) for member, entry in listed]
        return [replace(one, problem=str(error), caveat="") for one in unknown]
    for name in ("", *installed.STATE_FILES):
        files.watch(root / installed.NODE_MODULES / name)
    direct = [workspace.direct(member, entry) for member, entry in listed]
    found = [*direct, *workspace.indirect(direct)]
    described = {types_of(one.name) for one in found}
    return [one for one in found if one.name not in described]  # a package brings its @types with it


@dataclass
class _Workspace:
    root: Path
    files: ProjectFiles
    lock: Lock | None

    def direct(self, member: Path, entry: Entry) -> Dependency:
        declared = entry.declared
        locked = self.lock.direct(PurePosixPath(member.relative_to(self.root).as_posix()), entry) if self.lock else None
        try:
            copy = self._copy(member, entry, locked)
        except InvalidInput as refusal:
            if declared.is_elsewhere or not locked or locked.is_elsewhere:
                return replace(settle(_ECOSYSTEM, member, declared, locked, None), problem=str(refusal), caveat="")
            self.files.reach.refused.append(str(refusal))
            copy = None
        pin = VERSION.fullmatch(declared.requirement.lstrip("=v"))
        known = locked or (Locked(declared.name, pin[0], declared.manifest, is_pin=True) if pin else None)
        dependency = settle(_ECOSYSTEM, member, declared, known and self._with_patch(known), copy)
        if self.lock and not locked and not declared.is_optional:
            return missing_from(self.lock.file, dependency)
        if not dependency.version and self.files.exists(self.root / "bun.lockb"):
            problem = f"{self.root / 'bun.lockb'} is binary. Install the project, or have Bun write a bun.lock."
            return replace(dependency, problem=problem, caveat="")
        return dependency

    def indirect(self, direct: list[Dependency]) -> Iterator[Dependency]:
        locked = self.lock.by_name if self.lock else {}
        seen = {one.name for one in direct}
        for copy in installed.needed_by((one.copy for one in direct if one.copy), self.root, self.files.reach):
            lock = next((one for one in locked.get(copy.name, []) if holds(one, copy)), None)
            if NAME.fullmatch(copy.name) and (lock or copy.name not in locked):
                seen.add(copy.name)
                yield settle(_ECOSYSTEM, self.root, None, lock, copy)
        for name in sorted(locked.keys() - seen - self._members.keys()):
            for lock in locked[name] if NAME.fullmatch(name) else ():
                yield settle(_ECOSYSTEM, self.root, None, lock, None)

    @cached_property
    def _members(self) -> dict[str, Path]:
        folders = (self.root, *members(self.root, self.files))
        return {str(self.files.data(folder / PACKAGE_JSON).get("name")): folder for folder in folders}

    def _copy(self, member: Path, entry: Entry, locked: Locked | None) -> Installed | None:
        """A member of the workspace needs no installing."""
        name, reach = entry.declared.name, self.files.reach
        self.files.watch(member / installed.NODE_MODULES / entry.installed_as / PACKAGE_JSON)
        copy = installed.find(entry.installed_as, member, self.root, reach)
        if not copy and name in self._members and (not locked or locked.is_elsewhere):
            copy = installed.copy_at(self._members[name], self.root, reach)
        return copy and replace(copy, name=name, is_from_index=copy.is_from_index and copy.name == name)

    def _with_patch(self, locked: Locked) -> Locked:
        """patch-package leaves no sign in the lock file."""
        patch = self.root / "patches" / f"{locked.name.replace('/', '+')}+{locked.version}.patch"
        return replace(locked, is_patched=True) if patch.exists() else locked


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

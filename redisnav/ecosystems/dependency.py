"""A package that a project uses, and how a manifest, a lock file and an installed copy settle its version."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from redisnav import ids
from redisnav.ecosystems.index import Archive
from redisnav.errors import InvalidInput

KnownBy = Literal["installed", "locked", "pinned", "range"]


@dataclass(frozen=True)
class Declared:
    """What a manifest asks for."""

    name: str
    manifest: Path
    requirement: str = ""
    """The versions that it allows, in the ecosystem's notation."""
    is_elsewhere: bool = False
    """It comes from a folder, a URL or git, so that an index's package of this name may be a stranger's."""
    is_optional: bool = False
    """A lock file may lack it."""


@dataclass(frozen=True)
class Locked:
    """What a lock file holds, or an exact pin in a manifest."""

    name: str
    version: str
    file: Path
    index: str = ""
    """The address of its index, if the file says."""
    archives: tuple[Archive, ...] = ()
    is_elsewhere: bool = False
    """It comes from a folder or from git."""
    commit: str = ""
    is_patched: bool = False
    is_pin: bool = False

    @property
    def fingerprint(self) -> str:
        """Equal only for the same files. Empty if the lock gives neither hash nor address."""
        marks: set[str] = set()
        for archive in self.archives:
            marks.update(archive.digests.values() or [archive.url])
        marks.discard("")
        return ids.digest(*sorted(marks))[:16] if marks else ""


@dataclass(frozen=True)
class Installed:
    """A copy in the project's environment."""

    name: str
    version: str
    folder: Path
    """Where its metadata is."""
    environment: Path
    is_from_index: bool = True
    """False if its metadata says that it came from a folder, a URL or git."""
    commit: str = ""
    link: Path | None = None
    """What leads to `folder`. An upgrade may point it elsewhere, and leave the folder as it is."""


@dataclass(frozen=True)
class Dependency:
    ecosystem: str
    name: str
    folder: Path
    """That of the manifest which brings it in."""
    is_direct: bool
    known_by: KnownBy
    evidence: Path
    """The environment, the lock file or the manifest that gives the version."""
    version: str = ""
    """Empty if only a range is known."""
    requirement: str = ""
    copy: Installed | None = None
    """Set if this copy is what the project uses."""
    lock: Locked | None = None
    caveat: str = ""
    """Why its files may differ from those that the project runs."""
    problem: str = ""
    """Why its files cannot be had."""
    is_lock_broken: bool = False
    """Then `problem` holds for every package that the lock file may have."""
    is_types: bool = False
    """It only declares the types of another dependency, and is indexed as a part of that one."""
    types_versions: tuple[str, ...] = ()
    """Those that the project has of the package which declares this one's types."""

    @property
    def is_from_index(self) -> bool:
        """Whether an index's package of this name is the same package."""
        if self.lock and self.lock.is_elsewhere:
            return False
        return not self.copy or self.copy.is_from_index

    def with_problem(self, problem: str) -> "Dependency":
        return replace(self, problem=problem, caveat="")


def settle(
    ecosystem: str, folder: Path, declared: Declared | None, lock: Locked | None, copy: Installed | None
) -> Dependency:
    """The installed copy if the lock holds its version, or else the lock, or else the manifest's range."""
    is_elsewhere = bool(declared and declared.is_elsewhere)
    requirement = declared.requirement if declared else ""
    dependency = partial(Dependency, ecosystem, folder=folder, is_direct=bool(declared), requirement=requirement)
    if copy and (not lock or holds(lock, copy)):
        if is_elsewhere:
            copy = replace(copy, is_from_index=False)
        return dependency(
            copy.name, known_by="installed", evidence=copy.environment, version=copy.version, copy=copy, lock=lock
        )
    if lock:
        known_by: KnownBy = "pinned" if lock.is_pin else "locked"
        locked = dependency(lock.name, known_by=known_by, evidence=lock.file, version=lock.version, lock=lock)
        if lock.is_elsewhere or (is_elsewhere and not lock.fingerprint):
            return locked.with_problem(_not_installed(lock.name, lock.file))
        return replace(locked, caveat=_caveat(lock, copy))
    assert declared
    name, manifest = declared.name, declared.manifest
    ranged = dependency(name, known_by="range", evidence=manifest)
    if is_elsewhere:
        return ranged.with_problem(_not_installed(name, manifest))
    caveat = f"{name} is neither locked nor installed, so this is the newest that {manifest.name} allows"
    return replace(ranged, caveat=caveat)


def with_broken_lock(ecosystem: str, folder: Path, declared: Declared, error: InvalidInput) -> Dependency:
    unknown = settle(ecosystem, folder, declared, None, None)
    return replace(unknown.with_problem(str(error)), is_lock_broken=True)


def missing_from(lock: Path, dependency: Dependency) -> Dependency:
    """For a dependency that its lock file lacks, and whose version nothing else tells."""
    if dependency.version:
        return dependency
    problem = f"{lock} lacks {dependency.name}, so it is out of date or half written. Lock the project again."
    return dependency.with_problem(problem)


def holds(lock: Locked, copy: Installed) -> bool:
    if lock.commit and copy.commit:
        return lock.commit == copy.commit
    if lock.is_elsewhere and not lock.commit and not copy.is_from_index:
        return True  # a folder's version moves on without the lock, and some tools lock it as 0.0.0
    return not lock.version or is_same_version(lock.version, copy.version)


def is_same_version(one: str, other: str) -> bool:
    """1.0 is 1.0.0, and a build's label such as +cpu does not count."""
    first, second = (re.sub(r"(\.0)+$", "", version.partition("+")[0]) for version in (one, other))
    return first == second


def _caveat(lock: Locked, copy: Installed | None) -> str:
    if lock.is_patched:
        return f"The project patches {lock.name}, but it is not installed, so the patch is not applied here"
    if copy:
        return f"{lock.file.name} has {lock.name} {lock.version}, which is shown here, but {copy.version} is installed"
    return ""


def _not_installed(name: str, file: Path) -> str:
    return f"{file} takes {name} from a folder, a URL or git, and that copy is not installed. Install the project."

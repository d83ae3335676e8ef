"""A package that a project uses, and how a manifest, a lock file and an installed copy settle its version."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from redisnav import ids
from redisnav.ecosystems.index import Archive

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
        marks = {mark for archive in self.archives for mark in archive.digests.values() or [archive.url]} - {""}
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

    @property
    def is_from_index(self) -> bool:
        """Whether an index's package of this name is the same package."""
        return not (self.lock and self.lock.is_elsewhere) and not (self.copy and not self.copy.is_from_index)


def settle(
    ecosystem: str, folder: Path, declared: Declared | None, lock: Locked | None, copy: Installed | None
) -> Dependency:
    """The installed copy if the lock holds its version, or else the lock, or else the manifest's range."""
    requirement = declared.requirement if declared else ""
    is_elsewhere = bool(declared and declared.is_elsewhere)

    def dependency(name: str, known_by: KnownBy, evidence: Path, version: str) -> Dependency:
        return Dependency(ecosystem, name, folder, declared is not None, known_by, evidence, version, requirement)

    if copy and (not lock or holds(lock, copy)):
        copy = replace(copy, is_from_index=False) if is_elsewhere else copy
        return replace(dependency(copy.name, "installed", copy.environment, copy.version), copy=copy, lock=lock)
    if lock:
        locked = replace(
            dependency(lock.name, "pinned" if lock.is_pin else "locked", lock.file, lock.version), lock=lock
        )
        if lock.is_elsewhere or (is_elsewhere and not lock.fingerprint):
            return replace(locked, problem=_not_installed(lock.name, lock.file))
        return replace(locked, caveat=_caveat(lock, copy))
    assert declared
    ranged = dependency(declared.name, "range", declared.manifest, "")
    if is_elsewhere:
        return replace(ranged, problem=_not_installed(declared.name, declared.manifest))
    caveat = (
        f"{declared.name} is neither locked nor installed, so this is the newest that {declared.manifest.name} allows"
    )
    return replace(ranged, caveat=caveat)


def missing_from(lock: Path, dependency: Dependency) -> Dependency:
    """For a dependency that its lock file lacks, and whose version nothing else tells."""
    if dependency.version:
        return dependency
    problem = f"{lock} lacks {dependency.name}, so it is out of date or half written. Lock the project again."
    return replace(dependency, problem=problem, caveat="")


def holds(lock: Locked, copy: Installed) -> bool:
    if lock.commit and copy.commit:
        return lock.commit == copy.commit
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

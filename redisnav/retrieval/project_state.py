"""How the index stands to a project: which sources are its own, and where they are behind its files."""

import socket
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from redisnav.config.file import FILE_NAME
from redisnav.ecosystems.origin import package_of
from redisnav.ecosystems.project import find_project
from redisnav.ecosystems.stamps import are_unchanged, deep_stamp, stamp_of
from redisnav.sources.wanted import Project, ProjectReading, WantedSource
from redisnav.store.catalog import Catalog, ProjectRecord, ProjectSource

_LOOKS_PER_REST = 100  # an installed copy is looked at again after this many times as long as a look takes


@dataclass(frozen=True)
class ProjectState:
    listed: tuple[str, ...] = ()
    """The names in the project's file."""
    uses: tuple[ProjectSource, ...] = ()
    """What it searches."""
    behind: dict[str, str] = field(default_factory=dict)
    """The listed names whose source is not what the project has now, each with the difference in words."""
    unsynced: tuple[str, ...] = ()
    """The listed names that no sync has tried."""
    waiting: tuple[str, ...] = ()
    """Its packages that are not listed, and not indexed yet."""
    has_versions: bool = True
    """False for a folder with neither a manifest nor a listed source."""


class ProjectWatch:
    """Tells a project's state at each request, mostly from the times of a few files."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._last: tuple[Catalog, ProjectReading | None, ProjectState] | None = None
        self._looks: dict[str, tuple[float, bool]] = {}

    def state(self, catalog: Catalog) -> ProjectState:
        record = record_of(self.project, catalog)
        is_current = record and record.stamps and are_unchanged(self.project.root, record.stamps)
        reading = None if is_current else self.project.read()
        last = self._last
        if not last or last[0] is not catalog or last[1] is not reading:
            state = compare(reading, record, catalog) if reading else _as_recorded(record)
            last = self._last = catalog, reading, state
        return last[2]

    def have_changed(self, uses: Iterable[ProjectSource]) -> list[ProjectSource]:
        """Those whose installed files were changed in place, as by a patch or in an editable package."""
        return [use for use in uses if use.installed_at and self._has_changed(use)]

    def _has_changed(self, use: ProjectSource) -> bool:
        started = time.monotonic()
        valid_until, has_changed = self._looks.get(use.stamp, (0, False))
        if started >= valid_until:
            has_changed = deep_stamp(self.project.root / path for path in use.installed_at) != use.stamp
            self._looks[use.stamp] = started + (time.monotonic() - started) * _LOOKS_PER_REST, has_changed
        return has_changed


def record_of(project: Project, catalog: Catalog) -> ProjectRecord | None:
    """Its own record, or the one from before its folder was moved."""
    if record := catalog.projects.get(str(project.root)):
        return record
    return next((one for one in catalog.projects.values() if has_moved_to(one, project.file)), None)


def has_moved_to(record: ProjectRecord, file: Path) -> bool:
    """A move keeps a file's time to the nanosecond."""
    return bool(record.file_stamp) and record.file_stamp == stamp_of(file) and is_gone(record)


def is_gone(record: ProjectRecord) -> bool:
    """A checkout that is on a branch without its file is not gone."""
    root = Path(record.root)
    if record.host != socket.gethostname() or Path(record.file).exists():
        return False
    return not root.is_dir() or not any((folder / ".git").exists() for folder in (root, *root.parents))


def compare(reading: ProjectReading, record: ProjectRecord | None, catalog: Catalog) -> ProjectState:
    recorded = record.sources if record else ()
    tried = {(one.name, one.wanted) for one in recorded}
    listed = [one for one in recorded if one.is_listed and one.name in reading.tables]
    unlisted = {(one.name, one.key(reading.root)): one for one in reading.unlisted}
    return ProjectState(
        listed=tuple(reading.tables),
        uses=(*listed, *(one for one in recorded if not one.is_listed and (one.name, one.wanted) in unlisted)),
        behind=dict(_differences(reading, listed, catalog)),
        unsynced=tuple(name for name in reading.tables if not any(one.name == name for one in listed)),
        waiting=tuple(dict.fromkeys(one.name for key, one in unlisted.items() if key not in tried)),
        has_versions=bool(reading.tables or find_project(reading.root)),
    )


def _as_recorded(record: ProjectRecord | None) -> ProjectState:
    assert record
    return ProjectState(record.listed, record.sources, waiting=record.waiting)


def _differences(reading: ProjectReading, uses: list[ProjectSource], catalog: Catalog) -> Iterator[tuple[str, str]]:
    synced = {(one.name, one.wanted) for one in uses if one.source}
    for wanted in reading.listed:
        indexed = [one.source for one in uses if one.name == wanted.name and one.source]
        indexed = [source for source in indexed if source in catalog.sources]
        is_package = any(package_of(catalog.sources[source].spec.origin) for source in indexed)
        is_current = not wanted.problem and (wanted.name, wanted.key(reading.root)) in synced
        if is_package and not is_current:
            yield wanted.name, _difference(wanted, ", ".join(indexed))


def _difference(wanted: WantedSource, indexed: str) -> str:
    if wanted.problem or not wanted.package:
        return f"{indexed} may not be what the project uses: {wanted.problem.rstrip('.') or 'it lists another origin'}"
    if not wanted.dependency:
        return wanted.caveat or f"{FILE_NAME} lists {wanted.origin}, but the index has {indexed}"
    uses = f"{wanted.package.name} {wanted.package.version or 'at any version'} ({wanted.dependency.evidence.name})"
    if indexed.endswith(f"@{wanted.package.version}"):
        return f"The project uses {uses}, but the index has another copy of it"
    return f"The project uses {uses}, but the index has {indexed}"

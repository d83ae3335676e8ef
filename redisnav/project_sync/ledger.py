"""A project's record in the catalog. Each change is made under a lock, since several processes may sync at once."""

import socket
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from redisnav.ecosystems.stamps import stamp_of
from redisnav.project_sync.plan import Step, step_in_project
from redisnav.records import SourceSpec
from redisnav.retrieval.project_state import compare, record_of
from redisnav.sources.wanted import Project, ProjectReading
from redisnav.store import projects
from redisnav.store.catalog import Catalog, ProjectRecord, ProjectSource
from redisnav.store.database import Database
from redisnav.store.locks import projects_lock


class Ledger:
    def __init__(self, database: Database, project: Project, *, dry_run: bool = False) -> None:
        self._database = database
        self._project = project
        self._dry_run = dry_run
        self._root = str(project.root)

    def follow_move(self) -> None:
        """Take over the record of the project's former folder, as every other change does too."""
        with self._editing() as (_, record):
            self._save(record)

    def reserve(self, wanted: SourceSpec, chosen: Collection[str]) -> Step:
        """Choose a source, and keep its name from other projects and from `prune` until it is written."""
        with self._editing() as (catalog, record):
            others = {root: one for root, one in catalog.projects.items() if root != record.root}
            own = {self._root: record.model_copy(update={"root": self._root})}
            step = step_in_project(wanted, replace(catalog, projects=others | own), self._root, chosen)
            if not self._dry_run and step.spec.name not in catalog.sources:
                projects.mark_as_managed(self._database, step.spec.name)
            uses = _unmatched(record.sources, step.spec.name) if step.replaces else record.sources
            other_specs = (one for one in record.reserved if one.name != step.spec.name)
            self._save(record, sources=uses, reserved=(*other_specs, step.spec), stamps={})
            return step

    def take_up(self, use: ProjectSource, reserved: str, still_wanted: Collection[str]) -> None:
        """Record how a table fared. If it got no source, the project keeps the version that it had.

        `still_wanted` has the keys of the table's other versions, as in a workspace.
        """
        with self._editing() as (catalog, record):
            others = [one for one in record.sources if one.name != use.name]
            earlier = [one for one in record.sources if one.name == use.name and one.source]
            if use.source:
                earlier = [one for one in earlier if one.wanted in still_wanted and one.wanted != use.wanted]
            if reserved and reserved not in catalog.sources and not self._dry_run:
                projects.forget_source(self._database, reserved)
            still_reserved = tuple(one for one in record.reserved if one.name != reserved)
            self._save(record, sources=(*others, *earlier, use), reserved=still_reserved, stamps={})

    def finish(self, reading: ProjectReading) -> None:
        """Drop what the project no longer wants. If nothing is behind, later requests need not read its files."""
        with self._editing() as (catalog, record):
            state = compare(reading, record, catalog)
            is_current = not state.behind and not state.unsynced
            noted = {"listed": state.listed, "waiting": state.waiting, "stamps": reading.stamps if is_current else {}}
            self._save(record, sources=state.uses, reserved=(), **noted)

    @contextmanager
    def _editing(self) -> Iterator[tuple[Catalog, ProjectRecord]]:
        with projects_lock(self._database):
            catalog = self._database.catalog()
            yield catalog, record_of(self._project, catalog) or ProjectRecord(root=self._root, file="", host="")

    def _save(self, record: ProjectRecord, **changes: Any) -> None:
        file = self._project.file
        here = {"root": self._root, "file": str(file), "host": socket.gethostname(), "file_stamp": stamp_of(file)}
        changed = record.model_copy(update=changes | here)
        if not self._dry_run and changed != record:
            projects.record_project(self._database, changed, moved_from=record.root)


def _unmatched(uses: Iterable[ProjectSource], source: str) -> tuple[ProjectSource, ...]:
    """While a source is given other files it matches no state of the project, and a killed sync leaves it so."""
    return tuple(use.model_copy(update={"wanted": ""}) if use.source == source else use for use in uses)

"""A project's sync: index what it lists, and record which sources are its own. It touches no other source."""

import socket
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import cache, partial

from redisnav.ecosystems.origin import PackageOrigin, package_of
from redisnav.errors import InvalidInput, RedisnavError
from redisnav.ingest.ingester import Ingester, SyncOptions
from redisnav.ingest.report import IngestReport
from redisnav.project_sync.naming import name_in_project
from redisnav.records import SourceSpec
from redisnav.sources.packages.registries import Registries
from redisnav.sources.wanted import Project, WantedSource
from redisnav.store import projects
from redisnav.store.catalog import ProjectRecord, ProjectSource

_DOWNLOADS_AT_ONCE = 4
_UNUSED = "package that the project does not depend on; give it a version in redisnav.toml, or delete it there"


class ProjectSync:
    def __init__(
        self, ingester: Ingester, project: Project, options: SyncOptions, *, public_only: bool = False
    ) -> None:
        """`public_only` keeps it from private package indexes."""
        self._ingester, self._database, self._settings = ingester, ingester.database, ingester.settings
        self._project, self._options = project, options
        self._root = str(project.root)
        self._registries = cache(partial(Registries, public_only=public_only))

    def run(self, name: str | None = None) -> list[IngestReport]:
        """Sync what the project lists, or only `name`, with a report on each. A failure does not stop the others.

        Each step is taken for every source before the next: closing, text, vectors.
        """
        self._settings.require_access_settings()
        listed, recorded = self._project.wanted(), self._record().sources
        names = {one.name for one in listed if name in (None, one.name)}
        names = names or {one.name for one in recorded if one.source == name}
        if name is not None and not any(one.name in names for one in listed):
            return self._ingester.sync_recorded(name, self._options)
        sources = self._database.catalog().sources
        own = {one.source for one in recorded if one.name in names and one.source} & sources.keys()
        self._ingester.close_by_rules({sources[one].spec: IngestReport(source=one) for one in own}, self._options)
        reports = self._index_as_they_arrive([one for one in listed if one.name in names])
        self._save([one for one in self._record().sources if any(one.name == other.name for other in listed)])
        for report in reports:
            try:
                self._embed(report)
            except RedisnavError as error:
                report.failed[report.source] = str(error)
        return reports

    def add(self, wanted: Sequence[WantedSource]) -> list[IngestReport]:
        """Index a table that the user has just given, before it is written to the file. A failure is raised."""
        self._settings.require_access_settings()
        reports = [self._index(one, self._origin(one), wanted) for one in wanted]
        for report in reports:
            self._embed(report)
        return reports

    def _index_as_they_arrive(self, wanted: Sequence[WantedSource]) -> list[IngestReport]:
        """Packages download side by side, and the text of each is indexed as soon as it is there."""
        reports: dict[int, IngestReport] = {}
        pool = ThreadPoolExecutor(_DOWNLOADS_AT_ONCE)
        try:
            arrivals = {pool.submit(self._fetch, one): place for place, one in enumerate(wanted)}
            self._options.progress("Sources", 0, len(wanted))
            for arrival in as_completed(arrivals):
                reports[arrivals[arrival]] = self._index_or_report(wanted[arrivals[arrival]], arrival, wanted)
                self._options.progress("Sources", len(reports), len(wanted))
        finally:
            pool.shutdown(cancel_futures=True)
        return [reports[place] for place in sorted(reports)]

    def _embed(self, report: IngestReport) -> None:
        if self._options.embed and report.source in self._record().uses:
            self._ingester.embed(report, self._options_for(report.source))

    def _options_for(self, source: str) -> SyncOptions:
        """With the source's name after each stage of the progress."""
        progress = self._options.progress
        return replace(self._options, progress=lambda stage, done, total: progress(f"{stage} {source}", done, total))

    def _fetch(self, wanted: WantedSource) -> str:
        if not wanted.problem and not self._settings.trusts_origin(wanted.table):
            from redisnav.project_sync.strangers import require_harmless  # it loads the HTTP client

            require_harmless(wanted, self._project.root, self._settings)
        return self._origin(wanted)

    def _origin(self, wanted: WantedSource) -> str:
        """The exact origin. A package is downloaded, and keeps its version while the project asks for the same."""
        if wanted.problem:
            raise InvalidInput(wanted.problem)
        if not wanted.package:
            return wanted.origin
        registries = self._registries(wanted.manifest.parent if wanted.manifest else self._project.root)
        package = next(self._earlier_packages(wanted), None) or registries.pin(wanted.package)
        registries.fetch_once(package, self._settings.home)
        return str(package)

    def _earlier_packages(self, wanted: WantedSource) -> Iterator[PackageOrigin]:
        sources = self._database.catalog().sources
        for one in self._record().sources:
            if (
                one.name == wanted.name
                and one.source in sources
                and (package := package_of(sources[one.source].spec.origin))
            ):
                is_left_over = wanted.is_unused and str(replace(package, version="", index="")) == wanted.origin
                if one.wanted == wanted.origin or is_left_over:
                    yield package

    def _index_or_report(
        self, wanted: WantedSource, origin: Future[str], every: Sequence[WantedSource]
    ) -> IngestReport:
        try:
            return self._index(wanted, origin.result(), every)
        except RedisnavError as error:
            if not any(one.name == wanted.name for one in self._record().sources):
                self._save((*self._record().sources, ProjectSource(name=wanted.name)))
            failed = {wanted.origin or str(wanted.table["origin"]): str(error)}
            return IngestReport(source=wanted.name, dry_run=self._options.dry_run, failed=failed)

    def _index(self, wanted: WantedSource, origin: str, every: Sequence[WantedSource]) -> IngestReport:
        name = name_in_project(wanted.spec(wanted.name, origin), self._database.catalog(), self._root)
        try:
            report = self._write(wanted.spec(name, origin))
        except RedisnavError:
            if name in self._database.catalog().synced:  # it could not be refreshed, but it is whole
                self._take_up(wanted, name, every)
            raise
        self._take_up(wanted, name if name in self._database.catalog().sources else "", every)
        if wanted.is_unused:
            report.notes[_UNUSED] = 1
        return report

    def _take_up(self, wanted: WantedSource, source: str, every: Sequence[WantedSource]) -> None:
        """Record the source that serves `wanted`. Without one, the project keeps the version that it had."""
        still_wanted = {one.origin for one in every if one.name == wanted.name} - {wanted.origin}
        kept = [
            one
            for one in self._record().sources
            if one.name != wanted.name or (one.source and (one.wanted in still_wanted or not source))
        ]
        self._save((*kept, ProjectSource(name=wanted.name, wanted=wanted.origin, source=source)))

    def _write(self, spec: SourceSpec) -> IngestReport:
        options = replace(self._options_for(spec.name), embed=False)
        recorded = self._database.catalog().sources.get(spec.name)
        has_moved = recorded and recorded.spec.origin != spec.origin
        if options.dry_run:
            if has_moved:
                return IngestReport(source=spec.name, dry_run=True, notes={f"source moved to {spec.origin}": 1})
            return self._ingester.sync(spec, options)
        if spec.name not in self._record().uses:
            self._save(self._record().sources, arriving=spec.name)
        if not recorded:
            projects.mark_as_managed(self._database, spec.name)
        if has_moved:
            self._ingester.move(spec.name, spec.origin)
        try:
            return self._ingester.sync(spec, options)
        finally:
            if spec.name not in self._database.catalog().sources:
                projects.forget_source(self._database, spec.name)

    def _record(self) -> ProjectRecord:
        recorded = self._database.catalog().projects.get(self._root)
        return recorded or ProjectRecord(root=self._root, file="", host="")

    def _save(self, sources: Sequence[ProjectSource], arriving: str = "") -> None:
        if not self._options.dry_run:
            ordered = tuple(sorted(sources, key=lambda one: (one.name, one.wanted)))
            record = ProjectRecord(
                root=self._root,
                file=str(self._project.file),
                host=socket.gethostname(),
                sources=ordered,
                arriving=arriving,
            )
            projects.record_project(self._database, record)

"""The one driver. Each step is taken for every source before the next: closing, text, vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

from redisnav.errors import RedisnavError
from redisnav.ingest.ingester import Ingester, SyncOptions, recorded_source
from redisnav.ingest.report import IngestReport
from redisnav.project_sync import due
from redisnav.project_sync.applying import Applier, Outcome, Reread
from redisnav.project_sync.fetching import Fetcher
from redisnav.project_sync.ledger import Ledger
from redisnav.project_sync.plan import Step
from redisnav.project_sync.project_pass import ProjectPass
from redisnav.retrieval.project_state import ProjectWatch, record_of
from redisnav.sources.wanted import Project, ProjectReading, WantedSource
from redisnav.store.catalog import ProjectSource


@dataclass(frozen=True)
class Driver:
    ingester: Ingester
    project: Project | None
    options: SyncOptions
    reread: Reread = Reread.UNFINISHED
    public_only: bool = False
    """Keeps it from private package indexes."""

    def sync(self, name: str | None = None) -> list[IngestReport]:
        """What the project lists, or outside a project what is recorded. A failure does not stop the others."""
        reading = self.project.read() if self.project else None
        if not reading or not (wanted := self._listed(reading, name)):
            return self._sync_recorded(name)
        names = {one.name for one in wanted}
        self._close_by_rules([use.source for use in self._uses() if use.name in names and use.source])
        reports = self.index(reading, wanted)
        if self.options.embed and name is None and not self.options.dry_run:
            self.index_unlisted()
        self.embed(reports)
        return reports

    def catch_up(self) -> list[IngestReport]:
        """Index the packages and folders that the index lacks or has in another version, and nothing else."""
        if not self.project:
            return []
        reading = self.project.read()
        return self.index(reading, due.lagging(ProjectWatch(self.project), self.ingester.database.catalog()))

    def index_unlisted(self) -> list[IngestReport]:
        """Index the installed packages that the project does not list, such as its dependencies' own."""
        if not self.project:
            return []
        reading = self.project.read()
        return self.index(reading, due.unlisted(ProjectWatch(self.project), self.ingester.database.catalog()))

    def index(self, reading: ProjectReading, wanted: Sequence[WantedSource]) -> list[IngestReport]:
        """The text of each, with a report in the same order."""
        if not wanted:
            return []
        outcomes = self._pass(reading, wanted, is_in_file=True)
        self.note_state(reading)
        reports = []
        for one, outcome in zip(wanted, outcomes, strict=True):
            origin = one.origin or str(one.table.get("origin", one.name))
            reports.append(self._report(one.name, origin, outcome))
        return reports

    def index_typed(self, reading: ProjectReading, wanted: Sequence[WantedSource]) -> list[IngestReport]:
        """The text of a table that the user has just given, before it is written to the file. A failure is raised."""
        reports = []
        for outcome in self._pass(reading, wanted, is_in_file=False):
            if isinstance(outcome, RedisnavError):
                raise outcome
            reports.append(outcome)
        return reports

    def note_state(self, reading: ProjectReading) -> None:
        self._ledger.finish(reading)

    def embed(self, reports: Sequence[IngestReport]) -> None:
        sources = self.ingester.database.catalog().sources
        if not self.options.embed or self.options.dry_run or not sources:
            return
        for report in reports:
            try:
                if report.pages and report.source in sources:
                    report.embedded_chunks = self.ingester.fill_vectors(report.source, self.options.progress)
            except RedisnavError as error:
                report.failed[sources[report.source].spec.origin] = str(error)
        self.ingester.refresh_statistics()

    @property
    def _ledger(self) -> Ledger:
        assert self.project
        return Ledger(self.ingester.database, self.project, dry_run=self.options.dry_run)

    @property
    def _applier(self) -> Applier:
        return Applier(self.ingester, self.options, self.reread)

    def _pass(self, reading: ProjectReading, wanted: Sequence[WantedSource], *, is_in_file: bool) -> list[Outcome]:
        settings = self.ingester.settings
        settings.require_access_settings()
        fetcher = Fetcher(
            reading, self._uses(), self.ingester.database.catalog(), settings, self.public_only, is_in_file
        )
        return ProjectPass(wanted, fetcher, self._ledger, self._applier).run()

    def _uses(self) -> Sequence[ProjectSource]:
        record = self.project and record_of(self.project, self.ingester.database.catalog())
        return record.sources if record else ()

    def _listed(self, reading: ProjectReading, name: str | None) -> list[WantedSource]:
        """`name` is that of a table, or of its source."""
        if name is None:
            return reading.listed
        names = {name} if name in reading.tables else {use.name for use in self._uses() if name and use.source == name}
        return [one for one in reading.listed if one.name in names]

    def _sync_recorded(self, name: str | None) -> list[IngestReport]:
        catalog = self.ingester.database.catalog()
        catalog.require_content(self.ingester.settings.namespace)
        specs = [one.spec for one in (catalog.sources.values() if name is None else [recorded_source(catalog, name)])]
        closed = self._close_by_rules([spec.name for spec in specs]) if len(specs) > 1 else {}
        outcomes = {spec.name: outcome for spec, outcome in self._applier.apply(map(Step, specs))}
        reports = [self._report(spec.name, spec.origin, outcomes[spec.name]) for spec in specs]
        self.embed(reports)
        for report in reports:
            report.changed = list(dict.fromkeys([*closed.get(report.source, []), *report.changed]))
        return reports

    def _close_by_rules(self, names: Sequence[str]) -> dict[str, list[str]]:
        """Before any origin is read. Returns the pages that this changed in each source."""
        self.ingester.settings.require_access_settings()
        sources = self.ingester.database.catalog().sources
        reports = {sources[name].spec: IngestReport(source=name) for name in names if name in sources}
        self.ingester.close_by_rules(reports, self.options)
        return {report.source: report.changed for report in reports.values()}

    def _report(self, source: str, origin: str, outcome: Outcome) -> IngestReport:
        if isinstance(outcome, IngestReport):
            return outcome
        return IngestReport(source=source, dry_run=self.options.dry_run, failed={origin: str(outcome)})

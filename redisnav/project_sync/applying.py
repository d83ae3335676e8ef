"""Writing the text of sources, and leaving alone a package whose pages cannot have changed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from importlib.metadata import version

from redisnav import ids
from redisnav.access.rules import RuleSet
from redisnav.ecosystems.origin import is_package
from redisnav.errors import RedisnavError
from redisnav.ingest.ingester import Ingester, SyncOptions
from redisnav.ingest.parallel import sync_many
from redisnav.ingest.report import IngestReport
from redisnav.project_sync.plan import Step
from redisnav.project_sync.pruning import forget_files
from redisnav.records import SourceSpec
from redisnav.store import projects
from redisnav.store.catalog import FORMAT

Outcome = IngestReport | RedisnavError
_IN_PART = " in part"  # some of its guides could not be reached


class Reread(Enum):
    """Which stored packages are read again."""

    UNFINISHED = auto()
    """Those that were read with other settings, or in part."""
    OUTDATED = auto()
    """Those that were read with other settings."""
    NONE = auto()


@dataclass(frozen=True)
class Applier:
    ingester: Ingester
    options: SyncOptions
    reread: Reread

    def apply(self, steps: Iterable[Step]) -> Iterator[tuple[SourceSpec, Outcome]]:
        """Each outcome as soon as it is known. A source fails alone."""
        known: list[tuple[SourceSpec, Outcome]] = []

        def to_write() -> Iterator[SourceSpec]:
            for step in steps:
                try:
                    outcome: Outcome | None = self._prepare(step)
                except RedisnavError as error:
                    outcome = error
                if outcome is None:
                    yield step.spec
                else:
                    known.append((step.spec, outcome))

        for spec, outcome in sync_many(self.ingester, to_write(), replace(self.options, embed=False)):
            self._note_recipe(spec, outcome)
            yield spec, outcome
        yield from known

    def _prepare(self, step: Step) -> IngestReport | None:
        """Returns a report if there is nothing to write."""
        spec = step.spec
        database = self.ingester.database
        catalog = database.catalog()
        if spec.name in catalog.sources and self._is_current(spec, catalog.recipes.get(spec.name, ""), step):
            if not self.options.dry_run:
                projects.note_sync(database, spec.name)
            return IngestReport(
                source=spec.name, dry_run=self.options.dry_run, unchanged=catalog.sources[spec.name].pages
            )
        if self.options.dry_run:
            moved = {f"source moved to {spec.origin}": 1}
            return IngestReport(source=spec.name, dry_run=True, notes=moved) if step.replaces else None
        if spec.name in catalog.recipes:
            projects.note_recipe(database, spec.name, "")
        if step.replaces:
            self._replace(step.replaces, spec)
        return None

    def _replace(self, earlier: SourceSpec, spec: SourceSpec) -> None:
        database = self.ingester.database
        if is_package(earlier.origin) and earlier.owner_only and not spec.owner_only:
            self.ingester.remove_source(spec.name)  # or its private text would be open until it is overwritten
            projects.mark_as_managed(database, spec.name)
        else:
            self.ingester.move(spec.name, spec.origin)
        forget_files(earlier.origin, database.catalog(), self.ingester.settings.home)

    def _is_current(self, spec: SourceSpec, stored: str, step: Step) -> bool:
        if not stored or step.replaces or self.options.confirm_opening:
            return False
        if self.reread is Reread.NONE:
            return True
        if self.reread is Reread.OUTDATED:
            stored = stored.removesuffix(_IN_PART)
        return self._recipe(spec) == stored

    def _note_recipe(self, spec: SourceSpec, outcome: Outcome) -> None:
        if isinstance(outcome, IngestReport) and is_package(spec.origin) and outcome.ok and not outcome.dry_run:
            recipe = self._recipe(spec) + ("" if outcome.is_complete else _IN_PART)
            projects.note_recipe(self.ingester.database, spec.name, recipe)

    def _recipe(self, spec: SourceSpec) -> str:
        """All that a package's pages depend on. Its origin stands for its files."""
        settings = self.ingester.settings
        rules = RuleSet.configured(spec.name, settings).digest
        parts = (version("redisnav"), str(FORMAT), spec.model_dump_json(), rules, settings.limits.model_dump_json())
        return ids.digest(*parts, *settings.package_guides)

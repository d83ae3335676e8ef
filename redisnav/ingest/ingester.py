"""One run on one source: text and commands first, so that they answer at once, then links, then vectors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from pydantic import ValidationError

from redisnav import ids
from redisnav.access import labels
from redisnav.errors import Conflict, InvalidInput, NotFound, RedisnavError, describe
from redisnav.ingest.links import rebuild_links
from redisnav.ingest.report import IngestReport, Progress, no_progress
from redisnav.ingest.sync import TextPass
from redisnav.ingest.vectors import fill_vectors
from redisnav.models.embedder import Embedders
from redisnav.records import Page, SourceSpec
from redisnav.settings import DEFAULT_LANGUAGE, DEFAULT_MODEL, Settings
from redisnav.sources.base import Entry
from redisnav.sources.editions import with_known_formats
from redisnav.sources.origins import open_source
from redisnav.store import indexes, pages
from redisnav.store.catalog import Catalog, SourceRecord
from redisnav.store.database import Database
from redisnav.store.entities import CHUNKS
from redisnav.store.locks import Guard, namespace_lock, source_lock
from redisnav.store.views import Guarded
from redisnav.words import check_language

FROM_PYTHON = "python"
_HARMLESS_REWRITES = 0.05  # past this share of the chunks, BM25's statistics drift enough to change rankings


@dataclass(frozen=True)
class Ingester:
    database: Database
    settings: Settings
    embedders: Embedders

    def sync(
        self, spec: SourceSpec, progress: Progress = no_progress, *, dry_run: bool = False, confirm: bool = False
    ) -> IngestReport:
        catalog = self._checked_catalog(spec)
        recorded = catalog.sources[spec.name].spec if spec.name in catalog.sources else None
        spec = with_known_formats(spec, recorded)
        earlier = (recorded or spec).model_copy(update={"known_formats": spec.known_formats})
        if dry_run:
            with open_source(spec, self.settings) as source:
                planned = catalog if catalog.revision else self.wanted(catalog)
                text = TextPass(self.database, planned, self.settings, self.embedders, spec, lambda: None, dry_run=True)
                text.sync(source.list_pages(), progress, confirm_removals=confirm)
                return text.report
        # Listed under the lock, or a slow run could overwrite a later one's pages with older ones.
        with source_lock(self.database, spec.name) as guard, open_source(spec, self.settings) as source:
            listing = source.list_pages()
            listing.notes.update(
                f"option changed: {option} was {value!r}" for option, value in earlier if value != getattr(spec, option)
            )
            report = self._run(
                SourceRecord(spec=spec, undocumented=tuple(listing.undocumented)),
                lambda text: text.sync(listing, progress, confirm_removals=confirm),
                guard,
                progress,
            )
            if recorded is None and report.failed and not pages.page_ids(self.database, [spec.name]):
                self.database.change_catalog({}, without=[f"source:{spec.name}"])  # its name stays free
            return report

    def sync_recorded(
        self, name: str | None, progress: Progress, *, dry_run: bool = False, confirm: bool = False
    ) -> list[IngestReport]:
        catalog = self.database.catalog()
        catalog.require_content(self.settings.namespace)
        reports = []
        for source in catalog.sources.values() if name is None else [recorded_source(catalog, name)]:
            spec = source.spec
            try:
                if spec.origin != FROM_PYTHON:
                    reports.append(self.sync(spec, progress, dry_run=dry_run, confirm=confirm))
                elif not dry_run:
                    reports.append(self._run_from_python(spec.name, TextPass.refresh_rights, progress))
            except RedisnavError as error:
                reports.append(IngestReport(source=spec.name, dry_run=dry_run, failed={spec.origin: str(error)}))
        return reports

    def move(self, name: str, origin: str) -> None:
        """Record that a source is now read from another origin. Its pages and vectors stay."""
        with source_lock(self.database, name):
            source = recorded_source(self.database.catalog(), name)
            spec = source.spec.model_copy(update={"origin": origin})
            self.database.record_source(source.model_copy(update={"spec": spec}))

    def put(self, name: str, new_pages: Iterable[Page], progress: Progress = no_progress) -> IngestReport:
        entries = [Entry(page.path, page.path, page.model_copy) for page in new_pages]
        return self._run_from_python(name, lambda text: text.update(entries, progress), progress)

    def delete(self, page_id: str) -> IngestReport:
        if not ids.is_valid(page_id) or not pages.read_pages(self.database, [page_id], Guarded):
            raise NotFound(f"No page has the id {page_id!r}.")
        return self._run_from_python(ids.source_of(page_id), lambda text: text.remove([page_id]), no_progress)

    def remove_source(self, name: str) -> IngestReport:
        keys = self.database.keys
        with source_lock(self.database, name) as guard:
            source = recorded_source(self.database.catalog(), name)
            text = TextPass(self.database, self.database.catalog(), self.settings, self.embedders, source.spec, guard)
            text.remove(pages.page_ids(self.database, [name]))
            for key in (keys.standing(name), keys.aliases(name), keys.guides(name)):
                pages.replace_hash(self.database, key, {})
            self.database.change_catalog({}, without=[f"source:{name}"])
            self.refresh_statistics()
            return text.report

    def wanted(self, catalog: Catalog) -> Catalog:
        """`catalog` with the model and language of the settings, and a new vector field if the model is new."""
        model = self.settings.model or catalog.model or DEFAULT_MODEL
        language = self.settings.language or catalog.language or DEFAULT_LANGUAGE
        check_language(language)
        embedder, prefix = self.embedders[model], self.settings.passage_prefix or ""
        dims = embedder.embed(["dimensions"]).shape[1]
        is_renamed = (model, prefix) != (catalog.model, catalog.passage_prefix)
        is_new = is_renamed or not catalog.accepts(dims, embedder.fingerprint)
        catalog = replace(catalog, model=model, dims=dims, language=language, passage_prefix=prefix)
        if is_new or not catalog.fingerprint:
            catalog = replace(catalog, fingerprint=embedder.fingerprint)
        return replace(catalog, vector_generation=catalog.vector_generation + is_new)

    def _run_from_python(self, name: str, write: Callable[[TextPass], None], progress: Progress) -> IngestReport:
        spec = source_spec(origin=FROM_PYTHON, name=name, format="python")
        with source_lock(self.database, name) as guard:
            return self._run(SourceRecord(spec=spec), write, guard, progress)

    def _run(
        self, source: SourceRecord, write: Callable[[TextPass], None], guard: Guard, progress: Progress
    ) -> IngestReport:
        name = source.spec.name
        text = TextPass(self.database, self._register(source), self.settings, self.embedders, source.spec, guard)
        write(text)
        catalog = self.database.catalog()
        if catalog.sources[name].links_are_stale:
            catalog = self.database.record_source(rebuild_links(self.database, catalog.sources[name], self.settings))
        if pending := pages.pending_pages(self.database, name):
            embedder = self.embedders[catalog.model]
            text.report.embedded_chunks = fill_vectors(self.database, catalog, embedder, pending, guard, progress)
        self.refresh_statistics()
        return text.report

    def _checked_catalog(self, spec: SourceSpec) -> Catalog:
        catalog = self.database.catalog()
        catalog.check_settings(self.settings.model, self.settings.language)
        if catalog.revision and (self.settings.passage_prefix or "") != catalog.passage_prefix:
            raise Conflict(
                f"The index was built with the passage_prefix {catalog.passage_prefix!r}. Set that, or run "
                "`redisnav reindex` to rebuild it with the present one."
            )
        known = catalog.sources.get(spec.name)
        if known and (lost := set(known.guarded_by) - self.settings.model_fields_set):
            raise Conflict(
                f"This source's pages were closed by the setting `{min(lost)}`, which is now absent, so they would "
                "be opened. Run this beside the same redisnav.toml, or set REDISNAV_CONFIG. To open them, say so "
                "with `rules = []` or an empty `[sources]`."
            )
        if known and known.spec.origin != spec.origin:
            holder = f"source {spec.name}" if spec.name else "unnamed source"
            raise Conflict(
                f"The {holder} of the namespace {self.settings.namespace} comes from {known.spec.origin}. To add "
                f"{spec.origin} beside it, give it a --name of its own. If the source has moved there, pass --moved."
            )
        return catalog

    def _register(self, source: SourceRecord) -> Catalog:
        """Record the source, after creating the indexes if this is the namespace's first."""
        catalog = self._checked_catalog(source.spec)
        known = catalog.sources.get(source.spec.name)
        rights = known.rights if known else labels.rights_digest(source.spec.name, self.settings)
        source = source.model_copy(update={"rights": rights, "guarded_by": known.guarded_by if known else ()})
        if known and (known.spec, known.undocumented) == (source.spec, source.undocumented):
            return catalog
        with namespace_lock(self.database, patient=True):
            if not (catalog := self._checked_catalog(source.spec)).revision:
                indexes.switch_generation(self.database, self.wanted(catalog))
            return self.database.record_source(source.model_copy(update={"links_are_stale": True}))

    def refresh_statistics(self) -> None:
        catalog = self.database.catalog()
        harmless = (
            indexes.count(self.database, CHUNKS) * _HARMLESS_REWRITES
            if indexes.is_whole(self.database, catalog)
            else -1
        )
        if indexes.rewrites(self.database) <= harmless:
            return
        with namespace_lock(self.database, patient=True):
            indexes.switch_generation(self.database, self.database.catalog())


def source_spec(**fields: object) -> SourceSpec:
    try:
        return SourceSpec.model_validate(fields)
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None


def recorded_source(catalog: Catalog, name: str) -> SourceRecord:
    if name not in catalog.sources:
        raise NotFound(f"No source is named {name!r}. The sources are: {', '.join(map(repr, catalog.sources))}.")
    return catalog.sources[name]

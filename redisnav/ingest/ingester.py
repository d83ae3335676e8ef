"""One run on one source: text and commands first, so that they answer at once, then links, then vectors."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from redisnav import ids
from redisnav.access.rules import RuleChange, require_rules_beside
from redisnav.config.settings import DEFAULT_LANGUAGE, DEFAULT_MODEL, Settings
from redisnav.errors import Conflict, InvalidInput, NotFound, RedisnavError, describe
from redisnav.ingest.apply import SourceWriter
from redisnav.ingest.link_patches import patching_links
from redisnav.ingest.links import rebuild_links
from redisnav.ingest.privacy import keep_for_owner, list_privately
from redisnav.ingest.report import IngestReport, Progress, no_progress
from redisnav.ingest.sync import TextPass
from redisnav.ingest.vectors import by_usefulness, fill_vectors
from redisnav.listing import Entry
from redisnav.models.loading import Embedders
from redisnav.records import Page, SourceSpec
from redisnav.sources.origins import open_source
from redisnav.store import indexes, pages, projects, vectors
from redisnav.store.catalog import Catalog, SourceRecord
from redisnav.store.database import Database
from redisnav.store.entities import CHUNKS
from redisnav.store.locks import Guard, embedding_lock, namespace_lock, source_lock
from redisnav.store.views import Guarded
from redisnav.text.words import check_language

FROM_PYTHON = "python"
_DESCRIBED = {"spec", "undocumented", "found_private", "is_refused"}  # what a listing says of its source
_HARMLESS_REWRITES = 0.05  # past this share of the chunks, BM25's statistics drift enough to change rankings


@dataclass(frozen=True, kw_only=True)
class SyncOptions:
    progress: Progress = no_progress
    dry_run: bool = False
    confirm_removals: bool = False
    confirm_opening: bool = False
    embed: bool = True


@dataclass(frozen=True)
class Ingester:
    database: Database
    settings: Settings
    embedders: Embedders

    def sync(self, spec: SourceSpec, options: SyncOptions) -> IngestReport:
        report = self.sync_text(spec, options)
        self.embed(report, options)
        return report

    def sync_text(self, spec: SourceSpec, options: SyncOptions) -> IngestReport:
        """For one of several sources. Call `refresh_statistics` after the last."""
        report = IngestReport(source=spec.name, dry_run=options.dry_run)
        self._sync_text(spec, report, options)
        return report

    def ingest(self, spec: SourceSpec, options: SyncOptions) -> IngestReport:
        """Like `sync`, for options that a person typed: one who forgets a pattern must not publish more files."""
        known = self.database.catalog().sources.get(spec.name)
        if not known or options.confirm_opening:
            return self.sync(spec, options)
        recorded = known.spec
        kept = [f"--exclude {pattern}" for pattern in recorded.exclude if pattern not in spec.exclude]
        changes: dict[str, object] = {"owner_only": recorded.owner_only}
        if kept:
            changes["exclude"] = tuple(dict.fromkeys((*recorded.exclude, *spec.exclude)))
        if not spec.include:
            changes["include"] = recorded.include
            kept += (f"--include {pattern}" for pattern in recorded.include)
        report = self.sync(spec.model_copy(update=changes), options)
        report.notes |= {f"option kept, which --confirm-opening would drop: {option}": 1 for option in kept}
        return report

    def close_by_rules(self, reports: Mapping[SourceSpec, IngestReport], options: SyncOptions) -> None:
        """Close the pages that the rules close, before any origin is read. The sync that follows reports a failure."""
        for spec, report in reports.items() if not options.dry_run else ():
            with suppress(RedisnavError), self._text_pass(spec, report, options):
                pass

    def put(self, name: str, new_pages: Iterable[Page], progress: Progress = no_progress) -> IngestReport:
        entries = [Entry(page.path, page.path, page.model_copy) for page in new_pages]
        spec, report, options = _python_source(name), IngestReport(source=name), SyncOptions(progress=progress)
        with self._text_pass(spec, report, options) as text:
            self._register(text, SourceRecord(spec=spec))
            with patching_links(text.writer, self.settings, [ids.page_id(entry.path, name) for entry in entries]):
                text.update(entries)
        self.embed(report, options)
        return report

    def delete(self, page_id: str) -> IngestReport:
        if not ids.is_valid(page_id) or not pages.read_pages(self.database, [page_id], Guarded):
            raise NotFound(f"No page has the id {page_id!r}.")
        report = IngestReport(source=ids.source_of(page_id))
        with self._text_pass(_python_source(report.source), report, SyncOptions()) as text:
            text.writer.read_stored([page_id])
            with patching_links(text.writer, self.settings, [page_id]):
                text.writer.remove([page_id])
        self.refresh_statistics()
        return report

    def move(self, name: str, origin: str) -> None:
        """Record that a source is now read from another origin. Its pages and vectors stay."""
        with source_lock(self.database, name):
            source = recorded_source(self.database.catalog(), name)
            spec = source.spec.model_copy(update={"origin": origin})
            self.database.record_source(source.model_copy(update={"spec": spec}))

    def remove_source(self, name: str) -> IngestReport:
        keys = self.database.keys
        with source_lock(self.database, name) as guard:
            recorded_source(catalog := self.database.catalog(), name)
            writer = SourceWriter(self.database, catalog, self.embedders, guard, IngestReport(source=name))
            writer.read_stored(page_ids := pages.page_ids(self.database, [name]))
            writer.remove(page_ids)
            for key in (keys.standing(name), keys.aliases(name), keys.guides(name)):
                pages.replace_hash(self.database, key, {})
            projects.forget_source(self.database, name)
            self.refresh_statistics()
            return writer.report

    def embed(self, report: IngestReport, options: SyncOptions) -> None:
        """Make the missing vectors of the report's source, and count them there."""
        if options.dry_run:
            return
        if options.embed:
            report.embedded_chunks = self.fill_vectors(report.source, options.progress)
        self.refresh_statistics()

    def embed_pending(self, progress: Progress = no_progress) -> int:
        """Embed what any source still lacks, and return the number of chunks. A second run waits for the first."""
        self.database.catalog().require_content(self.settings.namespace)
        with embedding_lock(self.database):
            chunks = self.fill_vectors(None, progress)
            self.refresh_statistics()
        return chunks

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

    def refresh_statistics(self) -> None:
        catalog = self.database.catalog()
        is_whole = indexes.is_whole(self.database, catalog)
        if is_whole and indexes.rewrites(self.database) <= indexes.count(self.database, CHUNKS) * _HARMLESS_REWRITES:
            return
        with namespace_lock(self.database, patient=True):
            indexes.switch_generation(self.database, self.database.catalog())

    @contextmanager
    def _text_pass(self, spec: SourceSpec, report: IngestReport, options: SyncOptions) -> Iterator[TextPass]:
        """Hold the source's lock, with the pages that the rules close already closed."""
        with nullcontext(_no_guard) if options.dry_run else source_lock(self.database, spec.name) as guard:
            catalog = self.database.catalog()
            _check_origin(catalog, spec, self.settings.namespace)
            source = catalog.sources.get(spec.name) or SourceRecord(spec=spec)
            rules = RuleChange.of(source, self.settings, confirmed=options.confirm_opening)
            writer = SourceWriter(self.database, catalog, self.embedders, guard, report)
            text = TextPass(writer, rules, self.settings, options.progress)
            if spec.name in catalog.sources:
                keep_for_owner(writer, spec, self.settings)
                text.close_by_rules()
            yield text

    def _sync_text(self, spec: SourceSpec, report: IngestReport, options: SyncOptions) -> None:
        # Listed under the lock, or a slow run could overwrite a later one's pages with older ones.
        with self._text_pass(spec, report, options) as text:
            known = text.writer.catalog.sources.get(spec.name)
            if spec.origin == FROM_PYTHON:
                text.relabel()
            else:
                self._check_model(text.writer.catalog)
                self._read_origin(text, spec, options)
            if options.dry_run:
                return
            if not known and report.failed and not pages.page_ids(self.database, [spec.name]):
                projects.forget_source(self.database, spec.name)  # its name stays free
                return
            projects.note_sync(self.database, spec.name)
            if text.writer.source.links_are_stale or text.writer.source.patched_pages:
                text.writer.record(rebuild_links(self.database, text.writer.source, self.settings))

    def _read_origin(self, text: TextPass, spec: SourceSpec, options: SyncOptions) -> None:
        known = text.writer.catalog.sources.get(spec.name)
        earlier = known.spec if known else spec
        if not known and not options.confirm_opening:
            self.settings.require_access_settings()
            require_rules_beside(spec.origin, spec.name, self.settings)
        with open_source(spec, self.settings.model_copy(update={"rules": text.rules.allowed.rules})) as source:
            listing = list_privately(source, text.writer, spec, self.settings, may_open=options.confirm_opening)
            listing.notes.update(
                f"option changed: {option} was {value!r}" for option, value in earlier if value != getattr(spec, option)
            )
            undocumented = tuple(listing.undocumented)
            self._register(text, SourceRecord(spec=spec, undocumented=undocumented, found_private=listing.owner_only))
            text.sync(listing, confirm_removals=options.confirm_removals)

    def _register(self, text: TextPass, described: SourceRecord) -> None:
        """Record the source, after creating the indexes if this is the namespace's first."""
        writer, name = text.writer, described.spec.name
        self.settings.require_access_settings()
        self._check_model(writer.catalog)
        known = writer.catalog.sources.get(name)
        if known and known.model_dump(include=_DESCRIBED) == described.model_dump(include=_DESCRIBED):
            return
        source = text.rules.strictest.recorded_in(described).model_copy(update={"links_are_stale": True})
        if writer.report.dry_run:
            planned = writer.catalog if writer.catalog.revision else self.wanted(writer.catalog)
            writer.catalog = replace(planned, sources={**planned.sources, name: source})
            return
        with namespace_lock(self.database, patient=True):
            self._check_model(catalog := self.database.catalog())
            if not known and name in catalog.sources:
                raise Conflict(f"An import has just added the source {name!r}. Run the command again.")
            if not catalog.revision:
                indexes.switch_generation(self.database, self.wanted(catalog))
            writer.catalog = self.database.record_source(source)

    def fill_vectors(self, source: str | None, progress: Progress) -> int:
        """A source's lock is held only while vectors are written, so that a sync that closes pages need not wait."""
        chunks = 0
        if pending := by_usefulness(vectors.pending_pages(self.database, source)):
            self._check_model(catalog := self.database.catalog())
            embedder = self.embedders[catalog.model]
            chunks = fill_vectors(
                self.database, catalog, embedder, pending, lambda name: self._writing(name, catalog), progress
            )
        return chunks

    @contextmanager
    def _writing(self, source: str, catalog: Catalog) -> Iterator[Guard]:
        with source_lock(self.database, source, patient=True) as guard:
            if vectors.generation(self.database) != catalog.vector_generation:
                raise Conflict("A reindex has changed the model meanwhile, and has embedded these pages.")
            yield guard

    def _check_model(self, catalog: Catalog) -> None:
        catalog.check_settings(self.settings.model, self.settings.language)
        if catalog.revision and (self.settings.passage_prefix or "") != catalog.passage_prefix:
            raise Conflict(
                f"The index was built with the passage_prefix {catalog.passage_prefix!r}. Set that, or run "
                "`redisnav reindex` to rebuild it with the present one."
            )


def source_spec(**fields: object) -> SourceSpec:
    try:
        return SourceSpec.model_validate(fields)
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None


def recorded_source(catalog: Catalog, name: str) -> SourceRecord:
    if name not in catalog.sources:
        raise NotFound(f"No source is named {name!r}. The sources are: {', '.join(map(repr, catalog.sources))}.")
    return catalog.sources[name]


def _python_source(name: str) -> SourceSpec:
    return source_spec(origin=FROM_PYTHON, name=name, format="python")


def _check_origin(catalog: Catalog, spec: SourceSpec, namespace: str) -> None:
    if (known := catalog.sources.get(spec.name)) and known.spec.origin != spec.origin:
        holder = f"source {spec.name}" if spec.name else "unnamed source"
        raise Conflict(
            f"The {holder} of the namespace {namespace} comes from {known.spec.origin}. To add "
            f"{spec.origin} beside it, give it a --name of its own. If the source has moved there, pass --moved."
        )


def _no_guard() -> None:
    pass

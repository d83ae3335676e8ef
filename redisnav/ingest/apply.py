"""Carrying out a plan for one source. After any step, running the sync again ends as a clean run would."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from redisnav import ids
from redisnav.access import labels
from redisnav.errors import InvalidInput
from redisnav.ingest.page_records import rights_of
from redisnav.ingest.plan import Plan, Write
from redisnav.ingest.report import IngestReport
from redisnav.ingest.splitting import split_pages
from redisnav.models.loading import Embedders
from redisnav.records import ANONYMOUS, Policy
from redisnav.store import pages, vectors
from redisnav.store.catalog import Catalog, SourceRecord
from redisnav.store.database import Database
from redisnav.store.locks import Guard
from redisnav.store.pages import ManifestEntry
from redisnav.store.views import PageState
from redisnav.store.written import ReadyPage


@dataclass
class SourceWriter:
    """Makes changes to one source's pages, and reports them. In a dry run it only reports."""

    database: Database
    catalog: Catalog
    embedders: Embedders
    guard: Guard
    report: IngestReport
    stored: dict[str, PageState] = field(default_factory=dict)
    """The pages that were asked for with `read_stored`, as they are now."""
    manifest: dict[str, ManifestEntry] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._changed = set(self.report.changed)

    @property
    def source(self) -> SourceRecord:
        return self.catalog.sources[self.report.source]

    def read_stored(self, page_ids: Iterable[str]) -> None:
        unread = (page_id for page_id in page_ids if page_id not in self.stored and ids.is_valid(page_id))
        self.stored |= pages.read_pages(self.database, unread, PageState)

    def record(self, source: SourceRecord) -> None:
        if source != self.source and not self.report.dry_run:
            self.guard()
            self.catalog = self.database.record_source(source)

    def close(self, plan: Plan) -> None:
        self.remove(plan.withdraw)
        self.relabel({page_id: policy for page_id, policy in plan.close.items() if page_id in self.stored})

    def relabel(self, policies: Mapping[str, Policy]) -> None:
        for page_id, policy in policies.items():
            page, rights = self.stored[page_id], rights_of(page_id, policy)
            if rights.policy != page.policy:
                page.policy, page.digest = rights.policy, ids.digest(page.digest, rights.policy)
                self._report_changed(page_id)
                if self._may_write():
                    self._announce(policy)
                    pages.relabel_page(self.database, rights, page.digest)

    def write(self, writes: Iterable[Write], expected: int, on_page: Callable[[], None]) -> None:
        """`writes` is consumed as the work goes on. `expected` is its length, or an upper bound."""
        if not expected:
            return
        embedder = self.embedders[self.catalog.model]
        digests = {page_id: page.digest for page_id, page in self.stored.items()}
        language, keywords_only = self.catalog.language, self.source.spec.keywords_only
        with split_pages(writes, expected, embedder, language, digests, keywords_only=keywords_only) as results:
            for write, ready in results:
                if isinstance(ready, InvalidInput):
                    self.report.failed[write.loaded.origin] = str(ready)
                else:
                    self._write(write, ready)
                on_page()

    def remove(self, page_ids: Iterable[str]) -> None:
        for page_id in page_ids:
            if self.stored.pop(page_id, None):
                self.report.removed.append(page_id)
            if page_id in self._changed:
                self.report.changed.remove(page_id)
            if self._may_write():
                pages.remove_page(self.database, page_id)

    def _write(self, write: Write, ready: ReadyPage) -> None:
        page_id, old = write.page_id, self.stored.get(write.page_id)
        noted = ManifestEntry(write.loaded.origin, write.loaded.stamp, ready.digest)
        if noted != self.manifest.get(page_id) and not self.report.dry_run:
            self.guard()
            pages.note_in_manifest(self.database, page_id, noted)
        if old and old.digest == ready.digest:
            self.report.unchanged += 1
            return
        self._report_changed(page_id) if old else self.report.added.append(page_id)
        if self._may_write():
            self._announce(write.policy)
            old_keys = pages.record_keys(self.database, page_id) if old else []
            wanted = {record.embedded for record in ready.records if record.embedded}
            pages.write_page(
                self.database,
                self.catalog,
                ready,
                old_keys,
                vectors.known(self.database, self.catalog, wanted, old_keys),
            )

    def _report_changed(self, page_id: str) -> None:
        if page_id not in self._changed:
            self._changed.add(page_id)
            self.report.changed.append(page_id)

    def _may_write(self) -> bool:
        if self.report.dry_run:
            return False
        self.guard()
        if not self.source.links_are_stale:
            self.record(self.source.model_copy(update={"links_are_stale": True}))
        return True

    def _announce(self, policy: Policy) -> None:
        """Readers must know of a page's conditions before it is there, or their queries would not filter on them."""
        tag = labels.conditions_tag(policy)
        if not labels.admits(policy, ANONYMOUS, {}) and tag not in self.catalog.conditions:
            self.catalog = self.database.change_catalog({f"conditions:{tag}": labels.policy_json(policy.conditions)})

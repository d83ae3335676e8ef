"""Carrying out a plan for one source. After any step, running the sync again ends as a clean run would."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from redisnav import ids
from redisnav.access import labels
from redisnav.config.settings import DEFAULT_MODEL
from redisnav.ecosystems.origin import package_of
from redisnav.errors import InvalidInput
from redisnav.ingest.page_records import rights_of
from redisnav.ingest.plan import Plan, Write
from redisnav.ingest.report import IngestReport
from redisnav.ingest.splitting import Cutting, Split, split_pages
from redisnav.models.loading import Embedders
from redisnav.records import ANONYMOUS, Policy
from redisnav.store import pages, vectors
from redisnav.store.catalog import Catalog, SourceRecord
from redisnav.store.database import Database
from redisnav.store.locks import Guard
from redisnav.store.pages import ManifestEntry
from redisnav.store.views import PageState
from redisnav.store.written import ReadyPage

_RECORDS_A_BATCH = 200
_SECONDS_A_BATCH = 1.0  # what a slow site has given is stored without waiting for more
_PAGES_REMOVED_AT_ONCE = 25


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
        spec, model = self.source.spec, self.catalog.model
        cutting = Cutting(self.embedders.window(model), self.catalog.language, spec.keywords_only)
        digests = {page_id: page.digest for page_id, page in self.stored.items()}
        # A package's pages take longer to load than to cut, so whole packages go to other processes instead.
        in_pool = model == DEFAULT_MODEL and not package_of(spec.origin)
        with split_pages(writes, expected if in_pool else 0, cutting, digests) as results:
            for batch in _batches(results):
                self._write(batch)
                for _ in batch:
                    on_page()

    def remove(self, page_ids: Iterable[str]) -> None:
        for batch in pages.batched(page_ids, _PAGES_REMOVED_AT_ONCE):
            for page_id in batch:
                if self.stored.pop(page_id, None):
                    self.report.removed.append(page_id)
                if page_id in self._changed:
                    self.report.changed.remove(page_id)
            if self._may_write():
                pages.remove_pages(self.database, self.report.source, batch)

    def _write(self, batch: Sequence[tuple[Write, Split]]) -> None:
        noted: dict[str, ManifestEntry] = {}
        changed: list[tuple[Write, ReadyPage]] = []
        for write, ready in batch:
            if isinstance(ready, InvalidInput):
                self.report.failed[write.loaded.origin] = str(ready)
                continue
            entry = ManifestEntry(write.loaded.origin, write.loaded.stamp, ready.digest)
            if entry != self.manifest.get(write.page_id):
                noted[write.page_id] = entry
            if self._report_write(ready):
                changed.append((write, ready))
        if not self.report.dry_run:
            self.guard()
            pages.note_in_manifest(self.database, self.report.source, noted)
        if changed and self._may_write():
            for policy in {write.policy for write, _ in changed}:
                self._announce(policy)
            self._store([ready for _, ready in changed])

    def _store(self, ready: Sequence[ReadyPage]) -> None:
        old_keys = pages.record_keys(self.database, (page.page_id for page in ready if page.page_id in self.stored))
        wanted = {digest for page in ready for digest in page.embedded}
        known = vectors.known(self.database, self.catalog, wanted, list(chain.from_iterable(old_keys.values())))
        pages.write_pages(self.database, self.catalog, ready, old_keys, known)

    def _report_write(self, ready: ReadyPage) -> bool:
        """Whether the page differs from its stored copy."""
        old = self.stored.get(ready.page_id)
        if not old:
            self.report.added.append(ready.page_id)
        elif old.digest != ready.digest:
            self._report_changed(ready.page_id)
        else:
            self.report.unchanged += 1
            return False
        return True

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
        if policy.confluence_space and not self.source.has_wiki_pages:
            self.record(self.source.model_copy(update={"has_wiki_pages": True}))
        tag = labels.conditions_tag(policy)
        if not labels.admits(policy, ANONYMOUS, {}) and tag not in self.catalog.conditions:
            self.catalog = self.database.change_catalog({f"conditions:{tag}": labels.policy_json(policy.conditions)})


def _batches(results: Iterable[tuple[Write, Split]]) -> Iterator[list[tuple[Write, Split]]]:
    """Enough pages for a round trip to cost little, and few enough that searches do not wait long for Redis."""
    batch: list[tuple[Write, Split]] = []
    records, started = 0, time.monotonic()
    for write, ready in results:
        batch.append((write, ready))
        records += 1 + (len(ready.records) if isinstance(ready, ReadyPage) else 0)
        if records >= _RECORDS_A_BATCH or time.monotonic() - started > _SECONDS_A_BATCH:
            yield batch
            batch, records, started = [], 0, time.monotonic()
    if batch:
        yield batch

"""The text pass: bringing one source's stored pages in line with its listing.

Each step leaves a state from which running again ends as a clean run would.
"""

from collections import Counter, defaultdict
from importlib.metadata import version

from redisnav import ids
from redisnav.access import labels
from redisnav.errors import InvalidInput, MalformedAccess, RedisnavError
from redisnav.ingest.report import IngestReport, Progress
from redisnav.ingest.rows import page_rows
from redisnav.models.embedder import Embedders
from redisnav.records import ANONYMOUS, Policy, SourceSpec
from redisnav.settings import Settings
from redisnav.sources.base import Entry, Listing
from redisnav.store import pages
from redisnav.store.catalog import Catalog
from redisnav.store.database import Database
from redisnav.store.locks import Guard
from redisnav.store.pages import ManifestEntry

_ALWAYS_REMOVABLE = 3  # in a small source, a few pages are a large share


class TextPass:
    def __init__(
        self,
        database: Database,
        catalog: Catalog,
        settings: Settings,
        embedders: Embedders,
        spec: SourceSpec,
        guard: Guard,
        *,
        dry_run: bool = False,
    ) -> None:
        self.report = IngestReport(source=spec.name, dry_run=dry_run)
        self._database = database
        self._catalog = catalog
        self._settings = settings
        self._embedders = embedders
        self._source = spec.name
        self._guard = guard
        self._recipe = ids.digest(version("redisnav"), catalog.model, spec.model_dump_json(), repr(settings.rules))
        self._manifest: dict[str, ManifestEntry] = {}
        self._stored: dict[str, dict[str, str]] = {}
        self._has_written = False

    def sync(self, listing: Listing, progress: Progress, *, confirm_removals: bool) -> None:
        self._manifest = pages.read_manifest(self._database, self._source)
        self._read_stored(list(self._manifest))
        listed = self._apply(listing.entries, progress)
        by_origin = {entry.origin: page_id for page_id, entry in self._manifest.items()}
        for origin, error in listing.failed.items():
            self._fail(origin, by_origin.get(origin), error)
        kept = listed | {by_origin.get(origin) for origin in listing.failed}
        gone = [page_id for page_id in self._manifest if page_id not in kept]
        allowed = max(_ALWAYS_REMOVABLE, self._settings.limits.removal_share * len(self._stored))
        if not listing.complete:
            self.report.notes["pages kept because the listing was incomplete"] = len(gone)
        elif len(gone) > allowed and not confirm_removals:
            self.report.held_back = gone
        else:
            for page_id in gone:
                self._remove(page_id)
        self.report.skipped = dict(Counter(listing.skipped.values()).most_common())
        self.report.notes |= listing.notes
        if listing.undocumented:
            self.report.notes["commands with no page, reported as undocumented"] = len(listing.undocumented)

    def update(self, entries: list[Entry], progress: Progress) -> None:
        """Write these pages, and leave the source's others alone."""
        self._read_stored([ids.page_id(entry.path, self._source) for entry in entries])
        self._apply(entries, progress)

    def remove(self, page_ids: list[str]) -> None:
        self._read_stored(page_ids)
        for page_id in page_ids:
            self._remove(page_id)

    def _read_stored(self, page_ids: list[str]) -> None:
        self._stored = dict(pages.read_pages(self._database, page_ids, ("digest", "policy")))

    def _apply(self, entries: list[Entry], progress: Progress) -> set[str]:
        by_id: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            by_id[ids.page_id(entry.path, self._source)].append(entry)
        for done, (page_id, claimants) in enumerate(by_id.items(), start=1):
            if len(claimants) == 1:
                self._apply_one(page_id, claimants[0])
            else:
                names = " and ".join(entry.origin for entry in claimants)
                for entry in claimants:
                    self._fail(entry.origin, page_id, InvalidInput(f"{names} have the same id, {page_id}; rename one"))
            progress("Reading", done, len(by_id))
        return set(by_id)

    def _apply_one(self, page_id: str, entry: Entry) -> None:
        stored_digest = self._stored.get(page_id, {}).get("digest", "")
        stamp = entry.stamp and ids.digest(entry.stamp, self._recipe)
        if stamp and self._manifest.get(page_id) == ManifestEntry(entry.origin, stamp, stored_digest):
            self.report.unchanged += 1
            return
        embedder = self._embedders[self._catalog.model]
        try:
            page = entry.load()
            policy = labels.policy_of(page, self._source, self._settings)
            rows = page_rows(page, self._source, policy, embedder)
        except RedisnavError as error:
            self._fail(entry.origin, page_id, error)
            return
        except UnicodeEncodeError:
            self._fail(entry.origin, page_id, InvalidInput("its name or text is not valid Unicode"))
            return
        noted = ManifestEntry(entry.origin, stamp, rows[0].fields["digest"])
        if noted != self._manifest.get(page_id) and not self.report.dry_run:
            self._guard()
            pages.note_in_manifest(self._database, page_id, noted)
        if noted.digest == stored_digest:
            self.report.unchanged += 1
            return
        (self.report.changed if stored_digest else self.report.added).append(page_id)
        if self._may_write():
            self._register(policy)
            pages.write_page(self._database, self._catalog, rows)

    def _fail(self, origin: str, page_id: str | None, error: RedisnavError) -> None:
        """The old copy stays, unless its rights may be wider than those now meant."""
        self.report.failed[origin] = str(error)
        if page_id in self._stored:
            old_rules = labels.parse_policy(self._stored[page_id]["policy"]).rules
            new_rules = labels.rules_for(ids.path_of(page_id), self._source, self._settings)
            if isinstance(error, MalformedAccess) or old_rules != new_rules:
                self.report.failed[origin] += "; its old copy is withdrawn"
                self._remove(page_id)

    def _remove(self, page_id: str) -> None:
        if self._stored.pop(page_id, None):
            self.report.removed.append(page_id)
        if self._may_write():
            pages.remove_page(self._database, page_id)

    def _may_write(self) -> bool:
        if self.report.dry_run:
            return False
        self._guard()
        if not self._has_written:
            self._has_written = True
            source = self._catalog.sources[self._source].model_copy(update={"links_are_stale": True})
            self._catalog = self._database.record_source(source)
        return True

    def _register(self, policy: Policy) -> None:
        tag = labels.conditions_tag(policy)
        if not labels.admits(policy, ANONYMOUS, {}) and tag not in self._catalog.conditions:
            self._catalog = self._database.change_catalog({f"conditions:{tag}": labels.policy_json(policy.conditions)})

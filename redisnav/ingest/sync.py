"""The text pass: bringing one source's stored pages in line with its listing.

Each step leaves a state from which running again ends as a clean run would.
"""

from collections import Counter, defaultdict
from importlib.metadata import version

from redisnav import ids
from redisnav.access import labels
from redisnav.errors import InvalidInput, MalformedAccess, RedisnavError
from redisnav.ingest.page_records import rights_of, whole_page
from redisnav.ingest.report import IngestReport, Progress
from redisnav.models.embedder import Embedders
from redisnav.records import ANONYMOUS, Access, Policy, SourceSpec
from redisnav.settings import Settings
from redisnav.sources.base import Entry, Listing
from redisnav.store import pages
from redisnav.store.catalog import FORMAT, Catalog
from redisnav.store.database import Database
from redisnav.store.locks import Guard
from redisnav.store.pages import ManifestEntry
from redisnav.store.views import PageState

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
        self._source, self._origin = spec.name, spec.origin
        self._guard = guard
        self._rights = labels.rights_digest(spec.name, settings)
        self._recipe = ids.digest(version("redisnav"), str(FORMAT), catalog.model, spec.model_dump_json(), self._rights)
        self._manifest: dict[str, ManifestEntry] = {}
        self._stored: dict[str, PageState] = {}
        self._closed_arrivals: set[str] = set()
        """The sketches of the pages that this run has added and that are not public."""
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
        if not (listing.entries or listing.failed or confirm_removals):
            self.report.failed[self._origin] = "no page to index; check the path, --format, --include and --exclude"
            allowed = 0
        if not listing.complete or (len(gone) > allowed and not confirm_removals):
            # A page that has moved behind a restriction must not stay open at its old address.
            moved = {page_id for page_id, page in self._stored.items() if page.sketch in self._closed_arrivals}
            staying = [page for page in gone if page not in moved]
            gone = sorted(set(gone).difference(staying))
            if listing.complete:
                self.report.held_back = staying
            else:
                self.report.notes["pages kept because the listing was incomplete"] = len(staying)
        for page_id in gone:
            self._remove(page_id)
        self._bring_rights_up_to_date()
        self._note_idle_rules(listed)
        self.report.skipped = dict(Counter(listing.skipped.values()).most_common())
        self.report.notes |= listing.notes
        if listing.undocumented:
            self.report.notes["commands with no page, reported as undocumented"] = len(listing.undocumented)

    def update(self, entries: list[Entry], progress: Progress) -> None:
        """Write these pages, and leave the source's others alone."""
        self._read_stored([ids.page_id(entry.path, self._source) for entry in entries])
        self._apply(entries, progress)

    def refresh_rights(self) -> None:
        """All that a sync can do for a source that has no origin to read."""
        self._read_stored(pages.page_ids(self._database, [self._source]))
        self.report.unchanged = len(self._stored)
        self._bring_rights_up_to_date()
        self.report.unchanged -= len(self.report.changed)
        self._note_idle_rules(set(self._stored))

    def remove(self, page_ids: list[str]) -> None:
        self._read_stored(page_ids)
        for page_id in page_ids:
            self._remove(page_id)

    def _read_stored(self, page_ids: list[str]) -> None:
        page_ids = [page_id for page_id in page_ids if ids.is_valid(page_id)]
        self._stored = pages.read_pages(self._database, page_ids, PageState)

    def _apply(self, entries: list[Entry], progress: Progress) -> set[str]:
        by_id: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            by_id[ids.page_id(entry.path, self._source)].append(entry)
        for done, (page_id, claimants) in enumerate(by_id.items(), start=1):
            if len(claimants) == 1:
                self._apply_one(page_id, claimants[0])
            else:
                names = " and ".join(entry.origin for entry in claimants)
                kind = MalformedAccess if any(map(_may_have_rights, claimants)) else InvalidInput
                for entry in claimants:
                    self._fail(entry.origin, page_id, kind(f"{names} have the same id, {page_id}; rename one"))
            progress("Reading", done, len(by_id))
        return set(by_id)

    def _apply_one(self, page_id: str, entry: Entry) -> None:
        stored_digest = self._stored[page_id].digest if page_id in self._stored else ""
        stamp = entry.stamp and ids.digest(entry.stamp, self._recipe)
        if stamp and self._manifest.get(page_id) == ManifestEntry(entry.origin, stamp, stored_digest):
            self.report.unchanged += 1
            return
        embedder = self._embedders[self._catalog.model]
        access = Access()
        try:
            access = (page := entry.load()).access
            own = Policy(own=access, confluence_space=page.confluence_space)
            whole = whole_page(
                page, self._source, policy := labels.with_settings(own, page_id, self._settings), embedder
            )
        except (RedisnavError, UnicodeEncodeError) as error:
            cause = error if isinstance(error, RedisnavError) else InvalidInput("its name or text is not valid Unicode")
            self._fail(entry.origin, page_id, cause if access == Access() else MalformedAccess(str(cause)))
            return
        noted = ManifestEntry(entry.origin, stamp, whole.digest)
        if noted != self._manifest.get(page_id) and not self.report.dry_run:
            self._guard()
            pages.note_in_manifest(self._database, page_id, noted)
        if noted.digest == stored_digest:
            self.report.unchanged += 1
            return
        (self.report.changed if stored_digest else self.report.added).append(page_id)
        if not stored_digest and whole.page.sketch and not labels.admits(policy, ANONYMOUS, {}):
            self._closed_arrivals.add(whole.page.sketch)
        self._stored[page_id] = PageState(
            page_id=page_id, digest=whole.digest, policy=whole.inherited.policy, sketch=""
        )
        if self._may_write():
            self._register(policy)
            pages.write_page(self._database, self._catalog, whole)

    def _fail(self, origin: str, page_id: str | None, error: RedisnavError) -> None:
        """The old copy stays, unless its rights may be wider than those now meant."""
        self.report.failed[origin] = str(error)
        if page_id in self._stored and isinstance(error, MalformedAccess):
            self.report.failed[origin] += "; its old copy is withdrawn"
            self._remove(page_id)

    def _bring_rights_up_to_date(self) -> None:
        """For stored pages that were not loaded anew: they failed, are held back, or came from Python."""
        for page_id, page in self._stored.items():
            old = labels.parse_policy(page.policy)
            if (policy := labels.with_settings(old, page_id, self._settings)) != old:
                self.report.changed.append(page_id)
                if self._may_write():
                    self._register(policy)
                    rights = rights_of(page_id, policy)
                    pages.relabel_page(self._database, rights, ids.digest(page.digest, rights.policy))
        if not self.report.dry_run and (source := self._catalog.sources[self._source]).rights != self._rights:
            self._catalog = self._database.record_source(source.model_copy(update={"rights": self._rights}))

    def _note_idle_rules(self, page_ids: set[str]) -> None:
        used = {rule.path for page_id in page_ids for rule in labels.matching_rules(page_id, self._settings)}
        for rule in self._settings.rules:
            if (rule.source == self._source or rule.source not in self._catalog.sources) and rule.path not in used:
                self.report.notes[f"rule that matches no page here: {rule.path}"] = 1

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
        """Readers and later syncs must know of a page's rights before it is there."""
        source = self._catalog.sources[self._source]
        if not set(labels.guarding_settings(policy)) <= set(source.guarded_by):
            guarded_by = tuple(sorted({*source.guarded_by, *labels.guarding_settings(policy)}))
            self._catalog = self._database.record_source(source.model_copy(update={"guarded_by": guarded_by}))
        tag = labels.conditions_tag(policy)
        if not labels.admits(policy, ANONYMOUS, {}) and tag not in self._catalog.conditions:
            self._catalog = self._database.change_catalog({f"conditions:{tag}": labels.policy_json(policy.conditions)})


def _may_have_rights(entry: Entry) -> bool:
    try:
        return entry.load().access != Access()
    except RedisnavError as error:
        return isinstance(error, MalformedAccess)

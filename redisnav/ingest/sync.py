"""The text pass: bringing one source's stored pages in line with its rules and its listing."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from itertools import count

from redisnav import ids
from redisnav.access.rules import RuleChange, RuleSet, rule_paths
from redisnav.config.settings import Settings
from redisnav.errors import Conflict, Forbidden, MalformedAccess
from redisnav.ingest import plan as planning
from redisnav.ingest.apply import SourceWriter
from redisnav.ingest.findings import Failure, Findings, entries_by_id, read_entries
from redisnav.ingest.plan import Plan, Write
from redisnav.ingest.report import Progress
from redisnav.listing import Entry, Listing
from redisnav.store import pages
from redisnav.store.catalog import FORMAT

_ALWAYS_REMOVABLE = 3  # in a small source, a few pages are a large share
_PAGES_NAMED = 10


@dataclass
class TextPass:
    writer: SourceWriter
    rules: RuleChange
    settings: Settings
    progress: Progress

    def __post_init__(self) -> None:
        self._report = self.writer.report
        self._name = self._report.source

    def close_by_rules(self) -> None:
        """Store the rules, and close what they close. It needs only Redis, so it comes before all else."""
        source = self.writer.source
        ruled = self.rules.strictest.recorded_in(source)
        if source.rules_are_pending or RuleSet.stored(source).digest != self.rules.strictest.digest:
            self.writer.record(ruled.model_copy(update={"rules_are_pending": True}))
            self._read_all_stored()
            self.writer.relabel(planning.closed_by_rules(self.writer.stored, self.rules.strictest))
        self.writer.record(
            self.rules.strictest.recorded_in(self.writer.source).model_copy(update={"rules_are_pending": False})
        )

    def sync(self, listing: Listing, *, confirm_removals: bool) -> None:
        self._read_all_stored()
        entries, is_empty = entries_by_id(listing.entries, self._name), not (listing.entries or listing.failed)
        share = max(_ALWAYS_REMOVABLE, self.settings.limits.removal_share * len(self.writer.stored))
        if is_empty and not confirm_removals:
            cause = "no page to index; check the path, --format, --include and --exclude"
            self._report.failed[self.writer.source.spec.origin] = cause
        kept: list[str] = []
        if self.writer.manifest or self.rules.kept:
            kept = self._plan_and_apply(entries, listing, math.inf if confirm_removals else 0 if is_empty else share)
        else:
            self._report.failed |= {origin: str(cause) for origin, cause in listing.failed.items()}
            self._write_as_read(entries)
        self._finish(all_pages_were_seen=not kept)
        self._report.skipped = dict(Counter(listing.skipped.values()).most_common())
        self._report.notes |= listing.notes
        self._report.is_complete = listing.complete
        if listing.undocumented:
            self._report.notes["commands with no page, reported as undocumented"] = len(listing.undocumented)

    def update(self, new_entries: list[Entry]) -> None:
        """Write these pages, and leave the source's others alone. Stored rules hold, whatever the settings say."""
        entries = entries_by_id(new_entries, self._name)
        self.writer.read_stored(entries)
        found = read_entries(entries.items(), {}, self.writer.stored, "")
        plan = planning.plan_writes(self.writer.stored, found, self.rules)
        if plan.unconfirmed:
            self._report.notes[f"pages closed by {', '.join(self.rules.kept)}"] = len(plan.unconfirmed)
            plan.unconfirmed = []
        self._apply(plan, found, len(entries))

    def relabel(self) -> None:
        """All that a sync can do for a source that has no origin to read."""
        self._read_all_stored()
        self._apply(planning.plan_relabelling(self.writer.stored, self.rules), Findings(), 0)
        self._report.unchanged = len(self.writer.stored) - len(self._report.changed)
        self._finish(all_pages_were_seen=True)

    def _read_all_stored(self) -> None:
        self.writer.manifest = pages.read_manifest(self.writer.database, self._name)
        self.writer.read_stored(self.writer.manifest)

    def _plan_and_apply(self, entries: dict[str, list[Entry]], listing: Listing, max_removals: float) -> list[str]:
        """Return the pages that have left the listing, and are kept."""
        found = self._compare(entries, listing)
        plan = planning.plan_sync(self.writer.stored, self.writer.manifest, found, self.rules, max_removals)
        surely_gone = {page_id for page_id in plan.keep if ids.path_of(page_id).startswith(listing.certain_folders)}
        plan.remove += sorted(surely_gone)
        plan.keep = [page_id for page_id in plan.keep if page_id not in surely_gone]
        self._apply(plan, found, len(entries))
        if listing.complete:
            self._report.held_back = plan.keep
        else:
            self._report.notes["pages kept because the listing was incomplete"] = len(plan.keep)
        if closed := len(plan.close.keys() & set(plan.keep)):
            self._report.notes["kept pages that are closed, since they may have moved behind a restriction"] = closed
        return plan.keep

    def _compare(self, entries: dict[str, list[Entry]], listing: Listing) -> Findings:
        def with_progress() -> Iterator[tuple[str, list[Entry]]]:
            for done, entry in enumerate(entries.items(), start=1):
                yield entry
                self.progress("Comparing", done, len(entries))

        stored, manifest = self.writer.stored, self.writer.manifest
        found = read_entries(with_progress(), manifest, stored, self._recipe())
        by_origin = {entry.origin: page_id for page_id, entry in manifest.items()}
        found.failed |= {origin: Failure(by_origin.get(origin), cause) for origin, cause in listing.failed.items()}
        included = {file for page_id in stored.keys() - found.unchanged for file in stored[page_id].includes}
        found.file_rights = {file: listing.rights_of_file(file) for file in included}
        gone = manifest.keys() - found.page_ids
        found.now_private = {page_id for page_id in gone if listing.rights_of_file(manifest[page_id].origin).hidden}
        found.is_complete = listing.complete
        return found

    def _apply(self, plan: Plan, found: Findings, total: int) -> None:
        self._report_findings(found, plan)
        just_closed = set(self._report.changed)
        self.writer.close(plan)
        if plan.unconfirmed:
            self._refuse(plan.unconfirmed)
        writes = [*plan.write, *plan.open]
        done = count(total - len(writes) + 1)
        self.writer.write(writes, len(writes), lambda: self.progress("Reading", next(done), total))
        self.writer.relabel(plan.reopen)
        self.writer.remove(plan.remove)
        if total and not writes:
            self.progress("Reading", total, total)
        opened = (write.page_id for write in plan.open if write.loaded.origin not in self._report.failed)
        self._report.opened = sorted({*opened, *plan.reopen, *plan.unconfirmed} - just_closed)

    def _write_as_read(self, entries: dict[str, list[Entry]]) -> None:
        """With no stored page there is nothing to close or remove, so each page is written as it is read."""
        done, recipe = count(1), self._recipe()

        def on_page() -> None:
            self.progress("Reading", next(done), len(entries))

        def writes() -> Iterator[Write]:
            for entry in entries.items():
                found = read_entries([entry], {}, {}, recipe)
                self._report_findings(found, plan := planning.plan_writes({}, found, self.rules))
                yield from plan.write
                if not plan.write:
                    on_page()

        self.writer.write(writes(), len(entries), on_page)

    def _report_findings(self, found: Findings, plan: Plan) -> None:
        self._report.unchanged += len(found.unchanged)
        for origin, (page_id, cause) in found.failed.items():
            is_withdrawn = page_id in plan.withdraw and isinstance(cause, MalformedAccess)
            self._report.failed[origin] = f"{cause}; its old copy is withdrawn" if is_withdrawn else str(cause)
            if page_id in plan.close and isinstance(cause, Forbidden):
                self._report.failed[origin] += "; its old copy is closed until it can be read again"

    def _refuse(self, page_ids: list[str]) -> None:
        named = ", ".join(page_ids[:_PAGES_NAMED]) + (", …" if page_ids[_PAGES_NAMED:] else "")
        refusal = (
            f"These settings lack {' and '.join(self.rules.kept)}, so {len(page_ids):,} closed "
            f"page{'s' * (len(page_ids) > 1)} would be opened: {named}. Run this beside the redisnav.toml that closed "
            "them, or set REDISNAV_CONFIG. To open them, pass --confirm-opening."
        )
        if not self._report.dry_run:
            raise Conflict(refusal)
        self._report.failed[self.writer.source.spec.origin] = refusal

    def _finish(self, *, all_pages_were_seen: bool) -> None:
        """Every page has its new rights, so the rules that were dropped can be forgotten."""
        source = self.rules.allowed.recorded_in(self.writer.source)
        self.writer.record(source.model_copy(update={"rights": ""}) if all_pages_were_seen else source)
        self._note_idle_rules()

    def _note_idle_rules(self) -> None:
        if not self.settings.rules:
            return
        self.writer.read_stored(self._report.added)
        paths = [rule_paths(page_id, page.file_paths) for page_id, page in self.writer.stored.items()]
        paths += (rule_paths(page_id, ()) for page_id in self._report.added)  # a dry run has not stored them
        used = {rule.path for some in paths for rule in self.rules.allowed.matching(some)}
        sources = self.writer.catalog.sources
        for rule in self.settings.rules:
            if (rule.covers(self._name) or not any(map(rule.covers, sources))) and rule.path not in used:
                self._report.notes[f"rule that matches no page here: {rule.path}"] = 1

    def _recipe(self) -> str:
        spec, model = self.writer.source.spec.model_dump_json(), self.writer.catalog.model
        return ids.digest(version("redisnav"), str(FORMAT), model, spec, self.rules.allowed.digest)

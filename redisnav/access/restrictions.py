"""What closes pages besides their stored labels: a source that is the owner's alone, and rules that no sync has stored.

Both are applied when a page is read. So they hold at once, need no right to write, and change nothing for a process
that has other settings.
"""

from collections.abc import Iterable
from typing import NamedTuple

from redisnav import ids
from redisnav.access import labels
from redisnav.access.rules import RuleSet, rule_paths, rules_for
from redisnav.config.settings import Settings
from redisnav.records import Caller, Policy
from redisnav.store import pages
from redisnav.store.catalog import Catalog, SourceRecord
from redisnav.store.database import Database
from redisnav.store.query import Filter
from redisnav.store.views import PageState


class Restriction(NamedTuple):
    owner_only: bool = False
    policy: Policy = Policy()


class SourceRestrictions(NamedTuple):
    whole: Restriction = Restriction()
    """For each page that `by_page` lacks."""
    by_page: dict[str, Restriction] = {}


_NONE = SourceRestrictions()


class Restrictions:
    """For one revision of the catalog. A source's pages are read when it is first asked about, and only if need be."""

    def __init__(self, database: Database, settings: Settings, catalog: Catalog) -> None:
        self._database = database
        self._settings = settings
        self._catalog = catalog
        self._by_source: dict[str, SourceRestrictions] = {}

    def hold_for(self, catalog: Catalog) -> bool:
        """Whether they can be used again. A source that is being written gains pages without a new revision."""
        read = [name for name, found in self._by_source.copy().items() if found.by_page]
        is_same = catalog.revision == self._catalog.revision
        return is_same and not any(catalog.sources[name].links_are_stale for name in read)

    def apply_to(self, source: str) -> bool:
        return self._of_source(source) != _NONE

    def keep_all_from(self, source: str, caller: Caller) -> bool:
        """Whether a source is the owner's alone, with no page that a rule opens to this caller."""
        if caller.is_owner:
            return False
        whole, by_page = self._of_source(source)
        return whole.owner_only and not any(self.admit(one, caller) for one in set(by_page.values()))

    def of_page(self, page_id: str) -> Restriction:
        found = self._of_source(ids.source_of(page_id))
        return found.by_page.get(page_id, found.whole)

    def admit(self, restriction: Restriction, caller: Caller) -> bool:
        if restriction.owner_only and not caller.is_owner:
            return False
        return labels.admits(restriction.policy, caller, self._settings.categories)

    def filter(self, sources: Iterable[str], caller: Caller) -> Filter:
        """Leaves out the records of these sources that are closed to the caller."""
        closed_sources: list[str] = []
        closed_pages: list[str] = []
        exempt_pages: list[str] = []
        for source in filter(self.apply_to, sources):
            whole, by_page = self._of_source(source)
            verdicts = {one: self.admit(one, caller) for one in {whole, *by_page.values()}}
            opened = [page_id for page_id, one in by_page.items() if verdicts[one]]
            if 2 * len(opened) > len(by_page):  # the query names whichever pages are fewer
                closed_pages += (page_id for page_id, one in by_page.items() if not verdicts[one])
            elif by_page or not verdicts[whole]:
                closed_sources.append(source)
                exempt_pages += opened
        in_closed_source = Filter.any_of("source", closed_sources) & ~Filter.any_of("page_id", exempt_pages)
        return ~in_closed_source & ~Filter.any_of("page_id", closed_pages)

    def _of_source(self, name: str) -> SourceRestrictions:
        if name not in self._by_source:
            source = self._catalog.sources.get(name)
            self._by_source[name] = self._find(source) if source else _NONE
        return self._by_source[name]

    def _find(self, source: SourceRecord) -> SourceRestrictions:
        name = source.spec.name
        configured = RuleSet.configured(name, self._settings)
        closing = configured.joined(rules_for(name, self._settings.untrusted_rules)).not_applied_to(source)
        # A rule for all sources was written to close pages, so only one that names this source opens any.
        opening = RuleSet(tuple(rule for rule in configured.rules if rule.source is not None))
        is_private = source.is_owner_only
        if not closing.rules and not (is_private and opening.rules):
            return SourceRestrictions(Restriction(is_private))
        stored = pages.read_pages(self._database, pages.page_ids(self._database, [name]), PageState)
        by_page = {}
        for page_id, page in stored.items():
            files = [rule_paths(page_id, page.file_paths), *page.includes.values()]
            by_page[page_id] = Restriction(
                owner_only=is_private and not all(map(opening.matching, files)),
                policy=Policy(rules=closing.labels_for(path for paths in files for path in paths)),
            )
        # A page that has arrived since then gets every rule.
        strictest = Restriction(is_private, Policy(rules=tuple(rule.access for rule in closing.rules)))
        return SourceRestrictions(strictest, by_page)

"""One caller's view of a namespace during one request. All reads start here, and so pass the gate."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from redisnav import ids
from redisnav.access import labels
from redisnav.access.gate import Gate
from redisnav.access.restrictions import Restrictions
from redisnav.config.settings import Settings
from redisnav.ecosystems.origin import is_package
from redisnav.errors import Conflict, InvalidInput
from redisnav.models.loading import Embedders
from redisnav.models.reranker import Reranker
from redisnav.retrieval.doubts import with_doubts
from redisnav.retrieval.project_state import ProjectWatch
from redisnav.retrieval.replies import Reply
from redisnav.retrieval.source_scope import SourceScope, some
from redisnav.store.catalog import Catalog, SourceRecord
from redisnav.store.database import Database
from redisnav.store.query import Filter
from redisnav.store.reads import Reads
from redisnav.store.views import Guarded

R = TypeVar("R", bound=Reply)
G = TypeVar("G", bound=Guarded)

COULD_NOT_CHECK = "Your rights on some pages could not be checked, so they are left out. Try again later."
_NOT_SYNCED = "Nothing that this project's redisnav.toml lists is indexed. Run `redisnav sync`."
_NOT_SET_UP = "This project has no source in the index. Run `redisnav init` in it."
_MAX_SOURCES_NAMED = 40
_OUT_OF_ROUNDS = "Many of the best matches are closed to you, and the search ran out of rounds. Narrow the query."


@dataclass
class Corpus:
    """The database, settings, models and project that all requests share."""

    database: Database
    settings: Settings
    embedders: Embedders
    reranker: Reranker
    watch: ProjectWatch | None = None
    _scope: SourceScope | None = None
    _restrictions: Restrictions | None = None
    _checks_live: tuple[str | None, bool] = (None, True)

    def restrictions(self, catalog: Catalog) -> Restrictions:
        found = self._restrictions
        if not found or not found.hold_for(catalog):
            found = self._restrictions = Restrictions(self.database, self.settings, catalog)
        return found

    def checks_live(self, catalog: Catalog) -> bool:
        """Whether any page may need a live check. It is worked out once for each revision."""
        revision, found = self._checks_live
        if revision != catalog.revision:
            is_set_up = bool(self.settings.confluence or self.settings.gateway)
            found = is_set_up or any(source.is_checked_live(self.settings) for source in catalog.sources.values())
            self._checks_live = catalog.revision, found
        return found

    def may_describe(self, catalog: Catalog, name: str) -> bool:
        """Whether the pages that a source's record counts and names are still public."""
        source = catalog.sources[name]
        is_unsure = source.links_are_stale or source.is_checked_live(self.settings)
        return not is_unsure and not self.restrictions(catalog).apply_to(name)

    def sources(self, catalog: Catalog) -> SourceScope:
        state, scope = self.watch.state(catalog) if self.watch else None, self._scope
        if not scope or scope.catalog is not catalog or scope.project is not state:
            scope = self._scope = SourceScope(catalog, state, self.settings.all_projects)
        return scope

    def read(self, gate: Gate, action: Callable[["Reader"], R]) -> R:
        def attempt(catalog: Catalog) -> R:
            if not catalog.revision and self.sources(catalog).listed:
                raise Conflict(_NOT_SYNCED)
            catalog.require_content(self.settings.namespace)
            reader = Reader(self, catalog, gate)
            reply = action(reader)
            return with_doubts(reply, reader.sources, self.watch) if self.watch else reply

        return self.database.consistently(attempt)


@dataclass
class Reader:
    corpus: Corpus
    catalog: Catalog
    gate: Gate
    _notices: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.keys = self.corpus.database.keys
        self.settings = self.corpus.settings
        self.gate.restrictions = self.corpus.restrictions(self.catalog)
        self.sources = self.corpus.sources(self.catalog)
        self.gate.hidden_sources = self.sources.hidden

    @property
    def notices(self) -> dict[str, str]:
        return self._notices | ({"could_not_check": COULD_NOT_CHECK} if self.gate.unchecked else {})

    def notice(self, code: str, text: str) -> None:
        self._notices[code] = text

    def notice_pending(self, pages: int) -> None:
        if pages:
            self.notice("vectors_pending", "Vectors are still coming, so some pages are found by keyword only.")

    def reads(self) -> Reads:
        return self.corpus.database.reads(self.catalog)

    @cached_property
    def visible(self) -> Filter:
        """A filter for the records that the caller may read, as far as can be told without a live check."""
        # Other projects' public packages are left to the gate, or a rule for all sources would read each page.
        known = set(self.sources.known)
        sources = (name for name, source in self.catalog.sources.items() if name in known or _may_be_private(source))
        restricted = self.gate.restrictions.filter(sources, self.gate.caller)
        return self._admitted_by_labels() & restricted

    def _admitted_by_labels(self) -> Filter:
        if not self.catalog.conditions and not self.catalog.declared:
            return Filter()  # all is public, and a filter would make KNN several times slower
        readers = Filter.any_of("readers", labels.caller_tags(self.gate.caller))
        conditions = self.gate.condition_tags(self.catalog.conditions)
        return (
            readers & Filter.any_of("conditions", conditions)
            if self.catalog.conditions.keys() - conditions
            else readers
        )

    @property
    def nameable_sources(self) -> list[str]:
        """A private package's name is as private as its text."""
        restrictions, caller = self.gate.restrictions, self.gate.caller
        return [name for name in self.sources.known if not restrictions.keep_all_from(name, caller)]

    def scope(
        self, source: str | None = None, path: str | None = None, tag: str | None = None, *, anywhere: bool = False
    ) -> Filter:
        """A filter for what the caller asked to search within.

        Without a source, that is the project's own sources; or with `anywhere`, for pages given by id, all.
        """
        scope = Filter()
        if path and (prefix := ids.source_of(path)) and self.sources.named(prefix):
            scope = Filter() if source is None else self.scope(source)
            source, path = prefix, ids.path_of(path)
        if source is not None or not anywhere:
            scope &= self._only(self.covered_sources(source))
        else:
            scope &= ~Filter.any_of("source", sorted(self.sources.hidden))
        if path and path.strip("/"):
            scope &= Filter.any_of("paths", dict.fromkeys([path, ids.page_id(path)]))
        return scope & Filter.any_of("tags", [tag.lower()]) if tag else scope

    def _only(self, sources: list[str]) -> Filter:
        """A query slows with each source that it names, so it names the others if they are fewer."""
        others = sorted(self.catalog.sources.keys() - sources)
        is_most = len(others) < len(sources) or not others
        return ~Filter.any_of("source", others) if is_most else Filter.any_of("source", sources)

    def covered_sources(self, source: str | None) -> list[str]:
        """The sources that a request's `source` stands for. Notes where they differ from what the project uses."""
        covered = self.sources.covered(source)
        expects_some = self.sources.listed or (self.sources.project and self.catalog.sources)
        if not covered and (source is not None or expects_some):
            self.corpus.database.confirm(self.catalog)
            if source is None:
                raise Conflict(_NOT_SYNCED if self.sources.listed else _NOT_SET_UP)
            if source in self.sources.own:
                raise InvalidInput(f"The project lists {source!r}, but it is not indexed. `redisnav sync` says why.")
            known = some([f'"{name}"' for name in self.nameable_sources], limit=_MAX_SOURCES_NAMED)
            raise InvalidInput(f"No source is named {source!r}. The sources are: {known}.")
        self.notice_versions(None if source is None else covered)
        return covered

    def notice_versions(self, sources: list[str] | None) -> None:
        self._notices.update(self.sources.notices(sources, self.gate.caller))

    def admit(self, records: Iterable[G]) -> list[G]:
        """Those that the caller may read."""
        records = list(records)
        self.gate.admit({record.page_id: record.policy for record in records})
        return [record for record in records if self.gate.is_open(record.page_id, record.policy)]

    def pages(self, page_ids: Iterable[str], view: type[G]) -> dict[str, G]:
        """Those of the pages that exist and that the caller may read."""
        with self.reads() as reads:
            found = [reads.record(self.keys.page(page_id), view) for page_id in dict.fromkeys(page_ids)]
        return {page.page_id: page for page in self.admit(page for one in found for page in one.value)}

    def rounds(self, limit: int) -> Iterator[tuple[int, Filter]]:
        """How many candidates to take in each access round, and where from. Stop asking once enough are open."""
        live = self.settings.live_check
        for widening in range(live.rounds):
            size = min(limit * live.overfetch * 2**widening, live.max_candidates) if self.checks_live else limit
            yield size, self.visible & ~Filter.any_of("page_id", sorted(self.gate.refused | self.gate.unchecked))
        self.notice("out_of_rounds", _OUT_OF_ROUNDS)

    def first_open(self, limit: int, fetch: Callable[[Filter, int], list[G]]) -> list[G]:
        """The best `limit` records that the caller may read. `fetch` takes a filter and how many to return."""
        admitted: list[G] = []
        for size, allowed in self.rounds(limit):
            found = fetch(allowed, size)
            admitted = self.admit(found)
            if len(admitted) >= min(limit, size) or len(found) < size:
                break
        return admitted[:limit]

    @property
    def checks_live(self) -> bool:
        return self.corpus.checks_live(self.catalog)


def _may_be_private(source: SourceRecord) -> bool:
    return source.is_owner_only or not is_package(source.spec.origin)

"""One pass over what a project wants: each is fetched, planned and written as soon as it can be, then recorded."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import NamedTuple

from redisnav.errors import RedisnavError
from redisnav.ingest.report import IngestReport
from redisnav.project_sync.applying import Applier, Outcome
from redisnav.project_sync.fetching import Arrival, Fetcher
from redisnav.project_sync.ledger import Ledger
from redisnav.project_sync.plan import Step
from redisnav.sources.wanted import WantedSource
from redisnav.store.catalog import ProjectSource

_FETCHES_AT_ONCE = 4


class _Planned(NamedTuple):
    place: int
    """Among the wanted ones."""
    arrival: Arrival
    step: Step


@dataclass
class ProjectPass:
    wanted: Sequence[WantedSource]
    fetcher: Fetcher
    ledger: Ledger
    applier: Applier

    def __post_init__(self) -> None:
        self._planned: dict[str, list[_Planned]] = {}
        self._outcomes: dict[int, Outcome] = {}

    def run(self) -> list[Outcome]:
        """The outcomes, in the order of `wanted`."""
        self.applier.options.progress("Sources", 0, len(self.wanted))
        written = {}
        for spec, outcome in self.applier.apply(self._steps()):
            written[spec.name] = outcome
            self._conclude(self._planned[spec.name][0], outcome)
        for source, outcome in written.items():
            for planned in self._planned[source][1:]:  # two members of a workspace may have the same files
                self._conclude(planned, outcome)
        return [self._outcomes[place] for place in range(len(self.wanted))]

    def _steps(self) -> Iterator[Step]:
        pool = ThreadPoolExecutor(_FETCHES_AT_ONCE)
        try:
            places = {pool.submit(self.fetcher.fetch, one): place for place, one in enumerate(self.wanted)}
            for fetch in as_completed(places):
                place = places[fetch]
                try:
                    step = self.ledger.reserve(fetch.result().spec, self._planned.keys())
                except RedisnavError as error:
                    self._record(place, self.fetcher.use_of(self.wanted[place]), "", error)
                    continue
                sharing = self._planned.setdefault(step.spec.name, [])
                sharing.append(_Planned(place, fetch.result(), step))
                if len(sharing) == 1:
                    yield step
        finally:
            pool.shutdown(cancel_futures=True)

    def _conclude(self, planned: _Planned, outcome: Outcome) -> None:
        place, arrival, step = planned
        catalog = self.applier.ingester.database.catalog()
        source = step.spec.name
        if isinstance(outcome, IngestReport):
            outcome.notes |= dict.fromkeys(arrival.notes, 1)
            outcome.known_by = arrival.use.known_by
        # A source that could not be refreshed still has its pages, unless it was being given another origin's.
        is_whole = isinstance(outcome, IngestReport) or (source in catalog.synced and not step.replaces)
        use = arrival.use.model_copy(update={"source": source if is_whole and source in catalog.sources else ""})
        self._record(place, use, source, outcome)

    def _record(self, place: int, use: ProjectSource, reserved: str, outcome: Outcome) -> None:
        root = self.fetcher.reading.root
        self.ledger.take_up(use, reserved, [one.key(root) for one in self.wanted if one.name == use.name])
        self._outcomes[place] = outcome
        self.applier.options.progress("Sources", len(self._outcomes), len(self.wanted))

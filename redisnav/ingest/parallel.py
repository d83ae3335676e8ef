"""The text of many sources, side by side: this process syncs one after another, and so does a helper on each core."""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue

from redisnav.config.settings import DEFAULT_MODEL, Settings
from redisnav.errors import Busy, RedisnavError
from redisnav.ingest import processes
from redisnav.ingest.ingester import Ingester, SyncOptions
from redisnav.ingest.report import IngestReport, no_progress
from redisnav.models.loading import Embedders
from redisnav.records import SourceSpec
from redisnav.store.database import Database

HELP_AFTER_SECONDS = 0.3  # less work than that is done before a helper has started
_MAX_HELPERS = 3  # Redis cannot index for more
_WAITS_FOR_A_LOCK = 40

Outcome = tuple[SourceSpec, IngestReport | RedisnavError]


def sync_many(ingester: Ingester, specs: Iterable[SourceSpec], options: SyncOptions) -> Iterator[Outcome]:
    """Sync each source's text, and yield it as it ends. A source fails alone. Put the largest first.

    Nothing is embedded, and `options.progress` hears only of the sources that this process syncs. `specs` may be
    advanced in another thread, but never while the caller handles an outcome.
    """
    has_written = False
    for spec, outcome in _outcomes(ingester, specs, options):
        has_written |= isinstance(outcome, IngestReport) and not outcome.dry_run
        yield spec, outcome
    if has_written:
        ingester.refresh_statistics()


def _outcomes(ingester: Ingester, specs: Iterable[SourceSpec], options: SyncOptions) -> Iterator[Outcome]:
    helpers = min(processes.usable_cores() - 1, _MAX_HELPERS) if _can_be_helped(ingester) else 0
    if not helpers:
        yield from (_sync(ingester, spec, options) for spec in specs)
        return
    work = _Work(iter(specs))
    with processes.pool(helpers) as pool:
        for _ in range(helpers):
            arguments = (pool, ingester.settings, replace(options, progress=no_progress))
            threading.Thread(target=work.keep_a_helper_busy, args=arguments, daemon=True).start()
        try:
            while spec := work.take():
                work.outcomes.put(_sync(ingester, spec, options))
                while not work.outcomes.empty():
                    yield from work.hand_over()
            while work.under_way:
                yield from work.hand_over()
        finally:
            work.is_over.set()


class _Work:
    def __init__(self, specs: Iterator[SourceSpec]) -> None:
        self._specs = specs
        self._next: SourceSpec | None = None
        self._turn = threading.Lock()
        self.under_way = 0
        self.outcomes: SimpleQueue[Outcome | BaseException] = SimpleQueue()
        self.is_over = threading.Event()

    def take(self) -> SourceSpec | None:
        with self._turn:
            spec, self._next = self._peek(), None
            self.under_way += bool(spec)
            return spec

    def has_more(self) -> bool:
        with self._turn:
            return bool(self._peek())

    def _peek(self) -> SourceSpec | None:
        if not self._next and not self.is_over.is_set():
            try:
                self._next = next(self._specs, None)
            except BaseException as error:
                self.under_way += 1
                self.outcomes.put(error)
        return self._next

    def hand_over(self) -> Iterator[Outcome]:
        """Wait for the next outcome."""
        outcome = self.outcomes.get()
        if isinstance(outcome, BaseException):
            raise outcome
        with self._turn:
            self.under_way -= 1
            yield outcome

    def keep_a_helper_busy(self, pool: Executor, settings: Settings, options: SyncOptions) -> None:
        try:
            if self.is_over.wait(HELP_AFTER_SECONDS) or not self.has_more():
                return
            pool.submit(_start).result()
            while spec := self.take():
                self.outcomes.put(pool.submit(_sync_in_helper, settings, spec, options).result())
        except BaseException as error:
            self.outcomes.put(error)


def _can_be_helped(ingester: Ingester) -> bool:
    """A helper cannot share an application's connection, and would have to load any other model to cut passages."""
    model = ingester.settings.model or ingester.database.catalog().model or DEFAULT_MODEL
    return model == DEFAULT_MODEL and not ingester.database.uses_application_client


def _sync(ingester: Ingester, spec: SourceSpec, options: SyncOptions) -> Outcome:
    """Another project may be writing the same package, and is waited for."""
    try:
        for _ in range(_WAITS_FOR_A_LOCK):
            with suppress(Busy):
                return spec, ingester.sync_text(spec, options)
        return spec, ingester.sync_text(spec, options)
    except RedisnavError as error:
        return spec, error


def _start() -> None:
    """A helper's imports take a while, during which it should hold no source."""


def _sync_in_helper(settings: Settings, spec: SourceSpec, options: SyncOptions) -> Outcome:
    database = Database(settings)
    try:
        return _sync(Ingester(database, settings, Embedders(settings)), spec, options)
    finally:
        database.close()

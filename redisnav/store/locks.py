"""Locks that expire by themselves when their holder dies."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

import redis
from redis.exceptions import LockNotOwnedError

from redisnav.errors import Busy, Unavailable
from redisnav.store import snapshots
from redisnav.store.connection import translated_errors
from redisnav.store.database import Database

LOCK_SECONDS = 15.0

Guard = Callable[[], None]
"""Call before each write: it raises if the lock may have passed to someone else."""


def source_lock(database: Database, source: str, *, patient: bool = False) -> AbstractContextManager[Guard]:
    return _lock(database, f"source:{source}", f"An ingest of {source or 'the unnamed source'}", _wait(patient))


def embedding_lock(database: Database) -> AbstractContextManager[Guard]:
    """Held while all pending vectors are made. Whoever else wants that done waits, however long it takes."""
    return _lock(database, "embedding", "The embedding", None)


def projects_lock(database: Database) -> AbstractContextManager[Guard]:
    """Held to change a project's record, and to choose or remove a source by all of them."""
    return _lock(database, "projects", "A change to the projects' sources", _wait(patient=True))


def is_embedding(database: Database) -> bool:
    return bool(database.call("EXISTS", database.keys.lock("embedding")))


@contextmanager
def namespace_lock(database: Database, *, patient: bool = False) -> Iterator[Guard]:
    """Held to change indexes or the list of sources.

    An import holds it throughout, so one that the next holder finds unfinished was abandoned, and is undone.
    """
    with _lock(database, "namespace", "A reindex or an import", _wait(patient)) as guard:
        snapshots.undo_import(database)
        yield guard


def migration_lock(database: Database) -> AbstractContextManager[Guard]:
    """A lock of its own, since a migration starts at the first read of the catalog, whatever lock is held then."""
    return _lock(database, "migration", "An upgrade of the data", _wait(patient=True))


@contextmanager
def all_locks(database: Database) -> Iterator[Guard]:
    with ExitStack() as stack:
        guards = [stack.enter_context(namespace_lock(database))]
        guards += (stack.enter_context(source_lock(database, source)) for source in database.catalog().sources)

        def guard_all() -> None:
            for guard in guards:
                guard()

        yield guard_all


def _wait(patient: bool) -> float:
    """At least long enough for a dead holder's lock to expire."""
    return LOCK_SECONDS * (40 if patient else 1) + 1


@contextmanager
def _lock(database: Database, name: str, holder: str, wait: float | None) -> Iterator[Guard]:
    lock = database.client.lock(database.keys.lock(name), timeout=LOCK_SECONDS, thread_local=False)
    with translated_errors(database.client):
        if not lock.acquire(blocking_timeout=wait):
            raise Busy(f"{holder} is already running in the namespace {database.keys.namespace}. Wait for it to end.")
    released, lost = threading.Event(), threading.Event()
    renewed = time.monotonic()

    def renew() -> None:
        nonlocal renewed
        while not released.wait(LOCK_SECONDS / 5):
            asked = time.monotonic()
            try:
                lock.reacquire()
            except LockNotOwnedError:
                lost.set()
            except (redis.RedisError, Unavailable):
                continue  # the lock holds until it expires
            else:
                renewed = asked

    def guard() -> None:
        if time.monotonic() - renewed > LOCK_SECONDS:
            raise Unavailable("The lock in Redis expired while this work was stalled. Run the command again.")
        if lost.is_set():
            raise Unavailable(
                "Redis dropped this work's lock, as it does when memory is full unless `maxmemory-policy` is "
                "`noeviction`. Run the command again."
            )

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield guard
    finally:
        released.set()
        with suppress(redis.RedisError, Unavailable):
            lock.release()

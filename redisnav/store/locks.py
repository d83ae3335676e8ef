"""Locks that expire by themselves when their holder dies."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

import redis

from redisnav.errors import Busy, Unavailable
from redisnav.store.connection import translated_errors
from redisnav.store.database import Database

LOCK_SECONDS = 15.0

Guard = Callable[[], None]
"""Call before each write: it raises if the lock may have passed to someone else."""


def source_lock(database: Database, source: str) -> AbstractContextManager[Guard]:
    return _lock(database, f"source:{source}", f"An ingest of {source or 'the unnamed source'}", LOCK_SECONDS + 1)


def namespace_lock(database: Database, *, patient: bool = False) -> AbstractContextManager[Guard]:
    """Held to change indexes or the list of sources."""
    return _lock(database, "namespace", "A reindex", LOCK_SECONDS * (40 if patient else 1) + 1)


@contextmanager
def all_locks(database: Database) -> Iterator[Guard]:
    with ExitStack() as stack:
        guard = stack.enter_context(namespace_lock(database))
        for source in database.catalog().sources:
            stack.enter_context(source_lock(database, source))
        yield guard


@contextmanager
def _lock(database: Database, name: str, holder: str, wait: float) -> Iterator[Guard]:
    """The wait is long enough for a dead holder's lock to expire."""
    lock = database.client.lock(database.keys.lock(name), timeout=LOCK_SECONDS, thread_local=False)
    with translated_errors(database.client):
        if not lock.acquire(blocking_timeout=wait):
            raise Busy(f"{holder} is already running in the namespace {database.keys.namespace}. Wait for it to end.")
    released = threading.Event()
    renewed = time.monotonic()

    def renew() -> None:
        nonlocal renewed
        while not released.wait(LOCK_SECONDS / 5):
            with suppress(redis.RedisError):
                asked = time.monotonic()
                lock.reacquire()
                renewed = asked

    def guard() -> None:
        if time.monotonic() - renewed > LOCK_SECONDS:
            raise Unavailable("The lock in Redis expired while this work was stalled. Run the command again.")

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield guard
    finally:
        released.set()
        with suppress(redis.RedisError):
            lock.release()

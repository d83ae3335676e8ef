"""Sending reads in one round trip, and refusing replies that may be partial.

RediSearch can answer with part of the results, or none, and no error. RESP3 would tell of two of the three causes, but
a managed database may speak RESP2 alone. So each has a check that needs no round trip of its own:

- The index is being built, as after a restart. FT.INFO goes ahead of the searches, on a new connection and then at
  most once a second. On a cluster it always does, since any shard may have restarted.
- The query ran out of time. Each carries its own limit, so none did if the whole trip took less.
- Redis 8.4 and later, at maxmemory, find nothing. A search that finds any page follows the others.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import redis
from redis.exceptions import NoPermissionError

from redisnav.errors import Unavailable
from redisnav.store import wire
from redisnav.store.cluster import Cluster
from redisnav.store.connection import address
from redisnav.store.index_info import IndexInfo, pairs
from redisnav.store.redis_errors import CUT_SHORT, NO_MEMORY_TO_SEARCH, STILL_BUILDING, TIMED_OUT
from redisnav.store.wire import Command

Exchange = Callable[[Sequence[Command]], list[Any]]

QUERY_SECONDS = 5.0
BUILD_WAIT_SECONDS = 3.0
_TRUST_SECONDS = 1.0
# Two ways to ask for any page. The first stops at one. The second, which every server answers alike, has the last word.
_FIND_ONE = ("NOCONTENT", "WITHOUTCOUNT", "LIMIT", 0, 1)
_COUNT_ALL = ("LIMIT", 0, 0)


class _BuiltIndexes:
    """When one connection last saw each index fully built. A reconnection may follow a restart, so it forgets all."""

    def __init__(self, connection: redis.Connection) -> None:
        self.seen: dict[str, float] = {}
        connection.register_connect_callback(self._forget)

    def _forget(self, _connection: redis.Connection) -> None:
        self.seen.clear()


_built: WeakKeyDictionary[redis.Connection, _BuiltIndexes] = WeakKeyDictionary()


class _Partial(Exception):
    """The replies may be partial. The argument says why, as the end of a sentence about Redis."""


def round_trip(client: redis.Redis, commands: Sequence[Command], page_index: str) -> list[Any]:
    """A whole reply, or a ResponseError, for each command. Raises Unavailable if Redis can give only part."""
    deadline, attempts = time.monotonic() + BUILD_WAIT_SECONDS, 0
    while True:
        attempts += 1
        how = _FIND_ONE if attempts == 1 else _COUNT_ALL
        try:
            with _link(client) as (exchange, seen_built):
                return _checked_replies(exchange, seen_built, commands, page_index, how)
        except _Partial as cause:
            # One more try in any case: this process may have stalled, or a first page arrived midway.
            if attempts > 1 and (str(cause) != STILL_BUILDING or time.monotonic() > deadline):
                raise Unavailable(f"Redis at {address(client)} {cause}") from None
        time.sleep(0.05)


@contextmanager
def _link(client: redis.Redis) -> Iterator[tuple[Exchange, dict[str, float]]]:
    """A way to send commands, and when each index was last seen fully built by that way."""
    if isinstance(client, Cluster):
        yield client.exchange, {}
        return
    with wire.borrowed_connection(client) as connection:
        built = _built.get(connection) or _built.setdefault(connection, _BuiltIndexes(connection))
        yield partial(wire.exchange, connection), built.seen


def _checked_replies(
    exchange: Exchange, seen_built: dict[str, float], commands: Sequence[Command], page_index: str, how: Command
) -> list[Any]:
    searched = {command[1] for command in commands if command[0] == "FT.SEARCH"}
    if not searched:
        return exchange(commands)
    started = time.monotonic()
    doubted = [name for name in searched if name not in seen_built or started - seen_built[name] > _TRUST_SECONDS]
    limit = ("TIMEOUT", round(QUERY_SECONDS * 1000))
    any_page = ("FT.SEARCH", page_index, "*", *how, "DIALECT", 2)
    limited = (command + limit if command[0] == "FT.SEARCH" else command for command in (*commands, any_page))
    *replies, found = exchange([*(("FT.INFO", name) for name in doubted), *limited])
    if time.monotonic() - started >= QUERY_SECONDS:
        raise _Partial(TIMED_OUT)
    for name, info in zip(doubted, replies, strict=False):
        if _is_built(info):
            seen_built[name] = started
    if found == [0] and _is_withholding(exchange, page_index):
        raise _Partial(NO_MEMORY_TO_SEARCH)
    return replies[len(doubted) :]


def _is_built(reply: Any) -> bool:
    """Raise if the index is incomplete. False if it is missing, which its search reports."""
    if isinstance(reply, redis.ResponseError):
        return isinstance(reply, NoPermissionError)  # a user who may only read has to take it on trust
    info = IndexInfo.parse(pairs(reply))
    if info.is_building or info.ran_out_of_memory:
        raise _Partial(STILL_BUILDING if info.is_building else CUT_SHORT)
    return True


def _is_withholding(exchange: Exchange, page_index: str) -> bool:
    """After a search for any page found none: whether that is for want of memory, and not of pages."""
    (reply,) = exchange([("FT.INFO", page_index)])
    if isinstance(reply, NoPermissionError):
        # Only a server that runs no query answers for an index that does not exist.
        return exchange([("FT.SEARCH", f"{page_index}:absent", "*")]) == [[0]]
    return _is_built(reply) and IndexInfo.parse(pairs(reply)).records > 0

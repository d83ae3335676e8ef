"""Reads that share one round trip.

They are sent as plain commands, since a RedisVL batch holds queries of one index only, and a search needs all three.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Generic, TypeVar

import redis

from redisnav.store.catalog import Catalog
from redisnav.store.connection import translated_errors
from redisnav.store.entities import PAGES, Entity
from redisnav.store.keys import Keys, split_record_key
from redisnav.store.query import Filter
from redisnav.store.records import Stored
from redisnav.store.round_trip import round_trip

T = TypeVar("T")
S = TypeVar("S", bound=Stored)
_GONE: tuple[list[Any], ...] = ([None], [[]])  # the fields of a record that was deleted during the query


class Changed(Exception):
    """What was being read changed midway. The whole read should start again."""


class Later(Generic[T]):
    """A reply whose `value` is there once the `with` block has ended."""

    value: T


class Reads:
    """Queue reads in a `with` block. Leaving it sends them, and raises Changed if the catalog is out of date."""

    def __init__(self, client: redis.Redis, keys: Keys, catalog: Catalog) -> None:
        self._client = client
        self._keys = keys
        self._catalog = catalog
        self.revision = catalog.revision
        self._queued: list[tuple[tuple[Any, ...], Callable[[Any], Any], Later[Any]]] = []

    def __enter__(self) -> "Reads":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure or not self._queued:
            return
        commands = [*(command for command, _parse, _later in self._queued), ("HGET", self._keys.catalog, "revision")]
        page_index = self._keys.index(PAGES, self._catalog.generation)
        with translated_errors(self._client):
            *replies, revision = round_trip(self._client, commands, page_index)
            if not isinstance(revision, Exception) and (revision or b"").decode() != self._catalog.revision:
                raise Changed
            for reply, (_command, parse, later) in zip(replies, self._queued, strict=True):
                if isinstance(reply, Exception):
                    raise reply
                later.value = parse(reply)

    def matching(self, entity: Entity, where: Filter, limit: int, view: type[S], offset: int = 0) -> Later[list[S]]:
        """Records that pass `where`, best first by BM25 if it has terms."""
        names = self._names(view)

        def parse(reply: list[Any]) -> list[S]:
            rows = zip(*[iter(reply[1:])] * (3 if names else 2), strict=True)
            return [
                _found(view, names, key, float(score), _pairs(*row)) for key, score, *row in rows if row not in _GONE
            ]

        returned = ("RETURN", len(names), *names) if names else ("NOCONTENT",)
        options = (*returned, "VERBATIM", "WITHSCORES", "SCORER", "BM25STD", "LIMIT", offset, limit)
        return self._search(entity, where, str(where), options, parse, [])

    def nearest(self, entity: Entity, vector: bytes | None, where: Filter, limit: int, view: type[S]) -> Later[list[S]]:
        """The records closest to `vector`, scored by cosine similarity. With no vector, there are none."""
        names = self._names(view)

        def parse(reply: list[Any]) -> list[S]:
            rows = ((key, _pairs(row)) for key, row in zip(reply[1::2], reply[2::2], strict=True) if row)
            return [_found(view, names, key, 1 - float(values[b"distance"]), values) for key, values in rows]

        query = f"({where})=>[KNN {limit} @{self._catalog.vector_field} $vector AS distance]"
        returned = ("RETURN", len(names) + 1, "distance", *names)
        options = ("PARAMS", 2, "vector", vector, *returned, "SORTBY", "distance", "LIMIT", 0, limit)
        return self._search(entity, where if vector else ~Filter(), query, options, parse, [])

    def count(self, entity: Entity, where: Filter) -> Later[int]:
        return self._search(entity, where, str(where), ("VERBATIM", "LIMIT", 0, 0), lambda reply: int(reply[0]), 0)

    def entries(self, key: str, names: Sequence[str]) -> Later[dict[str, str]]:
        """The entries that a look-up table, such as a source's aliases, has for these names."""

        def parse(reply: list[bytes | None]) -> dict[str, str]:
            return {name: value.decode() for name, value in zip(names, reply, strict=True) if value is not None}

        return self._queue(("HMGET", key, *names), parse) if names else _ready({})

    def record(self, key: str, view: type[S]) -> Later[list[S]]:
        """One record by its key, in the form that queries give: a list that is empty if there is none."""

        def parse(reply: list[bytes | None]) -> list[S]:
            return [view.decode(*split_record_key(key), 0, reply)] if any(reply) else []

        return self._queue(("HMGET", key, *self._names(view)), parse)

    def pending_pages(self) -> Later[int]:
        return self._queue(("SCARD", self._keys.pending), int)

    def _names(self, view: type[Stored]) -> tuple[bytes, ...]:
        return _stored_names(view.field_names(), self._catalog.vector_field)

    def _search(
        self, entity: Entity, where: Filter, query: str, options: Sequence[Any], parse: Callable[[Any], T], nothing: T
    ) -> Later[T]:
        if where.matches_nothing:
            return _ready(nothing)
        # By its real name: during a switch, the alias may already point to an index with another vector field.
        index = self._keys.index(entity, self._catalog.generation)
        return self._queue(("FT.SEARCH", index, query, *options, "DIALECT", 2), parse)

    def _queue(self, command: tuple[Any, ...], parse: Callable[[Any], T]) -> Later[T]:
        later: Later[T] = Later()
        self._queued.append((command, parse, later))
        return later


@lru_cache(maxsize=256)
def _stored_names(names: tuple[str, ...], vector_field: str) -> tuple[bytes, ...]:
    return tuple((vector_field if name == "vector" else name).encode() for name in names)


def _ready(value: T) -> Later[T]:
    later: Later[T] = Later()
    later.value = value
    return later


def _pairs(row: Sequence[bytes] = ()) -> dict[bytes, bytes]:
    return dict(zip(row[::2], row[1::2], strict=True))


def _found(view: type[S], names: Sequence[bytes], key: bytes, score: float, values: dict[bytes, bytes]) -> S:
    return view.decode(*split_record_key(key.decode()), score, map(values.get, names))

"""Reads that share one round trip."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import redis

from redisnav.store.catalog import Catalog
from redisnav.store.connection import translated_errors
from redisnav.store.entities import PAGES, Entity
from redisnav.store.keys import Keys, split_record_key
from redisnav.store.query import Filter
from redisnav.store.round_trip import round_trip

T = TypeVar("T")
Fields = dict[str, str]


class Changed(Exception):
    """What was being read changed midway. The whole read should start again."""


class Match(NamedTuple):
    page_id: str
    name: str
    """What follows the page id in the key: `#anchor~0` for a chunk, the name of a command."""
    score: float
    fields: Fields
    vector: bytes | None = None

    @property
    def id(self) -> str:
        return self.page_id + self.name


class Later(Generic[T]):
    """A reply whose `value` is there once the `with` block has ended."""

    value: T


class Reads:
    """Queue reads in a `with` block. Leaving it sends them, and raises Changed if the catalog is out of date."""

    def __init__(self, client: redis.Redis, keys: Keys, catalog: Catalog) -> None:
        self._client = client
        self._keys = keys
        self._catalog = catalog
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

    def matching(
        self, entity: Entity, where: Filter, limit: int, fields: Sequence[str] = (), offset: int = 0
    ) -> Later[list[Match]]:
        """Records that pass `where`, best first by BM25 if it has terms."""

        def parse(reply: list[Any]) -> list[Match]:
            rows = zip(*[iter(reply[1:])] * (3 if fields else 2), strict=True)
            return [_match(row[0], float(row[1]), row[2] if fields else []) for row in rows if row[-1] is not None]

        returned = ("RETURN", len(fields), *fields) if fields else ("NOCONTENT",)
        options = (*returned, "VERBATIM", "WITHSCORES", "SCORER", "BM25STD", "LIMIT", offset, limit)
        return self._search(entity, where, str(where), options, parse, [])

    def nearest(
        self, entity: Entity, vector: bytes | None, where: Filter, limit: int, fields: Sequence[str] = ()
    ) -> Later[list[Match]]:
        """The records closest to `vector`, scored by cosine similarity. With no vector, there are none."""

        def parse(reply: list[Any]) -> list[Match]:
            found = [_match(key, 0, row) for key, row in zip(reply[1::2], reply[2::2], strict=True) if row]
            return [match._replace(score=1 - float(match.fields.pop("distance"))) for match in found]

        query = f"({where})=>[KNN {limit} @{self._catalog.vector_field} $vector AS distance]"
        returned = ("RETURN", len(fields) + 1, "distance", *fields)
        options = ("PARAMS", 2, "vector", vector, *returned, "SORTBY", "distance", "LIMIT", 0, limit)
        return self._search(entity, where if vector else ~Filter(), query, options, parse, [])

    def count(self, entity: Entity, where: Filter) -> Later[int]:
        return self._search(entity, where, str(where), ("VERBATIM", "LIMIT", 0, 0), lambda reply: int(reply[0]), 0)

    def fields(self, key: str, names: Sequence[str]) -> Later[Fields]:
        """Those of the named fields that the hash has."""
        return self._queue(("HMGET", key, *names), lambda reply: _present(names, reply)) if names else _ready({})

    def record(self, key: str, names: Sequence[str]) -> Later[list[Match]]:
        """One record by its key, in the form that queries give: a list that is empty if there is none."""

        def parse(reply: list[bytes | None]) -> list[Match]:
            fields = _present(names, reply)
            return [Match(*split_record_key(key), 0, fields)] if fields else []

        return self._queue(("HMGET", key, *names), parse)

    def pending_pages(self) -> Later[int]:
        return self._queue(("SCARD", self._keys.pending), int)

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


def _ready(value: T) -> Later[T]:
    later: Later[T] = Later()
    later.value = value
    return later


def _present(names: Sequence[str], values: list[bytes | None]) -> Fields:
    return {name: value.decode() for name, value in zip(names, values, strict=True) if value is not None}


def _match(key: bytes, score: float, row: list[bytes]) -> Match:
    fields, vector = {}, None
    for name, value in zip(row[::2], row[1::2], strict=True):
        if name.startswith(b"vector_"):
            vector = value
        else:
            fields[name.decode()] = value.decode()
    return Match(*split_record_key(key.decode()), score, fields, vector)

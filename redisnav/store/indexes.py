"""Building a generation of indexes beside the one in use, and switching to it."""

import copy
import time
from dataclasses import replace
from typing import Any

from redisnav.errors import Unavailable
from redisnav.store.catalog import Catalog
from redisnav.store.database import Database
from redisnav.store.entities import Entity

_REWRITES = "rewrites"


def switch_generation(database: Database, wanted: Catalog) -> Catalog:
    """Index all records afresh as `wanted` describes, then point the aliases there. Hold the namespace's lock."""
    keys = database.keys
    existing = _index_names(database)
    # An interrupted switch may have left a later generation, with an alias already on it.
    generation = 1 + max([wanted.generation, *(int(name.rpartition(":")[2]) for name in existing)])
    wanted = replace(wanted, generation=generation)
    for entity in wanted.entities:
        _create(database, entity, wanted)
    for entity in wanted.entities:
        while int(info(database, keys.index(entity, generation))["indexing"]):
            time.sleep(0.02)
        if _scan_was_cut_short(info(database, keys.index(entity, generation))):
            raise Unavailable("Redis ran out of memory while indexing. Raise maxmemory, then run `redisnav reindex`.")
    with database.pipeline() as pipeline:
        for entity in wanted.entities:
            pipeline.execute_command("FT.ALIASUPDATE", keys.alias(entity), keys.index(entity, generation))
    catalog = database.change_catalog(wanted.index_fields(), without=[_REWRITES])
    for name in existing:
        database.call("FT.DROPINDEX", name)
    return catalog


def count_rewrites(database: Database, records: int) -> None:
    database.call("HINCRBY", database.keys.catalog, _REWRITES, records)


def rewrites(database: Database) -> int:
    """How many records were replaced or deleted in this generation. Each leaves a trace in BM25's statistics."""
    return int(database.call("HGET", database.keys.catalog, _REWRITES) or 0)


def is_whole(database: Database, catalog: Catalog) -> bool:
    """Whether the catalog's generation exists, and no other."""
    return set(_index_names(database)) == {database.keys.index(e, catalog.generation) for e in catalog.entities}


def info(database: Database, index: str) -> dict[str, Any]:
    return _pairs(database.call("FT.INFO", index))


def count(database: Database, entity: Entity) -> int:
    return int(info(database, database.keys.alias(entity))["num_docs"])


def allows_partial_results(database: Database) -> bool | None:
    """Whether a query that times out returns what it has so far. None if the server will not say."""
    for command in (("FT.CONFIG", "GET", "ON_TIMEOUT"), ("CONFIG", "GET", "search-on-timeout")):
        try:
            if reply := database.call(*command):
                return "fail" not in repr(reply).lower()
        except Unavailable:
            continue
    return None


def _create(database: Database, entity: Entity, catalog: Catalog) -> None:
    # Imported here because it takes longer than a whole search.
    from redisvl.exceptions import RedisVLError
    from redisvl.index import SearchIndex
    from redisvl.schema import IndexSchema

    schema = copy.deepcopy(entity.schema)
    schema["index"].update(name=database.keys.index(entity, catalog.generation), prefix=database.keys.prefix(entity))
    for field in schema["fields"]:
        if field["type"] == "vector":
            field["name"], field["attrs"]["dims"] = catalog.vector_field, catalog.dims
    try:
        SearchIndex(IndexSchema.from_dict(schema), redis_client=database.client).create()
    except RedisVLError as error:
        raise Unavailable(str(error)) from error


def _index_names(database: Database) -> list[str]:
    names = (name.decode() for name in database.call("FT._LIST"))
    return [
        name
        for name in names
        if name.startswith(f"{database.keys.namespace}:") and name.count(":") == 2 and name.split(":")[2].isdigit()
    ]


def _scan_was_cut_short(index_info: dict[str, Any]) -> bool:
    """Redis 8 stops indexing when memory runs out, and reports it only here."""
    return b"OOM" in _pairs(index_info.get("Index Errors", [])).get("background indexing status", b"")


def _pairs(reply: list[Any]) -> dict[str, Any]:
    return {name.decode(): value for name, value in zip(reply[::2], reply[1::2], strict=True)}

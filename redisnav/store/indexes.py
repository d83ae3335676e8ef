"""Building a generation of indexes beside the one in use, and switching to it."""

import copy
import re
import secrets
import time
from contextlib import suppress
from dataclasses import replace
from itertools import count as count_from
from typing import Any

import redis
from redis.exceptions import NoPermissionError

from redisnav.errors import Unavailable
from redisnav.store.catalog import Catalog
from redisnav.store.connection import address, translated_errors
from redisnav.store.database import Database
from redisnav.store.entities import Entity
from redisnav.store.index_info import IndexInfo, pairs
from redisnav.store.redis_errors import CUT_SHORT

_REWRITES = "rewrites"
_OUR_FIELDS = {b"page_id", b"readers", b"conditions"}


def switch_generation(database: Database, wanted: Catalog) -> Catalog:
    """Index all records afresh as `wanted` describes, then point the aliases there. Hold the namespace's lock.

    A user who may not drop indexes can build the first generation, and keeps it for as long as it fits.
    """
    keys = database.keys
    listed = _listed_names(database)
    existing = [name for name in listed if _is_ours(database, name)]
    if existing and not may_drop(database):
        if _layout(wanted) == _layout(current := database.catalog()) and _names(database, wanted) <= set(existing):
            return current
        require_right_to_drop(database)
    # An interrupted switch may have left a later generation, with an alias already on it.
    last = max([wanted.generation, *(int(name.rpartition(":")[2]) for name in existing)])
    later = (replace(wanted, generation=number) for number in count_from(last + 1))
    wanted = next(catalog for catalog in later if _names(database, catalog).isdisjoint(listed))
    _build(database, wanted)
    with database.pipeline() as pipeline:
        for entity in wanted.entities:
            pipeline.execute_command("FT.ALIASUPDATE", keys.alias(entity), keys.index(entity, wanted.generation))
    catalog = database.change_catalog(wanted.index_fields(), without=[_REWRITES])
    for name in existing:
        database.call("FT.DROPINDEX", name)
    return catalog


def require_right_to_drop(database: Database) -> None:
    """Raise if this user may not drop indexes. Redis checks the right first, so a name that no index has will do."""
    with translated_errors(database.client):
        try:
            database.client.execute_command("FT.DROPINDEX", f"{database.keys.namespace}:{secrets.token_hex(16)}")
        except redis.ResponseError as error:
            if isinstance(error, NoPermissionError):
                raise


def may_drop(database: Database) -> bool:
    try:
        require_right_to_drop(database)
    except Unavailable as error:
        if not isinstance(error.__cause__, NoPermissionError):
            raise
        return False
    return True


def count_rewrites(database: Database, records: int) -> None:
    if records:
        database.call("HINCRBY", database.keys.catalog, _REWRITES, records)


def rewrites(database: Database) -> int:
    """How many records were replaced or deleted in this generation. Each leaves a trace in BM25's statistics."""
    return int(database.call("HGET", database.keys.catalog, _REWRITES) or 0)


def is_whole(database: Database, catalog: Catalog) -> bool:
    """Whether the catalog's generation exists, and no other."""
    expected, listed = _names(database, catalog), set(_listed_names(database))
    return expected <= listed and not any(_is_ours(database, name) for name in listed - expected)


def info(database: Database, index: str) -> dict[str, Any]:
    return pairs(database.call("FT.INFO", index))


def state(database: Database, index: str) -> IndexInfo:
    return IndexInfo.parse(info(database, index))


def count(database: Database, entity: Entity) -> int:
    """Waits for an index that is being built, whose count would be too low."""
    return _when_built(database, database.keys.alias(entity)).records


def _when_built(database: Database, index: str) -> IndexInfo:
    while (now := state(database, index)).is_building:
        time.sleep(0.02)
    return now


def _build(database: Database, catalog: Catalog) -> None:
    """Create a generation's indexes and wait for them. If that fails, drop them, since each holds memory."""
    try:
        for entity in catalog.entities:
            _create(database, entity, catalog)
        if any(_when_built(database, name).ran_out_of_memory for name in _names(database, catalog)):
            raise Unavailable(f"Redis at {address(database.client)} {CUT_SHORT}")
    except Unavailable:
        for name in _names(database, catalog):
            with suppress(Unavailable):
                database.call("FT.DROPINDEX", name)
        raise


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
    with translated_errors(database.client):
        try:
            SearchIndex(IndexSchema.from_dict(schema), redis_client=database.client).create()
        except RedisVLError as error:
            if isinstance(error.__cause__, redis.RedisError):
                raise error.__cause__ from None
            raise Unavailable(str(error)) from error


def _layout(catalog: Catalog) -> tuple[object, ...]:
    return catalog.index_fields(), {entity.name: entity.schema for entity in catalog.entities}


def _names(database: Database, catalog: Catalog) -> set[str]:
    return {database.keys.index(entity, catalog.generation) for entity in catalog.entities}


def _listed_names(database: Database) -> list[str]:
    """The indexes on the server whose names have the form of this namespace's."""
    names = (name.decode(errors="replace") for name in database.call("FT._LIST"))
    return [name for name in names if re.fullmatch(rf"{database.keys.namespace}:[a-z0-9_]+:[0-9]+", name)]


def _is_ours(database: Database, name: str) -> bool:
    """A name proves nothing: an application may use the same word for its own indexes."""
    try:
        index = state(database, name)
    except Unavailable:
        if name in _listed_names(database):
            raise
        return False  # another source's sync has just dropped it
    within = f"{database.keys.namespace}:".encode()
    return index.fields >= _OUR_FIELDS and all(prefix.startswith(within) for prefix in index.prefixes)

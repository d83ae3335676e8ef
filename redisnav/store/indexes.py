"""Building a generation of indexes beside the one in use, and switching to it."""

import copy
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import count as count_from
from typing import Any

import redis
from redis.exceptions import NoPermissionError

from redisnav.errors import Unavailable
from redisnav.store.catalog import Catalog
from redisnav.store.cluster import Cluster
from redisnav.store.connection import address, translated_errors
from redisnav.store.database import Database
from redisnav.store.entities import Entity
from redisnav.store.index_info import IndexInfo, pairs
from redisnav.store.redis_errors import CUT_SHORT, is_missing_index

_REWRITES = "rewrites"
_OUR_FIELDS = {b"page_id", b"readers", b"conditions"}


def switch_generation(database: Database, wanted: Catalog) -> Catalog:
    """Index all records afresh as `wanted` describes, then point the aliases there. Hold the namespace's lock.

    A user who may not drop indexes can build the first generation, and keeps it for as long as it fits.
    """
    keys = database.keys
    listed = _holders(database)
    existing = [name for name, holders in listed.items() if _is_ours(database, name, holders[0])]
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
    _drop(database, existing)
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
    """Whether the catalog's generation exists on every shard, and no other."""
    expected, listed, shards = _names(database, catalog), _holders(database), len(database.shards())
    if any(len(listed.get(name, ())) < shards for name in expected):
        return False
    return not any(_is_ours(database, name, listed[name][0]) for name in listed.keys() - expected)


def info(database: Database, index: str) -> dict[str, Any]:
    return pairs(database.call("FT.INFO", index))


def state(database: Database, index: str) -> IndexInfo:
    reported = IndexInfo.parse(info(database, index))
    if not isinstance(database.client, Cluster):
        return reported
    # The coordinator of Redis 8.0 adds the replicas' records to those of FT.INFO.
    (records,) = database.call("FT.SEARCH", index, "*", "LIMIT", 0, 0, "TIMEOUT", 0, "DIALECT", 2)
    return reported._replace(records=records)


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
        with suppress(Unavailable):
            _drop(database, _names(database, catalog))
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
            SearchIndex(IndexSchema.from_dict(schema), redis_client=database.shards()[0]).create()
        except RedisVLError as error:
            if isinstance(error.__cause__, redis.RedisError):
                raise error.__cause__ from None
            raise Unavailable(str(error)) from error


def _layout(catalog: Catalog) -> tuple[object, ...]:
    return catalog.index_fields(), {entity.name: entity.schema for entity in catalog.entities}


def _names(database: Database, catalog: Catalog) -> set[str]:
    return {database.keys.index(entity, catalog.generation) for entity in catalog.entities}


def _holders(database: Database) -> dict[str, list[redis.Redis]]:
    """The indexes whose names have the form of this namespace's, each with the shards that have it."""
    holders = defaultdict(list)
    with translated_errors(database.client):
        for shard in database.shards():
            for name in shard.execute_command("FT._LIST"):
                holders[name.decode(errors="replace")].append(shard)
    our_form = re.compile(rf"{database.keys.namespace}:[a-z0-9_]+:[0-9]+")
    return {name: shards for name, shards in holders.items() if our_form.fullmatch(name)}


def _is_ours(database: Database, name: str, holder: redis.Redis) -> bool:
    """A name proves nothing: an application may use the same word for its own indexes."""
    reply = _ask_holder(database, holder, "FT.INFO", name)
    if reply is None:
        return False  # another source's sync has just dropped it
    index = IndexInfo.parse(pairs(reply))
    within = f"{database.keys.namespace}:".encode()
    return index.fields >= _OUR_FIELDS and all(prefix.startswith(within) for prefix in index.prefixes)


def _drop(database: Database, names: Collection[str]) -> None:
    for name, (holder, *_others) in _holders(database).items():
        if name in names:
            _ask_holder(database, holder, "FT.DROPINDEX", name)


def _ask_holder(database: Database, holder: redis.Redis, *command: str) -> Any:
    """Ask a shard that has an index, since a new or emptied one lacks it. None if the reply is that it is missing."""
    with translated_errors(database.client):
        try:
            return holder.execute_command(*command)
        except redis.ResponseError as error:
            if not is_missing_index(error):
                raise
    return None

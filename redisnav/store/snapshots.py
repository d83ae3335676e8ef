"""A page with all that belongs to it, exactly as stored, apart from any namespace."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from redisnav import ids
from redisnav.store import indexes, pages
from redisnav.store.catalog import Catalog
from redisnav.store.database import Database, set_fields
from redisnav.store.entities import BUILT_IN, KEYWORDS_ONLY
from redisnav.store.keys import split_record_key

IMPORTING = "importing"  # a field of the catalog's hash


class Snapshot(NamedTuple):
    page_id: str
    manifest: str
    records: dict[str, dict[str, str]]
    """By key, without the namespace."""
    vectors: dict[str, bytes]

    def is_sound(self, catalog: Catalog) -> bool:
        """Whether restoring it would write only this page's records, all of which can be indexed."""
        prefixes = tuple(f"{entity.prefix}:{{" for entity in catalog.entities)
        return (
            ids.source_of(self.page_id) in catalog.sources
            and all(key.startswith(prefixes) and split_record_key(key)[0] == self.page_id for key in self.records)
            and all(isinstance(text, str) for fields in self.records.values() for text in fields.values())
            and all(len(vector) == 2 * catalog.dims for vector in self.vectors.values())
        )


def take(database: Database, catalog: Catalog, page_id: str) -> Snapshot:
    keys = pages.all_keys(database, page_id)
    with database.pipeline() as pipeline:
        pipeline.hget(database.keys.manifest(ids.source_of(page_id)), page_id)
        for key in keys:
            pipeline.hgetall(key)
        manifest, *hashes = pipeline.execute()
    snapshot = Snapshot(page_id, manifest.decode(), {}, {})
    for key, stored in zip(keys, hashes, strict=True):
        name = key.partition(":")[2]
        if vector := stored.get(catalog.vector_field.encode()):
            snapshot.vectors[name] = vector
        texts = ((field.decode(), value) for field, value in stored.items() if not field.startswith(b"vector_"))
        snapshot.records[name] = {field: value.decode() for field, value in texts}
    return snapshot


def begin_import(database: Database, sources: Iterable[str]) -> None:
    """Note the sources of an import, so that its keys can be found if it never ends."""
    database.call("HSET", database.keys.catalog, IMPORTING, json.dumps(list(sources)))


def import_is_unfinished(database: Database) -> bool:
    return bool(database.call("HEXISTS", database.keys.catalog, IMPORTING))


def undo_import(database: Database) -> None:
    """Delete what an unfinished import wrote, if there is one. Hold the namespace's lock.

    It only deletes, and uses no transaction, so that it also works on a server that the import has filled.
    """
    keys = database.keys
    if (noted := database.call("HGET", keys.catalog, IMPORTING)) is None:
        return
    catalog, deleted = database.catalog(), 0
    for source in set(json.loads(noted)) - catalog.sources.keys():
        for page_id in pages.page_ids(database, [source]):
            deleted += database.call("DEL", keys.attached(page_id), *pages.all_keys(database, page_id))
            database.call("SREM", keys.pending, page_id)
        for key in (keys.standing(source), keys.aliases(source), keys.guides(source), keys.manifest(source)):
            database.call("DEL", key)
    database.call("HDEL", keys.catalog, IMPORTING)
    if catalog.revision:
        indexes.count_rewrites(database, deleted)


def restore(database: Database, catalog: Catalog, snapshot: Snapshot) -> None:
    keys, page_id = database.keys, snapshot.page_id
    database.call("HSET", keys.manifest(ids.source_of(page_id)), page_id, snapshot.manifest)
    if any(KEYWORDS_ONLY not in snapshot.records[name] for name in snapshot.records.keys() - snapshot.vectors.keys()):
        database.call("SADD", keys.pending, page_id)
    with database.pipeline(transaction=True) as transaction:
        for name, fields in snapshot.records.items():
            vector = {catalog.vector_field: snapshot.vectors[name]} if name in snapshot.vectors else {}
            prefix = name.partition(":")[0]
            set_fields(transaction, key := keys.prefixed(prefix, *split_record_key(name)), {**fields, **vector})
            if prefix not in (entity.prefix for entity in BUILT_IN):
                transaction.sadd(keys.attached(page_id), key.partition(":")[2])

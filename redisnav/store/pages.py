"""Writing and removing a page with all that belongs to it."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from redisnav.records import NO_AI, NOBODY
from redisnav.store import indexes
from redisnav.store.catalog import Catalog
from redisnav.store.connection import translated_errors
from redisnav.store.database import Database, set_fields
from redisnav.store.entities import Entity
from redisnav.store.keys import split_record_key
from redisnav.store.records import Stored, chunk_ids, to_json
from redisnav.store.rows import Row
from redisnav.store.views import PageParts
from redisnav.store.written import ReadyPage, Rights

T = TypeVar("T")
S = TypeVar("S", bound=Stored)
_CLOSED = {"readers": NOBODY, "policy": to_json({"own": {"labels": [NO_AI]}})}


class ManifestEntry(NamedTuple):
    """What a page was made from. It is written before the page, so it counts only if the digests agree."""

    origin: str
    stamp: str | None
    digest: str


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def read_manifest(database: Database, source: str) -> dict[str, ManifestEntry]:
    entries = database.text_hash(database.keys.manifest(source))
    return {page_id: ManifestEntry(*json.loads(entries[page_id])) for page_id in sorted(entries)}


def note_in_manifest(database: Database, source: str, entries: Mapping[str, ManifestEntry]) -> None:
    if entries:
        change_hash(database, database.keys.manifest(source), {page: to_json(one) for page, one in entries.items()})


def page_ids(database: Database, sources: Iterable[str]) -> list[str]:
    return sorted(key.decode() for name in sources for key in database.call("HKEYS", database.keys.manifest(name)))


def read_records(database: Database, keys: Iterable[str], view: type[S]) -> Iterator[S]:
    """The records that exist under these keys."""
    return (
        view.decode(*split_record_key(key), 0, values) for key, values in _hashes(database, keys, view.field_names())
    )


def read_pages(database: Database, pages: Iterable[str], view: type[S]) -> dict[str, S]:
    """The pages that exist, by id."""
    return {page.page_id: page for page in read_records(database, map(database.keys.page, pages), view)}


def _hashes(database: Database, keys: Iterable[str], names: Sequence[str]) -> Iterator[tuple[str, list[bytes | None]]]:
    """Each existing hash's key and named fields, read a few hundred at a time."""
    for batch in batched(keys, 500):
        replies = database.call_all([("HMGET", key, *names) for key in batch])
        yield from ((key, values) for key, values in zip(batch, replies, strict=True) if any(values))


def record_keys(database: Database, page_ids: Iterable[str]) -> dict[str, list[str]]:
    """For each of the pages that is stored, its own key and those of its chunks and its commands."""
    keys, found = database.keys, {}
    for page_id, page in read_pages(database, page_ids, PageParts).items():
        commands = (keys.command(page_id, suffix) for suffix in page.commands)
        found[page_id] = [keys.page(page_id), *map(keys.chunk, chunk_ids(page_id, page.outline)), *commands]
    return found


def attached_keys(database: Database, page_ids: Sequence[str]) -> dict[str, list[str]]:
    """For each page, the keys of its records in users' entities."""
    replies = database.call_all([("SMEMBERS", database.keys.attached(page_id)) for page_id in page_ids])
    return {
        page_id: sorted(f"{database.keys.namespace}:{member.decode()}" for member in members)
        for page_id, members in zip(page_ids, replies, strict=True)
    }


def all_keys(database: Database, *page_ids: str) -> list[str]:
    own, attached = record_keys(database, page_ids), attached_keys(database, page_ids)
    return [key for page_id in page_ids for key in (*own.get(page_id, ()), *attached[page_id])]


def stored_keys(database: Database, entity: Entity) -> set[str]:
    """Found by a scan, so that it includes records that nothing refers to."""
    with translated_errors(database.client):
        return {key.decode() for key in database.client.scan_iter(f"{database.keys.prefix(entity)}{{*", count=5000)}


def write_pages(
    database: Database,
    catalog: Catalog,
    ready: Sequence[ReadyPage],
    old_keys: Mapping[str, Sequence[str]],
    vectors: Mapping[str, bytes],
) -> None:
    """Replace each page's `old_keys` in one transaction. `vectors` are the known ones, by their text's digest."""
    keys = database.keys
    attached = attached_keys(database, [page.page_id for page in ready])
    pending = [page.page_id for page in ready if attached[page.page_id] or page.embedded - vectors.keys()]
    if pending:
        database.call("SADD", keys.pending, *pending)
    indexes.count_rewrites(database, sum(map(len, (*old_keys.values(), *attached.values()))))
    with database.transactions() as batch:
        for page in ready:
            shared, transaction = {**page.inherited, "digest": page.digest}, batch.begin()
            transaction.delete(keys.page(page.page_id), *old_keys.get(page.page_id, ()))
            for record in page.records:
                key = keys.prefixed(record.prefix, page.page_id, record.name)
                set_fields(transaction, key, {**shared, **record.with_vector(catalog.vector_field, vectors)})
            for key in attached[page.page_id]:
                set_fields(transaction, key, page.inherited)


def relabel_page(database: Database, rights: Rights, digest: str) -> None:
    """Give all of a page's records other rights, in one transaction."""
    keys, fields = all_keys(database, rights.page_id), {**rights.encode(), "digest": digest}
    indexes.count_rewrites(database, len(keys))
    with database.pipeline(transaction=True) as transaction:
        for key in keys:
            set_fields(transaction, key, fields)


def remove_pages(database: Database, source: str, page_ids: Sequence[str]) -> None:
    """Users' records on a page are kept, closed to everyone, in case the page comes back."""
    old_keys, attached = record_keys(database, page_ids), attached_keys(database, page_ids)
    indexes.count_rewrites(database, sum(map(len, (*old_keys.values(), *attached.values()))))
    with database.transactions() as batch:
        for page_id in page_ids:
            transaction = batch.begin()
            transaction.delete(database.keys.page(page_id), *old_keys.get(page_id, ()))
            for key in attached[page_id]:
                set_fields(transaction, key, _CLOSED)
    database.call("SREM", database.keys.pending, *page_ids)
    database.call("HDEL", database.keys.manifest(source), *page_ids)


def read_rows(
    database: Database, catalog: Catalog, keys: Sequence[str], names_of: Callable[[Entity], Sequence[str]]
) -> list[Row]:
    """The records that exist, of the entities for which `names_of` names any fields."""
    rows: list[Row] = []
    for entity in filter(names_of, catalog.entities):
        own = [key for key in keys if key.startswith(database.keys.prefix(entity))]
        names = ["page_id", *names_of(entity)]
        for key, values in _hashes(database, own, names):
            fields = {name: value.decode() for name, value in zip(names, values, strict=True) if value is not None}
            rows.append(Row(entity, *split_record_key(key), fields))
    return rows


def change_hash(database: Database, key: str, fields: Mapping[str, str], without: Iterable[str] = ()) -> None:
    with database.pipeline(transaction=True) as transaction:
        for name in without:
            transaction.hdel(key, name)
        if fields:
            set_fields(transaction, key, fields)


def hash_entries(database: Database, key: str, names: Sequence[str]) -> dict[str, str]:
    values = database.call("HMGET", key, *names) if names else []
    return {name: value.decode() for name, value in zip(names, values, strict=True) if value is not None}


def replace_hash(database: Database, key: str, fields: Mapping[str, str]) -> None:
    with database.pipeline(transaction=True) as transaction:
        transaction.delete(key)
        for batch in batched(fields.items(), 1000):
            set_fields(transaction, key, dict(batch))

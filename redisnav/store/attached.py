"""Writing the records of users' entities, each attached to a page."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from redisnav.store import indexes, pages, vectors
from redisnav.store.catalog import Catalog
from redisnav.store.database import Database, set_fields
from redisnav.store.entities import Entity
from redisnav.store.keys import split_record_key
from redisnav.store.rows import Row


def replace_records(
    database: Database, catalog: Catalog, entity: Entity, rows: Sequence[Row], guard: Callable[[], None]
) -> None:
    """One transaction for each page. A record whose embedded text is unchanged keeps its vector."""
    keys = database.keys
    old: defaultdict[str, list[str]] = defaultdict(list)
    new: defaultdict[str, dict[str, Row]] = defaultdict(dict)
    for key in pages.stored_keys(database, entity):
        old[split_record_key(key)[0]].append(key)
    for row in rows:
        new[row.page_id][keys.record(entity, row.page_id, row.name)] = row
    for page_id in old.keys() | new.keys():
        guard()
        known = vectors.of_records(database, catalog, old[page_id])
        indexes.count_rewrites(database, len(old[page_id]))
        if new[page_id]:
            database.call("SADD", keys.pending, page_id)
        with database.pipeline(transaction=True) as transaction:
            for key in old[page_id]:
                transaction.delete(key)
                transaction.srem(keys.attached(page_id), key.partition(":")[2])
            for key, row in new[page_id].items():
                set_fields(transaction, key, row.ready(catalog.language).with_vector(catalog.vector_field, known))
                transaction.sadd(keys.attached(page_id), key.partition(":")[2])

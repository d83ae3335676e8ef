"""Rewriting every record for a new model or language, in a way that an interruption cannot spoil."""

import json
from collections.abc import Callable, Iterator, Sequence

from redisnav.store import indexes, pages
from redisnav.store.catalog import Catalog
from redisnav.store.database import Database, set_fields
from redisnav.store.rows import search_words

# Fields of the catalog's hash that say what an unfinished reindex has left behind.
_NEXT_MODEL = "next_model"
_NEXT_FINGERPRINT = "next_fingerprint"
_MIXED_WORDS = "mixed_words"


def claim_vector_field(database: Database, wanted: Catalog, page_ids: Sequence[str]) -> None:
    """Vectors that an interrupted reindex left in the next field are kept only if the same weights made them."""
    claim = f"{wanted.vector_field} {wanted.dims} {wanted.model} {wanted.passage_prefix}"
    earlier = pages.hash_entries(database, database.keys.catalog, [_NEXT_MODEL, _NEXT_FINGERPRINT])
    fingerprint = tuple(json.loads(earlier.get(_NEXT_FINGERPRINT, "[]")))
    has_same_weights = len(fingerprint) == len(wanted.fingerprint) and wanted.accepts(wanted.dims, fingerprint)
    if earlier.get(_NEXT_MODEL) == claim and has_same_weights:
        return
    if _NEXT_MODEL in earlier:
        _drop_fields(database, page_ids, [wanted.vector_field])
    claimed = {_NEXT_MODEL: claim, _NEXT_FINGERPRINT: json.dumps(wanted.fingerprint)}
    pages.change_hash(database, database.keys.catalog, claimed)


def drop_other_vectors(database: Database, catalog: Catalog, page_ids: Sequence[str]) -> bool:
    """False if there were none."""
    if not database.call("HEXISTS", database.keys.catalog, _NEXT_MODEL):
        return False
    others = [number for number in range(catalog.vector_generation + 2) if number != catalog.vector_generation]
    _drop_fields(database, page_ids, [f"vector_{number}" for number in others])
    database.call("HDEL", database.keys.catalog, _NEXT_MODEL, _NEXT_FINGERPRINT)
    return True


def words_are_mixed(database: Database) -> bool:
    return bool(database.call("HEXISTS", database.keys.catalog, _MIXED_WORDS))


def unfinished_reindex(database: Database) -> str | None:
    """What a reindex that has not ended was changing: "language", "model", or None if there is none."""
    if words_are_mixed(database):
        return "language"
    return "model" if database.call("HEXISTS", database.keys.catalog, _NEXT_MODEL) else None


def rewrite_words(database: Database, wanted: Catalog, page_ids: Sequence[str], guard: Callable[[], None]) -> None:
    database.call("HSET", database.keys.catalog, _MIXED_WORDS, 1)
    for keys in _keys_by_page(database, page_ids):
        guard()
        rows = pages.read_rows(database, wanted, keys, lambda entity: entity.worded_fields)
        indexes.count_rewrites(database, len(rows))
        with database.pipeline(transaction=True) as transaction:
            for row in rows:
                words = search_words(row.entity, row.fields, wanted.language)
                set_fields(transaction, row.key(database.keys), words)
    database.change_catalog({"language": wanted.language}, without=[_MIXED_WORDS])


def _drop_fields(database: Database, page_ids: Sequence[str], names: Sequence[str]) -> None:
    for keys in _keys_by_page(database, page_ids):
        with database.pipeline() as pipeline:
            for key in keys:
                pipeline.hdel(key, *names)


def _keys_by_page(database: Database, page_ids: Sequence[str]) -> Iterator[list[str]]:
    return (pages.all_keys(database, page_id) for page_id in page_ids)

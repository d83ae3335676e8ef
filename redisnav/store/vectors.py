"""Finding and writing vectors. A record that has one names the embedded text by its digest, in the tag `embedded`.

That tag is the only index of known vectors, so a vector goes when its last record does.
"""

from collections.abc import Collection, Sequence

from redisnav import ids
from redisnav.store import indexes, pages
from redisnav.store.catalog import Catalog
from redisnav.store.database import Database, set_fields
from redisnav.store.entities import BUILT_IN, KEYWORDS_ONLY
from redisnav.store.rows import Row

_DIGESTS_A_QUERY = 200


def known(database: Database, catalog: Catalog, digests: Collection[str], keys: Sequence[str] = ()) -> dict[str, bytes]:
    """The vectors that the namespace has for these texts, by digest. The records at `keys` are asked first."""
    found = of_records(database, catalog, keys)
    for batch in pages.batched((digest for digest in digests if digest not in found), _DIGESTS_A_QUERY):
        while batch:
            more, is_all = _search(database, catalog, batch)
            found |= more
            batch = [] if is_all or not more else [digest for digest in batch if digest not in more]
    return found


def of_records(database: Database, catalog: Catalog, keys: Sequence[str]) -> dict[str, bytes]:
    replies = database.call_all([("HMGET", key, "embedded", catalog.vector_field) for key in keys])
    return {digest.decode(): vector for digest, vector in replies if digest and vector}


def _search(database: Database, catalog: Catalog, digests: Sequence[str]) -> tuple[dict[str, bytes], bool]:
    """Some of the vectors, and whether there are no others: one text's many copies may fill a reply."""
    options = ("RETURN", 2, "embedded", catalog.vector_field, "LIMIT", 0, len(digests), "DIALECT", 2)
    with database.pipeline() as pipeline:
        for entity in BUILT_IN:
            pipeline.execute_command(
                "FT.SEARCH", database.keys.alias(entity), f"@embedded:{{{'|'.join(digests)}}}", *options
            )
        replies = [reply for reply in pipeline.execute(raise_on_error=False) if isinstance(reply, list)]
    rows = (row for reply in replies for row in reply[2::2] if row and len(row) == 4)
    return {row[1].decode(): row[3] for row in rows}, all(reply[0] <= len(digests) for reply in replies)


def generation(database: Database) -> int:
    return int(database.call("HGET", database.keys.catalog, "vector_generation") or 0)


def pending_pages(database: Database, source: str | None) -> list[str]:
    """The pages that await vectors, in one source or in all."""
    members = (member.decode() for member in database.call("SMEMBERS", database.keys.pending))
    return sorted(page_id for page_id in members if source in (None, ids.source_of(page_id)))


def rows_without_vector(database: Database, catalog: Catalog, keys: Sequence[str]) -> list[Row]:
    """Those that lack one and should have one, each with the fields that are embedded."""
    replies = database.call_all([("HMGET", key, catalog.vector_field, KEYWORDS_ONLY) for key in keys])
    lacking = [key for key, values in zip(keys, replies, strict=True) if not any(values)]
    return pages.read_rows(
        database, catalog, lacking, lambda entity: [*entity.embedded_fields, "kind"] if entity.has_vector else ()
    )


def write(database: Database, catalog: Catalog, vectors: Sequence[tuple[Row, str, bytes]]) -> None:
    """Give each record its vector and that text's digest, in one transaction for each page."""
    indexes.count_rewrites(database, len(vectors))
    with database.transactions() as batch:
        transactions = {page_id: batch.begin() for page_id in {row.page_id for row, _, _ in vectors}}
        for row, digest, vector in vectors:
            fields: dict[str, str | bytes] = {"embedded": digest, catalog.vector_field: vector}
            set_fields(transactions[row.page_id], row.key(database.keys), fields)


def mark_done(database: Database, page_ids: Collection[str]) -> None:
    if page_ids:
        database.call("SREM", database.keys.pending, *page_ids)

"""The vector pass: embedding whatever is stored without a vector."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from redisnav.ingest.report import Progress
from redisnav.models.embedder import Embedder
from redisnav.store import pages
from redisnav.store.catalog import Catalog, fingerprint_field
from redisnav.store.database import Database
from redisnav.store.entities import CHUNKS
from redisnav.store.query import pack_vector
from redisnav.store.rows import Row, text_to_embed

BATCH_SIZE = 64

_Group = dict[str, list[Row]]


def embed_rows(rows: Sequence[Row], embedder: Embedder, catalog: Catalog) -> list[bytes]:
    packed: list[bytes] = []
    for batch in pages.batched(rows, BATCH_SIZE):
        vectors = embedder.embed([text_to_embed(row.entity, row.fields) for row in batch])
        catalog.check_vectors(vectors.shape[1], embedder.fingerprint)
        packed += map(pack_vector, vectors)
    return packed


def fill_vectors(
    database: Database,
    catalog: Catalog,
    embedder: Embedder,
    page_ids: Sequence[str],
    before_write: Callable[[], None],
    progress: Progress,
) -> int:
    """Returns the number of chunks embedded. Redis is read and written while the model works on the next group."""
    done = chunks = 0

    def store(group: _Group, embedding: Future[list[bytes]]) -> None:
        nonlocal done, chunks
        vectors = iter(embedding.result())
        for page_id, rows in group.items():
            before_write()
            pages.write_vectors(database, catalog, page_id, [(row, next(vectors)) for row in rows])
            chunks += sum(row.entity is CHUNKS for row in rows)
        done += len(group)
        progress("Embedding", done, len(page_ids))

    with ThreadPoolExecutor(2) as model:
        under_way: list[tuple[_Group, Future[list[bytes]]]] = []
        for group in _groups(database, catalog, page_ids):
            rows = [row for rows in group.values() for row in rows]
            under_way.append((group, model.submit(embed_rows, rows, embedder, catalog)))
            if len(under_way) == 2:
                store(*under_way.pop(0))
        for group, embedding in under_way:
            store(group, embedding)
    if done and not catalog.fingerprint:  # an index of format 1 takes today's model to be the one that built it
        database.change_catalog(fingerprint_field(embedder.fingerprint))
    return chunks


def _groups(database: Database, catalog: Catalog, page_ids: Sequence[str]) -> Iterator[_Group]:
    """Whole pages, about a batch of rows at a time."""
    group: _Group = {}
    for page_id in page_ids:
        group[page_id] = pages.rows_without_vector(database, catalog, pages.all_keys(database, page_id))
        if len(group) + sum(map(len, group.values())) >= BATCH_SIZE:
            yield group
            group = {}
    if group:
        yield group

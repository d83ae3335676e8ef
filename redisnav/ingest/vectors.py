"""The vector pass: embedding whatever is stored without a vector, and each text only once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import groupby

from redisnav import ids
from redisnav.ingest.report import Progress
from redisnav.models.embedder import Embedder
from redisnav.store import pages, vectors
from redisnav.store.catalog import Catalog, fingerprint_field
from redisnav.store.database import Database
from redisnav.store.entities import CHUNKS
from redisnav.store.locks import Guard
from redisnav.store.query import pack_vector
from redisnav.store.rows import Row, text_to_embed

BATCH_SIZE = 64
_GROUPS_AHEAD = 2
_PAGES_READ_AT_ONCE = 50

Writing = Callable[[str], AbstractContextManager[Guard]]
"""Given a source's name, it keeps others from changing that source's pages."""


@dataclass
class _Group:
    """Whole pages of one source, with about a batch of records to embed."""

    source: str
    rows: dict[str, list[tuple[Row, str]]] = field(default_factory=dict)
    """For each page, its records that lack a vector, each with the digest of its text."""
    texts: dict[str, str] = field(default_factory=dict)
    known: dict[str, bytes] = field(default_factory=dict)
    new: dict[str, str] = field(default_factory=dict)
    """The texts that the model embeds for this group, by digest."""


def by_usefulness(page_ids: Iterable[str]) -> list[str]:
    """Guides before API references, whose entries are mostly found by name."""
    return sorted(
        page_ids, key=lambda page_id: (ids.path_of(page_id).startswith(ids.API_FOLDER), ids.source_of(page_id))
    )


def fill_vectors(
    database: Database,
    catalog: Catalog,
    embedder: Embedder,
    page_ids: Sequence[str],
    writing: Writing,
    progress: Progress,
) -> int:
    """Returns the number of chunks embedded. Redis is read and written while the model works on the next group."""
    done = chunks = 0
    under_way: deque[tuple[_Group, Future[dict[str, bytes]]]] = deque()

    def store_oldest() -> None:
        nonlocal done, chunks
        group, embedding = under_way.popleft()
        made = embedding.result()
        for later, _ in under_way:
            later.known |= {digest: made[digest] for digest in later.texts.keys() & made.keys()}
        with writing(group.source) as guard:
            _store(database, catalog, group, group.known | made, guard)
        embedded = {digest for rows in group.rows.values() for row, digest in rows if row.entity is CHUNKS}
        done, chunks = done + len(group.rows), chunks + len(embedded & made.keys())
        progress("Embedding", done, len(page_ids))

    with ThreadPoolExecutor(_GROUPS_AHEAD) as model:
        for group in _groups(database, catalog, page_ids):
            group.known = vectors.known(database, catalog, group.texts)
            coming = {digest for earlier, _ in under_way for digest in earlier.new}
            group.new = {one: text for one, text in group.texts.items() if one not in group.known and one not in coming}
            under_way.append((group, model.submit(_embed, group.new, embedder, catalog)))
            if len(under_way) == _GROUPS_AHEAD:
                store_oldest()
        while under_way:
            store_oldest()
    if done and not catalog.fingerprint:  # an index of format 1 takes today's model to be the one that built it
        database.change_catalog(fingerprint_field(embedder.fingerprint))
    return chunks


def _embed(texts: dict[str, str], embedder: Embedder, catalog: Catalog) -> dict[str, bytes]:
    packed: list[bytes] = []
    for batch in pages.batched(texts.values(), BATCH_SIZE):
        made = embedder.embed(batch)
        catalog.check_vectors(made.shape[1], embedder.fingerprint)
        packed += map(pack_vector, made)
    return dict(zip(texts, packed, strict=True))


def _groups(database: Database, catalog: Catalog, page_ids: Sequence[str]) -> Iterator[_Group]:
    for source, own in groupby(page_ids, ids.source_of):
        group = _Group(source)
        for page_id, rows in _lacking_by_page(database, catalog, own):
            group.rows[page_id] = []
            for row in rows:
                text = text_to_embed(row.entity, row.fields)
                group.texts[digest := ids.digest(text)] = text
                group.rows[page_id].append((row, digest))
            if len(group.rows) + len(group.texts) >= BATCH_SIZE:
                yield group
                group = _Group(source)
        if group.rows:
            yield group


def _store(database: Database, catalog: Catalog, group: _Group, found: dict[str, bytes], guard: Guard) -> None:
    """A sync may have changed a page since it was read. Then its changed records stay pending."""
    read = {row.key(database.keys): (row.fields, digest) for rows in group.rows.values() for row, digest in rows}
    ready, changed_pages = [], set()
    for row in _lacking(database, catalog, list(group.rows)):
        fields, digest = read.get(row.key(database.keys), ({}, ""))
        if fields == row.fields:
            ready.append((row, digest, found[digest]))
        else:
            changed_pages.add(row.page_id)
    guard()
    vectors.write(database, catalog, ready)
    vectors.mark_done(database, group.rows.keys() - changed_pages)


def _lacking_by_page(database: Database, catalog: Catalog, page_ids: Iterable[str]) -> Iterator[tuple[str, list[Row]]]:
    for batch in pages.batched(page_ids, _PAGES_READ_AT_ONCE):
        by_page: dict[str, list[Row]] = {page_id: [] for page_id in batch}
        for row in _lacking(database, catalog, batch):
            by_page[row.page_id].append(row)
        yield from by_page.items()


def _lacking(database: Database, catalog: Catalog, page_ids: Sequence[str]) -> list[Row]:
    return vectors.rows_without_vector(database, catalog, pages.all_keys(database, *page_ids))

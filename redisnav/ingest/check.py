"""Looking for what should not be in an index, or is missing from it."""

from pydantic import BaseModel

from redisnav.store import indexes, pages, vectors
from redisnav.store.catalog import Catalog
from redisnav.store.database import Database
from redisnav.store.views import Guarded, Linking


class CheckReport(BaseModel):
    pages: int
    orphans: list[str]
    """Keys of records that belong to no stored page."""
    missing_records: list[str]
    missing_vectors: list[str]
    not_indexed: dict[str, int]
    """For each entity, how many stored records its index lacks."""
    broken_links: dict[str, list[str]]
    """For each page, its links to pages that do not exist. These are faults of the documentation, not of the index."""

    @property
    def ok(self) -> bool:
        return not (self.orphans or self.missing_records or self.missing_vectors or self.not_indexed)


def check(database: Database) -> CheckReport:
    catalog = database.catalog()
    catalog.require_content(database.keys.namespace)
    page_ids = list(pages.read_pages(database, pages.page_ids(database, catalog.sources), Guarded))
    expected = {key for batch in pages.batched(page_ids, 500) for key in pages.all_keys(database, *batch)}
    stored = {entity: pages.stored_keys(database, entity) for entity in catalog.entities}
    found = set().union(*stored.values())
    lacking = (
        row.key(database.keys)
        for batch in pages.batched(sorted(found & expected), 1000)
        for row in vectors.rows_without_vector(database, catalog, batch)
    )
    not_indexed = {entity.name: len(keys) - indexes.count(database, entity) for entity, keys in stored.items()}
    return CheckReport(
        pages=len(page_ids),
        orphans=sorted(found - expected),
        missing_records=sorted(expected - found),
        missing_vectors=list(lacking),
        not_indexed={name: count for name, count in not_indexed.items() if count},
        broken_links=_broken_links(database, catalog, page_ids),
    )


def _broken_links(database: Database, catalog: Catalog, page_ids: list[str]) -> dict[str, list[str]]:
    known = set(page_ids).union(*(database.text_hash(database.keys.aliases(name)) for name in catalog.sources))
    stored = pages.read_pages(database, page_ids, Linking)
    broken = {page_id: sorted(set(page.links) - known) for page_id, page in stored.items()}
    return {page_id: targets for page_id, targets in broken.items() if targets}

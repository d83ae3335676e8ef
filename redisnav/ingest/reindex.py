"""Building a new generation beside the one that searches use, and switching to it."""

from contextlib import nullcontext

from redisnav.ingest.ingester import Ingester
from redisnav.ingest.links import rebuild_links
from redisnav.ingest.report import Progress, no_progress
from redisnav.ingest.vectors import fill_vectors
from redisnav.store import generations, indexes, pages
from redisnav.store.catalog import Catalog
from redisnav.store.locks import all_locks


def reindex(ingester: Ingester, progress: Progress = no_progress) -> Catalog:
    """With the settings' model and language. An interrupted run resumes."""
    database = ingester.database
    with all_locks(database) as guard:
        current = database.catalog()
        current.require_content(ingester.settings.namespace)
        indexes.require_right_to_drop(database)
        wanted = ingester.wanted(current)
        page_ids = pages.page_ids(database, current.sources)
        if wanted.vector_field != current.vector_field:
            generations.claim_vector_field(database, wanted, page_ids)
        if wanted.language != current.language or generations.words_are_mixed(database):
            generations.rewrite_words(database, wanted, page_ids, guard)
        fill_vectors(
            database, wanted, ingester.embedders[wanted.model], page_ids, lambda _: nullcontext(guard), progress
        )
        catalog = indexes.switch_generation(database, wanted)
        # Dropping the old vectors rewrites every record, which spoils word statistics again.
        if generations.drop_other_vectors(database, catalog, page_ids):
            catalog = indexes.switch_generation(database, catalog)
        for source in catalog.sources.values():
            catalog = database.record_source(rebuild_links(database, source, ingester.settings))
        return catalog

"""Bringing a namespace that an earlier release wrote to today's format.

Every step can be repeated, and the format's number changes last, so a migration that is killed starts again and ends
as a clean one would. It needs neither a source nor a model: policies, chunks and vectors stay as they are.
"""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain

from redisnav import ids
from redisnav.errors import Unavailable
from redisnav.records import REFERENCE
from redisnav.store import indexes, pages, vectors
from redisnav.store.catalog import FORMAT, Catalog
from redisnav.store.database import Database, set_fields
from redisnav.store.keys import split_record_key
from redisnav.store.locks import Guard, migration_lock
from redisnav.store.rows import search_words
from redisnav.text.markdown.changelog import CHANGELOG

_CHANGELOG = re.compile(r"(^|/)(package-)?(change-?log|changes|history|news|release[-_]?notes|releases)(/[^/]*)?$")
_log = logging.getLogger(__name__)


def migrate(database: Database) -> None:
    """Upgrade the namespace, or wait for the process that is doing so."""
    namespace = database.keys.namespace
    try:
        with migration_lock(database) as guard:
            if (catalog := database.catalog()).format == FORMAT:
                return
            _log.warning("Upgrading the namespace %s to data format %s. This happens once.", namespace, FORMAT)
            indexes.require_right_to_drop(database)
            upgraded = upgrade_records(database, catalog, guard)
            generation = indexes.switch_generation(database, replace(upgraded, format=catalog.format)).generation
            database.change_catalog(replace(upgraded, generation=generation).all_fields())
    except Unavailable as error:
        raise Unavailable(f"The namespace {namespace} must be upgraded to data format {FORMAT}. {error}") from error


def upgrade_records(database: Database, catalog: Catalog, guard: Guard) -> Catalog:
    """Rewrite the records that `catalog` describes. Return the new catalog, which is stored once all steps are done."""
    for data_format, step in _STEPS:
        if catalog.format < data_format:
            catalog = step(database, catalog, guard)
    return replace(catalog, format=FORMAT)


def _rewrite_first_records(database: Database, catalog: Catalog, guard: Guard) -> Catalog:
    for entity in catalog.entities:
        for keys in pages.batched(sorted(pages.stored_keys(database, entity)), 200):
            guard()
            escaped = [_escape_key(database, key) for key in keys]
            _unname_missing_vectors(database, catalog, escaped)
    return catalog


def _exclude_later_formats(database: Database, catalog: Catalog, guard: Guard) -> Catalog:
    """A folder that was ingested before redisnav read PDF and the like must not publish them at its next sync."""
    sources = dict(catalog.sources)
    for name, source in catalog.sources.items():
        spec = source.spec
        if (
            not source.has_first_formats
            or spec.format in ("python", "openapi")
            or spec.origin.startswith("confluence:")
        ):
            continue
        files = [entry.origin.lower() for entry in pages.read_manifest(database, name).values()]
        if any("://" in file for file in files):  # a website
            continue
        suffixes = ("ipynb", "pdf", "docx") if spec.format == "sphinx" else ("rst", "ipynb", "pdf", "docx")
        changes: dict[str, object] = {"exclude": (*spec.exclude, *map(_in_any_case, suffixes))}
        if not spec.format and files and all(file.endswith((".html", ".htm")) for file in files):
            changes["format"] = "html"  # or its other documents could outnumber the pages, and be read instead
        sources[name] = source.model_copy(update={"spec": spec.model_copy(update=changes)})
    return replace(catalog, sources=sources)


def _note_kinds(database: Database, catalog: Catalog, guard: Guard) -> Catalog:
    """Format 3 tells a package's reference and its changelog from its guides. Its code comes with the next sync."""
    packages = [name for name, source in catalog.sources.items() if source.spec.origin.startswith(("pypi:", "npm:"))]
    for name in packages:
        manifest = pages.read_manifest(database, name)
        reference = [page for page, entry in manifest.items() if entry.origin.startswith(f"{ids.API_FOLDER}/")]
        changelog = [page for page in manifest if _CHANGELOG.search(ids.path_of(page))]
        for kind, page_ids in ((CHANGELOG, changelog), (REFERENCE, reference)):
            for batch in pages.batched(page_ids, 100):
                guard()
                keys = chain.from_iterable(pages.record_keys(database, batch).values())
                database.call_all([("HSET", key, "kind", kind) for key in keys])
    return catalog


def _in_any_case(suffix: str) -> str:
    return "*." + "".join(f"[{letter}{letter.upper()}]" for letter in suffix)


def _escape_key(database: Database, key: str) -> str:
    """Format 1 left braces in the name after a key's hash tag, which some clusters take for another tag."""
    namespace, prefix, _ = key.split(":", 2)
    page_id, suffix = split_record_key(key)
    escaped = database.keys.prefixed(prefix, page_id, suffix)
    if escaped != key:
        members = [name.removeprefix(f"{namespace}:") for name in (key, escaped)]
        is_attached = database.call("SISMEMBER", database.keys.attached(page_id), members[0])
        with database.pipeline(transaction=True) as transaction:
            transaction.rename(key, escaped)
            if is_attached:
                transaction.srem(database.keys.attached(page_id), members[0])
                transaction.sadd(database.keys.attached(page_id), members[1])
    return escaped


def _unname_missing_vectors(database: Database, catalog: Catalog, keys: Sequence[str]) -> None:
    """In format 2, only a record that has its vector has the field `embedded`."""
    with database.pipeline() as pipeline:
        for row in vectors.rows_without_vector(database, catalog, keys):
            pipeline.hdel(row.key(database.keys), "embedded")


def _renew_all_words(database: Database, catalog: Catalog, guard: Guard) -> Catalog:
    """Later formats also have terms for keywords, signs, Korean, and the parts of camelCase and dotted names."""
    for entity in catalog.entities:
        for keys in pages.batched(sorted(pages.stored_keys(database, entity)), 200):
            guard()
            _renew_words(database, catalog, keys)
    return catalog


def _renew_words(database: Database, catalog: Catalog, keys: Sequence[str]) -> None:
    def with_words(names: Iterable[str]) -> list[str]:
        return [field for name in names for field in (name, f"{name}_words")]

    rows = pages.read_rows(database, catalog, keys, lambda entity: with_words(entity.worded_fields))
    with database.pipeline() as pipeline:
        for row in rows:
            words = search_words(row.entity, row.fields, catalog.language)
            if not words.items() <= row.fields.items():
                set_fields(pipeline, row.key(database.keys), words)


# A step runs on data older than its format. It may write records, but changes the catalog only by returning it.
_STEPS: list[tuple[int, Callable[[Database, Catalog, Guard], Catalog]]] = [
    (2, _rewrite_first_records),
    (3, _exclude_later_formats),
    (3, _note_kinds),
    (3, _renew_all_words),
]

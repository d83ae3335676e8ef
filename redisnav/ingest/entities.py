"""Declaring a user's entity and loading its records."""

import json
import math
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from redisnav.errors import Conflict, InvalidInput, NotFound
from redisnav.ingest.ingester import Ingester
from redisnav.ingest.report import no_progress
from redisnav.ingest.vectors import fill_vectors
from redisnav.store import attached, indexes, pages
from redisnav.store.entities import Entity
from redisnav.store.locks import all_locks
from redisnav.store.query import tag, tags
from redisnav.store.rows import Row
from redisnav.store.written import Inherited

MAX_FIELD_CHARACTERS = 100_000
_MAX_PROBLEMS = 10


def load_entity(ingester: Ingester, entity: Entity, records: Iterable[Mapping[str, Any]]) -> int:
    """Replace the entity's records with these. If any is wrong, nothing is written."""
    database = ingester.database
    with all_locks(database) as guard:
        catalog = database.catalog()
        catalog.require_content(database.keys.namespace)
        known = catalog.declared.get(entity.name)
        if any((other.name == entity.name) != (other.prefix == entity.prefix) for other in catalog.declared.values()):
            raise Conflict(f"The name {entity.name} or the prefix {entity.prefix} is taken. Unload that entity first.")
        rows = _rows(ingester, entity, list(records))
        wanted = replace(catalog, declared={**catalog.declared, entity.name: entity})
        if not known or known.schema != entity.schema:
            indexes.switch_generation(database, wanted)
            catalog = database.change_catalog({f"entity:{entity.name}": json.dumps(entity.schema)})
        attached.replace_records(database, catalog, entity, rows, guard)
        page_ids = sorted({row.page_id for row in rows})
        fill_vectors(
            database, catalog, ingester.embedders[catalog.model], page_ids, lambda _: nullcontext(guard), no_progress
        )
    ingester.refresh_statistics()
    return len(rows)


def unload_entity(ingester: Ingester, name: str) -> None:
    database = ingester.database
    with all_locks(database) as guard:
        catalog = database.catalog()
        if name not in catalog.declared:
            raise NotFound(f"No entity is named {name!r}. Declared: {', '.join(catalog.declared) or 'none'}.")
        attached.replace_records(database, catalog, catalog.declared[name], [], guard)
        indexes.switch_generation(database, database.change_catalog({}, without=[f"entity:{name}"]))


def _rows(ingester: Ingester, entity: Entity, records: list[Mapping[str, Any]]) -> list[Row]:
    page_ids = sorted({str(record.get("page_id", "")).strip() for record in records})
    stored = pages.read_pages(ingester.database, page_ids, Inherited)
    rows: dict[tuple[str, str], Row] = {}
    problems = []
    for number, record in enumerate(records, start=1):
        try:
            row = _row(entity, record, stored)
            if rows.setdefault((row.page_id, row.name), row) is not row:
                raise InvalidInput(f"an earlier record of its page has the same {entity.id_field}, {row.name}")
        except InvalidInput as error:
            problems.append(f"Record {number}: {error}.")
    if not records:
        raise InvalidInput(f"There are no records. To remove them all, run `redisnav unload {entity.name}`.")
    if rows and entity.text_fields and all(row.fields.keys().isdisjoint(entity.text_fields) for row in rows.values()):
        problems.append(f"No record has {' or '.join(entity.text_fields)}, so there would be nothing to search.")
    if problems:
        raise InvalidInput(" ".join([*problems[:_MAX_PROBLEMS], f"{len(problems)} wrong in all; nothing was loaded."]))
    return list(rows.values())


def _row(entity: Entity, record: Mapping[str, Any], stored: Mapping[str, Inherited]) -> Row:
    given = {name: value for name, value in record.items() if value is not None and value != ""}
    if unknown := given.keys() - {"page_id", *entity.shown_fields}:
        raise InvalidInput(f"the schema has no {', '.join(sorted(unknown))}; it has {', '.join(entity.shown_fields)}")
    if missing := [name for name in ("page_id", entity.id_field) if name not in given]:
        raise InvalidInput(f"it has no {' and no '.join(missing)}")
    if (page_id := str(given.pop("page_id")).strip()) not in stored:
        raise InvalidInput(f"no page has the id {page_id!r}")
    fields = {name: _value(entity, name, value) for name, value in given.items()}
    return Row(entity, page_id, str(given[entity.id_field]).strip(), {**stored[page_id].encode(), **fields})


def _value(entity: Entity, name: str, value: Any) -> str:
    text = str(value)
    if len(text) > MAX_FIELD_CHARACTERS or text != text.encode(errors="replace").decode():
        raise InvalidInput(f"{name} must be valid text of at most {MAX_FIELD_CHARACTERS:,} characters")
    if name == entity.id_field:
        return tag(text.strip())
    if name in entity.tag_fields:
        values = map(str, value) if isinstance(value, list | tuple) else text.split(",")
        return ",".join(tags(filter(None, map(str.strip, values))))
    if name in entity.numeric_fields:
        try:
            if math.isfinite(number := float(text)):
                return repr(number).removesuffix(".0")
        except ValueError:
            pass
        raise InvalidInput(f"{name} must be a number such as 1234.5, and {text!r} is not")
    return text

"""Moving a namespace, vectors included, through a file: gzipped JSON lines."""

import base64
import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from redisnav.config.settings import Settings
from redisnav.errors import Conflict, InvalidInput, Unavailable
from redisnav.ingest.links import rebuild_links
from redisnav.ingest.report import Progress, no_progress
from redisnav.store import indexes, pages, snapshots
from redisnav.store.catalog import Catalog
from redisnav.store.database import Database
from redisnav.store.locks import all_locks
from redisnav.store.migrations import upgrade_records
from redisnav.store.snapshots import Snapshot

_MAX_LINE_BYTES = 200_000_000


def export_namespace(database: Database, file: Path, progress: Progress = no_progress) -> int:
    """Returns the number of pages. The file appears only when it is whole."""
    unfinished = file.with_name(f"{file.name}.part")
    if file.is_file() and file.stat().st_size and not _is_export(file):
        raise InvalidInput(f"{file} exists and is not an earlier export. Choose another name.")
    with all_locks(database):
        catalog = database.catalog()
        catalog.require_content(database.keys.namespace)
        page_ids = pages.page_ids(database, catalog.sources)
        try:
            unfinished.unlink(missing_ok=True)
            unfinished.touch(mode=0o600, exist_ok=False)  # it holds closed pages
            with gzip.open(unfinished, "wt", encoding="utf-8", compresslevel=3) as lines:
                print(json.dumps({"redisnav": catalog.all_fields(), "pages": len(page_ids)}), file=lines)
                for done, page_id in enumerate(page_ids, start=1):
                    print(json.dumps(snapshots.take(database, catalog, page_id), default=_encode), file=lines)
                    progress("Exporting", done, len(page_ids))
            unfinished.replace(file)
        except OSError as error:
            raise InvalidInput(f"{file} cannot be written: {error.strerror}.") from None
        finally:
            with suppress(OSError):
                unfinished.unlink()
    return len(page_ids)


def import_namespace(database: Database, settings: Settings, file: Path, progress: Progress = no_progress) -> int:
    """Into an empty namespace. The file is read through once before anything is written."""
    catalog, total = _verify(file)
    with all_locks(database) as guard:
        if (existing := database.catalog()).sources or existing.declared:
            raise Conflict(
                f"The namespace {settings.namespace} is not empty. Import into another (REDISNAV_NAMESPACE), "
                "or first empty it with `redisnav remove` and `redisnav unload`."
            )
        if existing.revision:
            indexes.require_right_to_drop(database)
        snapshots.begin_import(database, catalog.sources)
        try:
            for done, line in enumerate(islice(_lines(file), 1, None), start=1):
                guard()
                snapshots.restore(database, catalog, _snapshot(line))
                progress("Importing", done, total)
            upgraded = upgrade_records(database, replace(catalog, generation=existing.generation), guard)
            _publish(database, settings, upgraded)
        except BaseException:
            with suppress(Unavailable):  # then the next holder of the lock undoes it
                guard()
                snapshots.undo_import(database)
            raise
    return total


def _publish(database: Database, settings: Settings, catalog: Catalog) -> None:
    sources = {name: rebuild_links(database, source, settings) for name, source in catalog.sources.items()}
    catalog = replace(catalog, sources=sources, generation=indexes.switch_generation(database, catalog).generation)
    database.change_catalog(catalog.all_fields(), without=[snapshots.IMPORTING])


def _verify(file: Path) -> tuple[Catalog, int]:
    try:
        lines = _lines(file)
        header = next(lines)
        catalog = Catalog.parse(header["redisnav"] | {"revision": "imported"}, f"The file {file}")
        if sum(_snapshot(line).is_sound(catalog) for line in lines) != header["pages"]:
            raise ValueError
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InvalidInput(f"{file} cannot be read: {error.strerror}.") from None
    except (OSError, EOFError, zlib.error, StopIteration, ValueError, LookupError, TypeError, AttributeError):
        raise InvalidInput(
            f"{file} is cut short, damaged, or not from `redisnav export`. Nothing was changed."
        ) from None
    return catalog, header["pages"]


def _is_export(file: Path) -> bool:
    with suppress(OSError, EOFError, zlib.error), gzip.open(file) as start:
        return start.read(11) == b'{"redisnav"'
    return False


def _lines(file: Path) -> Iterator[Any]:
    with gzip.open(file, "rb") as lines:
        while line := lines.readline(_MAX_LINE_BYTES):
            yield json.loads(line)


def _encode(vector: bytes) -> str:
    return base64.b64encode(vector).decode()


def _snapshot(line: list[Any]) -> Snapshot:
    page_id, manifest, records, vectors = line
    return Snapshot(page_id, manifest, records, {key: base64.b64decode(text) for key, text in vectors.items()})

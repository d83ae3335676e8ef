"""What the catalog records about projects: which sources each uses, and when each source was last synced.

It is all in the catalog's hash, so a search learns its project's sources without a request of its own.
"""

import time

from redisnav.store.catalog import ProjectRecord
from redisnav.store.database import Database


def record_project(database: Database, project: ProjectRecord, *, moved_from: str) -> None:
    former = [f"project:{moved_from}"] if moved_from != project.root else []
    database.change_catalog({f"project:{project.root}": project.model_dump_json(exclude_defaults=True)}, without=former)


def forget_project(database: Database, root: str) -> None:
    database.change_catalog({}, without=[f"project:{root}"])


def mark_as_managed(database: Database, source: str) -> None:
    """Note that a project's sync made this source, so that `prune` may remove it."""
    database.change_catalog({f"managed:{source}": "1"})


def unmark_as_managed(database: Database, source: str) -> None:
    if source in database.catalog().managed:
        database.change_catalog({}, without=[f"managed:{source}"])


def note_sync(database: Database, source: str) -> None:
    """Record the time, to the minute. The revision stays, since no reader's cached catalog needs it."""
    field, now = f"synced:{source}", int(time.time())
    if now - int(database.call("HGET", database.keys.catalog, field) or 0) >= 60:
        database.call("HSET", database.keys.catalog, field, now)


def note_recipe(database: Database, source: str, recipe: str) -> None:
    """An empty one says that the source may not be whole. The revision stays, as for `note_sync`."""
    database.call("HSET", database.keys.catalog, f"recipe:{source}", recipe)


def forget_source(database: Database, source: str) -> None:
    """Take a source out of the catalog, with all that is recorded about it."""
    database.change_catalog({}, without=[f"{group}:{source}" for group in ("source", "managed", "synced", "recipe")])

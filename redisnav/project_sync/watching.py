"""Noticing which sources have changed on this machine. It polls, which also works on network and WSL mounts."""

from collections.abc import Hashable
from pathlib import Path

from redisnav.ecosystems.project_files import stamp_of
from redisnav.formats.tree import FileTree
from redisnav.records import SourceSpec
from redisnav.sources.wanted import Project
from redisnav.store.database import Database


def local_states(project: Project | None, database: Database) -> dict[str, Hashable]:
    """For each name that `sync` takes, a value that changes with its local files, its table or its locked version."""
    if not project or not (wanted := project.wanted()):
        return {name: _files_of(source.spec.origin) for name, source in database.catalog().sources.items()}
    states: dict[str, Hashable] = {}
    for one in wanted:
        states[one.name] = (states.get(one.name), repr(one.table), one.origin, one.problem, _files_of(one.origin))
    return states


def _files_of(origin: str) -> Hashable:
    if not Path(origin).is_absolute():
        return None
    if not Path(origin).is_dir():
        return stamp_of(Path(origin))
    tree = FileTree(Path(origin), SourceSpec(origin=origin), max_file_bytes=0)
    return hash(tuple((file, stamp_of(tree.root / file)) for file in tree.files))

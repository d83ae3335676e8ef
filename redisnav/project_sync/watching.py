"""Noticing which sources have changed on this machine. It polls, which also works on network and WSL mounts."""

from collections.abc import Hashable
from pathlib import Path

from redisnav.ecosystems.stamps import stamp_of
from redisnav.formats.tree import FileTree
from redisnav.records import SourceSpec
from redisnav.retrieval.project_state import ProjectWatch
from redisnav.store.catalog import Catalog


def local_states(watch: ProjectWatch | None, catalog: Catalog) -> dict[str, Hashable]:
    """For each name that `sync` takes, a value that changes with its local files, its table or its version."""
    if not watch or not (listed := watch.project.read().listed):
        return {name: _files_of(source.spec.origin) for name, source in catalog.sources.items()}
    edited = {use.name: use.stamp for use in watch.have_changed(watch.state(catalog).uses)}
    states: dict[str, Hashable] = {}
    for one in listed:
        key = one.key(watch.project.root)
        states[one.name] = (states.get(one.name), repr(one.table), key, edited.get(one.name), _files_of(one.origin))
    return states


def _files_of(origin: str) -> Hashable:
    if not Path(origin).is_absolute():
        return None
    if not Path(origin).is_dir():
        return stamp_of(origin)
    tree = FileTree(Path(origin), SourceSpec(origin=origin), max_file_bytes=0, is_users=True)
    return hash(tuple((file, stamp_of(tree.root / file)) for file in tree.files))

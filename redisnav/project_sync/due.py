"""What is indexed without being asked for: what has fallen behind, and the installed packages that no table lists."""

from collections import Counter
from pathlib import Path

from redisnav.retrieval.project_state import ProjectWatch
from redisnav.sources.wanted import WantedSource
from redisnav.store.catalog import Catalog

MAX_UNASKED_PACKAGES = 150
"""In an ecosystem with more unlisted packages than this, each is indexed only when a request names it."""


def lagging(watch: ProjectWatch, catalog: Catalog) -> list[WantedSource]:
    """The listed packages and folders that the index lacks, or has in another version. A site is left to `sync`."""
    state = watch.state(catalog)
    reading = watch.project.read()
    names = {*state.behind, *state.unsynced, *(use.name for use in watch.have_changed(state.uses))}
    names |= {use.name for use in state.uses if not use.source}
    if names.isdisjoint(reading.tables):
        return []
    local = (one for one in reading.listed if one.package or Path(one.origin).is_relative_to(reading.root))
    return [one for one in local if one.name in names and not one.problem]


def unlisted(watch: ProjectWatch, catalog: Catalog) -> list[WantedSource]:
    """Those that are installed, and are not indexed as they are now."""
    state = watch.state(catalog)
    changed = {use.name for use in watch.have_changed(state.uses) if not use.is_listed}
    if not state.waiting and not changed:
        return []
    installed = [one for one in watch.project.read().unlisted if one.is_installed]
    sizes = Counter(one.dependency.ecosystem for one in installed if one.dependency)
    due = []
    for wanted in installed:
        dependency = wanted.dependency
        assert dependency
        # What no index has, such as a standard library, is not named in a question as a package is.
        is_unasked = sizes[dependency.ecosystem] <= MAX_UNASKED_PACKAGES or not dependency.is_from_index
        if wanted.name in changed or (wanted.name in state.waiting and is_unasked):
            due.append(wanted)
    return due

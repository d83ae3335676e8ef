"""Reading a source's listing against what is stored, to find the pages that may have changed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from redisnav import ids
from redisnav.errors import InvalidInput, MalformedAccess, RedisnavError
from redisnav.listing import Entry
from redisnav.records import Access, Page, Policy
from redisnav.store.pages import ManifestEntry
from redisnav.store.views import PageState


class Loaded(NamedTuple):
    origin: str
    stamp: str | None
    page: Page


class Failure(NamedTuple):
    page_id: str | None
    cause: RedisnavError


@dataclass
class Findings:
    unchanged: set[str] = field(default_factory=set)
    loaded: dict[str, Loaded] = field(default_factory=dict)
    failed: dict[str, Failure] = field(default_factory=dict)
    """By origin."""
    file_rights: dict[str, Policy] = field(default_factory=dict)
    """The present rights of the files that stored pages include."""
    now_private: set[str] = field(default_factory=set)
    """Pages that have left the listing, though their files are still there, closed to everyone or ignored by git."""
    is_complete: bool = True
    """Whether a page that is named nowhere here has left the source."""

    @property
    def page_ids(self) -> set[str]:
        return {
            *self.unchanged,
            *self.loaded,
            *(failure.page_id for failure in self.failed.values() if failure.page_id),
        }


def entries_by_id(entries: Iterable[Entry], source: str) -> dict[str, list[Entry]]:
    by_id: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_id[ids.page_id(entry.path, source)].append(entry)
    return by_id


def read_entries(
    entries: Iterable[tuple[str, list[Entry]]],
    manifest: Mapping[str, ManifestEntry],
    stored: Mapping[str, PageState],
    recipe: str,
) -> Findings:
    """Load each page, unless it was stored from the same stamp. `recipe` stands for all else that shapes a page."""
    found = Findings()
    for page_id, (entry, *rivals) in entries:
        stamp = entry.stamp and ids.digest(entry.stamp, recipe)
        if rivals:
            found.failed |= _clash(page_id, [entry, *rivals])
        elif stamp and page_id in stored and manifest.get(page_id) == (entry.origin, stamp, stored[page_id].digest):
            found.unchanged.add(page_id)
        else:
            try:
                found.loaded[page_id] = Loaded(entry.origin, stamp, entry.load())
            except RedisnavError as error:
                found.failed[entry.origin] = Failure(page_id, error)
            except UnicodeEncodeError:
                found.failed[entry.origin] = Failure(page_id, InvalidInput("its name or text is not valid Unicode"))
    return found


def _clash(page_id: str, entries: list[Entry]) -> dict[str, Failure]:
    names = " and ".join(entry.origin for entry in entries)
    kind = MalformedAccess if any(map(_may_have_rights, entries)) else InvalidInput
    return {
        entry.origin: Failure(page_id, kind(f"{names} have the same id, {page_id}; rename one")) for entry in entries
    }


def _may_have_rights(entry: Entry) -> bool:
    try:
        return entry.load().access != Access()
    except RedisnavError as error:
        return isinstance(error, MalformedAccess)

"""The contract that every source meets."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from redisnav.errors import RedisnavError
from redisnav.records import Page, Policy


@dataclass(frozen=True)
class Entry:
    """A page that the source has, not yet loaded, so that a listing stays small."""

    path: str
    """Equal to the loaded page's path."""
    origin: str
    """The file or URL, as messages name it."""
    load: Callable[[], Page]
    """Raises a RedisnavError that names the cause."""
    stamp: str | None = None
    """Changes whenever the page may have. With None, the page is loaded at every sync."""


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """For each origin that is not a page, a short reason shared with its like, such as "draft"."""
    failed: dict[str, RedisnavError] = field(default_factory=dict)
    """Origins that may be pages but could not be read. Their stored copies stay."""
    complete: bool = True
    """False if the source may have pages that are named nowhere above. Nothing is removed then."""
    owner_only: bool = False
    """The pages are private, as when a credential fetched them. From then on the source is the owner's alone."""
    certain_folders: tuple[str, ...] = ()
    """The starts of paths under which it names every page for certain. However many are gone there, they go."""
    undocumented: list[str] = field(default_factory=list)
    """Commands that exist but have no page."""
    notes: Counter[str] = field(default_factory=Counter)
    """Counts for the closing report. Loading an entry may add to them."""
    rights_of_file: Callable[[str], Policy] = field(default=lambda _: Policy())
    """The present rights of a file that a page may have included."""


class Source(Protocol):
    def list_pages(self) -> Listing:
        """Raises a RedisnavError if the origin as a whole cannot be read."""

"""What the first page says of each source. It comes from public pages only, so every caller may see it."""

from pydantic import BaseModel

from redisnav.config.settings import Settings
from redisnav.errors import Unavailable
from redisnav.store.catalog import SourceRecord
from redisnav.store.database import Database


class SourceOverview(BaseModel):
    name: str
    """Empty for the unnamed source. A package's has its version after an @."""
    public_pages: int | None = None
    """Null while it is not known which pages are public."""
    topics: tuple[str, ...] = ()
    """The titles of its most linked public pages."""


def describe_sources(database: Database, settings: Settings) -> list[SourceOverview] | None:
    """Return None if Redis cannot be reached, so that the explorer still opens."""
    try:
        return [_describe(source, settings) for source in database.catalog().sources.values()]
    except Unavailable:
        return None


def _describe(source: SourceRecord, settings: Settings) -> SourceOverview:
    # Pages may have been closed since the count and the topics were taken.
    if source.links_are_stale or source.is_checked_live(settings):
        return SourceOverview(name=source.spec.name)
    return SourceOverview(name=source.spec.name, public_pages=source.public_pages, topics=source.topics)

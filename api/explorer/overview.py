"""What the first page says of each source. It comes from public pages only, so every caller may see it."""

from pydantic import BaseModel

from redisnav.errors import Unavailable
from redisnav.retrieval.reader import Corpus
from redisnav.store.catalog import SourceRecord


class SourceOverview(BaseModel):
    name: str
    """Empty for the unnamed source. A package's has its version after an @."""
    public_pages: int | None = None
    """Null while it is not known which pages are public."""
    topics: tuple[str, ...] = ()
    """The titles of its most linked public pages."""


def describe_sources(corpus: Corpus) -> list[SourceOverview] | None:
    """Return None if Redis cannot be reached, so that the explorer still opens."""
    try:
        catalog = corpus.database.catalog()
        return [_describe(source, corpus.may_describe(catalog, name)) for name, source in catalog.sources.items()]
    except Unavailable:
        return None


def _describe(source: SourceRecord, is_public: bool) -> SourceOverview:
    if not is_public:
        return SourceOverview(name=source.spec.name)
    return SourceOverview(name=source.spec.name, public_pages=source.public_pages, topics=source.topics)

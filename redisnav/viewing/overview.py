"""What the first page says of each source that the caller may know of."""

from pydantic import Field

from redisnav.retrieval.reader import Reader
from redisnav.retrieval.source_list import IndexedSource


class SourceOverview(IndexedSource):
    public_pages: int | None = Field(default=None, description="Null while it is not known which pages are public.")
    topics: tuple[str, ...] = Field(default=(), description="The titles of its most linked public pages.")


def describe_sources(reader: Reader) -> list[SourceOverview]:
    return [_describe(reader, name) for name in reader.nameable_sources]


def _describe(reader: Reader, name: str) -> SourceOverview:
    listed = dict(IndexedSource.of(name, reader.sources))
    if not reader.corpus.may_describe(reader.catalog, name):
        return SourceOverview(**listed)
    source = reader.catalog.sources[name]
    return SourceOverview(**listed, public_pages=source.public_pages, topics=source.topics)

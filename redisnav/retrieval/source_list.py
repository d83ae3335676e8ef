"""The names and versions of what is indexed."""

from collections.abc import Iterator

from redisnav.ecosystems.origin import package_of
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.replies import Omittable, Part, Reply
from redisnav.store.catalog import SourceRecord


class IndexedSource(Part):
    name: str
    """For the `source` argument. The unnamed source has an empty name."""
    package: Omittable[str] = ""
    """Such as pypi:flask."""
    version: Omittable[str] = ""
    """The package's version, or a repository's branch or tag."""
    only_by_name: Omittable[bool] = False
    """It is not this project's, so only a search that names it covers it."""

    @classmethod
    def of(cls, source: SourceRecord, *, only_by_name: bool = False) -> "IndexedSource":
        package = package_of(source.spec.origin)
        return cls(
            name=source.spec.name,
            package=f"{package.registry}:{package.name}" if package else "",
            version=package.version if package else source.spec.ref or "",
            only_by_name=only_by_name,
        )

    def as_text(self) -> str:
        facts = [f"{self.package} {self.version}".strip(), "searched only if named" * self.only_by_name]
        return f'"{self.name}": {", ".join(filter(None, facts))}'.removesuffix(": ")


class SourcesReply(Reply):
    results: list[IndexedSource]

    def paragraphs(self) -> Iterator[str]:
        yield "\n".join(source.as_text() for source in self.results) or "No sources."

    def given_ids(self) -> list[str]:
        return []


def list_sources(reader: Reader) -> SourcesReply:
    """It gives no count, title or path, since those could tell of closed pages."""
    reader.corpus.database.confirm(reader.catalog)
    scope = reader.sources
    results = [
        IndexedSource.of(reader.catalog.sources[name], only_by_name=name not in scope.default) for name in scope.known
    ]
    return SourcesReply(results=results, notices=scope.notices(None))

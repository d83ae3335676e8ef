"""The names and versions of what is indexed."""

from collections.abc import Iterator

from pydantic import Field

from redisnav.ecosystems.origin import package_of
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.replies import Omittable, Part, Reply
from redisnav.retrieval.source_scope import SourceScope


class IndexedSource(Part):
    name: str = Field(description="For the `source` argument. The unnamed source has an empty name.")
    package: Omittable[str] = Field(default="", description="Such as pypi:flask.")
    version: Omittable[str] = Field(default="", description="The package's version, or a repository's branch or tag.")
    known_by: Omittable[str] = Field(
        default="", description="What gave the project's version: `installed`, `locked`, `pinned` or `range`."
    )
    indirect: Omittable[bool] = Field(
        default=False,
        description="The project has it without listing it, as a dependency's dependency or the standard library.",
    )
    only_by_name: Omittable[bool] = Field(
        default=False, description="It is not this project's, so only a search that names it covers it."
    )

    @classmethod
    def of(cls, name: str, scope: SourceScope) -> "IndexedSource":
        spec = scope.catalog.sources[name].spec
        package = package_of(spec.origin)
        return cls(
            name=name,
            package=package.unversioned.label if package else "",
            version=package.version if package else spec.ref or "",
            known_by=scope.uses[name].known_by if name in scope.uses else "",
            indirect=name in scope.unlisted,
            only_by_name=name not in scope.default,
        )

    def as_text(self) -> str:
        facts = [f"{self.package} {self.version}".strip(), self.known_by, "searched only if named" * self.only_by_name]
        return f'"{self.name}": {", ".join(filter(None, facts))}'.removesuffix(": ")


class SourcesReply(Reply):
    results: list[IndexedSource]

    def paragraphs(self) -> Iterator[str]:
        yield "\n".join(source.as_text() for source in self.results if not source.indirect) or "No sources."
        if indirect := [source.name for source in self.results if source.indirect]:
            yield f"Also installed, and searched by keyword: {', '.join(indirect)}"

    def given_ids(self) -> list[str]:
        return []


def list_sources(reader: Reader) -> SourcesReply:
    """It gives no count, title or path, since those could tell of closed pages."""
    reader.corpus.database.confirm(reader.catalog)
    scope = reader.sources
    results = [IndexedSource.of(name, scope) for name in reader.nameable_sources]
    return SourcesReply(results=results, notices=scope.notices(None, reader.gate.caller))

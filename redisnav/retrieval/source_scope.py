"""Which sources a request covers: by default a project's own, and what a name such as `flask` stands for."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from redisnav import ids
from redisnav.sources.wanted import WantedSource
from redisnav.store.catalog import Catalog, ProjectRecord

_MAX_NAMED = 5


@dataclass(frozen=True)
class SourceScope:
    """It narrows searches for convenience, and is no access control: a source's exact name always reaches it."""

    catalog: Catalog
    wanted: Sequence[WantedSource] = ()
    """What the project lists now. Empty outside a project."""
    record: ProjectRecord | None = None
    """What its last sync made of that."""

    @cached_property
    def own(self) -> dict[str, list[str]]:
        """The indexed sources for each name that the project lists."""
        found: dict[str, list[str]] = {one.name: [] for one in self.wanted}
        for one in self.record.sources if self.record else ():
            if one.name in found and one.source in self.catalog.sources and one.source not in found[one.name]:
                found[one.name].append(one.source)
        return found

    @cached_property
    def default(self) -> list[str]:
        """What a request without `source` covers."""
        return self._own_sources if self.wanted else self.known

    @cached_property
    def known(self) -> list[str]:
        """The sources worth naming to the caller: the project's own first, and none that only others use."""
        if not self.wanted:
            return list(self.catalog.sources)
        shared = (name for name in self.catalog.sources if name not in self.catalog.managed)
        return list(dict.fromkeys([*self._own_sources, *shared]))

    def named(self, name: str) -> list[str]:
        """The sources that a name stands for. Empty if there is none, or if it could mean several outside a project."""
        if name in self.catalog.sources and (name not in self.own or name in self.known):
            return [name]
        name = name.lower()
        if name in self.own:
            return self.own[name]
        candidates = [source for source in self.default if self._answers_to(source, name)]
        candidates = candidates or [source for source in self.known if self._answers_to(source, name)]
        return candidates if len(candidates) == 1 else []

    def covered(self, name: str | None) -> list[str]:
        return self.default if name is None else self.named(name)

    def notices(self, sources: Collection[str] | None) -> dict[str, str]:
        """How these sources, or with None the default ones, differ from what the project's files ask for."""
        texts = {"versions_differ": list(self._other_versions(sources))}
        if sources is None:
            tried = {one.name for one in self.record.sources} if self.record else set()
            if untried := [name for name in self.own if name not in tried]:
                texts["not_synced"] = [f"redisnav.toml lists sources that are not indexed: {_some(untried)}"]
        return {code: f"{_some(found, '; ')}. Run `redisnav sync`." for code, found in texts.items() if found}

    @property
    def _own_sources(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.own.values() for name in names))

    def _answers_to(self, source: str, name: str) -> bool:
        """`flask@3.0.3` answers to `flask`, `pypi:flask` and `pypi:flask@3.0.3`."""
        package = self.catalog.sources[source].spec.origin.partition(" from ")[0].lower()
        return name in (*ids.names_of_source(source), package, package.rpartition("@")[0] or package)

    def _other_versions(self, sources: Collection[str] | None) -> Iterator[str]:
        synced = {(one.name, one.wanted) for one in self.record.sources if one.source} if self.record else set()
        for one in self.wanted:
            indexed = self.own[one.name]
            is_covered = indexed and (sources is None or any(name in sources for name in indexed))
            if is_covered and one.package and not one.is_unused and (one.name, one.origin) not in synced:
                where = f" ({one.version_from.name})" if one.version_from else ""
                uses = f"{one.package.name} {one.package.version or 'at any version'}{where}"
                yield f"The project uses {uses}, but the index has {', '.join(indexed)}"


def _some(items: Sequence[str], separator: str = ", ") -> str:
    rest = f"{separator}and {len(items) - _MAX_NAMED} more" if items[_MAX_NAMED:] else ""
    return separator.join(items[:_MAX_NAMED]) + rest

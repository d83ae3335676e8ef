"""Which sources a request covers: by default a project's own, and what a name such as `flask` stands for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from redisnav import ids
from redisnav.ecosystems.origin import is_package
from redisnav.records import Caller
from redisnav.retrieval.project_state import ProjectState
from redisnav.store.catalog import Catalog, ProjectSource

_MAX_NAMED = 5


@dataclass(frozen=True)
class SourceScope:
    catalog: Catalog
    project: ProjectState | None = None
    """None outside a project."""
    all_projects: bool = False
    """A name may reach another project's own sources."""

    @property
    def listed(self) -> tuple[str, ...]:
        return self.project.listed if self.project else ()

    @cached_property
    def uses(self) -> dict[str, ProjectSource]:
        """How the project uses each of its indexed sources, in the order of its file."""
        places = {name: place for place, name in enumerate(self.listed)}
        uses = sorted(self.project.uses if self.project else (), key=lambda use: places.get(use.name, len(places)))
        return {use.source: use for use in uses if use.source and use.source in self.catalog.sources}

    @cached_property
    def unlisted(self) -> frozenset[str]:
        """The sources of what the project has but does not list, such as its dependencies' own."""
        return frozenset(source for source, use in self.uses.items() if not use.is_listed)

    @cached_property
    def own(self) -> dict[str, list[str]]:
        """The indexed sources for each name in the project."""
        found: dict[str, list[str]] = {name: [] for name in self.listed}
        for use in self.project.uses if self.project else ():
            if use.source in self.uses and use.source not in found.setdefault(use.name, []):
                found[use.name].append(use.source)
        return found

    @cached_property
    def default(self) -> list[str]:
        """What a request without `source` covers."""
        return list(self.uses) if self.listed else self.known

    @cached_property
    def known(self) -> list[str]:
        """The sources worth naming to the caller: the project's own first, and none that only others use."""
        if not self.project or not self.project.has_versions:
            return [name for name in self.catalog.sources if name not in self.hidden]
        shared = (name for name in self.catalog.sources if name not in self.catalog.managed)
        return list(dict.fromkeys([*self.uses, *shared]))

    @cached_property
    def hidden(self) -> frozenset[str]:
        """Other projects' folders and private sources. To this project, they do not exist."""
        if not self.project or self.all_projects:
            return frozenset()
        others = (name for name in self.catalog.managed & self.catalog.sources.keys() if name not in self.uses)
        return frozenset(filter(self._is_a_projects_own, others))

    def named(self, name: str) -> list[str]:
        """The sources that a name stands for. Empty if there is none, or if it could mean several outside a project."""
        if name in self.catalog.sources and name not in self.hidden and (name not in self.own or name in self.known):
            return [name]
        name = name.lower()
        if name in self.own:
            return self.own[name]
        candidates = [source for source in self.default if self._answers_to(source, name)]
        candidates = candidates or [source for source in self.known if self._answers_to(source, name)]
        return candidates if len(candidates) == 1 else []

    def covered(self, name: str | None) -> list[str]:
        return self.default if name is None else self.named(name)

    def notices(self, sources: Collection[str] | None, caller: Caller) -> dict[str, str]:
        """How these sources, or with None the default ones, differ from what the project's files ask for.

        Only the owner is told which, since that names private packages and the project's files.
        """
        if not self.project:
            return {}
        behind = self.project.behind
        covered = [name for name in behind if sources is None or not set(self.own[name]).isdisjoint(sources)]
        texts = {"versions_differ": list(dict.fromkeys(behind[name] for name in covered))}
        if sources is None and self.project.unsynced:
            texts["not_synced"] = [f"redisnav.toml lists sources that are not indexed: {some(self.project.unsynced)}"]
        if not caller.is_owner:
            return {code: "The index is behind the project's files." for code, found in texts.items() if found}
        return {code: f"{some(found, '; ')}. Run `redisnav sync`." for code, found in texts.items() if found}

    def _is_a_projects_own(self, name: str) -> bool:
        source = self.catalog.sources[name]
        origin = source.spec.origin
        is_public_kind = is_package(origin) or origin.startswith(("https://", "http://", "confluence:"))
        return source.is_owner_only or not is_public_kind

    def _answers_to(self, source: str, name: str) -> bool:
        """`flask@3.0.3` answers to `flask`, `pypi:flask` and `pypi:flask@3.0.3`."""
        package = self.catalog.sources[source].spec.origin.partition(" from ")[0].lower()
        return name in (*ids.names_of_source(source), package, package.rpartition("@")[0] or package)


def some(items: Sequence[str], separator: str = ", ", limit: int = _MAX_NAMED) -> str:
    rest = f"{separator}and {len(items) - limit} more" if items[limit:] else ""
    return separator.join(items[:limit]) + rest

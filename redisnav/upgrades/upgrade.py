"""One package at two versions."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from redisnav.ecosystems.uses import Place
from redisnav.records import Page
from redisnav.reference.diff import namesake
from redisnav.reference.objects import Api, ApiObject
from redisnav.upgrades.entries import entries_between, is_major
from redisnav.upgrades.notes import Notes


@dataclass(frozen=True)
class Version:
    number: str
    folder: Path
    api: Api
    read_untyped: Callable[[], Api]
    """The API by its own files alone, without a package of types."""

    @cached_property
    def by_name(self) -> dict[str, ApiObject]:
        return self.api.by_name()

    @cached_property
    def by_own_name(self) -> dict[str, list[ApiObject]]:
        """Under each last part of its names."""
        named = defaultdict(list)
        for found in self.api.with_members():
            for name in {name.rpartition(".")[2] for name in (found.name, *found.aliases)}:
                named[name].append(found)
        return dict(named)

    @cached_property
    def takers(self) -> dict[str, ApiObject]:
        """For each name of a parameter, the first object that has one."""
        return {one.name: found for found in reversed(list(self.api.with_members())) for one in found.parameters}

    def counterpart(self, found: ApiObject, its_version: "Version") -> ApiObject | None:
        """What this version has for an object of the other. A member is looked for under its class's counterpart."""
        owner_name, _, own_name = found.name.rpartition(".")
        its_owner = None if found.module else its_version.by_name.get(owner_name)
        owner = its_owner and self.counterpart(its_owner, its_version)
        member = self.by_name.get(f"{owner.name}.{own_name}") if owner else None
        return member or namesake(found, self.by_name)

    def mentions(self, found: ApiObject, names: Collection[str]) -> bool:
        """Whether the code of an object has any of these names."""
        if not found.location or not names:
            return False
        lines = found.location.path(self.folder).read_text(encoding="utf-8", errors="replace").split("\n")
        return any(name in line for line in lines[found.location.line - 1 : found.location.last_line] for name in names)

    def defined_at(self, place: Place, names: Collection[str]) -> ApiObject | None:
        """`names` are those that it is used by, since it may be exported under another than its own.

        The checker may have read a stub or another build of the file, so the nearest namesake in it counts.
        """
        named = (found for name in (place.name, *names) for found in self.by_own_name.get(name, ()))
        in_file = [found for found in named if _is_in(found, place)]
        return min(in_file, key=lambda found: _distance(found, place), default=None)

    def class_built_at(self, place: Place, names: Collection[str]) -> ApiObject | None:
        """For a constructor, which may be a base's: of the classes that have one of these names, the likeliest."""
        classes = [found for name in names for found in self.by_own_name.get(name, ()) if found.kind == "class"]
        return min(classes, key=lambda found: (not _is_in(found, place), _distance(found, place)), default=None)


@dataclass(frozen=True, eq=False)
class Upgrade:
    package: str
    old: Version
    new: Version
    pages: Sequence[Page]
    """The newer release's changelog and migration guides."""

    @property
    def is_major(self) -> bool:
        return is_major(self.old.number, self.new.number)

    @cached_property
    def notes(self) -> Notes:
        source = f"{self.package}@{self.new.number}".lower()
        return Notes(entries_between(self.pages, source, self.old.number, self.new.number), self.old.api.with_members())

    @cached_property
    def lost_untyped(self) -> dict[str, ApiObject]:
        """By their own names, the members that its code has lost, and that its types never had."""
        known = {*self.old.by_own_name, *(found.own_name for found in self.new.read_untyped().with_members())}
        members = (found for found in self.old.read_untyped().with_members() if not found.module)
        return {found.own_name: found for found in members if found.own_name not in known}

    @cached_property
    def modules(self) -> set[str]:
        """The names by which it is imported."""
        return {self.package, *(found.name for found in self.old.api.objects if not found.module)}


def _is_in(found: ApiObject, place: Place) -> bool:
    return found.location is not None and _stem(found.location.stored_as.partition("/")[2]) == _stem(place.file)


@lru_cache(maxsize=10_000)
def _stem(file: str) -> str:
    """Without the suffix, and the folders that tell a package's builds apart."""
    return re.sub(r"\.[^/]*$|(?:^|(?<=/))(?:c?js|esm?|commonjs|mjs|src|node_modules)/", "", file)


def _distance(found: ApiObject, place: Place) -> int:
    if not found.location:
        return 0
    return max(found.location.line - place.line, place.line - found.location.last_line, 0)

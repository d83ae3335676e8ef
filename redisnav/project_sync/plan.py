"""Choosing the source for what a project wants, so that projects share what is the same and keep apart what is not."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from redisnav import ids
from redisnav.ecosystems.origin import package_of
from redisnav.errors import Conflict, InvalidInput
from redisnav.records import SourceSpec
from redisnav.store.catalog import Catalog


class Step(NamedTuple):
    spec: SourceSpec
    """With the name of its source."""
    replaces: SourceSpec | None = None
    """What that source has now, if it is read from another origin."""


def step_in_project(wanted: SourceSpec, catalog: Catalog, root: str, chosen: Collection[str]) -> Step:
    """The source for one `[sources.NAME]`, whose name is in `wanted`. A rule for NAME covers each possible result.

    It is one that has the same origin and options, or else one that only this table uses, or else a new one.
    `chosen` has the sources that this sync has given to other copies, as a workspace may have of one version.
    """
    taken = _taken(catalog)
    for name, spec in taken.items():
        if wanted.name in ids.names_of_source(name) and _options(spec) == _options(wanted):
            # A project that lists a package gives its vectors to those that only have it installed.
            keywords_only = spec.keywords_only and wanted.keywords_only
            return _step(wanted.model_copy(update={"name": name, "keywords_only": keywords_only}), catalog)
    for name in sorted(_used_only_for(wanted.name, catalog, root)):
        if name not in chosen and _label(taken[name].origin) == _label(wanted.origin):
            return _step(wanted.model_copy(update={"name": name}), catalog)
    mark = ids.digest(root, wanted.origin)[:8]
    if package := package_of(wanted.origin):
        names = package.source_names(wanted.name.removesuffix(f"@{package.version}"))
        names.append(f"{mark}/{names[0]}")
    else:
        folder = _plain(root.replace("\\", "/").rpartition("/")[2]) or mark
        names = [wanted.name, f"{wanted.name}@{folder}", f"{wanted.name}@{mark}"]
    return Step(wanted.model_copy(update={"name": _first_free(names, taken, wanted.origin)}))


def name_outside_project(origin: str, catalog: Catalog) -> str:
    """The name under which this origin is recorded, or else the first of its usual names that is free."""
    recorded = (name for name, source in catalog.sources.items() if source.spec.origin == origin)
    if (name := next(recorded, None)) is not None:
        return name
    package = package_of(origin)
    return _first_free(package.source_names() if package else [name_of_place(origin)], _taken(catalog), origin)


def name_of_place(origin: str) -> str:
    """The last part of a path or an address."""
    if not (name := _plain(re.split(r"[/\\:]", origin.rstrip("/\\"))[-1].removesuffix(".git"))):
        raise InvalidInput(f"Give {origin} a --name, in Latin letters and digits.")
    return name


def _step(spec: SourceSpec, catalog: Catalog) -> Step:
    stored = catalog.sources.get(spec.name)
    return Step(spec, stored.spec if stored and stored.spec.origin != spec.origin else None)


def _taken(catalog: Catalog) -> dict[str, SourceSpec]:
    """Every source, as it is or as a sync that is under way will make it."""
    reserved = {spec.name: spec for project in catalog.projects.values() for spec in project.reserved}
    return {name: source.spec for name, source in catalog.sources.items()} | reserved


def _first_free(names: list[str], taken: Mapping[str, SourceSpec], origin: str) -> str:
    if free := next((name for name in names if name not in taken), None):
        return free
    raise Conflict(f"The source {names[0]} comes from {taken[names[0]].origin}. Give {origin} a --name of its own.")


def _used_only_for(table: str, catalog: Catalog, root: str) -> Collection[str]:
    own = catalog.projects[root].sources if root in catalog.projects else ()
    others = {one.source for one in own if one.name != table}
    for project in catalog.projects.values():
        others |= {spec.name for spec in project.reserved} if project.root == root else project.uses
    return ({one.source for one in own if one.name == table} & catalog.managed & catalog.sources.keys()) - others


def _label(origin: str) -> str:
    """Equal for two origins if a source can go from one to the other and keep its name."""
    package = package_of(origin)
    return package.label if package else ""


def _options(spec: SourceSpec) -> dict[str, object]:
    """A package is private or not by its files, and has vectors or not by its use."""
    return spec.model_dump(exclude={"name", "keywords_only", "owner_only"} if package_of(spec.origin) else {"name"})


def _plain(text: str) -> str:
    return re.sub(r"[^a-z0-9._]+", "-", text.lower()).strip("-._")[:64]

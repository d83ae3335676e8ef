"""Choosing the name of a source, so that projects share what is the same and keep apart what is not."""

import re
from collections.abc import Collection

from redisnav import ids
from redisnav.ecosystems.origin import package_of
from redisnav.errors import Conflict, InvalidInput
from redisnav.records import SourceSpec
from redisnav.store.catalog import Catalog


def name_in_project(listed: SourceSpec, catalog: Catalog, root: str) -> str:
    """The source for one `[sources.NAME]`, whose name is in `listed`. A rule for NAME covers each possible result.

    It is one that has the same origin and options, or else one that only this table uses, or else a new one.
    """
    for name, source in catalog.sources.items():
        if listed.name in ids.names_of_source(name) and _options(source.spec) == _options(listed):
            return name
    package = package_of(listed.origin)
    for name in sorted(_used_only_for(listed.name, catalog, root)):
        earlier = catalog.sources[name].spec.origin
        if earlier == listed.origin or not (package or package_of(earlier)):
            return name
    mark = ids.digest(root, listed.origin)[:8]
    if package:
        names = package.source_names(listed.name.removesuffix(f"@{package.version}"))
        return first_free([*names, f"{mark}/{names[0]}"], catalog, listed.origin)
    folder = _plain(root.replace("\\", "/").rpartition("/")[2]) or mark
    return first_free([listed.name, f"{listed.name}@{folder}", f"{listed.name}@{mark}"], catalog, listed.origin)


def name_outside_project(origin: str, catalog: Catalog) -> str:
    """The name under which this origin is recorded, or else the first of its usual names that is free."""
    recorded = (name for name, source in catalog.sources.items() if source.spec.origin == origin)
    if (name := next(recorded, None)) is not None:
        return name
    package = package_of(origin)
    return first_free(package.source_names() if package else [name_of_place(origin)], catalog, origin)


def name_of_place(origin: str) -> str:
    """The last part of a path or an address."""
    if not (name := _plain(re.split(r"[/\\:]", origin.rstrip("/\\"))[-1].removesuffix(".git"))):
        raise InvalidInput(f"Give {origin} a --name, in Latin letters and digits.")
    return name


def first_free(names: list[str], catalog: Catalog, origin: str) -> str:
    if free := next((name for name in names if name not in catalog.sources), None):
        return free
    holder = catalog.sources[names[0]].spec.origin
    raise Conflict(f"The source {names[0]} comes from {holder}. Give {origin} a --name of its own.")


def _used_only_for(table: str, catalog: Catalog, root: str) -> Collection[str]:
    own = catalog.projects[root].sources if root in catalog.projects else ()
    others = {name for project in catalog.projects.values() if project.root != root for name in project.uses}
    others |= {one.source for one in own if one.name != table}
    return ({one.source for one in own if one.name == table} & catalog.managed & catalog.sources.keys()) - others


def _options(spec: SourceSpec) -> dict[str, object]:
    return spec.model_dump(exclude={"name"})


def _plain(text: str) -> str:
    return re.sub(r"[^a-z0-9._]+", "-", text.lower()).strip("-._")[:64]

"""Facts about each source, for the operator. They count closed pages too, so no tool gives them."""

from datetime import UTC, datetime

from redisnav.ecosystems.origin import package_of
from redisnav.records import SourceSpec
from redisnav.store.catalog import Catalog
from redisnav.store.database import Database
from redisnav.store.entities import COMMANDS, PAGES
from redisnav.store.query import Filter


class SourceFacts(SourceSpec):
    version: str
    pages: int
    commands: int
    synced_at: datetime | None
    projects: list[str]
    """The folders of the projects that use it."""


def inventory(database: Database) -> list[SourceFacts]:
    def read(catalog: Catalog) -> list[SourceFacts]:
        with database.reads(catalog) as reads:
            counts = {
                name: [reads.count(entity, Filter.any_of("source", [name])) for entity in (PAGES, COMMANDS)]
                for name in catalog.sources
            }
        return [_facts(catalog, name, pages.value, commands.value) for name, (pages, commands) in counts.items()]

    database.catalog()  # the cached one may have older times
    return database.consistently(read)


def _facts(catalog: Catalog, name: str, pages: int, commands: int) -> SourceFacts:
    spec = catalog.sources[name].spec
    return SourceFacts(
        **dict(spec),
        version=package.version if (package := package_of(spec.origin)) else spec.ref or "",
        pages=pages,
        commands=commands,
        synced_at=datetime.fromtimestamp(catalog.synced[name], UTC) if name in catalog.synced else None,
        projects=[project.root for project in catalog.projects.values() if name in project.uses],
    )

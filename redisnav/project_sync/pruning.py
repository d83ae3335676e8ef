"""Removing the sources that projects brought in and no project uses any longer."""

import shutil
from pathlib import Path

from pydantic import BaseModel

from redisnav import ids
from redisnav.config.file import FILE_NAME
from redisnav.ecosystems.origin import package_of
from redisnav.ecosystems.release import release_folder
from redisnav.ingest.ingester import Ingester
from redisnav.project_sync.ledger import Ledger
from redisnav.retrieval.project_state import has_moved_to, is_gone, record_of
from redisnav.sources.wanted import Project
from redisnav.store import projects
from redisnav.store.catalog import Catalog, ProjectRecord
from redisnav.store.locks import projects_lock


class PruneReport(BaseModel):
    dry_run: bool
    removed: list[str]
    forgotten_projects: list[str]
    """The folders of projects that are gone from this machine."""
    kept: list[str]
    """Packages that no project uses, but that were added outside any project. `remove` removes one."""


def prune(ingester: Ingester, project: Project | None, *, dry_run: bool = False) -> PruneReport:
    database = ingester.database
    catalog = database.catalog()
    moved = {record.root: new for record in catalog.projects.values() if (new := _moved(record, project))}
    gone = [record for record in catalog.projects.values() if is_gone(record) and record.root not in moved]
    if project and not record_of(project, catalog):
        gone = [record for record in gone if not _may_be(record, project)]
    used = {name for record in catalog.projects.values() if record not in gone for name in record.uses}
    unused = [name for name in catalog.sources if name not in used]
    removed = [name for name in unused if name in catalog.managed]
    kept = [name for name in unused if name not in removed and package_of(catalog.sources[name].spec.origin)]
    if not dry_run:
        for new in moved.values():
            Ledger(database, new).follow_move()
        for record in gone:
            projects.forget_project(database, record.root)
        removed = [name for name in removed if _remove(ingester, name)]
    return PruneReport(dry_run=dry_run, removed=removed, forgotten_projects=[one.root for one in gone], kept=kept)


def _moved(record: ProjectRecord, project: Project | None) -> Project | None:
    """Where a project is now, if it is the present one or was renamed in its parent folder."""
    beside = Path(record.root).parent.glob(f"*/{FILE_NAME}") if is_gone(record) else ()
    files = (*([project.file] if project else []), *beside)
    return next((Project(file) for file in files if has_moved_to(record, file)), None)


def _may_be(record: ProjectRecord, project: Project) -> bool:
    """A project that was moved and then edited has no record of its own, but lists some of the same names."""
    return any(not project.read().tables.keys().isdisjoint(ids.names_of_source(name)) for name in record.uses)


def _remove(ingester: Ingester, name: str) -> bool:
    """False if a sync has taken it up meanwhile."""
    with projects_lock(ingester.database):
        catalog = ingester.database.catalog()
        if name not in catalog.sources or any(name in record.uses for record in catalog.projects.values()):
            return False
        ingester.remove_source(name)
    forget_files(catalog.sources[name].spec.origin, ingester.database.catalog(), ingester.settings.home)
    return True


def forget_files(origin: str, catalog: Catalog, home: Path) -> None:
    """Delete a package's files from the home, unless a source has them."""
    package = package_of(origin)
    if package and not any(source.spec.origin == origin for source in catalog.sources.values()):
        shutil.rmtree(release_folder(package, home).parent, ignore_errors=True)

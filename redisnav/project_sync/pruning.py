"""Removing the sources that projects brought in and no project uses any longer."""

import shutil
import socket
from pathlib import Path

from pydantic import BaseModel

from redisnav.ecosystems.origin import package_of
from redisnav.ingest.ingester import Ingester
from redisnav.sources.packages.registries import download_folder
from redisnav.store import projects
from redisnav.store.catalog import ProjectRecord


class PruneReport(BaseModel):
    dry_run: bool
    removed: list[str]
    forgotten_projects: list[str]
    """The folders of projects that are gone from this machine."""
    kept: list[str]
    """Packages that no project uses, but that were added outside any project. `remove` removes one."""


def prune(ingester: Ingester, *, dry_run: bool = False) -> PruneReport:
    database = ingester.database
    catalog = database.catalog()
    gone = [project.root for project in catalog.projects.values() if _is_gone(project)]
    used = {name for project in catalog.projects.values() if project.root not in gone for name in project.uses}
    unused = {name: package_of(source.spec.origin) for name, source in catalog.sources.items() if name not in used}
    removed = [name for name in unused if name in catalog.managed]
    kept = [name for name, package in unused.items() if package and name not in removed]
    if not dry_run:
        for root in gone:
            projects.forget_project(database, root)
        for name in list(removed):
            if any(name in project.uses for project in database.catalog().projects.values()):
                removed.remove(name)  # a sync has taken it up meanwhile
                continue
            ingester.remove_source(name)
            origins = {source.spec.origin for source in database.catalog().sources.values()}
            if (package := unused[name]) and str(package) not in origins:
                shutil.rmtree(download_folder(package, ingester.settings.home), ignore_errors=True)
    return PruneReport(dry_run=dry_run, removed=removed, forgotten_projects=gone, kept=kept)


def _is_gone(project: ProjectRecord) -> bool:
    return project.host == socket.gethostname() and not Path(project.file).exists()

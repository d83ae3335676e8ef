"""Adding a package for a caller of the tool `add_source`, who may not be the operator."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from redisnav.ecosystems.origin import PackageOrigin
from redisnav.errors import Busy, InvalidInput, RedisnavError, Unavailable
from redisnav.ingest.ingester import Ingester, SyncOptions
from redisnav.ingest.report import IngestReport, Progress
from redisnav.project_sync import adding, sync
from redisnav.sources.wanted import Project


class PackageRequests:
    """One request at a time. It returns once the text is indexed, and a thread then makes the vectors."""

    def __init__(self, ingester: Ingester, project: Project | None) -> None:
        self._ingester, self._project = ingester, project
        self._adding = threading.Lock()
        self._closing = threading.Event()
        self._embedding = ThreadPoolExecutor(1)

    def add(self, package: PackageOrigin, progress: Progress) -> list[str]:
        """Returns the names of its sources."""
        if not self._adding.acquire(blocking=False):
            raise Busy("Another package is being added. Try again when it is done.")
        try:
            reports = self._index(package, SyncOptions(progress=progress, embed=False))
        finally:
            self._adding.release()
        sources = self._ingester.database.catalog().sources
        if not (names := [report.source for report in reports if report.source in sources]):
            raise InvalidInput(f"{package.label} has no page that could be indexed.")
        self._embedding.submit(self._embed)
        return names

    def close(self) -> None:
        self._closing.set()
        self._embedding.shutdown(cancel_futures=True)

    def _index(self, package: PackageOrigin, options: SyncOptions) -> list[IngestReport]:
        """A caller may add to what a project lists, but not change the version of something that it lists."""
        ingester, project = self._ingester, self._project
        public_only = not ingester.settings.add_source_uses_private_indexes
        folder = project.root if project else Path.cwd()
        if project and project.wanted():
            name = adding.name_for_package(package, project)
            if not (listed := [one for one in project.wanted() if one.name == name]):
                return adding.add_to_project(
                    ingester, project, str(package), name, options, folder, public_only=public_only
                )
            if not package.version:
                return sync.ProjectSync(ingester, project, options, public_only=public_only).add(listed)
        return [adding.add_to_index(ingester, str(package), "", options, folder, public_only=public_only)]

    def _embed(self) -> None:
        def stop_if_closing(stage: str, done: int, total: int) -> None:
            if self._closing.is_set():
                raise Unavailable("redisnav is closing.")

        try:
            self._ingester.embed_pending(stop_if_closing)
        except RedisnavError as error:
            logging.getLogger("redisnav").warning("Some vectors are missing; run `redisnav embed`. %s", error)

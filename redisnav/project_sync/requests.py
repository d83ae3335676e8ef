"""Indexing packages for a tool's caller: one that `add_source` asks for, and those that a request names."""

import logging
import re
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from redisnav.ecosystems.origin import PackageOrigin
from redisnav.errors import Busy, InvalidInput, RedisnavError, Unavailable
from redisnav.ingest.ingester import Ingester, SyncOptions
from redisnav.ingest.report import IngestReport, Progress
from redisnav.project_sync import adding
from redisnav.project_sync.applying import Reread
from redisnav.project_sync.driver import Driver
from redisnav.retrieval.project_state import ProjectWatch

MAX_PACKAGES_PER_REQUEST = 3
_PACKAGE_IN_PATH = re.compile(r"(?:node_modules|site-packages)[/\\]((?:@[\w.-]+[/\\])?\w[\w.-]*)")
_WORD = re.compile(r"(?:@[\w.-]+/)?\w[\w.-]*\w")
_log = logging.getLogger("redisnav")


class PackageRequests:
    """One request at a time. It returns once the text is indexed, and a thread then makes the vectors."""

    def __init__(self, ingester: Ingester, watch: ProjectWatch | None) -> None:
        self._ingester = ingester
        self._watch = watch
        self._project = watch.project if watch else None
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

    def index_named(self, texts: Iterable[str], source: str | None) -> None:
        """Index the project's packages that a request names, if they wait for that. Only `source` may download."""
        if not self._watch:
            return
        waiting = self._ingester.database.consistently(self._watch.state).waiting
        named = [name for name in _names_in([source or "", *texts]) if name in waiting] if waiting else []
        if not named:
            return
        with self._adding:
            reading = self._watch.project.read()
            still_waiting = self._watch.state(self._ingester.database.catalog()).waiting
            at_hand = [one for one in reading.unlisted if one.name == source or one.is_installed]
            available = {one.name for one in at_hand}.intersection(still_waiting)
            chosen = [name for name in dict.fromkeys(named) if name in available][:MAX_PACKAGES_PER_REQUEST]
            wanted = [one for name in chosen for one in at_hand if one.name == name]
            with suppress(RedisnavError):  # the request is still answered from the rest
                Driver(self._ingester, self._project, SyncOptions(embed=False), Reread.NONE).index(reading, wanted)

    def close(self) -> None:
        self._closing.set()
        self._embedding.shutdown(cancel_futures=True)

    def _index(self, package: PackageOrigin, options: SyncOptions) -> list[IngestReport]:
        """A caller may add to what a project lists, but not change the version of something that it lists."""
        project = self._project
        public_only = not self._ingester.settings.add_source_uses_private_indexes
        driver = Driver(self._ingester, project, options, public_only=public_only)
        folder = project.root if project else Path.cwd()
        if project and adding.adds_to_project(driver):
            reading = project.read()
            name = adding.name_for_package(package, reading.tables)
            if name not in reading.tables:
                return adding.add_to_project(driver, str(package), name, folder)
            if not package.version:
                reports = driver.index_typed(reading, [one for one in reading.listed if one.name == name])
                driver.note_state(reading)
                return reports
        return [adding.add_to_index(driver, str(package), "", folder)]

    def _embed(self) -> None:
        def stop_if_closing(stage: str, done: int, total: int) -> None:
            if self._closing.is_set():
                raise Unavailable("redisnav is closing.")

        try:
            self._ingester.embed_pending(stop_if_closing)
        except RedisnavError as error:
            _log.warning("Some vectors are missing; run `redisnav embed`. %s", error)


def _names_in(texts: list[str]) -> Iterator[str]:
    """What may be a package's name: a traceback's folders, innermost first, and then each word and its first part."""
    text = " ".join(texts).lower()
    words = [*reversed(_PACKAGE_IN_PATH.findall(text)), *_WORD.findall(text)]
    for word in (word.replace("\\", "/") for word in words):
        start = word.partition(".")[0]
        yield from (word, start, start.replace("_", "-"))

"""The parts that the five search and read tools need. A lookup at the command line starts no others."""

import threading
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import redis

from redisnav.access.checkers import configured_checkers
from redisnav.config.settings import Settings
from redisnav.models.loading import Embedders
from redisnav.models.reranker import Reranker
from redisnav.retrieval.project_state import ProjectWatch
from redisnav.retrieval.reader import Corpus
from redisnav.sources.wanted import Project
from redisnav.store.database import Database
from redisnav.store.migrations import migrate
from redisnav.tools.registry import Registry

if TYPE_CHECKING:
    from redisnav.ingest.ingester import Ingester
    from redisnav.project_sync.requests import PackageRequests


class ReadingCore:
    def __init__(self, settings: Settings, redis_client: redis.Redis | redis.RedisCluster | None = None) -> None:
        self.database = Database(settings, redis_client, migrate)
        self.project = Project.around(settings)
        self.watch = ProjectWatch(self.project) if self.project else None
        self.corpus = Corpus(self.database, settings, Embedders(settings), Reranker(settings.reranker), self.watch)
        self._checkers = configured_checkers(settings)
        self.registry = Registry(self.corpus, self._checkers, self._index_named)
        self._requests: PackageRequests | None = None
        self._making_requests = threading.Lock()

    @cached_property
    def ingester(self) -> "Ingester":
        from redisnav.ingest.ingester import Ingester

        return Ingester(self.database, self.corpus.settings, self.corpus.embedders)

    def package_requests(self) -> "PackageRequests":
        """Made at the first need, and only once, since it lets one request in at a time."""
        from redisnav.project_sync.requests import PackageRequests

        with self._making_requests:
            self._requests = self._requests or PackageRequests(self.ingester, self.watch)
            return self._requests

    def close(self) -> None:
        if self._requests:
            self._requests.close()
        for checker in self._checkers.values():
            checker.close()
        self.database.close()

    def _index_named(self, texts: Iterable[str], source: str | None) -> None:
        if self.watch and self.database.consistently(self.watch.state).waiting:
            self.package_requests().index_named(texts, source)

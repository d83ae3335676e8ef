"""The parts of one namespace, assembled. The library, the command line and the server are three faces of them."""

from functools import cached_property
from typing import TYPE_CHECKING

import redis

from redisnav.access.checkers import configured_checkers
from redisnav.config.settings import Settings
from redisnav.ingest.ingester import Ingester
from redisnav.models.loading import Embedders
from redisnav.models.reranker import Reranker
from redisnav.project_sync.requests import PackageRequests
from redisnav.research.service import ResearchService
from redisnav.retrieval.project_state import ProjectWatch
from redisnav.retrieval.reader import Corpus
from redisnav.sources.wanted import Project
from redisnav.store.database import Database
from redisnav.store.migrations import migrate
from redisnav.tools.registry import Registry
from redisnav.tools.sources import source_tools

if TYPE_CHECKING:
    from redisnav.viewing.viewer import Viewer


class Core:
    """For redisnav's own code, which finds it at `Navigator.core`. Unlike `Navigator`, it may change in any release."""

    def __init__(self, settings: Settings, redis_client: redis.Redis | redis.RedisCluster | None = None) -> None:
        self.database = Database(settings, redis_client, migrate)
        self.project = Project.around(settings)
        self.watch = ProjectWatch(self.project) if self.project else None
        self.corpus = Corpus(self.database, settings, Embedders(settings), Reranker(settings.reranker), self.watch)
        self.ingester = Ingester(self.database, settings, self.corpus.embedders)
        self._checkers = configured_checkers(settings)
        self._requests = PackageRequests(self.ingester, self.watch)
        self.registry = Registry(self.corpus, self._checkers, self._requests.index_named)
        self.registry.add(source_tools(self.corpus, self._requests))
        self.research = ResearchService(self.corpus, self.registry)

    @cached_property
    def viewer(self) -> "Viewer":
        from redisnav.viewing.viewer import Viewer  # only the server needs its Markdown parser

        return Viewer(self.corpus, self.registry)

    def close(self) -> None:
        self.research.close()
        self._requests.close()
        for checker in self._checkers.values():
            checker.close()
        self.database.close()

"""The parts of one namespace, assembled. The library, the command line and the server are three faces of them."""

from functools import cached_property
from typing import TYPE_CHECKING

import redis

from redisnav.config.settings import Settings
from redisnav.reading_core import ReadingCore
from redisnav.research.service import ResearchService
from redisnav.tools.changes import changes_tool
from redisnav.tools.sources import source_tools

if TYPE_CHECKING:
    from redisnav.viewing.viewer import Viewer


class Core(ReadingCore):
    """For redisnav's own code, which finds it at `Navigator.core`. Unlike `Navigator`, it may change in any release."""

    def __init__(self, settings: Settings, redis_client: redis.Redis | redis.RedisCluster | None = None) -> None:
        super().__init__(settings, redis_client)
        self.registry.add(source_tools(self.corpus, self.package_requests))
        self.registry.add([changes_tool(settings)])
        self.research = ResearchService(self.corpus, self.registry)

    @cached_property
    def viewer(self) -> "Viewer":
        from redisnav.viewing.viewer import Viewer  # only the server needs its Markdown parser

        return Viewer(self.corpus, self.registry)

    def close(self) -> None:
        self.research.close()
        super().close()

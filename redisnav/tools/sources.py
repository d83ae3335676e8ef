"""The tools that name what is indexed, and add a package to it."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from redisnav.access.gate import Gate
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.errors import InvalidInput
from redisnav.retrieval.reader import Corpus
from redisnav.retrieval.source_list import IndexedSource, SourcesReply, list_sources
from redisnav.tools.tool import Arguments, OnProgress, Tool

if TYPE_CHECKING:
    from redisnav.project_sync.requests import PackageRequests

# Said whether or not any vector is missing: their number would tell what other sources, perhaps closed ones, hold.
_ADDED = {"added": "It answers by keyword now, and by meaning once its vectors are complete."}


class ListSources(Arguments):
    def default_budget(self) -> int:
        return 20_000


class AddSource(Arguments):
    package: Annotated[str, Field(max_length=300)] = Field(
        description="pypi:NAME or npm:NAME. With @VERSION that version, and otherwise the project's or the latest."
    )


def source_tools(corpus: Corpus, requests: Callable[[], "PackageRequests"]) -> list[Tool]:
    def add(given: AddSource, say: Callable[[str], None]) -> SourcesReply:
        if (package := PackageOrigin.parse(given.package)).place:
            raise InvalidInput("This tool takes a package's name and version, and no index.")
        say(f"Fetching {package.label}")
        names = requests().add(package, lambda stage, done, total: say(f"{stage}: {10 * (10 * done // (total or 1))}%"))
        scope = corpus.sources(corpus.database.catalog())
        results = [IndexedSource.of(name, scope) for name in names]
        return SourcesReply(results=results, notices=_ADDED)

    async def add_with_progress(given: AddSource, gate: Gate, on_progress: OnProgress) -> SourcesReply:
        loop, messages = asyncio.get_running_loop(), asyncio.Queue[str]()

        def say(message: str) -> None:
            loop.call_soon_threadsafe(messages.put_nowait, message)

        work, last = asyncio.ensure_future(asyncio.to_thread(add, given, say)), ""
        work.add_done_callback(lambda _: messages.put_nowait(""))
        while message := await messages.get():
            if message != last:
                await on_progress(last := message)
        return await work

    return [
        Tool(
            "list_sources",
            "Lists the indexed sources with their versions. Each name can be given as `source`.",
            ListSources,
            SourcesReply,
            lambda given, gate: corpus.read(gate, list_sources),
            example={"max_tokens": 2000},
        ),
        Tool(
            "add_source",
            "Indexes a package's guides and API, for a library that list_sources lacks. It may take a minute.",
            AddSource,
            SourcesReply,
            lambda given, gate: add(given, lambda message: None),
            add_with_progress,
            example={"package": "pypi:flask@3.0.3"},
            exposed_by_default=False,
            read_only=False,
        ),
    ]

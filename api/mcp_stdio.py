"""MCP on stdin and stdout."""

import asyncio
import io
import logging
import sys
from contextlib import closing
from typing import Any

from redisnav.config.settings import Settings
from redisnav.core import Core
from redisnav.records import Caller
from redisnav.tools.registry import Registry

from .mcp_opening import REPLAY_ID, Opening, instructions


def serve_stdio(caller: Caller, text_only: bool = False) -> None:
    """No model is loaded before the first search. The SDK sends all other output to stderr."""
    logging.basicConfig(level=logging.WARNING)
    settings = Settings(mcp_text_only=True) if text_only else Settings()
    with closing(Core(settings)) as core:  # a Navigator would first import all that writes
        heard = Opening(core.registry, settings, caller).answer()
        asyncio.run(_serve_by_sdk(core.registry, settings, caller, heard))


async def _serve_by_sdk(registry: Registry, settings: Settings, caller: Caller, heard: list[str]) -> None:
    import anyio
    from mcp.server.stdio import stdio_server

    from .mcp_server import build_server

    server = build_server(registry, settings, lambda _: caller)
    to_filter, replies = anyio.create_memory_object_stream[Any]()

    async def send_new_replies() -> None:
        async with outgoing:
            async for reply in replies:
                if getattr(reply.message, "id", None) != REPLAY_ID:
                    await outgoing.send(reply)

    async with stdio_server(anyio.wrap_file(_Stdin(heard))) as (incoming, outgoing), anyio.create_task_group() as tasks:
        tasks.start_soon(send_new_replies)
        server.instructions = await asyncio.to_thread(instructions, registry)
        await server.run(incoming, to_filter, server.create_initialization_options())


class _Stdin(io.TextIOWrapper):
    """Stdin, after the lines that were already read from it."""

    def __init__(self, heard: list[str]) -> None:
        super().__init__(open(sys.stdin.fileno(), "rb", closefd=False), encoding="utf-8", errors="replace")  # noqa: SIM115
        self._heard = heard

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return self._heard.pop(0) if self._heard else super().readline(size)

"""Calling a tool for a remote caller, whatever the protocol."""

import asyncio
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from redisnav.errors import RedisnavError
from redisnav.records import Caller
from redisnav.retrieval.replies import Reply
from redisnav.tools.registry import Registry
from redisnav.tools.tool import OnProgress, Tool

from .monitoring import TOOL_SECONDS
from .turns import run_in_turn


async def find_tool(registry: Registry, name: str, caller: Caller) -> Tool:
    if registry.is_fixed(name):
        return registry.find(name, caller)
    return await asyncio.to_thread(registry.find, name, caller)


async def call_tool(
    registry: Registry, tool: Tool, arguments: Mapping[str, Any] | bytes, caller: Caller, on_progress: OnProgress
) -> Reply:
    started, outcome = time.perf_counter(), "interrupted"
    try:
        if tool.run_with_progress:
            reply = await registry.run_async(tool, arguments, caller, on_progress)
        else:
            reply = await run_in_turn(partial(registry.run, tool, arguments, caller))
        outcome = "ok"
        return reply
    except RedisnavError as error:
        outcome = error.code
        raise
    finally:
        TOOL_SECONDS.labels(tool.name, outcome).observe(time.perf_counter() - started)

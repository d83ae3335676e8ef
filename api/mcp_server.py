"""MCP from the registry, and its endpoint over HTTP."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from itertools import count
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from redisnav.access.audit import request_id
from redisnav.config.settings import Settings
from redisnav.errors import Forbidden, RedisnavError
from redisnav.records import Caller
from redisnav.retrieval.replies import Reply
from redisnav.tools.registry import Registry, parse_arguments, with_notice
from redisnav.tools.tool import Tool

from .error_responses import response_for
from .mcp_opening import describe_tool, instructions
from .oauth_scopes import after_upgrades, challenge, upgrade_for
from .tool_calls import call_tool, find_tool

McpContext = ServerRequestContext[Any]
_CLOSED = "The pages in denied_results are closed to you. Ask for access."


def build_server(registry: Registry, settings: Settings, identify: Callable[[McpContext], Caller]) -> Server[Any]:
    async def list_tools(context: McpContext, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        tools = await asyncio.to_thread(registry.exposed, after_upgrades(identify(context), settings.auth))
        described = (describe_tool(tool, settings.mcp_text_only) for tool in tools)
        return types.ListToolsResult(tools=list(map(types.Tool.model_validate, described)))

    async def call(context: McpContext, request: types.CallToolRequestParams) -> types.CallToolResult:
        caller, steps = identify(context), count(1)

        async def on_progress(message: str) -> None:
            await context.session.report_progress(next(steps), None, message)

        try:
            tool = await find_tool(registry, request.name, caller)
            reply = await call_tool(registry, tool, request.arguments or {}, caller, on_progress)
        except RedisnavError as error:
            return types.CallToolResult(content=[types.TextContent(text=f"{error.code}: {error}")], is_error=True)
        structured = None if settings.mcp_text_only else _as_json(reply, tool, request.arguments or {})
        return types.CallToolResult(content=[types.TextContent(text=reply.as_text())], structured_content=structured)

    return Server("redisnav", version=version("redisnav"), on_list_tools=list_tools, on_call_tool=call)


class McpEndpoint:
    """Stateless. Replies are plain JSON, except from tools that report progress, which need an event stream."""

    def __init__(self, registry: Registry, settings: Settings) -> None:
        self._registry = registry
        self._settings = settings
        self._server = build_server(registry, settings, _verified_caller)
        self._plain = StreamableHTTPSessionManager(self._server, json_response=True, stateless=True)
        self._streamed = StreamableHTTPSessionManager(self._server, stateless=True)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._plain.run(), self._streamed.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method, tool = _method_and_tool(scope["state"]["body"])
        if method in ("initialize", "server/discover"):
            self._server.instructions = await asyncio.to_thread(instructions, self._registry)
        if method == "tools/call" and (refusal := await self._ask_for_upgrade(Request(scope), tool)):
            await refusal(scope, receive, send)
            return
        is_long = (
            method == "tools/call" and self._registry.is_fixed(tool) and self._registry.named(tool).run_with_progress
        )
        await (self._streamed if is_long else self._plain).handle_request(scope, receive, send)

    async def _ask_for_upgrade(self, request: Request, name: str) -> Response | None:
        """A 403 if more scopes would allow the call, because nothing else makes a client ask for them."""
        caller = request.state.caller
        if caller.may_use("*"):
            return None
        try:
            tool = await asyncio.to_thread(self._registry.named, name)
            if scopes := upgrade_for(tool.scope, caller, self._settings.auth):
                await find_tool(self._registry, name, caller)  # raises, and writes the refusal to the audit log
        except Forbidden as error:
            return response_for(error, challenge(request, self._settings, scopes, "insufficient_scope"))
        except RedisnavError:
            pass  # the call itself reports it
        return None


def _as_json(reply: Reply, tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    """Some clients give their model this alone, so it must have the advice that the text has."""
    if getattr(reply, "denied_results", None):
        reply = with_notice(reply, "closed", _CLOSED, parse_arguments(tool, arguments).max_tokens)
    return reply.model_dump(mode="json")


def _verified_caller(context: McpContext) -> Caller:
    assert context.request
    request_id.set(context.request.state.request_id)  # the SDK runs handlers in tasks of its own
    caller: Caller = context.request.state.caller
    return caller


def _method_and_tool(body: bytes) -> tuple[str, str]:
    """The method and the tool's name. The SDK answers for whatever is wrong with the message."""
    try:
        message = json.loads(body)
        return str(message["method"]), str(message.get("params", {}).get("name"))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return "", ""

"""A tool of any MCP server as a target, over HTTP or stdio."""

import json
import os
import shlex
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from redisnav.errors import InvalidInput, Unavailable
from redisnav.evaluation.adapter import Adapter, TargetOptions, explain, redact
from redisnav.evaluation.golden import GoldenQuestion
from redisnav.evaluation.remote_exchange import Exchange, split_secrets


@contextmanager
def open_mcp(options: TargetOptions) -> Iterator[Adapter]:
    """Connect to an MCP target, with one session for the whole run. The SDK is async, so it runs in its own thread."""
    exchange, tool, address = Exchange(options), options.tool or "search", options.target.removeprefix("mcp:")
    if address.lower().startswith(("http://", "https://")):
        server, values = split_secrets(address)
        connection = _over_http(address, exchange)
    else:
        program, *arguments = _split_command(address)
        server, values = Path(program).name, [word.rpartition("=")[2] for word in arguments]
        connection = _over_stdio(program, arguments, exchange)
    secrets = exchange.secrets(*values)
    with start_blocking_portal() as portal, ExitStack() as stack:
        try:
            client = stack.enter_context(portal.wrap_async_context_manager(connection))
            listing = portal.call(client.list_tools)
        except Exception as error:
            raise Unavailable(f"Cannot use the MCP server {server}: {redact(explain(error), secrets)}") from None
        offered = {
            one.name: f"{one.name}({', '.join(one.input_schema.get('properties', ()))})" for one in listing.tools
        }
        if tool not in offered and not listing.next_cursor:
            stack.close()  # or the SDK's task groups would wrap the error
            raise InvalidInput(f"The server has no tool {tool}. Give --tool one of: {', '.join(offered.values())}.")

        def send(question: GoldenQuestion) -> str:
            result = portal.call(client.call_tool, tool, exchange.arguments(question))
            text = "\n".join(block.text for block in result.content if isinstance(block, types.TextContent))
            if result.is_error:
                raise Unavailable(f"The tool failed: {text}")
            if options.pattern or result.structured_content is None:
                return text
            return json.dumps(result.structured_content, ensure_ascii=False, separators=(",", ":"))

        try:
            yield exchange.adapter(f"{tool} of mcp:{server}", tool, send, secrets)
        finally:
            stack.close()


@asynccontextmanager
async def _over_http(url: str, exchange: Exchange) -> AsyncIterator[Client]:
    async with httpx2.AsyncClient(headers=exchange.headers, timeout=exchange.timeout) as http:
        transport = streamable_http_client(url, http_client=http, keep_open_on_network_error=True)
        async with Client(transport, read_timeout_seconds=exchange.timeout) as client:
            yield client


@asynccontextmanager
async def _over_stdio(program: str, arguments: list[str], exchange: Exchange) -> AsyncIterator[Client]:
    server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
    async with Client(stdio_client(server, sys.stderr), read_timeout_seconds=exchange.timeout) as client:
        yield client


def _split_command(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InvalidInput(f"The command after mcp: cannot be read: {error}.") from None
    if not words:
        raise InvalidInput("After mcp: give the server's URL, or the command that starts it.")
    return words

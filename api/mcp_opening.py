"""The start of an MCP session on stdio: the greeting and the list of tools.

An agent waits for these at every start, and the SDK takes longer to import than all else together. So their usual
forms are answered here, as the SDK would answer them. Anything else is left to it.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from redisnav.config.settings import Settings
from redisnav.errors import RedisnavError
from redisnav.records import Caller
from redisnav.tools.about import GUIDANCE
from redisnav.tools.registry import Registry
from redisnav.tools.tool import Tool

Json = dict[str, Any]

REPLAY_ID = "redisnav-replay"
"""The id under which the SDK hears a greeting that has been answered. Its own answer must be dropped."""
HANDSHAKE_VERSIONS = ("2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
_META = "io.modelcontextprotocol/"
_HANDSHAKE_SECONDS = 2


class Opening:
    def __init__(self, registry: Registry, settings: Settings, caller: Caller) -> None:
        self._registry = registry
        self._settings = settings
        self._caller = caller
        self._server = {"name": "redisnav", "version": version("redisnav")}
        self._for_sdk: list[str] = []

    def answer(self) -> list[str]:
        """Answer until the tools are listed, or something else comes. Return the lines that the SDK must hear."""
        # Unbuffered, so that nothing is read ahead of the SDK.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
            while line := stdin.readline().decode(errors="replace"):
                try:
                    if not self._answer(json.loads(line)):
                        break
                except (ValueError, LookupError, TypeError, AttributeError, RecursionError, RedisnavError):
                    self._for_sdk.append(line)
                    break
        return self._for_sdk

    def _answer(self, message: Json) -> bool:
        """Return whether the opening goes on. Raise for a message that is not one of the usual ones."""
        method, params = message["method"], message.get("params", {})
        has_shaken_hands = bool(self._for_sdk)
        if method == "notifications/initialized" and has_shaken_hands:
            self._for_sdk.append(json.dumps(message))
            return True
        if message["jsonrpc"] != "2.0" or type(message["id"]) not in (int, str) or "cursor" in params:
            raise ValueError
        is_stateless = _is_stateless(params)
        if method == "initialize" and not has_shaken_hands and _is_usual_greeting(params):
            result = {**self._greeting(), "protocolVersion": params["protocolVersion"], "serverInfo": self._server}
            self._for_sdk.append(json.dumps({**message, "id": REPLAY_ID}))
        elif method == "server/discover" and is_stateless and not has_shaken_hands:
            result = {**self._greeting(), "supportedVersions": [STATELESS_VERSION]}
        elif method == "tools/list" and is_stateless != has_shaken_hands:
            tools = self._registry.exposed(self._caller)
            result = {"tools": [describe_tool(tool, self._settings.mcp_text_only) for tool in tools]}
        else:
            raise ValueError
        if is_stateless and method != "initialize":
            result |= {"resultType": "complete", "cacheScope": "private", "ttlMs": 0}
            result["_meta"] = {f"{_META}serverInfo": self._server}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
        return bool(method != "tools/list")

    def _greeting(self) -> Json:
        return {"capabilities": {"tools": {"listChanged": False}}, "instructions": instructions(self._registry)}


def instructions(registry: Registry) -> str:
    """A handshake does not wait for a Redis that is being installed or is loading."""
    thread = ThreadPoolExecutor(1)
    described = thread.submit(registry.instructions)
    thread.shutdown(wait=False)
    with suppress(TimeoutError, RedisnavError):
        return described.result(_HANDSHAKE_SECONDS)
    return GUIDANCE


def describe_tool(tool: Tool, text_only: bool) -> Json:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.parameters(),
        **({} if text_only else {"outputSchema": tool.reply.model_json_schema()}),
        "annotations": {"readOnlyHint": tool.read_only, "destructiveHint": False, "openWorldHint": False},
    }


def _is_usual_greeting(params: Json) -> bool:
    is_named = all(isinstance(params["clientInfo"][key], str) for key in ("name", "version"))
    return is_named and isinstance(params["capabilities"], dict) and params["protocolVersion"] in HANDSHAKE_VERSIONS


def _is_stateless(params: Json) -> bool:
    meta = params.get("_meta", {})
    if f"{_META}protocolVersion" not in meta:
        return False
    if meta[f"{_META}protocolVersion"] != STATELESS_VERSION or not isinstance(meta[f"{_META}clientCapabilities"], dict):
        raise ValueError
    return True

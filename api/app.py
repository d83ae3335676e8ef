"""The application, assembled."""

import asyncio
import logging
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.routing import Route

from redisnav import Navigator
from redisnav.errors import RedisnavError

from .a2a_server import a2a_routes
from .error_responses import error_response, response_for
from .explorer.routes import data_routes, static_routes
from .guard import RequestGuard
from .mcp_server import McpEndpoint
from .monitoring import RequestMonitor
from .openapi import with_tool_operations
from .routes import routes

_THREADS = 32  # most of them wait for Redis or for a live check
_log = logging.getLogger("redisnav.http")


def create_loopback_app() -> FastAPI:
    return create_app(on_loopback=True)


def create_app(navigator: Navigator | None = None, *, on_loopback: bool = False) -> FastAPI:
    """Close a navigator that you pass before Python exits, or research in the background will fail.

    `on_loopback` says that only this machine can connect, without which no caller is the owner.
    """
    docs = navigator or Navigator()
    docs.settings.require_access_settings(serving=True)
    registry = docs.core.registry
    mcp = McpEndpoint(registry, docs.settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS, "redisnav-tool"))
        async with AsyncExitStack() as stack:
            if not navigator:
                stack.enter_context(docs)
            await stack.enter_async_context(mcp.running())
            await asyncio.to_thread(_warm_up, docs)
            yield

    app = FastAPI(title="redisnav", version=version("redisnav"), lifespan=lifespan, openapi_url=None)
    app.include_router(routes(docs))
    app.router.routes.append(Route("/mcp", mcp, methods=["POST"]))
    app.router.routes.extend(a2a_routes(docs))
    app.include_router(static_routes())
    app.include_router(data_routes(docs))
    app.add_middleware(RequestGuard, settings=docs.settings, on_loopback=on_loopback)
    app.add_middleware(RequestMonitor)

    @app.get("/openapi.json", include_in_schema=False)
    def openapi() -> dict[str, Any]:
        return with_tool_operations(app.openapi(), registry.exposed_tools(), docs.settings.auth.is_configured)

    @app.exception_handler(RedisnavError)
    async def on_known_error(_: Request, error: RedisnavError) -> Response:
        return response_for(error)

    @app.exception_handler(HTTPException)
    async def on_routing_error(_: Request, error: HTTPException) -> Response:
        code = HTTPStatus(error.status_code).name.lower()
        message = f"{error.detail}. /openapi.json lists the routes."
        return error_response(error.status_code, code, message, dict(error.headers or {}))

    return app


def _warm_up(docs: Navigator) -> None:
    """Load the models before the first request. The server starts even if Redis or a model is down."""
    try:
        docs.core.registry.warm_up()
    except RedisnavError as error:
        _log.warning("%s", error)

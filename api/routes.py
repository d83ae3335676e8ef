"""The plain HTTP routes."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

from redisnav import Navigator
from redisnav.errors import NotFound
from redisnav.tools.tool import ignore_progress
from redisnav.viewing.overview import SourceOverview

from .long_calls import LongCallResponse
from .monitoring import metrics_text
from .oauth_scopes import RESOURCE_METADATA, public_url, sign_in_scopes
from .tool_calls import call_tool, find_tool


class About(BaseModel):
    namespace: str
    user: str | None
    instructions: str
    sources: list[SourceOverview] | None
    """Null while Redis cannot be reached."""


def routes(docs: Navigator) -> APIRouter:
    router, registry = APIRouter(), docs.core.registry

    @router.post("/tools/{name}", include_in_schema=False)
    async def call(name: str, request: Request) -> Response:
        caller = request.state.caller
        tool = await find_tool(registry, name, caller)
        work = partial(call_tool, registry, tool, request.state.body, caller)
        if tool.run_with_progress:
            return LongCallResponse(work, as_stream="text/event-stream" in request.headers.get("accept", ""))
        return Response((await work(ignore_progress)).model_dump_json(), media_type="application/json")

    @router.get("/tools")
    def list_tools(request: Request) -> list[dict[str, Any]]:
        """The tools that you may use, as OpenAI function schemas."""
        return docs.openai_tools(caller=request.state.caller)

    @router.get("/about")
    def about(request: Request) -> About:
        """The namespace, who you are taken to be, the instructions for an agent, and what is indexed."""
        return About(
            namespace=docs.settings.namespace,
            user=request.state.caller.user,
            instructions=registry.instructions(),
            sources=docs.core.viewer.sources(request.state.caller),
        )

    @router.get("/health/live")
    async def live() -> dict[str, str]:
        """The process answers."""
        return {"status": "live"}

    @router.get("/health/ready")
    def ready() -> dict[str, str]:
        """Redis answers, and holds data that this version reads."""
        registry.ping()
        return {"status": "ready"}

    @router.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(metrics_text(), media_type=CONTENT_TYPE_LATEST)

    @router.get(RESOURCE_METADATA, include_in_schema=False)
    @router.get(RESOURCE_METADATA.removesuffix("/mcp"), include_in_schema=False)
    def protected_resource(request: Request) -> dict[str, Any]:
        auth = docs.settings.auth
        if not auth.is_configured:
            raise NotFound("This server needs no token.")
        return {
            "resource": f"{public_url(request, docs.settings)}/mcp",
            "authorization_servers": [auth.issuer] if auth.issuer else [],
            "scopes_supported": sign_in_scopes(auth),
            "bearer_methods_supported": ["header"],
        }

    return router

"""The explorer's routes: its static files, and the two calls that only it makes."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.responses import FileResponse

from redisnav import Caller, Navigator
from redisnav.retrieval.replies import Reply

_FOLDER = Path(__file__).with_name("static")
# Named here because a browser refuses a module of the wrong type, and the system's own table may be wrong.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
# Even if a document's text became markup, no script in it could run and nothing remote could load.
_POLICY = (
    "default-src 'self'; img-src data:; object-src 'none'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # so that an upgrade never mixes old modules with new ones
}


def static_routes() -> APIRouter:
    """Return the routes of the page and its files, which need no token."""
    router = APIRouter(include_in_schema=False)
    assets = {file.name: file for file in _FOLDER.iterdir() if file.suffix in _MEDIA_TYPES}

    @router.api_route("/", methods=["GET", "HEAD"])
    async def explorer() -> FileResponse:
        return FileResponse(_FOLDER / "index.html", headers=_HEADERS)

    @router.api_route("/explorer/{name}", methods=["GET", "HEAD"])
    async def asset(name: str) -> FileResponse:
        if not (file := assets.get(name)):
            raise HTTPException(404)
        return FileResponse(file, headers=_HEADERS, media_type=_MEDIA_TYPES[file.suffix])

    return router


def data_routes(docs: Navigator) -> APIRouter:
    """Return the routes that give pages and parsed Markdown."""
    router, viewer = APIRouter(include_in_schema=False), docs.core.viewer

    async def answer(view: Callable[[bytes, Caller], Reply], request: Request) -> Response:
        text = await asyncio.to_thread(lambda: view(request.state.body, request.state.caller).model_dump_json())
        return Response(text, media_type="application/json")

    @router.post("/explorer/page")
    async def page(request: Request) -> Response:
        return await answer(viewer.page, request)

    @router.post("/explorer/markdown")
    async def markdown(request: Request) -> Response:
        return await answer(viewer.markdown, request)

    return router

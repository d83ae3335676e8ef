"""The explorer's routes: its static files, and the two calls that only it makes."""

import asyncio
from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.responses import FileResponse

from redisnav.access.gate import Gate
from redisnav.core import Core
from redisnav.errors import Conflict
from redisnav.retrieval.reader import Reader
from redisnav.tools.tool import Tool

from ..tool_calls import find_tool
from .links import make_links_absolute, resolve_links
from .pages import PageArguments, PageView, view_page
from .texts import MarkdownArguments, ParsedTexts, has_links, parse_texts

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


def data_routes(core: Core) -> APIRouter:
    """Return the routes that give pages and parsed Markdown. They run as tools do, with the gate and the audit log."""
    router, registry = APIRouter(include_in_schema=False), core.registry

    def run_page(given: PageArguments, gate: Gate) -> PageView:
        return core.corpus.read(gate, lambda reader: view_page(reader, given))

    def run_markdown(given: MarkdownArguments, gate: Gate) -> ParsedTexts:
        texts = parse_texts(given)
        parsed = ParsedTexts(texts=[text.nodes for text in texts])

        def with_links(reader: Reader) -> ParsedTexts:
            return parsed.model_copy(update={"linked_ids": list(resolve_links(reader, texts))})

        if has_links(texts) and registry.is_fixed("read") and gate.caller.may_use("read"):
            with suppress(Conflict):  # nothing is indexed, and the text came from elsewhere
                parsed = core.corpus.read(gate, with_links)
        make_links_absolute(texts)
        return parsed

    page_tool = Tool("read", "", PageArguments, PageView, run_page)
    markdown_tool = Tool("explorer_markdown", "", MarkdownArguments, ParsedTexts, run_markdown)

    async def answer(tool: Tool, request: Request) -> Response:
        def run() -> str:
            return registry.run(tool, request.state.body, request.state.caller).model_dump_json()

        return Response(await asyncio.to_thread(run), media_type="application/json")

    @router.post("/explorer/page")
    async def page(request: Request) -> Response:
        await find_tool(registry, "read", request.state.caller)  # raises unless the caller may use `read`
        return await answer(page_tool, request)

    @router.post("/explorer/markdown")
    async def markdown(request: Request) -> Response:
        return await answer(markdown_tool, request)

    return router

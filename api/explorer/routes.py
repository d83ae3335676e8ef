"""Serving the explorer's static files."""

from pathlib import Path

from fastapi import FastAPI, HTTPException
from starlette.responses import FileResponse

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


def add_explorer(app: FastAPI) -> None:
    assets = {file.name: file for file in _FOLDER.iterdir() if file.suffix in _MEDIA_TYPES}

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def explorer() -> FileResponse:
        return FileResponse(_FOLDER / "index.html", headers=_HEADERS)

    @app.api_route("/explorer/{name}", methods=["GET", "HEAD"], include_in_schema=False)
    async def asset(name: str) -> FileResponse:
        if not (file := assets.get(name)):
            raise HTTPException(404)
        return FileResponse(file, headers=_HEADERS, media_type=_MEDIA_TYPES[file.suffix])

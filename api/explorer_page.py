"""Serving the explorer's static files."""

from pathlib import Path

from fastapi import FastAPI
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

_FOLDER = Path(__file__).with_name("explorer")
# Even if a document's text became markup, no script in it could run.
_POLICY = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"


def add_explorer(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def explorer() -> FileResponse:
        headers = {"Content-Security-Policy": _POLICY, "Referrer-Policy": "no-referrer"}
        return FileResponse(_FOLDER / "index.html", headers=headers)

    app.mount("/explorer", StaticFiles(directory=_FOLDER))

"""Somebody else's search service. It ranks as redisnav does, but speaks of files, in a shape of its own."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, PlainTextResponse

TOKEN = "Token-Of-The-Search-Api"


def search_api(docs):
    app = FastAPI()

    @app.middleware("http")
    async def authenticate(request: Request, call_next):
        given = request.headers.get("authorization") or request.query_params.get("key", "")
        if given.removeprefix("Bearer ") != TOKEN:
            return JSONResponse({"error": f"{given} is not a known token"}, 401)
        return await call_next(request)

    @app.post("/query")
    def query(body: dict):
        hits = docs.search(body.get("text", "start"), limit=min(body.get("size", 3), 10)).results
        passages = [hit for hit in hits for _ in range(2)]
        matches = [
            {"row": row, "snippet": hit.text[:40], "meta": {"file": f"export/site/{hit.page_id}.md"}}
            for row, hit in enumerate(passages)
        ]
        return {"took": 3, "data": {"matches": matches}}

    @app.get("/text")
    def text(q: str):
        hits = docs.search(q, limit=10).results
        return PlainTextResponse("\n\n".join(f"{hit.title}\nSource: {hit.url}" for hit in hits))

    return app

"""A static website on loopback that records what it is asked."""

import asyncio
import hashlib
import mimetypes
import time
from contextlib import contextmanager

from starlette.requests import Request
from starlette.responses import Response

from standins.serving import serve


class Site:
    """`routes` maps a path to text, a Response, or a list of them that is served in turn."""

    def __init__(self):
        self.url = ""
        self.reset()

    def reset(self):
        self.routes, self.log, self.times, self.authorizations = {}, [], [], []
        self.authorization = None
        self.delay = self.in_flight = self.most_in_flight = 0

    @property
    def requested(self):
        return [path for path, _ in self.log]

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            self.times.append(time.monotonic())
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            await asyncio.sleep(self.delay)
            self.in_flight -= 1
            response = self._answer(Request(scope))
            self.log.append((scope["path"], response.status_code))
            await response(scope, receive, send)

    def _answer(self, request):
        path = request.scope["path"]
        self.authorizations.append(request.headers.get("authorization"))
        if self.authorization and self.authorizations[-1] != self.authorization:
            return Response(status_code=401)
        content = self.routes.get(path, Response(status_code=404))
        if isinstance(content, list):
            content = content.pop(0) if len(content) > 1 else content[0]
        if isinstance(content, Response):
            return content
        tag = f'"{hashlib.sha256(content.encode()).hexdigest()}"'
        if request.headers.get("if-none-match") == tag:
            return Response(status_code=304)
        media_type = "text/markdown" if path.endswith(".md") else mimetypes.guess_type(path)[0] or "text/html"
        return Response(content, headers={"etag": tag}, media_type=media_type)


@contextmanager
def running_site():
    site = Site()
    with serve(site) as site.url:
        yield site


def html(title, *targets):
    navigation = "".join(f'<a href="{target}">link</a>' for target in targets)
    return f"<html><body><nav>{navigation}</nav><main><h1>{title}</h1><p>About {title}.</p></main></body></html>"


def sitemap(urls, kind="url"):
    root = "urlset" if kind == "url" else "sitemapindex"
    entries = "".join(f"<{kind}><loc>{url}</loc></{kind}>" for url in urls)
    return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'

"""Request ids, the access log and Prometheus metrics."""

import logging
import os
import re
import secrets
import time

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest, multiprocess
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from redisnav.access.audit import request_id

from .error_responses import error_response

_log = logging.getLogger("redisnav.http")
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)
_REQUESTS = Counter("redisnav_http_requests", "HTTP requests, by status.", ["status"])
TOOL_SECONDS = Histogram("redisnav_tool_seconds", "Tool calls, by outcome.", ["tool", "outcome"], buckets=_BUCKETS)


class RequestMonitor:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given = Headers(scope=scope).get("x-request-id", "")
        identifier = given if re.fullmatch(r"[\w.-]{1,64}", given, re.ASCII) else secrets.token_hex(8)
        request_id.set(identifier)
        scope.setdefault("state", {})["request_id"] = identifier
        started, status = time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update({"X-Request-ID": identifier, "X-Content-Type-Options": "nosniff"})
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception:
            _log.exception("A request failed.")
            if not status:
                failure = error_response(500, "internal", "The server failed. Its log has this request's id.")
                await failure(scope, receive, send_with_id)
        finally:
            _REQUESTS.labels(status).inc()
            # The path alone: a query string may hold a secret.
            _log.info(
                "%s %a %d %.1f ms", scope["method"], scope["path"], status, 1000 * (time.perf_counter() - started)
            )


class RequestIdFilter(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        record.request_id = request_id.get() or "-"
        return True


def metrics_text() -> bytes:
    registry = REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry := CollectorRegistry())
    return generate_latest(registry)

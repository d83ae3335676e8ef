"""Answering a tool that takes long: in JSON or as an event stream, and no longer than its caller stays."""

import asyncio
import json
from collections.abc import Awaitable, Callable

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from redisnav.errors import RedisnavError
from redisnav.retrieval.replies import Reply
from redisnav.tools.tool import OnProgress

from .errors import ErrorReply, response_for

_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),
]


class LongCall(Response):
    """A stream has `progress` events, then one `result` or `error`. An error before any event has its own status."""

    def __init__(self, work: Callable[[OnProgress], Awaitable[Reply]], *, as_stream: bool) -> None:
        super().__init__()
        self._work = work
        self._as_stream = as_stream
        self._has_started = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answering = asyncio.ensure_future(self._answer(scope, receive, send))
        leaving = asyncio.ensure_future(_disconnect(receive))
        try:
            await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            answering.cancel()
            leaving.cancel()
            await asyncio.wait([answering, leaving])
        if not answering.cancelled():
            answering.result()

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def on_progress(message: str) -> None:
            if self._as_stream:
                await self._event(send, "progress", json.dumps({"message": message}))

        try:
            result = (await self._work(on_progress)).model_dump_json()
        except RedisnavError as error:
            if self._has_started:
                await self._event(send, "error", ErrorReply.of(error.code, str(error)).model_dump_json())
            else:
                await response_for(error)(scope, receive, send)
        else:
            if self._as_stream:
                await self._event(send, "result", result)
            else:
                await Response(result, media_type="application/json")(scope, receive, send)

    async def _event(self, send: Send, name: str, data: str) -> None:
        if not self._has_started:
            self._has_started = True
            await send({"type": "http.response.start", "status": 200, "headers": list(_STREAM_HEADERS)})
        body = f"event: {name}\ndata: {data}\n\n".encode()
        await send({"type": "http.response.body", "body": body, "more_body": name == "progress"})


async def _disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass

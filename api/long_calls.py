"""Answering a tool that takes long: in JSON or as an event stream, and no longer than its caller stays."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from redisnav.errors import RedisnavError
from redisnav.retrieval.replies import Reply
from redisnav.tools.tool import OnProgress, ignore_progress

from .error_responses import ErrorReply, response_for

DRAIN_SECONDS = 30
"""How long a server that is told to stop lets its calls go on."""
_event = partial(ServerSentEvent, sep="\n")


class LongCallResponse(Response):
    """A stream has `progress` events, then one `result` or `error`. An error before any event has its own status."""

    def __init__(self, work: Callable[[OnProgress], Awaitable[Reply]], *, as_stream: bool) -> None:
        super().__init__()
        self._work = work
        self._as_stream = as_stream
        self._progress: asyncio.Queue[str | None] = asyncio.Queue()
        """None ends it."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        working = asyncio.ensure_future(self._work(self._progress.put if self._as_stream else ignore_progress))
        working.add_done_callback(lambda _: self._progress.put_nowait(None))
        watching = asyncio.ensure_future(_cancel_on_disconnect(working, receive))
        try:
            first = await self._progress.get()
            watching.cancel()  # a stream watches for itself
            if not working.cancelled():
                await self._response(first, working)(scope, receive, send)
        finally:
            working.cancel()
            watching.cancel()
            await asyncio.wait([working, watching])

    def _response(self, first: str | None, working: asyncio.Future[Reply]) -> Response:
        if first is None and isinstance(error := working.exception(), RedisnavError):
            return response_for(error)
        if self._as_stream:
            return EventSourceResponse(self._events(first, working), sep="\n", shutdown_grace_period=DRAIN_SECONDS)
        return Response(working.result().model_dump_json(), media_type="application/json")

    async def _events(self, message: str | None, working: asyncio.Future[Reply]) -> AsyncIterator[ServerSentEvent]:
        while message is not None:
            yield _event(json.dumps({"message": message}), event="progress")
            message = await self._progress.get()
        try:
            yield _event(working.result().model_dump_json(), event="result")
        except RedisnavError as error:
            yield _event(ErrorReply.of(error.code, str(error)).model_dump_json(), event="error")


async def _cancel_on_disconnect(working: asyncio.Future[Reply], receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    working.cancel()

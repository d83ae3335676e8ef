"""An OpenAI-compatible chat server that follows a script: one entry for each request, streamed or not.

    script = [
        call("search", query="retries"),               # one tool call
        [call("read", id="a"), call("read", id="b")],  # several in one turn
        Call("search", "{not json"),                   # arguments as they are
        Refusal(429),                                  # an HTTP error
        lambda request: call("read", id=...),          # made from the request's body
        "Plain text.",
        STALL,                                         # starts to answer, then goes silent
        BREAK,                                         # ends the stream before the message is whole
    ]
    with Chat(script).running() as chat:
        settings = Settings(llm=chat.settings())

The script may be any iterable, endless too; `follow` replaces it. Past its end every request gets a 400.
`requests` holds the bodies, `stalled` counts stalls that began, and `abandoned` those whose client has left.
"""

import json
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import JSONResponse

from redisnav.settings import Llm
from standins.serving import serve

KEY = "secret-of-the-model"
STALL, BREAK = object(), object()
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}


class Call(NamedTuple):
    tool: str
    arguments: str


class Refusal(NamedTuple):
    status: int


def call(tool, /, **arguments):
    return Call(tool, json.dumps(arguments))


class Chat:
    def __init__(self, script=()):
        self._ids = count(1)
        self.follow(script)

    def follow(self, script):
        self._script = iter(script)
        self.requests, self.stalled, self.abandoned = [], 0, 0
        return self

    @contextmanager
    def running(self):
        with serve(self) as self.url:
            yield self

    def settings(self):
        return Llm(base_url=f"{self.url}/v1", api_key=KEY, model="scripted")

    def variables(self):
        """The same settings, for another process."""
        values = {"BASE_URL": f"{self.url}/v1", "API_KEY": KEY, "MODEL": "scripted"}
        return {f"REDISNAV_LLM__{name}": value for name, value in values.items()}

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        request = Request(scope, receive)
        self.requests.append(body := await request.json())
        entry = next(self._script, Refusal(400))
        entry = entry(body) if callable(entry) else entry
        if scope["path"] != "/v1/chat/completions" or request.headers.get("authorization") != f"Bearer {KEY}":
            entry = Refusal(401)
        if isinstance(entry, Refusal):
            # Real services, too, quote the key in their errors.
            error = {"error": {"message": f"Refused {request.headers.get('authorization')}"}}
            await JSONResponse(error, entry.status, {"retry-after-ms": "10"})(scope, receive, send)
        elif entry in (STALL, BREAK) or body.get("stream"):
            await self._stream(entry, receive, send)
        else:
            message = self._message(entry)
            choice = {"index": 0, "message": message, "finish_reason": _finish_reason(message)}
            await JSONResponse(_envelope("chat.completion", choice) | {"usage": USAGE})(scope, receive, send)

    def _message(self, entry):
        if isinstance(entry, str):
            return {"role": "assistant", "content": entry}
        calls = [
            {"id": f"call-{next(self._ids)}", "type": "function", "function": {"name": tool, "arguments": arguments}}
            for tool, arguments in (entry if isinstance(entry, list) else [entry])
        ]
        return {"role": "assistant", "content": None, "tool_calls": calls}

    async def _stream(self, entry, receive, send):
        async def emit(delta, finish_reason=None):
            chunk = _envelope("chat.completion.chunk", {"index": 0, "delta": delta, "finish_reason": finish_reason})
            await send({"type": "http.response.body", "body": _event(json.dumps(chunk)), "more_body": True})

        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/event-stream")]})
        await emit({"role": "assistant"})
        if entry is STALL:
            self.stalled += 1
            await receive()
            self.abandoned += 1
        elif entry is BREAK:
            await emit({"content": "The answer is"})
        else:
            message = self._message(entry)
            for delta in _deltas(message):
                await emit(delta)
            await emit({}, _finish_reason(message))
        await send({"type": "http.response.body", "body": _event("[DONE]")})


def _deltas(message):
    for half in _halves(message["content"]) if message["content"] else ():
        yield {"content": half}
    for index, one in enumerate(message.get("tool_calls", [])):
        first, second = _halves(one["function"]["arguments"])
        yield {"tool_calls": [{**one, "index": index, "function": {**one["function"], "arguments": first}}]}
        yield {"tool_calls": [{"index": index, "function": {"arguments": second}}]}


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _finish_reason(message):
    return "tool_calls" if "tool_calls" in message else "stop"


def _envelope(kind, choice):
    return {"id": "chat-1", "object": kind, "created": 0, "model": "scripted", "choices": [choice]}


def _event(data):
    return f"data: {data}\n\n".encode()

"""An OpenAI-compatible model that follows a script: one entry for each request that its profile does not refuse.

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
`follow(script, "gemini")` makes it as strict, and as odd, as that service: see chat_profiles.py.
"""

import json
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import JSONResponse

from redisnav.config.settings import Llm
from standins.chat_profiles import PROFILES, Refused, signature_of, thought_before
from standins.serving import serve

KEY = "secret-of-the-model"
STALL, BREAK = object(), object()
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}


class Call(NamedTuple):
    tool: str
    arguments: str


class Refusal(NamedTuple):
    status: int
    message: str = ""


def call(tool, /, **arguments):
    return Call(tool, json.dumps(arguments))


class Chat:
    def __init__(self, script=()):
        self._ids = count(1)
        self.follow(script)

    def follow(self, script, profile="openai"):
        self._script, self._profile = iter(script), PROFILES[profile]
        self.requests, self.stalled, self.abandoned = [], 0, 0
        return self

    @contextmanager
    def running(self):
        with serve(self) as self.url:
            yield self

    def settings(self, **changes):
        return Llm(**{"base_url": f"{self.url}/v1", "api_key": KEY, "model": "scripted", **changes})

    def variables(self):
        """The same settings, for another process."""
        values = {"BASE_URL": f"{self.url}/v1", "API_KEY": KEY, "MODEL": "scripted"}
        return {f"REDISNAV_LLM__{name}": value for name, value in values.items()}

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        request = Request(scope, receive)
        self.requests.append(body := await request.json())
        self.headers = request.headers
        try:
            entry = self._next_entry(request, body)
        except Refused as refusal:
            error = self._profile.error_body(refusal.error)
            await JSONResponse(error, refusal.status, {"retry-after-ms": "10"})(scope, receive, send)
            return
        message = self._message("The answer is" if entry in (STALL, BREAK) else entry)
        if body.get("stream"):
            events = _response_events(message, body, self._profile) if "input" in body else self._chunks(message)
            await self._stream(list(events), entry, receive, send)
        else:
            choice = {"index": 0, "message": message, "finish_reason": self._finish_reason(message)}
            await JSONResponse(_envelope("chat.completion", choice) | {"usage": USAGE})(scope, receive, send)

    def _next_entry(self, request, body):
        checks = {"/v1/chat/completions": self._profile.check_chat, "/v1/responses": self._profile.check_responses}
        quoting_the_key = f"Refused {request.headers.get('authorization')}"  # as real services do
        if request.url.path not in checks:
            raise Refused("Not Found", status=404)
        if request.headers.get("authorization") != f"Bearer {KEY}":
            raise Refused(quoting_the_key, status=401, code="invalid_api_key")
        checks[request.url.path](body)
        entry = next(self._script, Refusal(400))
        entry = entry(body) if callable(entry) else entry
        if isinstance(entry, Refusal):
            raise Refused(entry.message or quoting_the_key, status=entry.status)
        return entry

    def _message(self, entry):
        if isinstance(entry, str):
            return {"role": "assistant", "content": entry}
        calls = [
            {"id": f"call-{next(self._ids)}", "type": "function", "function": {"name": tool, "arguments": arguments}}
            for tool, arguments in (entry if isinstance(entry, list) else [entry])
        ]
        if self._profile.signs_calls:
            calls[0]["extra_content"] = signature_of(calls[0]["id"])
        thinking = {self._profile.thinks_in: thought_before(calls[0]["id"])} if self._profile.thinks_in else {}
        return {"role": "assistant", "content": None, "tool_calls": calls, **thinking}

    async def _stream(self, events, entry, receive, send):
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/event-stream")]})
        for event in events[: 1 if entry is STALL else -1 if entry is BREAK else None]:
            await send({"type": "http.response.body", "body": _event(json.dumps(event)), "more_body": True})
        if entry is STALL:
            self.stalled += 1
            await receive()
            self.abandoned += 1
        await send({"type": "http.response.body", "body": _event("[DONE]")})

    def _chunks(self, message):
        for delta in [{"role": "assistant"}, *self._deltas(message), {}]:
            finish_reason = None if delta else self._finish_reason(message)
            yield _envelope("chat.completion.chunk", {"index": 0, "delta": delta, "finish_reason": finish_reason})

    def _deltas(self, message):
        for field in (self._profile.thinks_in, "content"):
            yield from ({field: half} for half in (_halves(message[field]) if message.get(field) else ()))
        for number, one in enumerate(message.get("tool_calls", [])):
            index = {"counted": {"index": number}, "zero": {"index": 0}, "absent": {}}[self._profile.call_index]
            first, second = _halves(one["function"]["arguments"])
            yield {"tool_calls": [{**one, **index, "function": {**one["function"], "arguments": first}}]}
            yield {"tool_calls": [{**index, "function": {"arguments": second}}]}

    def _finish_reason(self, message):
        return self._profile.ends_calls_with if "tool_calls" in message else "stop"


def _response_events(message, body, profile):
    """The same message, from the Responses API."""
    sealed = "sealed" if "reasoning.encrypted_content" in body.get("include", ()) else None
    items = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": sealed}] * profile.reasons
    if message["content"]:
        text = {"type": "output_text", "text": message["content"], "annotations": []}
        items.append({"type": "message", "id": "msg_1", "role": "assistant", "content": [text]})
    for one in message.get("tool_calls", []):
        items.append({"type": "function_call", "id": f"fc_{one['id']}", "call_id": one["id"], **one["function"]})
    yield {"type": "response.created", "response": {"status": "in_progress", "output": []}}
    yield from ({"type": "response.output_item.done", "item": item} for item in items)
    yield {"type": "response.completed", "response": {"status": "completed", "output": items}}


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _envelope(kind, choice):
    return {"id": "chat-1", "object": kind, "created": 0, "model": "scripted", "choices": [choice]}


def _event(data):
    return f"data: {data}\n\n".encode()

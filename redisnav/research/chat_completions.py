"""A turn over the chat completions API, which nearly every service offers."""

from collections.abc import AsyncIterable, Iterator, Sequence
from typing import Any

from pydantic import BaseModel

from redisnav.errors import ModelUnavailable
from redisnav.research.conversation import History, Remark, ToolResult
from redisnav.research.steps import Request, Turn

Json = dict[str, Any]

# Where services put a model's reasoning. Some refuse the next request unless they get it back.
_REASONING = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
_SENT_IN_PIECES = ("content", "arguments", "reasoning_content", "reasoning", "reasoning_details")


def request_body(history: History, tools: Sequence[Json]) -> Json:
    return {"messages": list(_messages(history)), "tools": tools}


async def read_turn(number: int, chunks: AsyncIterable[BaseModel]) -> Turn:
    """Join the stream's pieces. openai's own accumulator needs an `index` on each call, which not all services give."""
    message: Json = {}
    calls: list[Json] = []
    ending = None
    async for chunk in chunks:
        for choice in chunk.model_dump(exclude_none=True, warnings=False).get("choices", ()):
            delta, ending = choice.get("delta", {}), choice.get("finish_reason") or ending
            for piece in delta.pop("tool_calls", ()):
                _extend(_call_of(piece, calls), piece)
            _extend(message, delta)
    if not (message or calls or ending):
        raise ValueError("no chunks")
    if ending == "length":
        raise ModelUnavailable("The model ran out of tokens. Raise its limit, in llm.extra_body or at the service.")
    if ending not in ("stop", "tool_calls"):
        raise ModelUnavailable(f"The model's reply was cut short ({ending or 'the stream ended'}).")
    requests = [
        Request(
            id=call.get("id") or f"call_{number}_{place}",
            tool=call["function"]["name"],
            arguments=call["function"].get("arguments", ""),
            reasoning=_reasoning_in(call),
        )
        for place, call in enumerate(calls)
    ]
    return Turn(number=number, content=message.get("content", ""), requests=requests, reasoning=_reasoning_in(message))


def _call_of(piece: Json, calls: list[Json]) -> Json:
    """The call that a piece continues, or a new one. Services give an id, an index, both or neither."""
    marks = {name: piece[name] for name in ("id", "index") if piece.get(name, "") != ""}
    matching = [call for call in calls if marks.items() <= call.items()]
    if matching and (marks or not piece.get("function", {}).get("name")):
        return matching[-1]
    calls.append({})
    return calls[-1]


def _extend(whole: Json, piece: Json) -> None:
    for name, value in piece.items():
        if isinstance(value, dict):
            _extend(whole.setdefault(name, {}), value)
        elif not whole.get(name):
            whole[name] = value
        elif name in _SENT_IN_PIECES and value:
            whole[name] += value


def _reasoning_in(part: Json) -> Json:
    return {name: part[name] for name in _REASONING if name in part}


def _messages(history: History) -> Iterator[Json]:
    for entry in history:
        match entry:
            case Remark():
                yield {"role": entry.role, "content": entry.text}
            case ToolResult():
                yield {"role": "tool", "tool_call_id": entry.request_id, "content": entry.text}
            case Turn() if entry.content or entry.requests:  # some services refuse an empty message
                calls = {"tool_calls": [_as_call(request) for request in entry.requests]} if entry.requests else {}
                yield {"role": "assistant", "content": entry.content or None, **calls, **entry.reasoning}


def _as_call(request: Request) -> Json:
    function = {"name": request.tool, "arguments": request.valid_arguments}
    return {"id": request.id, "type": "function", "function": function, **request.reasoning}

"""A turn over the Responses API, the only one on which OpenAI's newer models both reason and call tools."""

from collections.abc import AsyncIterable, Iterator, Sequence
from typing import Any

from pydantic import BaseModel

from redisnav.errors import ModelUnavailable
from redisnav.research.conversation import History, Remark, ToolResult
from redisnav.research.steps import Request, Turn

Json = dict[str, Any]


def request_body(history: History, tools: Sequence[Json]) -> Json:
    """Build a request with the whole history, since the service is asked to store nothing."""
    functions = [{"type": "function", **tool["function"], "strict": False} for tool in tools]
    return {"input": list(_items(history)), "tools": functions, "store": False}


async def read_turn(number: int, events: AsyncIterable[BaseModel]) -> Turn:
    last: Json = {}
    async for event in events:
        last = event.model_dump(exclude_none=True, by_alias=True, warnings=False)
    response = last.get("response", {})
    if last.get("type") != "response.completed":
        cause = response.get("error") or response.get("incomplete_details") or last
        reason = cause.get("message") or cause.get("reason") or "the stream ended"
        raise ModelUnavailable(f"The model's reply was cut short ({reason}).")
    items = response["output"]
    requests = [
        Request(id=item["call_id"], tool=item["name"], arguments=item.get("arguments", ""))
        for item in items
        if item["type"] == "function_call"
    ]
    text = "".join(part.get("text", "") for item in items if item["type"] == "message" for part in item["content"])
    return Turn(number=number, content=text, requests=requests, items=items)


def _items(history: History) -> Iterator[Json]:
    for entry in history:
        match entry:
            case Remark():
                yield {"role": entry.role, "content": entry.text}
            case ToolResult():
                yield {"type": "function_call_output", "call_id": entry.request_id, "output": entry.text}
            case Turn() if entry.content or entry.requests:  # the API refuses reasoning with no output after it
                arguments = {request.id: {"arguments": request.valid_arguments} for request in entry.requests}
                yield from (
                    item | arguments.get(item.get("call_id", ""), {}) for item in entry.items or _rebuilt(entry)
                )


def _rebuilt(turn: Turn) -> Iterator[Json]:
    """Convert a turn that came from chat completions, before the run was resumed, to items of the Responses API."""
    if turn.content:
        yield {"role": "assistant", "content": turn.content}
    yield from ({"type": "function_call", "call_id": request.id, "name": request.tool} for request in turn.requests)

"""The OpenAPI description: one operation for each exposed tool."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from redisnav.tools.tool import Tool

from .error_responses import ErrorReply


def with_tool_operations(document: dict[str, Any], tools: Sequence[Tool], needs_token: bool) -> dict[str, Any]:
    models: dict[type[BaseModel], None] = dict.fromkeys([ErrorReply, *(tool.reply for tool in tools)])
    references, schemas = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
    )
    error = {"description": "An error.", "content": _json(references[ErrorReply, "validation"])}
    operations = {
        f"/tools/{tool.name}": {"post": _operation(tool, references[tool.reply, "validation"], error)} for tool in tools
    }
    components = {
        "schemas": document.get("components", {}).get("schemas", {}) | schemas["$defs"],
        "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
    }
    security: dict[str, Any] = {"security": [{"bearer": []}]} if needs_token else {}
    return {**document, "paths": operations | document["paths"], "components": components, **security}


def _operation(tool: Tool, reply: dict[str, Any], error: dict[str, Any]) -> dict[str, Any]:
    body = {"schema": tool.parameters()} | ({"example": tool.example} if tool.example else {})
    stream = {"text/event-stream": {"schema": {"type": "string"}}} if tool.run_with_progress else {}
    return {
        "operationId": tool.name,
        "description": tool.description,
        "requestBody": {"required": True, "content": {"application/json": body}},
        "responses": {"200": {"description": "The reply.", "content": _json(reply) | stream}, "default": error},
    }


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}

"""A tool's arguments as JSON Schema, in the plain form that every model service accepts."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema


class _Plain(GenerateJsonSchema):
    """Without titles, references or null, which an optional argument need not offer."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return {key: value for key, value in super().default_schema(schema).items() if value is not None}

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        inlined = self.resolve_ref_schema(super().generate_inner(schema))
        return {key: value for key, value in inlined.items() if key != "title"}


def plain_schema(arguments: type[BaseModel]) -> dict[str, Any]:
    """The required arguments come first."""
    schema = arguments.model_json_schema(schema_generator=_Plain)
    required = schema.get("required", [])
    properties = dict(sorted(schema["properties"].items(), key=lambda item: item[0] not in required))
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def openai_function(name: str, description: str, arguments: type[BaseModel]) -> dict[str, Any]:
    function = {"name": name, "description": description, "parameters": plain_schema(arguments)}
    return {"type": "function", "function": function}

"""Reading an OpenAPI description's references and schemas, whatever shape they come in."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import unquote

MAX_FIELDS = 150
_MAX_STEPS = 50

Table = dict[str, Any]


class Field(NamedTuple):
    name: str
    traits: list[str]
    description: str


def table(value: object) -> Table:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: object) -> str:
    if value is None or isinstance(value, list | dict):
        return ""
    # JSON can spell half of a surrogate pair, which is no character.
    return str(value).lower() if isinstance(value, bool) else str(value).strip().encode(errors="replace").decode()


class Schemas:
    def __init__(self, description: Table) -> None:
        self._description = description

    def resolve(self, value: object) -> Table:
        """Follow `$ref` within this file. A reference to another file, or to nothing, is left as it is."""
        found = table(value)
        for _ in range(_MAX_STEPS):
            target = self._target(text(found.get("$ref")))
            if not target:
                break
            found = target | {key: item for key, item in found.items() if key != "$ref"}
        return found

    def type_name(self, schema: object, depth: int = 0) -> str:
        own = table(schema)
        if depth > 3:
            return ""
        if reference := text(own.get("$ref")):
            return reference.rpartition("/")[2]
        if "items" in own:
            return f"array of {self.type_name(own['items'], depth + 1) or 'values'}"
        for keyword, joint in (("oneOf", " or "), ("anyOf", " or "), ("allOf", " and ")):
            names = dict.fromkeys(self.type_name(part, depth + 1) for part in items(own.get(keyword))[:8])
            if joined := joint.join(name for name in names if name and name != "object"):
                return joined
        return " or ".join(map(text, items(own.get("type")))) or text(own.get("type"))

    def traits(self, schema: object, *, required: bool) -> list[str]:
        resolved = self.resolve(schema)
        choices = items(resolved.get("enum") or self.resolve(resolved.get("items")).get("enum"))
        traits = [
            self.type_name(schema),
            "required" * required,
            "deprecated" * (resolved.get("deprecated") is True),
            *(f"{key} `{value}`" for key in ("default", "minimum", "maximum") if (value := text(resolved.get(key)))),
            choices and "one of " + ", ".join(f"`{value}`" for value in map(text, choices[:MAX_FIELDS]) if value),
        ]
        return [trait for trait in traits if isinstance(trait, str) and trait]

    def fields(self, schema: object, levels: int) -> list[Field]:
        """The properties, with those of nested objects as `outer.inner`, down to `levels`."""
        return list(islice(self._fields(schema, "", levels), MAX_FIELDS + 1))

    def _fields(self, schema: object, prefix: str, levels: int) -> Iterator[Field]:
        parts = self._parts(schema)
        required = {text(name) for part in parts for name in items(part.get("required"))}
        properties = {name: value for part in parts for name, value in table(part.get("properties")).items()}
        for name, value in properties.items():
            resolved = self.resolve(value)
            yield Field(prefix + name, self.traits(value, required=name in required), text(resolved.get("description")))
            if levels > 1:
                yield from self._fields(value, f"{prefix}{name}{'[]' * ('items' in resolved)}.", levels - 1)

    def _parts(self, schema: object) -> list[Table]:
        """The schema, and those that it is composed of or holds an array of."""
        parts = [self.resolve(schema)]
        for part in parts:
            inner = [part.get("items"), *(item for key in ("allOf", "oneOf", "anyOf") for item in items(part.get(key)))]
            parts += [self.resolve(item) for item in inner[: _MAX_STEPS - len(parts)] if item]
        return parts

    def _target(self, reference: str) -> Table:
        node: Any = self._description if reference.startswith("#/") else None
        for step in unquote(reference).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            steps = node if isinstance(node, dict) else {str(index): item for index, item in enumerate(items(node))}
            node = steps.get(key)
        return table(node)

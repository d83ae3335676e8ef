"""Checking a user's RedisVL schema, and completing it with what every entity has."""

import copy
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from redisnav.errors import InvalidInput, describe
from redisnav.store.entities import BUILT_IN, CHUNKS, SCOPE_FIELDS, WORDS, Entity
from redisnav.store.keys import RESERVED_PREFIXES
from redisnav.text.files import parse_yaml, read_text

_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_TAKEN_NAMES = {*RESERVED_PREFIXES, *(name for entity in BUILT_IN for name in (entity.name, entity.prefix))}
# Stored beside the user's fields, or arguments of the generated tools.
_TAKEN_FIELDS = {*SCOPE_FIELDS, "policy", "embedded", "distance", "path", "tag", "limit", "offset", "max_tokens"}


def read_entity(file: Path) -> Entity:
    try:
        return _entity(parse_yaml(read_text(file)))
    except InvalidInput as error:
        raise InvalidInput(f"{file}: {error}") from None


def _entity(given: Any) -> Entity:
    from redisvl.schema import IndexSchema

    if not isinstance(given, dict):
        raise InvalidInput("not a RedisVL schema, which is YAML with `index` and `fields`. The schema comes first.")
    try:
        schema = IndexSchema.from_dict(copy.deepcopy(given))
    except (ValueError, TypeError, AttributeError) as error:
        cause = describe(error) if isinstance(error, ValidationError) else str(error)
        raise InvalidInput(f"not a RedisVL schema: {cause}") from None
    name, prefix = schema.index.name, str(given["index"].get("prefix", schema.index.name.removesuffix("s")))
    for word in (name, prefix):
        if not _NAME.fullmatch(word) or word in _TAKEN_NAMES:
            raise InvalidInput(f"the index's name and prefix must be lower-case words of your own, and {word!r} is not")
    own = [_field(field) for field in given.get("fields") or [] if field["name"] != "page_id"]
    if not any(field["type"] == "tag" for field in own):
        raise InvalidInput("it needs a tag field besides page_id: the first one is each record's id")
    if sum(field["type"] == "vector" for field in own) > any(field["type"] == "text" for field in own):
        raise InvalidInput("it may have one vector field, and only with a text field to embed")
    shared = [field for field in CHUNKS.schema["fields"] if field["name"] in SCOPE_FIELDS]
    index = {**CHUNKS.schema["index"], "name": name, "prefix": prefix}
    return Entity({"version": "0.1.0", "index": index, "fields": [*shared, *own]})


def _field(field: dict[str, Any]) -> dict[str, Any]:
    name, kind, attributes = field["name"], field["type"], field.get("attrs") or {}
    if kind == "vector":  # the namespace's model decides what vectors are like
        return dict(next(shared for shared in CHUNKS.schema["fields"] if shared["type"] == "vector"))
    if not _NAME.fullmatch(name) or name in _TAKEN_FIELDS or name.startswith("vector") or name.endswith(WORDS):
        raise InvalidInput(f"the field name {name!r} is reserved, or is not a lower-case word; choose another")
    if kind == "text":
        weight = float(attributes.get("weight", 1))
        return {"name": name + WORDS, "type": kind, "attrs": {"no_stem": True, "weight": weight}}
    if kind == "tag":
        return {"name": name, "type": kind, "attrs": {"case_sensitive": bool(attributes.get("case_sensitive"))}}
    if kind == "numeric":
        return {"name": name, "type": kind}
    raise InvalidInput(f"the field {name} has the type {kind}; use tag, text, numeric or vector")

"""Kinds of record, each described by a RedisVL schema: the three built in, and those that users declare."""

from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import Any

import yaml

WORDS = "_words"
KEYWORDS_ONLY = "keywords_only"
"""A record that has this field gets no vector."""
SCOPE_FIELDS = ("page_id", "source", "paths", "tags", "readers", "conditions")


@dataclass(frozen=True, eq=False)
class Entity:
    schema: dict[str, Any]
    not_embedded: tuple[str, ...] = ()
    shown: tuple[str, ...] = ()
    internal: tuple[str, ...] = ()
    """Tag fields that its generated tools do not offer as filters."""

    @property
    def name(self) -> str:
        """The plural, which names the index."""
        return str(self.schema["index"]["name"])

    @property
    def prefix(self) -> str:
        """The singular, which names the keys."""
        return str(self.schema["index"]["prefix"])

    @cached_property
    def text_fields(self) -> list[str]:
        return [name.removesuffix(WORDS) for name in self._names("text")]

    @property
    def worded_fields(self) -> list[str]:
        """What its search words are made from. Source code has words of its own."""
        return [*self.text_fields, "kind"]

    @cached_property
    def embedded_fields(self) -> list[str]:
        return [name for name in self.text_fields if name not in self.not_embedded]

    @cached_property
    def tag_fields(self) -> list[str]:
        """The entity's own, without those that every record takes from its page."""
        return [name for name in self._names("tag") if name not in (*SCOPE_FIELDS, "embedded", *self.internal)]

    @cached_property
    def numeric_fields(self) -> list[str]:
        return self._names("numeric")

    @cached_property
    def has_vector(self) -> bool:
        return bool(self._names("vector"))

    @property
    def id_field(self) -> str:
        """In a declared entity, the first tag field."""
        return self.tag_fields[0]

    @cached_property
    def shown_fields(self) -> list[str]:
        """What its generated tools return."""
        return list(self.shown or [*self.tag_fields, *self.numeric_fields, *self.text_fields])

    def _names(self, kind: str) -> list[str]:
        return [field["name"] for field in self.schema["fields"] if field["type"] == kind]


def _schema(name: str) -> Any:
    return yaml.load(files("redisnav_indexes").joinpath(f"{name}.yaml").read_text("utf-8"), yaml.CSafeLoader)


# A page's vector says what the page is about; its text has the chunks' vectors.
PAGES = Entity(_schema("pages"), not_embedded=("text",), shown=("title", "url", "summary"), internal=("kind",))
CHUNKS = Entity(_schema("chunks"), shown=("title", "heading", "url", "text"), internal=("kind", "symbols"))
COMMANDS = Entity(_schema("commands"), shown=("url", "syntax", "summary", "group", "acl_categories"))
BUILT_IN = (PAGES, CHUNKS, COMMANDS)

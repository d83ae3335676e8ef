"""Records as hashes: the fields that writers and readers agree on."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from redisnav import ids
from redisnav.markdown.inline import plain_text
from redisnav.store.entities import CHUNKS, COMMANDS, PAGES, SCOPE_FIELDS, WORDS, Entity
from redisnav.words import terms

INHERITED_FIELDS = (*SCOPE_FIELDS, "policy")
"""What each record copies from its page."""


@dataclass(frozen=True)
class Row:
    entity: Entity
    page_id: str
    name: str
    fields: dict[str, str]


class OutlineEntry(NamedTuple):
    anchor: str
    title: str
    level: int
    chunks: int

    def chunk_ids(self, page_id: str) -> list[str]:
        section = ids.section_id(page_id, self.anchor)
        return [ids.chunk_id(section, position) for position in range(self.chunks)]


class Standing(NamedTuple):
    """What the rest of its source says of a page, whatever the question."""

    section: float = 0
    """How much other sections of the site link to the page's, for its size. 0 is usual."""
    shared_text: float = 0
    """The share of its text that several other pages have too."""

    @classmethod
    def parse(cls, text: str | None) -> "Standing":
        return cls(*json.loads(text)) if text else cls()


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def parse_outline(text: str) -> list[OutlineEntry]:
    return [OutlineEntry(*entry) for entry in json.loads(text)]


def chunk_ids(page_id: str, outline: Iterable[OutlineEntry]) -> list[str]:
    return [chunk for entry in outline for chunk in entry.chunk_ids(page_id)]


def neighbours(chunk_id: str, outline: Sequence[OutlineEntry]) -> tuple[str | None, str | None]:
    """The ids of the chunks before and after one, on its page."""
    chunks = [None, *chunk_ids(ids.parse(chunk_id).page_id, outline), None]
    position = chunks.index(chunk_id)
    return chunks[position - 1], chunks[position + 1]


def parts_of(page_id: str, page: Mapping[str, str]) -> list[tuple[Entity, str]]:
    """The entity and name of each record that a stored page wrote, given its `outline` and `commands`."""
    chunks = chunk_ids(page_id, parse_outline(page["outline"]))
    return [
        (PAGES, ""),
        *((CHUNKS, chunk.removeprefix(page_id)) for chunk in chunks),
        *((COMMANDS, name) for name in json.loads(page["commands"])),
    ]


def search_words(entity: Entity, fields: Mapping[str, str], language: str) -> dict[str, str]:
    return {name + WORDS: " ".join(terms(plain_text(fields.get(name, "")), language)) for name in entity.text_fields}


def text_to_embed(entity: Entity, fields: Mapping[str, str]) -> str:
    return ". ".join(filter(None, (plain_text(fields.get(name, "")) for name in entity.embedded_fields))) or "."

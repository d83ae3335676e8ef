"""A record of any entity as its hash, and what is derived from its text: search words and the text to embed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from redisnav.markdown.inline import plain_text
from redisnav.store.entities import WORDS, Entity
from redisnav.words import camel_case_parts, code_terms, terms


@dataclass(frozen=True)
class Row:
    entity: Entity
    page_id: str
    name: str
    fields: dict[str, str]


class Standing(NamedTuple):
    """What the rest of its source says of a page, whatever the question."""

    section: float = 0
    """How much other sections of the site link to the page's, for its size. 0 is usual."""
    shared_text: float = 0
    """The share of its text that several other pages have too."""

    @classmethod
    def parse(cls, text: str | None) -> "Standing":
        return cls(*json.loads(text)) if text else cls()


def search_words(entity: Entity, fields: Mapping[str, str], language: str) -> dict[str, str]:
    return {name + WORDS: " ".join(stored_terms(fields.get(name, ""), language)) for name in entity.text_fields}


def stored_terms(markdown: str, language: str) -> list[str]:
    plain = plain_text(markdown)
    return [*terms(plain, language), *camel_case_parts(plain, language), *code_terms(markdown)]


def text_to_embed(entity: Entity, fields: Mapping[str, str]) -> str:
    return ". ".join(filter(None, (plain_text(fields.get(name, "")) for name in entity.embedded_fields))) or "."

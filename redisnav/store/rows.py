"""A record of any entity as its hash, and what is derived from its text: search words and the text to embed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from redisnav import ids
from redisnav.records import CODE, REFERENCE
from redisnav.store.entities import CHUNKS, KEYWORDS_ONLY, PAGES, WORDS, Entity
from redisnav.store.keys import Keys
from redisnav.text.markdown.code import fenced_lines
from redisnav.text.markdown.inline import plain_text
from redisnav.text.words import camel_case_parts, code_terms, source_terms, terms

_MAX_DESCRIPTION = 500


class ReadyRecord(NamedTuple):
    prefix: str
    name: str
    fields: dict[str, str]
    """With the search words."""
    embedded: str
    """The digest of the text to embed. Empty for a record that is found by keywords only."""

    def with_vector(self, field: str, known: Mapping[str, bytes]) -> dict[str, str | bytes]:
        if self.embedded not in known:
            return {**self.fields}
        return {**self.fields, "embedded": self.embedded, field: known[self.embedded]}


@dataclass(frozen=True)
class Row:
    entity: Entity
    page_id: str
    name: str
    fields: dict[str, str]

    def key(self, keys: Keys) -> str:
        return keys.record(self.entity, self.page_id, self.name)

    def ready(self, language: str) -> ReadyRecord:
        fields = {**self.fields, **search_words(self.entity, self.fields, language)}
        embedded = "" if KEYWORDS_ONLY in fields else ids.digest(text_to_embed(self.entity, self.fields))
        return ReadyRecord(self.entity.prefix, self.name, fields, embedded)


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
    """`fields` has those that `entity.worded_fields` names."""
    is_code = fields.get("kind") == CODE and entity in (PAGES, CHUNKS)
    return {
        name + WORDS: (_words if name == "text" else _repeated_words)(fields.get(name, ""), language, is_code)
        for name in entity.text_fields
    }


def _words(text: str, language: str, is_code: bool) -> str:
    if not is_code:
        return " ".join(stored_terms(text, language))
    without_fence = text.partition("\n")[2] or text
    return " ".join(source_terms(without_fence, language))


_repeated_words = lru_cache(maxsize=64)(_words)  # all of a page's records have its title


def stored_terms(markdown: str, language: str) -> list[str]:
    plain = plain_text(markdown)
    return [*terms(plain, language), *camel_case_parts(plain, language), *code_terms(markdown)]


def description(fields: Mapping[str, str]) -> str:
    """What a page or a chunk of a reference says first in words. Its signatures and examples are found by keywords."""
    lines = fenced_lines(fields.get("summary") or fields.get("text", ""))
    return plain_text("\n".join(line for line, is_code in lines if not is_code))[:_MAX_DESCRIPTION]


def text_to_embed(entity: Entity, fields: Mapping[str, str]) -> str:
    """`fields` has those that `entity.embedded_fields` names, and the record's kind."""
    if fields.get("kind") == REFERENCE and entity in (PAGES, CHUNKS):
        name = ".".join(filter(None, [fields.get("title"), fields.get("heading")]))
        return f"{' '.join(name.split('.')[-2:])}. {description(fields)}"
    return ". ".join(filter(None, (plain_text(fields.get(name, "")) for name in entity.embedded_fields))) or "."

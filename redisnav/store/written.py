"""The records that are written for a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pydantic_core import to_json

from redisnav import ids
from redisnav.records import REFERENCE
from redisnav.store.entities import CHUNKS, COMMANDS, KEYWORDS_ONLY, PAGES, Entity
from redisnav.store.records import Anchors, Number, Objects, Outline, PathsByFile, Stored, Strings, Tags
from redisnav.store.rows import ReadyRecord, Row, description

_FEWEST_WORDS = 4


@dataclass(kw_only=True)
class Rights(Stored):
    """A page's policy, and the tags by which a query filters on it."""

    readers: Tags
    conditions: str
    policy: str


@dataclass(kw_only=True)
class Inherited(Rights):
    """What every record copies from its page."""

    source: str
    paths: Tags
    tags: Tags

    def encode(self) -> dict[str, str]:
        return {"page_id": self.page_id, **super().encode()}


@dataclass(kw_only=True)
class StoredPage(Stored):
    place: str
    title: str
    summary: str
    url: str
    text: str
    outline: Outline
    commands: Strings
    """The suffixes of its commands' keys."""
    links: Strings
    sketch: str
    aliases: Strings
    file_paths: Strings
    includes: PathsByFile


@dataclass(kw_only=True)
class StoredChunk(Stored):
    place: str
    title: str
    heading: str
    url: str
    text: str
    links: Strings


@dataclass(kw_only=True)
class StoredOpening(StoredChunk):
    """The first chunk under a heading that names one thing, such as an option."""

    names: Tags
    defines: Anchors
    """Each name as it is written, with the anchor of its heading."""


@dataclass(kw_only=True)
class StoredCode(Stored):
    """A chunk of source code. Its text is one fenced block of the file's lines, from `line` on."""

    title: str
    heading: str
    url: str
    text: str
    links: Strings = ()
    file: str
    line: Number
    symbols: Tags
    """What it defines, each as `Client.send` and as `send`."""


@dataclass(kw_only=True)
class StoredCommand(Stored):
    name: str
    names: Tags
    aliases: Strings = ()
    anchor: str
    url: str
    opening: str
    """The id of the chunk that starts to describe it."""
    syntax: str
    summary: str
    arguments: Objects
    complexity: str
    since: str
    group: str
    acl_categories: Tags
    deprecated_since: str
    replaced_by: str
    deprecated: str
    file: str
    line: Number

    def encode(self) -> dict[str, str]:
        """Without the empty ones of the fields that only code has, so that other pages' digests do not change."""
        absent = [name for name in ("deprecated", "file", "line") if not getattr(self, name)]
        return {name: value for name, value in super().encode().items() if name not in absent}


class ReadyPage(NamedTuple):
    """A page with nothing left to compute. It has no records if its stored copy is the same."""

    page_id: str
    digest: str
    inherited: Mapping[str, str] = {}
    records: Sequence[ReadyRecord] = ()

    @property
    def embedded(self) -> set[str]:
        """The digests of its texts that get a vector."""
        return {record.embedded for record in self.records if record.embedded}


@dataclass(frozen=True)
class WholePage:
    """A page with its chunks and commands, which are written in one transaction."""

    inherited: Inherited
    page: StoredPage
    chunks: Sequence[StoredChunk | StoredCode]
    commands: Sequence[StoredCommand] = ()
    kind: str = ""
    keywords_only: bool = False

    @cached_property
    def digest(self) -> str:
        """Changes if any of the records does. Each of them carries it, so a reader notices a page that changed."""
        parts = (self.inherited.encode(), *([row.name, row.fields] for row in self._own))
        return ids.digest(*(to_json(part).decode() for part in parts))

    def ready(self, language: str) -> ReadyPage:
        records = [row.ready(language) for row in self._own]
        return ReadyPage(self.page.page_id, self.digest, self.inherited.encode(), records)

    @cached_property
    def _own(self) -> list[Row]:
        kinds = ((PAGES, [self.page]), (CHUNKS, self.chunks), (COMMANDS, self.commands))
        return [self._row(entity, record) for entity, records in kinds for record in records]

    def _row(self, entity: Entity, record: Stored) -> Row:
        fields = record.encode()
        if self.kind:
            fields["kind"] = self.kind
        if self.keywords_only or (self.kind == REFERENCE and not _gains_from_a_vector(entity, fields)):
            fields[KEYWORDS_ONLY] = "1"
        return Row(entity, record.page_id, record.suffix, fields)


def _gains_from_a_vector(entity: Entity, fields: Mapping[str, str]) -> bool:
    """In a reference, a command is looked up by its name, and a bare signature has no meaning beyond its words."""
    return entity is not COMMANDS and description(fields).count(" ") >= _FEWEST_WORDS - 1

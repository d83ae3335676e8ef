"""The records that are read: each names only the fields that its reader needs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

from redisnav.store.entities import Entity
from redisnav.store.records import (
    Anchors,
    LazyOutline,
    Number,
    Objects,
    Outline,
    PackedVector,
    PathsByFile,
    Stored,
    Strings,
    Tags,
    Terms,
    Words,
)


@dataclass(kw_only=True)
class Guarded(Stored):
    """A record that the gate can judge."""

    policy: str


@dataclass(kw_only=True)
class Versioned(Guarded):
    digest: str
    """The same on all of a page's records. It covers the policy, so while it holds, so does the gate's verdict."""


@dataclass(kw_only=True)
class Linking(Stored):
    links: Strings


@dataclass(kw_only=True)
class PageTitle(Guarded):
    title: str
    url: str
    title_words: Words


@dataclass(kw_only=True)
class PageHead(Versioned):
    title: str
    url: str
    summary: str
    outline: Outline
    kind: str = ""


@dataclass(kw_only=True)
class PageMatch(Versioned, Linking):
    """A page that a search weighs."""

    summary: str
    commands: Strings
    outline: LazyOutline
    kind: str = ""
    tags: Tags = ()
    vector: PackedVector = None


@dataclass(kw_only=True)
class PageParts(Stored):
    outline: Outline
    commands: Strings


@dataclass(kw_only=True)
class PageState(Versioned):
    """What a sync compares a page with."""

    sketch: str
    file_paths: Strings = ()
    includes: PathsByFile = field(default_factory=dict)


@dataclass(kw_only=True)
class PageNode(Guarded, Linking):
    """A page in its source's graph of links."""

    title: str
    url: str
    commands: Strings
    aliases: Strings
    sketch: str


@dataclass(kw_only=True)
class ChunkMatch(Guarded, Linking):
    """A chunk that a query found."""


@dataclass(kw_only=True)
class ChunkText(Versioned, Linking):
    title: str
    heading: str
    url: str
    text: str
    file: str = ""
    """Of a passage of source code, as is `line`."""
    line: Number = 0


@dataclass(kw_only=True)
class Chunk(ChunkText):
    """A chunk that a search weighs, and may quote."""

    kind: str = ""
    tags: Tags = ()
    title_words: Terms
    heading_words: Terms
    text_words: Terms
    vector: PackedVector = None


@dataclass(kw_only=True)
class CodePlace(Guarded):
    """A passage of source code, without its text."""

    file: str
    line: Number
    heading: str
    symbols: Tags


@dataclass(kw_only=True)
class Named(Guarded):
    """A command, or a chunk under a heading that names one thing."""

    names: Tags


@dataclass(kw_only=True)
class Defining(Named):
    """The first chunk under a heading that names one thing."""

    defines: Anchors


@dataclass(kw_only=True)
class DefiningText(Defining, ChunkText):
    pass


@dataclass(kw_only=True)
class CommandNames(Stored):
    name: str
    aliases: Strings = ()


@dataclass(kw_only=True)
class CommandFacts(Named, CommandNames):
    opening: str
    syntax: str
    summary: str
    complexity: str
    since: str
    group: str
    deprecated_since: str
    replaced_by: str
    deprecated: str = ""


@dataclass(kw_only=True)
class WholeCommand(CommandFacts):
    url: str
    arguments: Objects
    acl_categories: Tags
    tags: Tags = ()
    file: str = ""
    line: Number = 0
    kind: str = ""


@dataclass(kw_only=True)
class Shown(Guarded):
    """A record of any entity, with the fields that its tools show. Those depend on its schema: see `shown`."""

    fields: dict[str, str] = field(default_factory=dict)


@lru_cache(maxsize=64)
def shown(entity: Entity) -> type[Shown]:
    class OfEntity(Shown):
        @classmethod
        def field_names(cls) -> tuple[str, ...]:
            return ("policy", *entity.shown_fields)

        @classmethod
        def decode(cls, page_id: str, suffix: str, score: float, values: Iterable[bytes | None]) -> Self:
            texts = {name: value.decode() for name, value in zip(cls.field_names(), values, strict=True) if value}
            return cls(page_id=page_id, suffix=suffix, score=score, policy=texts.pop("policy"), fields=texts)

    return OfEntity

"""Records as typed objects. A subclass of `Stored` names hash fields, and their types say how each is encoded."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, ClassVar, NamedTuple, Self, get_type_hints

from redisnav import ids

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False)


class Codec(NamedTuple):
    encode: Callable[[Any], str]
    decode: Callable[[bytes], Any]


class OutlineEntry(NamedTuple):
    anchor: str
    title: str
    level: int
    chunks: int

    def chunk_ids(self, page_id: str) -> list[str]:
        section = ids.section_id(page_id, self.anchor)
        return [ids.chunk_id(section, position) for position in range(self.chunks)]


class OutlineText(NamedTuple):
    """An outline, left as JSON. A search weighs many pages, and needs the outlines of few."""

    stored: bytes

    @property
    def sections(self) -> int:
        return self.stored.count(b'["')

    def entries(self) -> list[OutlineEntry]:
        return _outline(self.stored)


def to_json(value: object) -> str:
    return _ENCODER.encode(value)


def _list_to_json(items: Sequence[object]) -> str:
    return to_json(items) if items else "[]"


@lru_cache(maxsize=4096)
def _strings(text: bytes) -> tuple[str, ...]:
    return tuple(json.loads(text))


def _outline(text: bytes) -> list[OutlineEntry]:
    return list(map(OutlineEntry._make, json.loads(text)))


_TEXT = Codec(str, bytes.decode)
_JSON = Codec(to_json, json.loads)

Number = Annotated[int, Codec(str, int)]
Strings = Annotated[tuple[str, ...], Codec(_list_to_json, _strings)]
Tags = Annotated[Sequence[str], Codec(",".join, lambda text: text.decode().split(",") if text else [])]
"""Values that `query.tags` has made."""
Words = Annotated[Sequence[str], Codec(" ".join, lambda text: text.decode().split())]
Terms = Annotated[str, Codec(str, lambda text: f" {text.decode()} ")]
"""Only read: a field's terms as one text, each between spaces. To look for a few in it needs no splitting."""
Objects = Annotated[Sequence[dict[str, Any]], Codec(_list_to_json, json.loads)]
Anchors = Annotated[Mapping[str, str], _JSON]
PathsByFile = Annotated[Mapping[str, Sequence[str]], _JSON]
Outline = Annotated[Sequence[OutlineEntry], Codec(to_json, _outline)]
LazyOutline = Annotated[OutlineText, Codec(str, OutlineText)]
PackedVector = Annotated[bytes | None, Codec(str, bytes)]
"""Only read, as the field `vector`. It is None until the record is embedded."""


@dataclass(kw_only=True)
class Stored:
    """Where a record is, and how well it matched if a query found it."""

    page_id: str
    suffix: str = ""
    """What follows the page id in the key: `#anchor~0` for a chunk, the name of a command."""
    score: float = 0
    _codecs: ClassVar[dict[str, Codec]] = {}

    @property
    def id(self) -> str:
        return self.page_id + self.suffix

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        own = (name for name in hints if name not in Stored.__annotations__)
        cls._codecs = {name: getattr(hints[name], "__metadata__", [_TEXT])[0] for name in own}

    @classmethod
    def field_names(cls) -> tuple[str, ...]:
        return tuple(cls._codecs)

    @classmethod
    def decode(cls, page_id: str, suffix: str, score: float, values: Iterable[bytes | None]) -> Self:
        """Build a record from the values of `field_names`. A field that the hash lacks takes its default."""
        pairs = zip(cls._codecs.items(), values, strict=True)
        fields = {name: codec.decode(value) for (name, codec), value in pairs if value is not None}
        return cls(page_id=page_id, suffix=suffix, score=score, **fields)

    def encode(self) -> dict[str, str]:
        return {name: codec.encode(getattr(self, name)) for name, codec in self._codecs.items()}


def chunk_ids(page_id: str, outline: Iterable[OutlineEntry]) -> list[str]:
    return [chunk for entry in outline for chunk in entry.chunk_ids(page_id)]


def neighbours(chunk_id: str, outline: Sequence[OutlineEntry]) -> tuple[str | None, str | None]:
    """The ids of the chunks before and after one, on its page."""
    page_id, anchor, _ = ids.parse(chunk_id)
    filled = [entry for entry in outline if entry.chunks]
    place = next(place for place, entry in enumerate(filled) if ids.escape(entry.anchor) == anchor)
    chunks = [None, *chunk_ids(page_id, filled[max(place - 1, 0) : place + 2]), None]
    position = chunks.index(chunk_id)
    return chunks[position - 1], chunks[position + 1]

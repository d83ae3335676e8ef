"""The plain queries that every entity has, built in or declared."""

from collections.abc import Iterator, Mapping
from typing import Self

from pydantic import Field

from redisnav import ids
from redisnav.errors import NotFound, Unavailable
from redisnav.retrieval.question import embed_query, search_terms
from redisnav.retrieval.reader import COULD_NOT_CHECK, Reader
from redisnav.retrieval.replies import Omittable, Part, Reply
from redisnav.store.entities import BUILT_IN, COMMANDS, Entity
from redisnav.store.query import Filter, any_term, pack_vector
from redisnav.store.views import Shown, shown
from redisnav.text.markdown.split import shorten


class EntityRecord(Part):
    id: str
    page_id: str
    fields: dict[str, str]
    truncated: Omittable[bool] = False

    def shortened(self, characters: int) -> "EntityRecord":
        fields = {name: shorten(text, characters) for name, text in self.fields.items()} if characters else {}
        return self if fields == self.fields else self.model_copy(update={"fields": fields, "truncated": True})


class RecordsReply(Reply):
    results: list[EntityRecord]
    next_offset: Omittable[int | None] = Field(default=None, description="Pass it as `offset` to list more.")

    def paragraphs(self) -> Iterator[str]:
        for record in self.results:
            lines = (f"{name}: {text}" for name, text in record.fields.items())
            yield "\n".join([f"## {record.id}", f"page_id: {record.page_id}", *lines])
        yield "" if self.results else "No results."
        yield f"There may be more: call again with the offset {self.next_offset}" if self.next_offset else ""

    def given_ids(self) -> list[str]:
        return [identifier for record in self.results for identifier in (record.page_id, record.id)]

    def lengths(self) -> list[int]:
        return [len(text) for record in self.results for text in record.fields.values()]

    def shortened(self, characters: int) -> Self:
        return self.model_copy(update={"results": [record.shortened(characters) for record in self.results]})


def get_record(reader: Reader, entity: Entity, identifier: str) -> RecordsReply:
    with reader.reads() as reads:
        if entity in BUILT_IN:
            page_id = ids.parse(identifier).page_id
            key = reader.keys.record(entity, page_id, identifier.removeprefix(page_id))
            found = reads.record(key, shown(entity))
        else:
            where = reader.visible & Filter.any_of(entity.id_field, [identifier])
            found = reads.matching(entity, where, 20, shown(entity))
    if matches := reader.admit(found.value):
        return _reply(reader, entity, matches)
    if reader.gate.unchecked:
        raise Unavailable(COULD_NOT_CHECK)
    raise NotFound(f"No {entity.prefix} has the id {identifier!r}. Take an id from a search or a listing.")


def list_records(
    reader: Reader, entity: Entity, scope: Filter, tags: Mapping[str, str], limit: int, offset: int
) -> RecordsReply:
    for name, value in tags.items():
        scope &= Filter.any_of(name, [value])
    # One more than asked for, since only a further record that the caller may read justifies a next_offset.
    admitted: list[tuple[int, Shown]] = []
    for size, _ in reader.rounds(limit + 1):
        with reader.reads() as reads:
            found = reads.matching(entity, reader.visible & scope, size, shown(entity), offset)
        opened = reader.admit(found.value)
        admitted += ((place, match) for place, match in enumerate(found.value, offset) if match in opened)
        offset += size
        if len(admitted) > limit or len(found.value) < size:
            break
    more = admitted[limit][0] if admitted[limit:] else offset if "out_of_rounds" in reader.notices else None
    return _reply(reader, entity, [match for _, match in admitted[:limit]]).model_copy(update={"next_offset": more})


def search_text(reader: Reader, entity: Entity, query: str, scope: Filter, limit: int) -> RecordsReply:
    words = any_term(search_terms(query, reader))

    def fetch(allowed: Filter, size: int) -> list[Shown]:
        with reader.reads() as reads:
            found = reads.matching(entity, words & allowed & scope, size, shown(entity))
        return found.value

    return _reply(reader, entity, reader.first_open(limit, fetch))


def search_vectors(reader: Reader, entity: Entity, query: str, scope: Filter, limit: int) -> RecordsReply:
    vector = pack_vector(embed_query(query, reader)[0]) if query.strip() else None

    def fetch(allowed: Filter, size: int) -> list[Shown]:
        with reader.reads() as reads:
            found = reads.nearest(entity, vector, allowed & scope, size, shown(entity))
            pending = reads.pending_pages()
        reader.notice_pending(pending.value)
        return found.value

    return _reply(reader, entity, reader.first_open(limit, fetch))


def _reply(reader: Reader, entity: Entity, matches: list[Shown]) -> RecordsReply:
    records = [
        EntityRecord(
            id=_id(entity, match),
            page_id=match.page_id,
            fields=match.fields,
        )
        for match in matches
    ]
    return RecordsReply(results=records, notices=reader.notices)


def _id(entity: Entity, match: Shown) -> str:
    if entity is COMMANDS:
        return ids.command_id(match.suffix, ids.source_of(match.page_id))
    return match.id if entity in BUILT_IN else match.suffix

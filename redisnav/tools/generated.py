"""The tools that an entity's schema gives it."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field, create_model

from redisnav.access.gate import Gate
from redisnav.retrieval import records
from redisnav.retrieval.locate import locate
from redisnav.retrieval.reader import Corpus, Reader
from redisnav.retrieval.records import RecordsReply
from redisnav.store.entities import Entity
from redisnav.store.query import Filter
from redisnav.tools.tool import Arguments, Id, Query, Scoped, Tool, Word

Limit = Annotated[int, Field(ge=1, le=100, description="How many records.")]
Offset = Annotated[int, Field(ge=0, le=9000, description="The next_offset of the reply before.")]
Action = Callable[[Reader, Any], RecordsReply]


class Get(Arguments):
    id: Id


class Find(Scoped):
    query: Query
    limit: Limit = 10


class ListRecords(Scoped):
    limit: Limit = 20
    offset: Offset = 0


class OfPage(Arguments):
    page_id: Id
    limit: Limit = 20
    offset: Offset = 0


def generated_tools(corpus: Corpus, entity: Entity) -> list[Tool]:
    one, many = entity.prefix, entity.name
    # Aliased, so that a field may have any name, even one that pydantic reserves.
    tag_arguments: dict[str, Any] = {
        f"tag_{name}": (Word | None, Field(None, alias=name, description=f"Only this {name}."))
        for name in entity.tag_fields
    }

    def get(reader: Reader, given: Get) -> RecordsReply:
        return records.get_record(reader, entity, given.id)

    def by_tags(reader: Reader, given: ListRecords) -> RecordsReply:
        tags = {name: value for name in entity.tag_fields if (value := getattr(given, f"tag_{name}")) is not None}
        return records.list_records(reader, entity, _scope(reader, given), tags, given.limit, given.offset)

    def by_text(reader: Reader, given: Find) -> RecordsReply:
        return records.search_text(reader, entity, given.query, _scope(reader, given), given.limit)

    def by_vector(reader: Reader, given: Find) -> RecordsReply:
        return records.search_vectors(reader, entity, given.query, _scope(reader, given), given.limit)

    def of_page(reader: Reader, given: OfPage) -> RecordsReply:
        page = Filter.any_of("page_id", [locate(reader, given.page_id)[0].page_id])
        return records.list_records(reader, entity, page, {}, given.limit, given.offset)

    def tool(name: str, description: str, arguments: type[Arguments], action: Action) -> Tool:
        def run(given: Arguments, gate: Gate) -> RecordsReply:
            return corpus.read(gate, lambda reader: action(reader, given))

        described = f"{description} Each has a page_id to read."
        return Tool(name, described, arguments, RecordsReply, run, exposed_by_default=False)

    filter_arguments = create_model("Filter", __base__=ListRecords, **tag_arguments)
    tools = [
        tool(f"get_{one}", f"Gets {many} by exact id.", Get, get),
        tool(f"filter_{many}", f"Lists the {many} that have the given values.", filter_arguments, by_tags),
        tool(f"{many}_of_page", f"Lists the {many} that belong to a page.", OfPage, of_page),
    ]
    if entity.text_fields:
        tools.append(tool(f"text_search_{many}", f"Finds {many} by keywords.", Find, by_text))
    if entity.has_vector:
        tools.append(tool(f"vector_search_{many}", f"Finds {many} by meaning.", Find, by_vector))
    return tools


def _scope(reader: Reader, given: Scoped) -> Filter:
    return reader.scope(given.source, given.path, given.tag)

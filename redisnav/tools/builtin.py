"""The five tools that search and read."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from redisnav.access.gate import Gate
from redisnav.models.tokens import load_token_counter
from redisnav.retrieval.commands import CommandReply, get_command
from redisnav.retrieval.empty_scope import explain_empty_scope
from redisnav.retrieval.read import ReadReply, read
from redisnav.retrieval.reader import Corpus, Reader
from redisnav.retrieval.results import SearchReply
from redisnav.tools.about import ALSO_ADVICE
from redisnav.tools.tool import Arguments, Id, Query, Scoped, Tool, Word

_TOKENS_A_RESULT = 400
MAX_HINTS = 4
MAX_HINT_CHARACTERS = 2000

Hint = Annotated[str, Field(max_length=MAX_HINT_CHARACTERS)]


class FindPages(Scoped):
    query: Query
    limit: int = Field(default=10, ge=1, le=50, description="How many pages.")

    def default_budget(self) -> int:
        return max(2000, 200 * self.limit)


class Search(Scoped):
    query: Query
    also: Annotated[list[Hint], Field(max_length=MAX_HINTS)] | None = Field(
        default=None,
        description="More searches for the same need: likely names, other wordings, "
        "or the parts of a compound question.",
    )
    limit: int = Field(
        default=5,
        ge=1,
        le=50,
        description="Exactly this many pages. Leave it out for the best passages, from up to five.",
    )
    rerank: bool = Field(default=False, description="Also score with a cross-encoder. Much slower.")
    explain: bool = Field(default=False, description="Show the route taken and each signal's share.")

    def default_budget(self) -> int:
        return max(2000, _TOKENS_A_RESULT * self.limit) * (2 if self.explain else 1)


class SearchChunks(Scoped):
    query: Query
    page_id: Id | Annotated[list[Id], Field(min_length=1, max_length=50)] | None = Field(
        default=None, description="Only this page, or these pages."
    )
    limit: int = Field(default=5, ge=1, le=100, description="How many passages.")

    def default_budget(self) -> int:
        return max(2000, _TOKENS_A_RESULT * self.limit)


class GetCommand(Arguments):
    name: Annotated[str, Field(min_length=1, max_length=300)] = Field(description="In any letter case.")
    source: Word | None = Field(default=None, description="Only this source.")

    def default_budget(self) -> int:
        return 6000


class Read(Arguments):
    id: Id = Field(description="A page, section or chunk id from another reply, or a page's URL.")
    cursor: Annotated[str, Field(max_length=40)] | None = Field(
        default=None, description="The next_cursor of the part before."
    )
    code: bool = Field(
        default=False,
        description="Give the source code of the object or the file that `id` names, "
        "such as httpx.Client.send or httpx/_api.py:42.",
    )


def builtin_tools(corpus: Corpus) -> list[Tool]:
    def run_search(given: Search | FindPages, gate: Gate) -> SearchReply:
        # In this order, a first search loads its model while it imports the ranking and reads the tokenizer.
        corpus.embedders.start_loading(corpus.database.consistently(lambda catalog: catalog.model))
        from redisnav.retrieval.search import SearchRequest, search  # only ranking needs numpy

        load_token_counter()
        budget = given.max_tokens or given.default_budget()
        request = SearchRequest(given.query, given.limit, budget, source=given.source, path=given.path, tag=given.tag)
        if isinstance(given, Search):
            also = list(dict.fromkeys(hint for hint in given.also or () if hint.strip()))
            fills_limit = "limit" in given.model_fields_set
            request = replace(request, also=also, fills_limit=fills_limit, rerank=given.rerank, explain=given.explain)
        request = replace(request, summaries=isinstance(given, FindPages))
        return corpus.read(gate, lambda reader: explained(reader, search(reader, request), given))

    def explained(reader: Reader, reply: SearchReply, given: Scoped) -> SearchReply:
        return explain_empty_scope(reader, reply, given.source, given.path, given.tag)

    def run_search_chunks(given: SearchChunks, gate: Gate) -> SearchReply:
        from redisnav.retrieval.search_chunks import search_chunks

        pages = [given.page_id] if isinstance(given.page_id, str) else given.page_id or []

        def run(reader: Reader) -> SearchReply:
            scope = reader.scope(given.source, given.path, given.tag, anywhere=bool(pages))
            return explained(reader, search_chunks(reader, given.query, scope, pages, given.limit), given)

        return corpus.read(gate, run)

    def run_get_command(given: GetCommand, gate: Gate) -> CommandReply:
        return corpus.read(gate, lambda reader: get_command(reader, given.name, given.source))

    def run_read(given: Read, gate: Gate) -> ReadReply:
        budget = given.max_tokens or given.default_budget()
        return corpus.read(gate, lambda reader: read(reader, given.id, given.cursor, budget, code=given.code))

    return [
        Tool(
            "search",
            "Start here. Searches the documentation with a whole question, or a pasted error, and returns the passages "
            f"that answer it, with URLs to cite. {ALSO_ADVICE} Stop searching when `sufficient` is true.",
            Search,
            SearchReply,
            run_search,
            example={"query": "How do I retry a failed job?", "also": ["max-attempts backoff"]},
        ),
        Tool(
            "find_pages",
            "Lists the pages on a topic, with summaries. Pass their page ids to search_chunks or read.",
            FindPages,
            SearchReply,
            run_search,
            example={"query": "retries"},
        ),
        Tool(
            "search_chunks",
            "Finds passages inside the given pages, or anywhere. Use it to dig into a page that search found.",
            SearchChunks,
            SearchReply,
            run_search_chunks,
            example={"query": "maximum delay", "page_id": "guides/retries"},
        ),
        Tool(
            "get_command",
            "Looks up a command, option, setting, API operation or class by its exact name: syntax, "
            "arguments, its page, and the guides that use it.",
            GetCommand,
            CommandReply,
            run_get_command,
            example={"name": "job.ack"},
        ),
        Tool(
            "read",
            "Reads a page, a section or a passage by its id, with its outline and links. For a passage's whole "
            "section, leave the ~N off its id. With code=true, gives the source of a function or class by its "
            "name. Long text comes in parts.",
            Read,
            ReadReply,
            run_read,
            example={"id": "guides/retries#backoff"},
        ),
    ]

"""The five tools that every index has."""

from typing import Annotated

from pydantic import Field

from redisnav.access.gate import Gate
from redisnav.retrieval.commands import CommandReply, get_command
from redisnav.retrieval.read import ReadReply, read
from redisnav.retrieval.reader import Corpus
from redisnav.retrieval.results import SearchReply
from redisnav.retrieval.search import SearchOptions, search
from redisnav.retrieval.search_chunks import search_chunks
from redisnav.tools.tool import Arguments, Id, Query, Scoped, Tool, Word

_TOKENS_A_RESULT = 400


class FindPages(Scoped):
    query: Query
    limit: int = Field(default=10, ge=1, le=50)
    """How many pages."""

    def default_budget(self) -> int:
        return max(2000, 200 * self.limit)


class Search(Scoped):
    query: Query
    limit: int = Field(default=5, ge=1, le=50)
    """How many pages; each gives its best passage."""
    rerank: bool = False
    """Also score with a cross-encoder. Much slower."""
    explain: bool = False
    """Show the route taken and each signal's share."""

    def default_budget(self) -> int:
        return max(2000, _TOKENS_A_RESULT * self.limit) * (2 if self.explain else 1)


class SearchChunks(Scoped):
    query: Query
    page_id: Id | Annotated[list[Id], Field(min_length=1, max_length=50)] | None = None
    """Only this page, or these pages."""
    limit: int = Field(default=5, ge=1, le=100)
    """How many passages."""

    def default_budget(self) -> int:
        return max(2000, _TOKENS_A_RESULT * self.limit)


class GetCommand(Arguments):
    name: Annotated[str, Field(min_length=1, max_length=300)]
    """In any letter case."""
    source: Word | None = None
    """Only this source."""

    def default_budget(self) -> int:
        return 6000


class Read(Arguments):
    id: Id
    """A page, section or chunk id from another reply, or a page's URL."""
    cursor: Annotated[str, Field(max_length=40)] | None = None
    """The next_cursor of the part before."""


def builtin_tools(corpus: Corpus) -> list[Tool]:
    def run_search(given: Search | FindPages, gate: Gate) -> SearchReply:
        options = SearchOptions(given.limit, summaries=True)
        if isinstance(given, Search):
            options = SearchOptions(given.limit, given.rerank, given.explain)
        return corpus.read(
            gate, lambda r: search(r, given.query, r.scope(given.source, given.path, given.tag), options)
        )

    def run_search_chunks(given: SearchChunks, gate: Gate) -> SearchReply:
        pages = [given.page_id] if isinstance(given.page_id, str) else given.page_id or []
        return corpus.read(
            gate,
            lambda r: search_chunks(r, given.query, r.scope(given.source, given.path, given.tag), pages, given.limit),
        )

    def run_get_command(given: GetCommand, gate: Gate) -> CommandReply:
        return corpus.read(gate, lambda reader: get_command(reader, given.name, given.source))

    def run_read(given: Read, gate: Gate) -> ReadReply:
        budget = given.max_tokens or given.default_budget()
        return corpus.read(gate, lambda reader: read(reader, given.id, given.cursor, budget))

    return [
        Tool(
            "search",
            "Start here. Searches the documentation with a whole question, and returns the best passage of each of "
            "the best pages, verbatim and with a URL to cite. Stop searching when `sufficient` is true.",
            Search,
            SearchReply,
            run_search,
            example={"query": "How do I retry a failed job?", "limit": 3},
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
            "Looks up a command, API operation or class by its exact name: syntax, arguments, its page, and the "
            "guides that use it.",
            GetCommand,
            CommandReply,
            run_get_command,
            example={"name": "job.ack"},
        ),
        Tool(
            "read",
            "Reads a page, a section or a chunk by its id, with its outline and links. Long text comes in parts.",
            Read,
            ReadReply,
            run_read,
            example={"id": "guides/retries#backoff"},
        ),
    ]

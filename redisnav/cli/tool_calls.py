"""Commands that call a tool."""

import json
from contextlib import closing
from typing import Annotated, Any

from typer import Argument, Option, Typer

from redisnav.cli.options import Email, Groups, Json, Limit, MaxTokens, PathPrefix, Source, Tag, User, caller_from
from redisnav.cli.output import show, show_reply
from redisnav.config.settings import Settings
from redisnav.reading_core import ReadingCore
from redisnav.records import ANONYMOUS, Caller

commands = Typer()


@commands.command()
def search(
    question: str,
    also: Annotated[list[str] | None, Option("--also", help="Another search for the same need. Up to four.")] = None,
    limit: Limit = None,
    max_tokens: MaxTokens = None,
    rerank: Annotated[bool, Option("--rerank", help="Also score with a cross-encoder.")] = False,
    explain: Annotated[bool, Option("--explain", help="Show the route and each signal's share.")] = False,
    source: Source = None,
    path: PathPrefix = None,
    tag: Tag = None,
    user: User = None,
    groups: Groups = None,
    email: Email = None,
    as_json: Json = False,
) -> None:
    """Find the passages that answer a question."""
    options = {"also": also, "limit": limit, "max_tokens": max_tokens, "source": source, "path": path, "tag": tag}
    _ask("search", caller_from(user, groups, email), as_json, query=question, rerank=rerank, explain=explain, **options)


@commands.command()
def find_pages(
    query: str,
    limit: Limit = None,
    max_tokens: MaxTokens = None,
    source: Source = None,
    path: PathPrefix = None,
    tag: Tag = None,
    user: User = None,
    groups: Groups = None,
    email: Email = None,
    as_json: Json = False,
) -> None:
    """List the pages on a topic, with summaries."""
    options = {"limit": limit, "max_tokens": max_tokens, "source": source, "path": path, "tag": tag}
    _ask("find_pages", caller_from(user, groups, email), as_json, query=query, **options)


@commands.command()
def search_chunks(
    query: str,
    page_ids: Annotated[list[str] | None, Option("--page-id", help="Only this page. Repeatable.")] = None,
    limit: Limit = None,
    max_tokens: MaxTokens = None,
    source: Source = None,
    path: PathPrefix = None,
    tag: Tag = None,
    user: User = None,
    groups: Groups = None,
    email: Email = None,
    as_json: Json = False,
) -> None:
    """Find passages in the given pages, or anywhere."""
    options = {"limit": limit, "max_tokens": max_tokens, "source": source, "path": path, "tag": tag}
    _ask("search_chunks", caller_from(user, groups, email), as_json, query=query, page_id=page_ids or None, **options)


@commands.command()
def command(
    name: Annotated[list[str], Argument(metavar="NAME")],
    source: Source = None,
    max_tokens: MaxTokens = None,
    user: User = None,
    groups: Groups = None,
    email: Email = None,
    as_json: Json = False,
) -> None:
    """Look up a command by its exact name."""
    caller = caller_from(user, groups, email)
    _ask("get_command", caller, as_json, name=" ".join(name), source=source, max_tokens=max_tokens)


@commands.command()
def read(
    id: str,
    cursor: Annotated[str | None, Option(help="Read on from the part before.")] = None,
    code: Annotated[bool, Option("--code", help="Give the source code of the object or file that ID names.")] = False,
    max_tokens: MaxTokens = None,
    user: User = None,
    groups: Groups = None,
    email: Email = None,
    as_json: Json = False,
) -> None:
    """Read a page, a section or a chunk."""
    _ask("read", caller_from(user, groups, email), as_json, id=id, cursor=cursor, code=code, max_tokens=max_tokens)


@commands.command()
def call(
    tool: str,
    arguments: Annotated[str, Argument(help="A JSON object.")] = "{}",
    user: User = None,
    groups: Groups = None,
    email: Email = None,
    as_json: Json = False,
) -> None:
    """Call any exposed tool."""
    from redisnav.navigator import Navigator

    with Navigator(settings=Settings(all_projects=True)) as docs:
        show_reply(docs.call(tool, arguments, caller=caller_from(user, groups, email)), as_json)


@commands.command()
def tools(as_json: Json = False) -> None:
    """List the exposed tools, and those that the `tools` setting could add."""
    from redisnav.navigator import Navigator

    with Navigator() as docs:
        if as_json:
            print(json.dumps(docs.openai_tools()))
            return
        registry = docs.core.registry
        exposed = {tool.name for tool in registry.exposed(ANONYMOUS)}
        for name, tool in sorted(registry.all_tools().items(), key=lambda item: item[0] not in exposed):
            show(f"{name}({', '.join(tool.parameters()['properties'])}){'' if name in exposed else '  [not exposed]'}")


def _ask(tool: str, caller: Caller, as_json: bool, /, **arguments: Any) -> None:
    given = {name: value for name, value in arguments.items() if value is not None}
    with closing(ReadingCore(Settings(all_projects=True))) as core:
        show_reply(core.registry.run(core.registry.named(tool), given, caller), as_json)

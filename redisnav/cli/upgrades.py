"""The command that tells what an upgrade would break."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import RootModel
from typer import Argument, Exit, Option, Typer

from redisnav.cli.options import Json
from redisnav.cli.output import note, show, show_json
from redisnav.config.settings import Settings
from redisnav.errors import InvalidInput, RedisnavError
from redisnav.upgrades.comment import comment
from redisnav.upgrades.report import FAILED, LIMIT, ChangesReply

commands = Typer()


@commands.command()
def changes(
    package: Annotated[str | None, Argument(help="Such as httpx or pypi:httpx. Without it, all that moved.")] = None,
    from_version: Annotated[str, Option("--from", help="By default, the project's version.")] = "",
    to_version: Annotated[str, Option("--to", help="By default, the latest release.")] = "",
    since: Annotated[str, Option(metavar="GIT_REF", help="Compare with this commit. By default, HEAD.")] = "",
    as_json: Json = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print a comment for a pull request.")] = False,
) -> None:
    """Show the lines that an upgrade breaks, with the maintainers' notes. Exits 1 if any does, and 2 on an error."""
    from redisnav.upgrades.changes import Changes  # with its parsers, it would slow every command's start

    if as_json and as_markdown:
        raise InvalidInput("Give --json or --markdown, not both.")
    if since if package else from_version or to_version:
        raise InvalidInput("--from and --to go with a package's name, and --since goes without one.")
    try:
        upgrades = Changes(Path.cwd(), Settings())
        replies = [upgrades.of(package, from_version, to_version)] if package else upgrades.since(since or "HEAD")
    except (RedisnavError, OSError) as error:
        note(f"Error: {error}")
        raise Exit(2) from None
    if as_json:
        show_json(replies[0] if package else RootModel[list[ChangesReply]](replies))
    elif not replies:
        show(f"No dependency that the project uses has moved since {since or 'HEAD'}.")
    else:
        show(comment(replies) if as_markdown else _as_text(replies))
    raise Exit(_status(replies))


def _as_text(replies: Sequence[ChangesReply]) -> str:
    """What cannot be seen is said once, at the end."""
    *others, last = (reply.as_text() for reply in replies)
    return "\n\n".join([*(text.removesuffix(f"\n\nNote: {LIMIT}") for text in others), last])


def _status(replies: Sequence[ChangesReply]) -> int:
    if any(FAILED in reply.notices for reply in replies):
        return 2
    return 1 if any(reply.breaks for reply in replies) else 0

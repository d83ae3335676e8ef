"""The command that hands over a whole question."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from redisnav.cli.options import Email, Groups, Json, MaxTokens, User, caller_from
from redisnav.cli.output import printable, show_reply
from redisnav.errors import InvalidInput
from redisnav.navigator import Navigator

commands = Typer()


@commands.command()
def research(
    question: Annotated[str | None, Argument()] = None,
    resume: Annotated[str | None, Option(metavar="RUN_ID", help="Go on with a run that did not complete.")] = None,
    max_tokens: MaxTokens = None,
    user: User = None,
    groups: Groups = None,
    email: Email = None,
    as_json: Json = False,
) -> None:
    """Answer a question, with checked citations. Exits with 1 if the run does not complete."""
    if (question is None) == (resume is None):
        raise InvalidInput("Give either a question or --resume RUN_ID.")
    with Navigator() as docs, _live_line() as on_progress:
        caller = caller_from(user, groups, email)
        options: dict[str, Any] = {"caller": caller, "on_progress": on_progress, "max_tokens": max_tokens}
        reply = docs.research_resume(resume, **options) if resume else docs.research(question or "", **options)
    show_reply(reply, as_json)
    if reply.status != "completed":
        raise Exit(1)


@contextmanager
def _live_line() -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as line:
        yield lambda message: line.update(Text(" ".join(printable(message).split())))

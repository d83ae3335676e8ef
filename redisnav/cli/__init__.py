"""The command line."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from redisnav.cli import (
    doctor,
    embedded_redis,
    evaluation,
    inspection,
    projects,
    research,
    servers,
    syncing,
    tool_calls,
    writing,
)
from redisnav.cli.output import PrintableStream
from redisnav.errors import InvalidInput, RedisnavError

app = typer.Typer(
    help="Exact, cited evidence from documentation, on Redis.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_GROUPS = (projects, syncing, writing, tool_calls, research, servers, evaluation, inspection, embedded_redis, doctor)
for group in _GROUPS:
    app.add_typer(group.commands)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"redisnav {version('redisnav')}")
        raise typer.Exit


@app.callback()
def _options(_: Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True)] = False) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale, as JSON must be
    sys.stderr = PrintableStream(sys.stderr)  # for every error, warning and log line, whoever prints it
    try:
        app(prog_name="redisnav")
    except RedisnavError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InvalidInput) else 1)
    except OSError as error:  # a full disk or a read-only folder, wherever it is met
        cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
        sys.exit(f"Error: {cause}")

"""The command line."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

from redisnav.errors import InvalidInput, RedisnavError

_MODULES = (
    "projects",
    "syncing",
    "writing",
    "tool_calls",
    "upgrades",
    "research",
    "servers",
    "evaluation",
    "inspection",
    "embedded_redis",
    "doctor",
)
"""Those that have verbs, in the order of the help."""
_STARTED_OFTEN = ("tool_calls", "servers")
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # at Python's 700, a fifth of the start goes to collecting no garbage


class _Verbs(TyperGroup):
    """Imports modules only until it has found the verb, since most of a lookup's time goes to imports."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [verb for module in _MODULES for verb in _verbs_of(module)]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for module in (*_STARTED_OFTEN, *_MODULES):
            self.commands.update(_verbs_of(module))
            if cmd_name in self.commands:
                return self.commands[cmd_name]
        return None


@cache
def _verbs_of(module: str) -> dict[str, Any]:
    holder = typer.Typer(rich_markup_mode=None)
    holder.add_typer(import_module(f"{__name__}.{module}").commands)
    return dict(get_group(holder).commands)


app = typer.Typer(
    cls=_Verbs,
    help="Exact, cited evidence from documentation, on Redis.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"redisnav {version('redisnav')}")
        raise typer.Exit


@app.callback()
def _options(_: Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True)] = False) -> None:
    if not gc.isenabled():  # the verb's modules are imported, and are no garbage
        gc.freeze()
        gc.enable()


def main() -> None:
    # numpy would start a thread for each core, and they spin. Our arrays are too small to gain from them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # nothing needs collecting at the exit
    atexit.register(_end_at_once)  # before the verb's modules add their own handlers, so that it runs after those
    try:
        _run()
    except BaseException as ending:
        has_succeeded = isinstance(ending, SystemExit) and not ending.code
        if not has_succeeded:
            atexit.unregister(_end_at_once)
        raise


def _end_at_once() -> None:
    """End with success. Python would first free the models and every module, which can take longer than a search."""
    with suppress(OSError, ValueError, AttributeError):  # a stream that is broken, closed or absent is left to Python
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


def _run() -> None:
    from redisnav.cli.output import PrintableStream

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

"""Commands that serve the tools."""

import importlib
import os
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from redisnav.cli.keeper import keeping_up
from redisnav.cli.options import Email, Groups, User, caller_from
from redisnav.config.settings import Settings
from redisnav.sources.wanted import Project

commands = Typer()


@commands.command()
def serve(
    port: Annotated[int, Option(min=1, max=65535)] = 8000,
    host: Annotated[str, Option(help="Any address but loopback needs tokens, or --allow-anonymous.")] = "127.0.0.1",
    workers: Annotated[int, Option(min=1, help="How many processes.")] = 1,
    allow_anonymous: Annotated[bool, Option("--allow-anonymous", help="Serve public pages with no token.")] = False,
) -> None:
    """Serve HTTP, MCP, A2A and the explorer."""
    Settings().require_access_settings(serving=True)
    # By name, because the server is a package of its own that imports this one.
    server = importlib.import_module("redisnav_api.server")
    with keeping_up() if host in ("127.0.0.1", "::1", "localhost") else nullcontext():
        server.serve(host, port, workers, allow_anonymous)


@commands.command()
def mcp(
    user: User = None,
    groups: Groups = None,
    email: Email = None,
    text_only: Annotated[bool, Option("--text-only", help="Reply without JSON, which costs more tokens.")] = False,
    project: Annotated[Path | None, Option(help="The project's folder, wherever the agent starts this.")] = None,
) -> None:
    """Serve MCP on stdin and stdout."""
    if project:
        os.environ["REDISNAV_PROJECT"] = str(project.absolute())
    elif not Project.around(Settings()):
        os.environ["REDISNAV_PROJECT"] = str(Path.cwd())  # so that no project's own folders are served
    with keeping_up():
        importlib.import_module("redisnav_api.mcp_stdio").serve_stdio(caller_from(user, groups, email), text_only)

"""The command that tries the configured services."""

import json
from contextlib import closing
from typing import Annotated

from typer import Exit, Option, Typer

from redisnav.cli.options import Email, Json, User, caller_from
from redisnav.cli.output import show
from redisnav.errors import InvalidInput
from redisnav.settings import Settings

commands = Typer()


@commands.command()
def doctor(
    user: User = None,
    email: Email = None,
    page: Annotated[str | None, Option(help="A Confluence content id to check the user's rights on.")] = None,
    issue: Annotated[str | None, Option(help="A Jira key to check the user's rights on.")] = None,
    as_json: Json = False,
) -> None:
    """Verify the Confluence and Jira credentials, and one user's rights."""
    from redisnav.access.confluence import diagnose
    from redisnav.atlassian.jira import Jira

    settings = Settings()
    caller = caller_from(user, None, email) if user or email else None
    if not settings.confluence and not settings.jira:
        raise InvalidInput("Neither [confluence] nor [jira] is configured in redisnav.toml.")
    findings = []
    if settings.confluence:
        findings += diagnose(settings.confluence, settings.live_check, caller, page and page.rpartition(":")[2])
    if settings.jira:
        with closing(Jira(settings.jira)) as jira:
            findings += jira.diagnose(caller, issue)
    if as_json:
        print(json.dumps([{"check": found.check, "ok": found.ok, "detail": found.detail} for found in findings]))
    else:
        show("\n".join(f"{'ok  ' if found.ok else 'FAIL'} {found.check}: {found.detail}" for found in findings))
    raise Exit(0 if all(found.ok for found in findings) else 1)

"""The command that tries the configured services."""

import json
import sys
from typing import Annotated

from typer import Exit, Option, Typer

from redisnav.atlassian.findings import Finding
from redisnav.cli.options import Email, Json, User, caller_from
from redisnav.cli.output import show
from redisnav.config.settings import Settings
from redisnav.errors import InvalidInput

commands = Typer()


@commands.command()
def doctor(
    user: User = None,
    email: Email = None,
    token: Annotated[str | None, Option(help="Show whom this bearer token stands for. `-` reads stdin.")] = None,
    page: Annotated[str | None, Option(help="A Confluence content id to check the user's rights on.")] = None,
    issue: Annotated[str | None, Option(help="A Jira key to check the user's rights on.")] = None,
    as_json: Json = False,
) -> None:
    """Try Redis, the models, the issuer, Confluence and Jira, as far as each is configured."""
    from redisnav.cli.doctor_checks import check_up

    settings = Settings()
    if token is not None:
        if user or email:
            raise InvalidInput("A token says who the user is, so --token takes no --user or --email.")
        token = (sys.stdin.read() if token == "-" else token).strip().removeprefix("Bearer ")
        if not token:
            raise InvalidInput("The token is empty.")
    for option, given, table in (("page", page, "confluence"), ("issue", issue, "jira")):
        if given and not getattr(settings, table):
            raise InvalidInput(f"--{option} needs [{table}] in redisnav.toml.")
    caller = caller_from(user, None, email) if user or email else None
    findings = []
    for finding in check_up(settings, caller, token, page and page.rpartition(":")[2], issue):
        findings.append(finding)
        if not as_json:
            show(f"{_verdict(finding):4} {finding.check}: {finding.detail}")
    if as_json:
        print(json.dumps([finding.model_dump() for finding in findings]))
    raise Exit(0 if all(finding.ok for finding in findings) else 1)


def _verdict(finding: Finding) -> str:
    return "FAIL" if not finding.ok else "warn" if finding.warning else "ok"

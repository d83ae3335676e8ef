"""The tool that tells what an upgrade would break."""

import sys
from pathlib import Path
from typing import Annotated

from pydantic import Field

from redisnav.access.gate import Gate
from redisnav.config.settings import Settings
from redisnav.errors import Forbidden
from redisnav.tools.tool import Arguments, Tool
from redisnav.upgrades.report import ChangesReply

Version = Annotated[str, Field(max_length=64)]


class AskChanges(Arguments):
    package: Annotated[str, Field(max_length=200)] = Field(
        description="A dependency of this project, such as httpx or npm:zod."
    )
    from_version: Version | None = Field(default=None, description="By default, the project's version.")
    to_version: Version | None = Field(default=None, description="By default, the latest release.")


class _AskAllChanges(AskChanges):
    def default_budget(self) -> int:
        return sys.maxsize


def changes_tool(settings: Settings, *, for_agent: bool = True) -> Tool:
    """A program, unlike an agent, may name any package, and gets all findings."""

    def run(given: AskChanges, gate: Gate) -> ChangesReply:
        from redisnav.upgrades.changes import Changes  # with its parsers, it would slow every command's start

        if not gate.caller.is_owner:
            raise Forbidden("Only the owner may ask what an upgrade changes, since that reads the project's files.")
        folder = settings.project_file.parent if settings.project_file else Path.cwd()
        changes = Changes(folder, settings, for_agent=for_agent)
        return changes.of(given.package, given.from_version or "", given.to_version or "")

    return Tool(
        "changes",
        "Before or after upgrading a dependency: lists this project's lines that the new version breaks, deprecates or "
        "changes, each with the maintainers' note. The first call downloads the release.",
        AskChanges if for_agent else _AskAllChanges,
        ChangesReply,
        run,
        example={"package": "httpx", "to_version": "0.28.1"},
        exposed_by_default=settings.project_file is not None,
        owner_only=True,
    )

"""Setting a coding agent up to search a project's documentation."""

import json
import re
import textwrap
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any

from redisnav.errors import InvalidInput
from redisnav.project_sync.editing import rewrite, with_toml_tables


class AgentName(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    CURSOR = "cursor"
    VSCODE = "vscode"


CONFIG_FILES = {
    AgentName.CLAUDE: ".mcp.json",
    AgentName.CODEX: ".codex/config.toml",
    AgentName.CURSOR: ".cursor/mcp.json",
    AgentName.VSCODE: ".vscode/mcp.json",
}
PROGRAM = "redisnav"
_ADVICE_HEADING = "## Documentation of dependencies"
_ADVICE = """{heading}

The redisnav tools search the guides, API and source code of this project's dependencies, as they are installed.
Prefer them to what you remember, and to grep in `.venv` or `node_modules`. They cover:
{packages}

- Before writing code against a dependency, or when one raises an error, call `search` with the whole question.
- For a signature or a default, call `get_command` with the name. Before an upgrade, call `changes`.
"""
_MAX_NAMED = 40


def server_arguments(agent: AgentName) -> list[str]:
    """They hold no path of this machine. Claude Code and Codex start a server in the project, and editors name it.

    Claude Code gives its model a reply's JSON if there is one, and the text costs fewer tokens.
    """
    if agent in (AgentName.CURSOR, AgentName.VSCODE):
        return ["mcp", "--project", "${workspaceFolder}"]
    return ["mcp", "--text-only"] if agent is AgentName.CLAUDE else ["mcp"]


def write_agent_config(agent: AgentName, root: Path, variables: Sequence[str] = ()) -> Path:
    """Add the server to the agent's file in the project, and return that file.

    `variables` names those that the server needs from the environment, since Codex passes on no others.
    """
    server: dict[str, Any] = {"command": PROGRAM, "args": server_arguments(agent)}

    def change(text: str) -> str:
        if agent is AgentName.CODEX:
            passed = {"env_vars": list(variables)} if variables else {}
            return with_toml_tables(text, {("mcp_servers", "redisnav"): server | passed})
        if agent is AgentName.VSCODE:
            return _with_json_server(text, "servers", {"type": "stdio", **server})
        return _with_json_server(text, "mcpServers", server)

    rewrite(file := root / CONFIG_FILES[agent], root, change)
    return file


def write_agent_advice(root: Path, packages: Sequence[str]) -> Path:
    """Write a few lines on when to search to AGENTS.md, in place of earlier ones. Returns the file.

    It names no version, which would go stale.
    """
    names = ", ".join([*packages[:_MAX_NAMED], "their own dependencies, and more (see `list_sources`)."])
    advice = _ADVICE.format(heading=_ADVICE_HEADING, packages=textwrap.fill(names, 116, break_on_hyphens=False))
    earlier = re.compile(
        rf"^{_ADVICE_HEADING}\n\nThe redisnav tools (?:.+\n)+\n(?:- .*`(?:search|get_command|list_sources)`.*\n?)+",
        re.MULTILINE,
    )

    def change(text: str) -> str:
        if _ADVICE_HEADING in text:
            return earlier.sub(lambda _: advice, text)
        return _with_paragraph(text, advice)

    rewrite(file := root / "AGENTS.md", root, change)
    return file


def import_advice_for_claude(root: Path) -> Path:
    """Claude Code reads AGENTS.md only through CLAUDE.md, where there is one. Returns that file."""
    file = next((one for one in (root / "CLAUDE.md", root / ".claude/CLAUDE.md") if one.exists()), root / "CLAUDE.md")
    line = "@AGENTS.md" if file.parent == root else "@../AGENTS.md"

    def change(text: str) -> str:
        return text if line in text or _ADVICE_HEADING in text else _with_paragraph(text, f"{line}\n")

    rewrite(file, root, change)
    return file


def _with_paragraph(text: str, paragraph: str) -> str:
    return f"{text.rstrip()}\n\n{paragraph}" if text.strip() else paragraph


def _with_json_server(text: str, group: str, server: dict[str, Any]) -> str:
    try:
        config = json.loads(text) if text.strip() else {}
        config.setdefault(group, {}).setdefault("redisnav", {}).update(server)
    except (ValueError, AttributeError, RecursionError):
        entry = json.dumps({"redisnav": server})
        raise InvalidInput(f"it has comments or is no JSON object; add this under {group!r}: {entry}") from None
    return json.dumps(config, indent=2, ensure_ascii=False) + "\n"

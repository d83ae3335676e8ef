"""Setting a coding agent up to search a project's documentation."""

import json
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
_ADVICE_HEADING = "## Documentation of dependencies"
_ADVICE = f"""{_ADVICE_HEADING}

The redisnav tools hold the documentation and API of this project's dependencies, at the versions that it uses.

- Before writing code against a dependency, or when one raises an error, call `search` with the whole question.
- For a signature, call `get_command` with the name. Trust it over what you remember.
- `list_sources` names what is covered. If a reply says that the versions differ, run `redisnav sync`.
"""


def server_arguments(agent: AgentName, root: Path) -> list[str]:
    """Claude Code gives its model a reply's JSON if there is one, and the text costs fewer tokens."""
    return ["mcp", "--project", str(root), *(["--text-only"] if agent is AgentName.CLAUDE else [])]


def write_agent_config(agent: AgentName, root: Path, program: Sequence[str], variables: Sequence[str] = ()) -> Path:
    """Add the server to the agent's file in the project, and return that file.

    `variables` names those that the server needs from the environment, since Codex passes on no others.
    """
    server: dict[str, Any] = {"command": program[0], "args": [*program[1:], *server_arguments(agent, root)]}

    def change(text: str) -> str:
        if agent is AgentName.CODEX:
            passed = {"env_vars": list(variables)} if variables else {}
            return with_toml_tables(text, {("mcp_servers", "redisnav"): server | passed})
        if agent is AgentName.VSCODE:
            return _with_json_server(text, "servers", {"type": "stdio", **server})
        return _with_json_server(text, "mcpServers", server)

    rewrite(file := root / CONFIG_FILES[agent], root, change)
    return file


def write_agent_advice(root: Path) -> Path:
    """Append a few lines on when to search to AGENTS.md, unless it has them. Returns the file."""

    def change(text: str) -> str:
        return text if _ADVICE_HEADING in text else f"{text.rstrip()}\n\n{_ADVICE}" if text.strip() else _ADVICE

    rewrite(file := root / "AGENTS.md", root, change)
    return file


def _with_json_server(text: str, group: str, server: dict[str, Any]) -> str:
    try:
        config = json.loads(text) if text.strip() else {}
        config.setdefault(group, {}).setdefault("redisnav", {}).update(server)
    except (ValueError, AttributeError, RecursionError):
        entry = json.dumps({"redisnav": server})
        raise InvalidInput(f"it has comments or is no JSON object; add this under {group!r}: {entry}") from None
    return json.dumps(config, indent=2, ensure_ascii=False) + "\n"

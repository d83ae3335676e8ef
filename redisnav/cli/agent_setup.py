"""The last step of `init`: offering to set up the user's coding agents."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from typer import confirm

from redisnav.cli.output import note
from redisnav.errors import InvalidInput
from redisnav.project_sync.agents import (
    CONFIG_FILES,
    PROGRAM,
    AgentName,
    import_advice_for_claude,
    server_arguments,
    write_agent_advice,
    write_agent_config,
)


def set_up_agents(root: Path, agents: list[AgentName], packages: list[str], *, agents_md: bool, may_ask: bool) -> None:
    """Write what the flags name. Without flags, ask; and where nobody can answer, print the line that does it."""
    if may_ask and not agents and not agents_md:
        agents = [one for one in _found(root) if _agrees(f"Write the server for {one} to {CONFIG_FILES[one]}?")]
        agents_md = _agrees("Add a few lines on when to search to AGENTS.md?")
    variables = sorted(name for name in os.environ if name.startswith("REDISNAV_"))
    writes: list[Callable[[], Path]] = [partial(write_agent_config, one, root, variables) for one in agents]
    if agents_md:
        writes += [partial(write_agent_advice, root, packages), partial(import_advice_for_claude, root)]
    for write in writes:
        try:
            note(f"Wrote {write()}.")
        except InvalidInput as error:
            note(str(error))
    if agents and not shutil.which(PROGRAM):
        note(f"Those files start `{PROGRAM}`, which is not on your PATH. Add {Path(sys.executable).parent} to it.")
    if not agents:
        server = shlex.join([*short_program(), *server_arguments(AgentName.CLAUDE)])
        note(f"Connect Claude Code: claude mcp add redisnav -- {server}")
        note(f"Or write an agent's configuration: redisnav init --agents-md --agent {'|'.join(AgentName)}")


def program() -> list[str]:
    """The command that starts this redisnav from anywhere. An editor may not have the shell's PATH."""
    script = Path(sys.argv[0])
    if script.stem == "redisnav" and script.is_file():
        return [str(script.absolute())]
    return [sys.executable, "-P", "-m", "redisnav"]  # -P, or a folder `redisnav` in the project would be run


def short_program() -> list[str]:
    """The same, for the user to type: only its name, if that finds it on the PATH."""
    on_path = shutil.which("redisnav")
    return ["redisnav"] if on_path and Path(on_path).resolve() == Path(program()[0]).resolve() else program()


def _found(root: Path) -> list[AgentName]:
    """The agents that this machine or this project shows signs of."""
    return [
        agent
        for agent, file in CONFIG_FILES.items()
        if shutil.which("code" if agent is AgentName.VSCODE else agent) or (root / Path(file).parts[0]).exists()
    ]


def _agrees(question: str) -> bool:
    return confirm(question, default=True, err=True)

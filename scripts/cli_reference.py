"""Print the command line's reference, made from its own help.

python scripts/cli_reference.py > docs/cli.md
"""

import re

import typer

from redisnav.cli import app

START = """<!-- Made from the commands' help by scripts/cli_reference.py. -->

# Command line

Results go to stdout, and progress to stderr. The exit status is 0 for success, 1 for a failure and 2 for bad input.
`changes` has [its own](upgrades.md). `redisnav COMMAND --help` shows the same as this page."""


def section(name, command):
    context = typer.Context(command, info_name=f"redisnav {name}")
    usage = " ".join(["redisnav", name, *command.collect_usage_pieces(context)]).replace("{", "").replace("}", "")
    rows = []
    for parameter in command.params:
        record = parameter.get_help_record(context)
        if record:
            spelling, meaning = (" ".join(text.split()).replace("|", "\\|") for text in record)
            spelling = re.sub(r" <str>$", " TEXT" if spelling.startswith("-") else "", spelling)
            spelling = re.sub(r"<list\[(.*)\]>", r"<\1>…", spelling).replace("<str>", "TEXT").replace("<int>", "N")
            rows.append(f"| `{spelling}` | {meaning} |")
    table = "\n".join(["| | |", "|---|---|", *rows]) if rows else ""
    return "\n\n".join(filter(None, [f"## {name}", " ".join(command.help.split()), f"```\n{usage}\n```", table]))


def page():
    verbs = typer.main.get_command(app)
    commands = {name: verbs.get_command(None, name) for name in verbs.list_commands(None)}
    shown = {name: command for name, command in commands.items() if not command.hidden}
    contents = ", ".join(f"[{name}](#{name})" for name in shown)
    return "\n\n".join([START, contents, *(section(name, command) for name, command in shown.items())])


if __name__ == "__main__":
    print(page())

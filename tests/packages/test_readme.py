"""The README's commands and its program are run as they stand, in a project with one dependency."""

import re
import shlex
import subprocess
import sys

from project_kit import locked

from support import REDISNAV, ROOT

README = (ROOT / "README.md").read_text()
GUIDES = {
    "docs/index.md": "# Kettle\n\nA web framework.",
    "docs/uploads.md": "# Uploads\n\nSet `MAX_CONTENT_LENGTH` to limit the size of an upload.",
}


def test_the_readme_leads_to_a_cited_answer(projects, index):
    index.add_python("kettle", "1.0", {"kettle.py": "def boil(): ..."}, GUIDES)
    project = projects("app", {**locked(kettle="1.0"), "docs/team.md": "# Team\n\nWe deploy on Mondays."})

    def run(*command):
        done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    lines = [shlex.split(line, comments=True) for line in re.findall(r"(?m)^redisnav \w.*", shell_blocks())]
    # `serve` would take port 8000 and not return, so only its arguments are checked here.
    printed = {name: run(*REDISNAV, name, *rest, *["--help"] * (name == "serve")) for _, name, *rest in lines}
    [program] = re.findall(r"(?s)```python\n(.*?)```", README)
    for reply in (printed["search"], run(sys.executable, "-c", program)):
        assert "pypi:kettle@1.0/docs/uploads.md" in reply and "Set `MAX_CONTENT_LENGTH`" in reply
    assert "kettle@1.0" in printed["sources"] and project.searched() == ["kettle@1.0", "docs"]
    assert (project.root / ".mcp.json").exists() and (project.root / "AGENTS.md").exists()


def shell_blocks():
    return "".join(re.findall(r"(?s)```sh\n(.*?)```", README))

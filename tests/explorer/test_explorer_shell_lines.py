import json
import os
import subprocess
import sysconfig

import pytest
from playwright.sync_api import expect

from support import environment

from .explorer_site import HOSTILE, HOSTILE_COMMAND, MARKUP, SHELL_TRAP, TOKEN


@pytest.fixture
def shell(company, home, tmp_path):
    """Runs a line in an empty folder, which the traps would write to."""

    def run(line, **variables):
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        env = environment(company, PATH=path, REDISNAV_HOME=str(home), **variables)
        done = subprocess.run(["sh", "-c", line], env=env, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stderr, list(tmp_path.iterdir())) == (0, "", [])
        return done.stdout

    return run


def test_the_curl_line_passes_the_question_on_unchanged(explorer, company_url, shell):
    question = f"trapdoor {SHELL_TRAP}\n\x03\x1b[201~\x7f\x9b\u202e"
    explorer.open(company_url, "search", q=question)
    line = explorer.copy("This call")

    assert line.isprintable()
    assert json.loads(shell(line))["results"][0]["title"] == HOSTILE.title
    last_argument = shell(f'curl() {{ shift $(($# - 1)); printf %s "$1"; }}; {line}')
    assert json.loads(last_argument)["query"] == question


def test_the_curl_line_takes_the_token_from_the_environment(explorer, company_url, shell):
    explorer.open(company_url, "read", q="wiki:salaries")
    explorer.use_token(TOKEN)
    expect(explorer.main).to_contain_text("doubloons")
    line = explorer.copy("This call")

    assert TOKEN not in line
    assert "doubloons" in json.loads(shell(line, TOKEN=TOKEN))["text"]


@pytest.mark.parametrize(
    ("view", "asked", "label", "expected"),
    [
        ("search", f"trapdoor {SHELL_TRAP}", "The BM25 step", f"explorer:chunk:{{wiki:{HOSTILE.path}}}"),
        ("search", "trapdoor", "The passage", MARKUP),
        ("read", f"wiki:{HOSTILE.path}", "The page", HOSTILE.title),
        ("command", HOSTILE_COMMAND.lower(), "The command", HOSTILE_COMMAND),
    ],
    ids=["words", "passage", "page", "command"],
)
def test_each_redis_line_finds_its_record(explorer, company_url, shell, view, asked, label, expected):
    explorer.open(company_url, view, q=asked)
    assert expected in shell(explorer.copy(label))

"""The command line, and the skill, whose own commands are run as they are written."""

import json
import re
import shlex
import sys

import pytest
from typer.testing import CliRunner

from redisnav.cli import app
from standins.search_api import TOKEN, search_api
from standins.serving import serve
from support import ROOT, environment, run_cli

SKILL = (ROOT / "skills/redisnav-eval-adapter/SKILL.md").read_text()


@pytest.fixture
def shell(sample, golden_file, monkeypatch):
    with serve(search_api(sample)) as server:
        for name, value in environment(sample, URL=f"{server}/query", SEARCH_TOKEN=TOKEN).items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(golden_file.parent)
        monkeypatch.setattr(sys, "path", sys.path.copy())

        def run(line):
            words = shlex.split(line.replace("$URL", f"{server}/query"))
            return CliRunner().invoke(app, words[1:], catch_exceptions=False)

        yield run


def test_the_skill_leads_from_a_raw_reply_to_a_checked_adapter(shell):
    lines = "".join(re.findall(r"```sh\n(.*?)```", SKILL, re.DOTALL)).replace("\\\n", "").splitlines()
    raw, selected, mended, *runs, comparison = map(shell, lines)
    assert [step.exit_code for step in (raw, selected, mended, *runs, comparison)] == [1, 1, 0, 0, 0, 0]
    assert '"meta":{"file":"export/site/commands/job.ack.md"}' in raw.stdout
    assert "Problem: No question got a result" in raw.stdout
    assert "Problem: Most results name no indexed page, such as export/site/" in selected.stdout
    assert "1. commands/job.ack  [primary]" in mended.stdout
    assert re.search(r"nDCG@5 +\| +(0\.[5-9]\d\d|1\.000) \| +\1 \| +\+0\.000 ", comparison.stdout)

    deaf = shell(lines[2].replace('"text"', '"query"'))
    assert (deaf.exit_code, "Every question got the same pages" in deaf.stdout) == (1, True)


def test_the_skills_python_adapter_passes_the_check(shell, tmp_path):
    (tmp_path / "my_adapter.py").write_text(re.search(r"```python\n(.*?)```", SKILL, re.DOTALL)[1])
    result = shell("redisnav eval questions.jsonl --check --target my_adapter:retrieve --strip-prefix export/site/")
    assert result.stdout.endswith("The adapter is ready.\n")


def test_a_missed_floor_fails_the_command_but_leaves_the_report(sample, golden_file, saved, tmp_path):
    trace = saved(ack=[], retry=[], backup=["operate/backups"], none=[])
    options = ["--target", trace, "--out", tmp_path / "out", "--json", "--fail-under", 0.3, "--fail-under", "mrr=0.5"]
    result = run_cli(environment(sample), "eval", golden_file, *options)
    assert result.returncode == 1
    assert re.findall(".* under .*", result.stderr) == ["MRR is 0.3333, under 0.5."]
    assert json.loads(result.stdout)["overall"]["answerable"] == 3
    assert "0.333" in (tmp_path / "out/report.md").read_text()

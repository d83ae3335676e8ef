"""`redisnav add`, from the command to the answer."""

import json
from contextlib import chdir
from pathlib import Path

import pytest
from typer.testing import CliRunner

from redisnav import Conflict, InvalidInput
from redisnav.cli import app
from redisnav.ecosystems.index import index_name
from support import environment, page_ids, write_files

GUIDES = {
    "docs/index.md": "# Tide\n\nA library for surfers.",
    "docs/riding.md": "# Riding\n\nTo ride a wave, call `surf()` with its height.",
}


@pytest.fixture
def add(index, docs):
    """Runs the command in this process, which has the model loaded. Returns the source's name."""

    def run(*arguments):
        result = CliRunner().invoke(app, ["add", *arguments, "--json"], env=environment(docs), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)["source"]

    return run


def add_versions(index):
    for version, parameters in {"1.0": "height", "2.0": "height, *, board"}.items():
        index.add_python("tide", version, {"tide.py": f"def surf({parameters}):\n    'Rides.'"}, GUIDES)


def test_each_project_gets_the_version_that_it_uses(add, docs, index, open_docs, tmp_path):
    add_versions(index)
    assert add("pypi:tide") == "tide@2.0"
    lock = '[[package]]\nname = "tide"\nversion = "1.0"'
    write_files(Path.cwd(), {"pyproject.toml": '[project]\ndependencies = ["tide"]', "uv.lock": lock})
    assert add("pypi:tide") == add("pypi:Tide@1") == "tide@1.0"
    old, new = (docs.get_command("surf", source=f"tide@{version}").results[0] for version in ("1.0", "2.0"))
    assert (old.syntax, new.syntax) == ("def surf(height)", "def surf(height, *, board)")
    assert old.guides == ["tide@1.0:riding"]
    assert page_ids(docs.search("how do I ride a wave?", source="tide@1.0"))[0] == "tide@1.0:riding"
    index.reset()
    with chdir(tmp_path):
        docs = open_docs()
    assert [(report.ok, report.unchanged, report.changed) for report in docs.sync()] == [(True, 5, [])] * 2


def test_a_range_in_the_manifest_bounds_the_version_and_a_fork_is_not_guessed_at(add, index):
    add_versions(index)
    write_files(Path.cwd(), {"requirements.txt": "tide<2"})
    assert add("pypi:tide") == "tide@1.0"
    write_files(Path.cwd(), {"requirements.txt": "tide @ git+https://forge.example/tide"})
    with pytest.raises(InvalidInput, match="takes tide from a folder, a URL or git"):
        add("pypi:tide")


def test_namesakes_stay_apart(add, docs, index, private_index, monkeypatch):
    index.add_python("tide", "1.0.0", {"tide.py": "def surf(public): ..."})
    index.add_npm("tide", "1.0.0", {"index.d.ts": "export function surf(script: 1): void;"})
    private_index.add_python("tide", "1.0.0", {"tide.py": "def surf(ours): ..."})
    names = [add("pypi:tide"), add(f"npm:tide@1.0.0 from {index_name(index.url)}")]
    monkeypatch.setenv("UV_INDEX", f"{private_index.url}/simple")
    names.append(add("pypi:tide"))
    assert names[:2] == ["tide@1.0.0", "npm/tide@1.0.0"]
    found = [docs.get_command("surf", source=name).results[0].arguments[0]["name"] for name in names]
    assert found == ["public", "script", "ours"]


def test_a_folder_is_named_after_itself(add, docs):
    write_files(Path.cwd(), {"Team Handbook/leave.md": "# Leave\n\nAsk first.", "old/team-handbook/a.md": "# A"})
    assert add("./Team Handbook") == add("Team Handbook/") == "team-handbook"
    with pytest.raises(Conflict, match="a --name of its own"):
        add("old/team-handbook")
    assert add("old/team-handbook", "--name", "old") == "old"
    with pytest.raises(InvalidInput, match="write pypi:flask or npm:flask"):
        add("flask")

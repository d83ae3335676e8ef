"""`redisnav init`, from a project's manifests to an agent's answer."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
from project_kit import SIGNATURES, locked

from redisnav import InvalidInput
from standins.serving import wait_until
from support import REDISNAV, page_ids, write_files


def test_it_lists_both_registries_keeps_the_file_and_names_what_it_leaves_out(projects, index):
    index.add_npm("tide", "1.0.0", {"index.d.ts": "export function paddle(): void;"})
    index.add_npm("@sea/foam", "3.1.0", {"index.d.ts": "export function froth(): void;"})
    mine = '\ufeff# Ours.\r\n[sources.notes]\r\norigin = "./notes"  # by hand\r\n'
    npm = {"dependencies": {"tide": "1.0.0", "@sea/foam": "^3", "ours": "file:../ours"}}
    files = {"package.json": json.dumps(npm), "go.mod": "", "notes/a.md": "# A", "redisnav.toml": mine}
    project = projects("app", {**locked(tide="1.0", missing="1.0"), **files})
    result = project.run("init", "--wait", folder="src", status=1)
    assert (written := project.file.read_bytes()).startswith(mine.encode()) and b"\n" not in written.replace(
        b"\r\n", b""
    )
    assert {name: table["origin"] for name, table in tomllib.loads(written.decode("utf-8-sig"))["sources"].items()} == {
        "notes": "./notes",
        "tide": "pypi:tide",
        "missing": "pypi:missing",
        "npm/tide": "npm:tide",
        "@sea/foam": "npm:@sea/foam",
        "ours": "npm:ours",
    }
    assert project.searched() == ["notes", "tide@1.0", "npm/tide@1.0.0", "@sea/foam@3.1.0"]
    assert "Failed: pypi:missing@1.0: No package is named missing" in result.stdout
    assert re.search(r"tide@1\.0: 5 pages; locked; 2 guides.*archive", result.stdout)
    assert "takes ours from a folder, a URL or git, and that copy is not installed" in result.stdout
    assert "@sea/foam@3.1.0: 2 pages; not locked" in result.stdout
    assert "Not read: go.mod" in result.stderr and "Indexed 4 sources" in result.stderr and "2 failed" in result.stderr
    assert project.open().status().pages_awaiting_vectors == 0
    project.run("init", "--wait", status=1)
    assert project.file.read_bytes() == written


def test_a_folder_without_dependencies_is_left_as_it_was(projects):
    project = projects("empty", {"Cargo.toml": ""})
    with pytest.raises(InvalidInput, match="has no dependency from PyPI or npm"):
        project.run("init")
    assert not project.file.exists()


def test_it_returns_once_keywords_answer_and_the_vectors_follow_in_a_session_of_their_own(projects, client):
    project = projects("app", locked(tide="1.0"))
    docs = project.open(project=project.root)
    with client.lock(docs.core.database.keys.lock("embedding"), timeout=100):  # so that the test sees the interval
        done = subprocess.run([*REDISNAV, "init"], cwd=project.root, capture_output=True, text=True, timeout=90)
        assert done.returncode == 0, done.stderr
        process = int(re.search(r"Process (\d+)", done.stderr)[1])
        assert os.getsid(process) == process
        reply = docs.search("ride a wave")
        assert (page_ids(reply)[0], list(reply.notices)) == ("tide@1.0:riding", ["vectors_pending"])
        assert "Vectors are still coming for 2 pages" in project.run("status").stdout
    wait_until(lambda: docs.search("ride a wave").notices == {}, 60)
    wait_until(lambda: "Embedded" in next(docs.settings.home.glob("embed-*.log")).read_text(), 30)


def test_the_agents_files_hold_no_path_and_bring_a_worktree_up_to_its_own_version(projects, tmp_path):
    theirs = {"mcpServers": {"other": {"command": "x"}}}
    files = {
        ".mcp.json": json.dumps(theirs),
        "AGENTS.md": "# Rules\n",
        "CLAUDE.md": "Be brief.",
        ".vscode/mcp.json": "// a comment\n{}",
    }
    project = projects("app", {**locked(tide="1.0"), **files})
    flags = [f"--agent={agent}" for agent in ("claude", "codex", "cursor", "vscode")]
    for _ in range(2):
        result = project.run("init", "--wait", "--agents-md", *flags)
    assert "mcp.json is left as it is" in result.stderr
    assert re.findall("(?m)^#.*", (project.root / "AGENTS.md").read_text()) == [
        "# Rules",
        "## Documentation of dependencies",
    ]
    codex = tomllib.loads((project.root / ".codex/config.toml").read_text())["mcp_servers"]["redisnav"]
    assert "REDISNAV_NAMESPACE" in codex["env_vars"]
    servers = json.loads((project.root / ".mcp.json").read_text())["mcpServers"]
    assert servers["other"] == {"command": "x"}

    assert (project.root / "CLAUDE.md").read_text() == "Be brief.\n\n@AGENTS.md\n"
    assert "\ntide, their own dependencies" in (project.root / "AGENTS.md").read_text()
    written = "".join(file.read_text() for file in project.root.rglob("*") if file.is_file())
    assert str(tmp_path) not in written and sys.prefix not in written

    worktree = shutil.copytree(project.root, tmp_path / "worktree")
    write_files(worktree, locked(tide="2.0"))
    hello = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    command = [
        shutil.which(servers["redisnav"]["command"], path=Path(sys.executable).parent),
        *servers["redisnav"]["args"],
    ]
    with subprocess.Popen(command, cwd=worktree, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def ask(method, params):
            server.stdin.write(
                f"{json.dumps({'jsonrpc': '2.0', 'id': 1, 'method': method, 'params': params})}\n".encode()
            )
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"]

        def signature():
            time.sleep(0.3)
            text = ask("tools/call", {"name": "get_command", "arguments": {"name": "surf"}})["content"][0]["text"]
            assert SIGNATURES["2.0"] in text or "redisnav sync" in text
            return text

        ask("initialize", hello)
        wait_until(lambda: SIGNATURES["2.0"] in signature(), 90)
    wait_until(lambda: project.open().status().pages_awaiting_vectors == 0, 60)


@pytest.mark.parametrize("name", ["AGENTS.md", ".mcp.json"])
def test_a_link_out_of_the_project_is_not_written_through(projects, tmp_path, name):
    project = projects("app", locked(tide="1.0"))
    (outside := tmp_path / "outside").write_text("{}")
    (project.root / name).symlink_to(outside)
    assert f"{name} is left as it is" in project.run("init", "--wait", "--agents-md", "--agent=claude").stderr
    assert outside.read_text() == "{}"

"""The result does not depend on which version is installed."""

import json

import pytest
from project_kit import installed
from upgrade_kit import expected, reported

from redisnav import Settings
from redisnav.upgrades.changes import Changes

SCRIPT = "var app = exports.app = {};\napp.get = function () {};\n"
SCRIPTS = {"1.0.0": SCRIPT + "app.del = function () {};\napp.send = function () {};", "2.0.0": SCRIPT}
TYPES = "export function make(): Server;\nexport function json(): void;\nexport interface Server { get(): void; %s }"
SERVER = """
const server = require("lane").make();
server.del();  // breaks
server.send();  // breaks
server.get();
server.mine();
"""
APP = {"app.js": SERVER}


@pytest.fixture
def lane(project, index):
    """Its types are a package of their own, and never had `del`."""
    for version, more in (("1.0.0", "send(): void"), ("2.0.0", "")):
        index.add_npm("lane", version, {"index.js": SCRIPTS[version], "a.js": "1", "b.js": "2"})
        index.add_npm("@types/lane", version, {"index.d.ts": TYPES % more})

    def changes(version, files):
        manifest = json.dumps({"dependencies": {"lane": version}})
        copy = {f"node_modules/lane/{name}": text for name, text in files.items()}
        app = project({**APP, "package.json": manifest, **copy})
        return Changes(app.root, Settings()).of("lane", "1.0.0", "2.0.0")

    return changes


@pytest.mark.parametrize("version", SCRIPTS)
@pytest.mark.parametrize("state", ["absent", "installed", "patched"])
def test_the_same_lines_break_whatever_is_installed(lane, version, state):
    script = SCRIPTS[version] + "// patched" * (state == "patched")
    manifest = json.dumps({"name": "lane", "version": version})
    files = {"package.json": manifest, "index.js": script, "a.js": "1", "b.js": "2"}
    reply = lane(version, {} if state == "absent" else files)
    assert reported(reply) == expected(APP)
    assert [one.api for one in reply.findings] == ["lane.app.del", "lane.Server.send"]
    assert reply.other_changes == []


def test_a_fork_without_types_is_compared_by_scripts(lane):
    manifest = json.dumps({"name": "lane", "version": "2.0.0", "description": "Ours"})
    reply = lane("2.0.0", {"package.json": manifest, "index.js": SCRIPT + "// ours"})
    assert [one.api for one in reply.other_changes] == ["lane.app.del", "lane.app.send"]


@pytest.mark.parametrize(
    ("copy", "notes"),
    [
        pytest.param(("2.0", {"shelf.py": "def add(): ..."}), ["Removed `purge()`."], id="same"),
        pytest.param(("2.0", {"shelf.py": "def add(): 'Patched.'"}), ["Removed `purge()`."], id="patched"),
        pytest.param(("2.0", {"shelf.py": "def add(): 'Ours.'"}, "reef"), [], id="fork"),
    ],
)
def test_an_installed_upgrade_has_its_releases_notes_unless_it_is_a_fork(project, index, copy, notes):
    changelog = {"CHANGELOG.md": "# Changes\n\n## 2.0\n\n- Removed `purge()`."}
    index.add_python("shelf", "1.0", {"shelf.py": "def add(): ...\ndef purge(): ..."})
    index.add_python("shelf", "2.0", {"shelf.py": "def add(): ..."}, changelog)
    files = {"requirements.txt": "shelf==2.0", "app.py": "import shelf\nshelf.purge()"}
    app = project({**files, **installed(shelf=copy), ".venv/pyvenv.cfg": "version = 3.12.0"})
    (finding,) = Changes(app.root, Settings()).of("shelf", "1.0", "2.0").findings
    assert [note.text for note in finding.notes] == notes

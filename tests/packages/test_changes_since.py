"""Which dependencies have moved since a commit."""

import json
import subprocess

import pytest
from project_kit import installed, locked
from upgrade_kit import NEW, OLD, reported

from redisnav import Forbidden, Settings
from redisnav.upgrades import history
from redisnav.upgrades.changes import Changes
from support import write_files

APP = {"src/app.py": "import tide\ntide.Beach('a', proxies=1)"}
BREAK = {("src/app.py", 2, "breaks")}


@pytest.fixture
def committed(project):
    def commit(files):
        app = project(files)
        (app.root / ".git/HEAD").unlink()
        git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com"]
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
            subprocess.run([*git, *arguments], cwd=app.root, check=True, capture_output=True)
        return app

    return commit


@pytest.fixture
def activate(index, tmp_path, monkeypatch):
    """An environment outside the project, with this version of `tide`."""

    def activate_(version):
        write_files(tmp_path, installed(tide=(version, {"tide/__init__.py": {"1.0": OLD, "2.0": NEW}[version]})))
        monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / ".venv"))

    return activate_


def moved(app):
    replies = Changes(app.root, Settings()).since("HEAD")
    return [(one.package, one.from_version, one.to_version, reported(one)) for one in replies]


def test_a_lock_that_is_broken_now_is_an_error(committed):
    app = committed(locked(tide="1.0"))
    app.write({"uv.lock": "<<<<<<< HEAD\n"})
    assert "uv.lock has a merge conflict" in app.run("changes", status=2).stderr


def test_a_lock_that_was_broken_at_the_commit_is_an_error(committed):
    app = committed(locked(tide="1.0") | {"uv.lock": "<<<<<<< HEAD\n"})
    app.write(locked(tide="2.0"))
    assert "At HEAD: uv.lock has a merge conflict" in app.run("changes", status=2).stderr


def test_a_lock_that_has_lost_a_dependency_fails_that_one(committed):
    app = committed(locked(tide="1.0", reef="1.0"))
    app.write({"uv.lock": locked(reef="1.0")["uv.lock"]})
    (reply,) = json.loads(app.run("changes", "--json", status=2).stdout)
    assert reply["package"] == "pypi:tide" and "uv.lock lacks tide" in reply["notices"]["failed"]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize(("then", "now"), [("<2", ">=2"), ("==1.0", ">=2"), ("<2", "==2.0"), ("==1.0", "==2.0")])
def test_a_manifest_has_moved_whichever_version_the_active_environment_has(committed, activate, then, now, version):
    app = committed({**APP, "requirements.txt": f"tide{then}"})
    activate(version)
    assert moved(app) == []
    app.write({"requirements.txt": f"tide{now}"})
    assert moved(app) == [("pypi:tide", "1.0", "2.0", BREAK)]


def test_two_ranges_that_give_the_same_version_are_told_and_not_checked(committed, activate):
    app = committed({**APP, "requirements.txt": "tide>=1"})
    activate("2.0")
    app.write({"requirements.txt": "tide>=2"})
    assert moved(app) == [("pypi:tide", "2.0", "2.0", set())]
    assert "Its range moved from `>=1` to `>=2`" in app.run("changes").stdout


def test_a_package_of_types_is_checked_alone_unless_its_package_moved_too(committed, index):
    kept = "export function surf(): void;\n"
    for version, types in (("1.0.0", kept + "export function sink(): void;"), ("2.0.0", kept)):
        index.add_npm("swell", version, {"index.js": "exports.surf = () => 1;"})
        index.add_npm("@types/swell", version, {"index.d.ts": types})

    def manifest(code, types):
        return {"package.json": json.dumps({"dependencies": {"swell": code, "@types/swell": types}})}

    app = committed({**manifest("1.0.0", "1.0.0"), "app.ts": 'import * as sea from "swell";\nsea.surf();\nsea.sink();'})
    app.write(manifest("1.0.0", "2.0.0"))
    assert moved(app) == [("npm:@types/swell", "1.0.0", "2.0.0", {("app.ts", 3, "breaks")})]
    app.write(manifest("2.0.0", "2.0.0"))
    assert moved(app) == [("npm:swell", "1.0.0", "2.0.0", {("app.ts", 3, "breaks")})]


def test_only_manifests_and_lock_files_are_taken_from_git(committed, monkeypatch):
    app = committed({**locked(tide="1.0"), "src/block.py": "", "src/clock.json": ""})
    asked, git = [], history._git
    monkeypatch.setattr(history, "_git", lambda folder, *words: asked.append(words[0]) or git(folder, *words))
    assert moved(app) == []
    assert asked == ["ls-tree", "cat-file", "cat-file"]


def test_an_agent_that_is_refused_a_private_index_is_told_what_would_work(project):
    app = project({**APP, "requirements.txt": "tide==1.0"})
    with pytest.raises(Forbidden) as refusal:
        Changes(app.root, Settings(), for_agent=True).of("tide")
    assert str(refusal.value) == (
        "pypi:tide may come from a private index, which this tool does not use. "
        "Run `redisnav changes` in a terminal, or set `add_source_uses_private_indexes`."
    )

"""Which of a project's lines an upgrade affects, with the real type checkers."""

import json
import os
import subprocess
from contextlib import chdir

import pytest
from upgrade_kit import OLD, add_tide, expected, reported

from redisnav import Forbidden, InvalidInput, NotFound, Settings, Unavailable
from redisnav.ecosystems.python.uses.checker import PYREFLY
from redisnav.records import ANONYMOUS
from redisnav.upgrades.changes import Changes
from redisnav.upgrades.comment import comment
from support import write_files

PINS = {"requirements.txt": "tide==1.0\nreef==1.0\n"}
SMALL = {**PINS, "src/app.py": "import tide\ntide.Beach('a', proxies=1)  # breaks\ntide.rest()  # behaviour"}
PYTHON = {
    "shop/__init__.py": "",
    "shop/making.py": """
import tide

def make():
    return tide.Beach("north")

class Cove(tide.Beach):
    def __init__(self, routes):
        super().__init__("cove", proxies=routes)  # breaks
    def on_start(self): ...  # behaviour

class Bay(tide.Beach): ...
""",
    "shop/app.py": """
import reef
import tide as sea
import tide.compat  # breaks
from tide import Beach as Shore, Board
from tide.boards import Fin  # breaks
from tide import sink  # breaks
from tide import drift  # deprecated
from tide import float_by
from shop.making import Bay, make

é = "🌊"; Shore("a", proxies={})  # type: ignore  # breaks
sea.Beach("a", timeout=3, verify=False)
sea.Beach(
    "a",
    proxies={},  # breaks
)
Bay("a", None)  # breaks
Shore("a", verify="ca.pem")  # deprecated
make().dump()  # deprecated
make().close()
make().export(indent=2)  # breaks
make().export(sort=True)
make().post("/", json={})  # behaviour
make().post("/", data={})
make().config["SORT_KEYS"] = False  # behaviour
make().config["DEBUG"] = False
sea.surf(1, "goofy")  # breaks
sea.surf(1, style="goofy")
sea.paddle(speed=2)  # breaks
sea.paddle(2)
sea.dive(3)  # breaks
sea.dive(3, mask=True)
sea.rest()  # behaviour
sea.rest(follow=True)
sea.launch("a", app=1)  # breaks
sea.relay("a", app=1)  # unchecked
sea.slow(1, old_name=2)  # deprecated
reef.quote("a")  # breaks
reef.coral()
sink()  # breaks
sea.order(wax_type="hard")  # breaks
sea.order(size=1)
Shore("a", colour="was wrong before")

def surf(height, style=None, proxies=None): ...
surf(1, "goofy", proxies=1)

from tide.boards import Leash  # unchecked

def unknown(beach, **options):
    beach.dump()  # unchecked
    beach.close()
    return Shore("a", **options)  # unchecked

try:
    from tide.boards import Fin  # unchecked
except ImportError:
    pass
""",
    "shop/broken.py": "def f(:  # unchecked",
    "shop/half written #1.py": "import tide\nx = = 1  # unchecked\ntide.surf(1, 'goofy')  # breaks",
    "shop/newer.py": "import tide\ntype Waves = list[int]\ndef first[T](one: T):\n    tide.surf(1, 'goofy')  # breaks",
    "shop/saved_on_windows.py": "\ufeffimport tide\r\n\r\ntide.surf(1, 'goofy')  # breaks",
}
TYPES = {
    "1.0.0": """
export interface Options { depth?: number; legacy?: boolean }
export declare class Wave { ride(options?: Options): Wave; crash(): void; flatten(): string }
export declare function wave(height: number): Wave;
export declare function record(value: string): void;
export declare function calm(): void;
""",
    "2.0.0": """
export interface Options { depth?: number }
export declare class Wave {
  ride(options?: Options): Wave;
  /** @deprecated Use `format()` instead. */
  flatten(): string;
}
export declare function wave(height: number): Wave;
export declare function record(key: string, value: string): void;
""",
}
TYPESCRIPT_FILES = {
    "package.json": '{"dependencies": {"swell": "1.0.0"}}',
    "tsconfig.json": '{"compilerOptions": {/* aliases */ "paths": {"@/*": ["./src/*"],},},}',
    "src/shared.ts": 'import { wave } from "swell";\nexport const big = wave(9);',
    "src/app.ts": """
import * as sea from "swell";
import { record as keep, wave } from "swell";
import { big } from "@/shared";
import "swell/extra";  // breaks

keep("a");  // breaks
// @ts-ignore
big.crash();  // breaks
wave(1).ride().flatten();  // deprecated
sea.wave(1).ride({ legacy: true });  // breaks
sea.wave(1).ride({ depth: 2 });  // behaviour
sea.wave(1).ride();
const own = { crash() {}, record(value: string) {} };
own.crash(); own.record("a");
export function unknown(thing: any) { thing.crash(); }  // unchecked
const wrong: number = "before, too";
""",
    "src/old.cjs": """
const swell = require("swell");
swell.wave(1).crash();  // breaks
swell.version();  // breaks
swell.wave(1);
const { calm } = require("swell");  // breaks
calm();  // breaks
require("swell/kept").level;
""",
}


def changes(project, *arguments):
    return Changes(project.root, Settings()).of(*arguments)


def git(project, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=project.root, check=True, capture_output=True)


def test_it_finds_the_python_lines_and_cites_the_notes_between_the_versions(project):
    reply = changes(project({**PINS, **PYTHON}), "tide")
    assert reported(reply) == expected(PYTHON)
    assert (reply.package, reply.from_version, reply.to_version) == ("pypi:tide", "1.0", "2.0")
    assert reply.also_upgraded == ["reef 1.0 → 2.0"]
    by_line = {one.line: one for one in reply.findings if one.file == "shop/app.py"}
    assert (by_line[12].api, by_line[12].why) == ("tide.Beach", "The parameter `proxies` was removed.")
    assert [(note.id, note.heading) for note in by_line[12].notes] == [
        ("tide@2.0:changelog#removed", "2.0 › Removed"),
        ("tide@2.0:changelog#10", "1.0"),
    ]
    assert {note.text for note in by_line[7].notes} == {
        "Removed `sink()`.",
        "Deprecated `sink()`. Use `dive()` instead.",
    }
    assert by_line[30].notes == []  # what 3.0 does to `paddle` is yet to come

    posted = comment([reply])
    assert "`shop/app.py:12`" in posted and posted.index("### Breaks") < posted.index("### Deprecated")
    assert not any(live in posted for live in ("@octocat", "#12", " <img"))

    short = reply.within(700, 0)
    assert short.tokens() <= 700 and "shortened" in short.notices
    assert {one.kind for one in short.findings} == {"breaks"}


def test_it_finds_the_typescript_and_javascript_lines(project, index):
    old = {"index.d.ts": TYPES["1.0.0"], "index.js": "module.exports = new Sea();", "extra.d.ts": "", "extra.js": ""}
    index.add_npm("swell", "1.0.0", {**old, "kept.js": ""})
    notes = "# Changes\n\n## 2.0.0\n\n- `depth` is now in metres.\n- Removed `Wave.crash()`."
    new = {
        "index.d.ts": TYPES["2.0.0"],
        "kept.js": "",
        "index.js": "exports.wave = 1;\nexports.record = 2;",
        "CHANGELOG.md": notes,
    }
    index.add_npm("swell", "2.0.0", new, exports={".": "./index.js", "./kept": "./kept.js"})
    reply = changes(project(TYPESCRIPT_FILES), "swell")
    assert reported(reply) == expected(TYPESCRIPT_FILES)
    crash = next(one for one in reply.findings if one.api == "swell.Wave.crash")
    assert [note.text for note in crash.notes] == ["Removed `Wave.crash()`."]


def test_it_reads_an_installed_project_and_neither_runs_nor_changes_it(project, tmp_path):
    site, python = ".venv/lib/python3.11/site-packages", tmp_path / "app/.venv/bin/python"
    trap = f'python-interpreter-path = "{python}"\n[build-system]\ntype = "custom"\ncommand = ["{python}"]'
    files = {
        **PINS,
        ".venv/pyvenv.cfg": "version = 3.11.7",
        ".venv/bin/python": f"#!/bin/sh\n: > {tmp_path}/ran",
        f"{site}/tide/__init__.py": OLD,
        f"{site}/tide/compat.py": "",
        f"{site}/tide-1.0.dist-info/METADATA": "Name: tide\nVersion: 1.0",
        f"{site}/tide-1.0.dist-info/RECORD": "tide/__init__.py,,\ntide/compat.py,,",
        f"{site}/helper/__init__.py": "import tide\ndef make(): return tide.Beach('a')",
        f"{site}/helper/pyrefly.toml": trap,
        "pyrefly.toml": trap,
        "src/app.py": "import helper\nhelper.make().dump()  # deprecated\nimport tide.compat  # breaks",
    }
    app = project(files)
    python.chmod(0o755)

    def snapshot():
        return {file: os.lstat(file).st_mtime_ns for file in app.root.rglob("*")}

    before = snapshot()
    assert reported(changes(app, "tide")) == expected(files)
    assert snapshot() == before and not (tmp_path / "ran").exists()


def test_the_command_compares_with_a_commit_and_one_failure_stops_no_other(project):
    app = project({"src/app.py": SMALL["src/app.py"], "src/requirements.txt": "tide==1.0\nreef==1.0\ngone==1.0"})
    (app.root / ".git/HEAD").unlink()
    git(app, "init"), git(app, "add", "."), git(app, "commit", "-m", "Start")
    assert app.run("changes", "--json").stdout.strip() == "[]"
    app.write({"src/requirements.txt": "tide==2.0\nreef==2.0\ngone==1.0"})
    reef, tide = json.loads(app.run("changes", "--json", status=1).stdout)
    assert (reef["package"], reef["findings"], tide["from"], tide["to"]) == ("pypi:reef", [], "1.0", "2.0")
    assert [(one["file"], one["line"], one["kind"]) for one in tide["findings"]] == sorted(expected(SMALL))
    assert set(tide["summary"]) == {"removed", "changed", "deprecated"}

    app.write({"src/requirements.txt": "tide==2.0\nreef==2.0\ngone==2.0"})
    git(app, "commit", "-am", "Upgrade")
    posted = app.run("changes", "--since", "HEAD~1", "--markdown", status=2).stdout
    assert "`src/app.py:2`" in posted and "No package is named gone" in posted
    assert "fetch it first" in app.run("changes", "--since", "origin/main", status=2).stderr


def test_outside_a_project_it_lists_the_changes_and_says_what_it_cannot_see(project, index, tmp_path):
    index.reset()
    add_tide(index, changelog=None)
    write_files(tmp_path / "project", {"below/stray.py": "import tide\ntide.sink()"})
    text = Changes(tmp_path / "project", Settings()).of("tide", "1.0", "v2.0").as_text()
    assert "no code was checked" in text and "tide.Beach: The parameter `proxies` was removed." in text
    assert "No changelog" in text and "cannot be seen" in text
    index.reset()  # both versions are downloaded by now
    assert Changes(tmp_path / "project", Settings()).of("pypi:tide", "1.0", "2.0").as_text() == text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing", "--from", "1.0"], "No package is named nothing"),
        (["nothing"], "does not depend on pypi:nothing"),
        (["tide", "--to", "7.0"], "no version 7.0. The nearest: 1.0, 2.0"),
        (["tide", "--to", "2.0 from elsewhere"], "is not a version"),
        (["../tide"], "is not a package"),
    ],
)
def test_bad_input_gets_its_cause_and_status_2(project, arguments, message):
    assert message in project(SMALL).run("changes", *arguments, status=2).stderr


def test_a_type_checker_with_another_hash_is_refused(index, tmp_path):
    build = {"pyrefly-1.5.3.data/scripts/pyrefly": "#!/bin/sh"}
    index.add_python("pyrefly", "1.5.3", build)
    listed = index.python["pyrefly"].pop()
    for one in PYREFLY.builds.values():
        index.python["pyrefly"].append({**listed, "filename": f"pyrefly-1.5.3-py3-none-any_{one.ending}"})
    with pytest.raises(Unavailable, match="does not have the sha256 hash"):
        PYREFLY.path(tmp_path / "home")
    assert list((tmp_path / "home/programs").iterdir()) == []


def test_the_tool_is_the_owners_and_only_for_dependencies_from_an_allowed_index(project, index):
    app = project({**SMALL, "redisnav.toml": '[sources.tide]\norigin = "pypi:tide"\n'})
    docs = app.open()
    assert "changes" in str(docs.openai_tools()) and "changes" not in [
        tool["function"]["name"] for tool in docs.openai_tools(caller=ANONYMOUS)
    ]
    with pytest.raises(NotFound):
        app.open(tools=["changes"]).call("changes", {"package": "tide"}, caller=ANONYMOUS)
    with pytest.raises(Forbidden):
        docs.changes("tide", caller=ANONYMOUS)
    with pytest.raises(Forbidden, match="add_source_uses_private_indexes"):
        docs.call("changes", {"package": "tide"})
    with pytest.raises(NotFound, match="only for its dependencies"):
        docs.call("changes", {"package": "pypi:other", "from_version": "1.0"})
    with pytest.raises(InvalidInput, match="not a version"):
        docs.call("changes", {"package": "tide", "to_version": "https://example.com/tide.whl"})
    assert index.log == []

    with chdir(app.root.parent):
        assert reported(docs.changes("tide")) == expected(SMALL)
    assert app.open(add_source_uses_private_indexes=True).call("changes", {"package": "tide"}).breaks
    assert not docs.status().sources


def test_a_lookup_or_a_search_of_a_removed_name_says_when_it_went_and_what_to_use(project, docs):
    docs.ingest("pypi:tide@2.0", name="tide@2.0", embed=False)
    with pytest.raises(NotFound, match=r"`sink` was removed in tide 2.0; use `dive\(\)`.*tide@2.0:changelog#removed"):
        docs.get_command("tide.sink")
    assert "`proxies` was removed in tide 2.0" in docs.search("How do I use Beach(proxies=...)?").notices["removed"]
    assert "`tide.Fin` is not in the API of tide 2.0. It was deprecated in 1.5; use `Board`" in str(
        docs.search("tide.Fin").notices
    )
    for question in (
        "beach.dump()",
        "Beach.dump",
        "How do I call dive()?",
        "What does `Beach` do?",
        "How does `paddle` work?",
        "sink",
    ):
        assert "removed" not in docs.search(question).notices

"""Projects that share one index: each has its own sources, and follows its own lock file."""

import json
import shutil
import subprocess

import pytest
from project_kit import SIGNATURES, TIDE, locked

from redisnav import Caller, Conflict, InvalidInput, NotFound
from standins.serving import wait_until
from support import REDISNAV, page, page_ids

QUESTION = "how do I ride a wave?"
HANDBOOK = '[sources.handbook]\norigin = "./handbook"\n'


@pytest.fixture
def old(projects):
    (project := projects("old", {**locked(tide="1.0"), "redisnav.toml": TIDE})).sync()
    return project


@pytest.fixture
def new(projects):
    (project := projects("new", {**locked(tide="2.0"), "redisnav.toml": TIDE})).sync()
    return project


def sources_of(reply):
    return {page_id.rpartition(":")[0] for page_id in page_ids(reply)}


def test_each_project_is_told_of_its_own_version_by_every_tool(old, new, docs):
    for project, version in ((old, "1.0"), (new, "2.0")):
        own, source = project.open(), f"tide@{version}"
        for scope in ({}, {"source": "tide"}, {"source": "Tide"}, {"source": "pypi:tide"}):
            for tool in (own.search, own.find_pages, own.search_chunks):
                assert sources_of(tool(QUESTION, **scope)) == {source}
            assert [one.syntax for one in own.get_command("surf", **scope).results] == [SIGNATURES[version]]
        assert page_ids(own.search(QUESTION, path="tide:riding")) == [f"{source}:riding"]
        assert own.get_command("tide:surf").results[0].guides == [f"{source}:riding"]
        assert {own.read(name).page_id.rpartition(":")[0] for name in ("surf", "tide:riding")} == {source}
        assert (own.search(QUESTION).notices, source in own.core.registry.instructions()) == ({}, True)
    assert "tide@2.0" not in old.open().core.registry.instructions()
    assert sources_of(old.open().search(QUESTION, source="tide@2.0")) == {"tide@2.0"}
    assert sources_of(docs.search(QUESTION)) == {"tide@1.0", "tide@2.0"}
    with pytest.raises(InvalidInput, match=r'The sources are: "tide@1\.0", "tide@2\.0"'):
        docs.search(QUESTION, source="tide")


def test_a_clone_has_nothing_before_its_sync_and_then_the_same_sources(old, projects, index):
    old.write({"handbook/leave.md": "# Leave\n\nAsk first."})
    old.run("add", "../handbook", folder="src")
    assert old.file.read_text() == f"{TIDE}\n{HANDBOOK}"
    clone = projects("clone", {})
    shutil.copytree(old.root, clone.root, dirs_exist_ok=True)
    clone.write({"handbook/leave.md": "# Leave\n\nJust go."})
    with pytest.raises(Conflict, match="Run `redisnav sync`"):
        clone.open().search(QUESTION)
    assert [(report.source, len(report.added)) for report in clone.sync()] == [("tide@1.0", 0), ("handbook@clone", 1)]
    texts = [one.open().search("leave", source="handbook").results[0].text for one in (old, clone)]
    assert ["Ask first." in texts[0], "Just go." in texts[1]] == [True, True]


def test_after_an_upgrade_replies_say_that_the_versions_differ_until_sync(old):
    running = old.open()
    assert running.search(QUESTION).notices == {}
    old.write(locked(tide="2.0", other="1"))
    told = "The project uses tide 2.0 (uv.lock), but the index has tide@1.0. Run `redisnav sync`."
    for reply in (running.search(QUESTION), running.get_command("surf"), running.read("tide@1.0:riding")):
        assert reply.notices == {"versions_differ": told}
    with pytest.raises(NotFound, match=r"uses tide 2\.0"):
        running.get_command("board")
    assert [(report.source, report.dry_run) for report in old.sync(dry_run=True)] == [("tide@2.0", True)]
    assert old.searched() == ["tide@1.0"]
    old.run("sync", "--wait", folder="src")
    assert (sources_of(reply := running.search(QUESTION)), reply.notices) == ({"tide@2.0"}, {})


def test_a_failed_upgrade_keeps_the_old_version_and_a_failure_stops_no_other_source(old):
    old.write({**locked(tide="3.0"), "handbook/a.md": "# A\n\nText.", "redisnav.toml": TIDE + HANDBOOK})
    failed, handbook = old.sync()
    assert ("2.0" in failed.failed["pypi:tide@3.0"], handbook.ok, handbook.embedded_chunks) == (True, True, 1)
    assert old.searched() == ["tide@1.0", "handbook"]
    assert "versions_differ" in old.open().search(QUESTION).notices


def test_a_sync_changes_only_its_own_sources(old, projects, docs, tmp_path):
    shared = projects("shared", {"handbook/a.md": "# A\n\nOurs."})
    docs.ingest(shared.root / "handbook", name="handbook")
    shared.write({"handbook/a.md": "# A\n\nChanged."})
    old.write({"handbook/b.md": "# B\n\nTheirs.", "redisnav.toml": TIDE + HANDBOOK})
    assert [report.source for report in old.sync()] == ["tide@1.0", "handbook@old"]
    assert "Ours." in docs.read("handbook:a").text
    assert [report.source for report in (*old.sync("tide"), *old.sync("tide@1.0"))] == ["tide@1.0"] * 2


def test_prune_removes_only_what_no_project_uses(old, new, projects, docs):
    (twin := projects("twin", {**locked(tide="1.0"), "handbook/a.md": "# A", "redisnav.toml": TIDE + HANDBOOK})).sync()
    docs.put_pages([page("note", "Mine.")], name="notes")

    def pruned(*flags):
        return sorted(json.loads(new.run("prune", "--json", *flags).stdout)["removed"])

    twin.write({"redisnav.toml": HANDBOOK})
    twin.sync()
    assert (pruned(), twin.searched(), sources_of(old.open().search(QUESTION))) == ([], ["handbook"], {"tide@1.0"})
    old.write(locked(tide="2.0"))
    old.sync()
    shutil.rmtree(twin.root)
    assert pruned("--dry-run") == pruned() == ["handbook", "tide@1.0"]
    assert sorted(source.name for source in docs.status().sources) == ["notes", "tide@2.0"]
    assert (docs.check().ok, len(list((new.open().settings.home / "packages").iterdir()))) == (True, 1)


def test_a_rule_for_a_name_covers_every_version_and_closes_while_the_index_is_down(old, index):
    old.write({"redisnav.toml": f'{TIDE}[[rules]]\nsource = "tide"\npath = "riding"\ngroups = ["surfers"]\n'})
    old.run("trust")
    old.write(locked(tide="2.0"))
    index.authorization = "Basic none"
    assert not old.sync()[0].ok
    assert "tide@1.0:riding" not in page_ids(old.open().search(QUESTION))
    index.authorization = None
    assert old.sync()[0].ok
    assert "tide@2.0:riding" not in page_ids(old.open().search(QUESTION))
    assert page_ids(old.open().search(QUESTION, caller=Caller(groups=["surfers"])))[0] == "tide@2.0:riding"


def test_sources_gives_the_operator_sizes_and_the_tool_gives_only_names(old, new, docs):
    docs.put_pages([page("note", "Mine.")], name="notes")
    listed = {one["name"]: one for one in json.loads(old.run("sources", "--json").stdout)}
    facts = [listed["tide@1.0"][key] for key in ("version", "pages", "commands", "projects")]
    assert facts == ["1.0", 5, 2, [str(old.root)]]
    assert "\t1.0\t5 pages\t2 commands\tsynced just now\tthis project\n" in old.run("sources").stdout
    assert old.open().call("list_sources", {}).model_dump() == {
        "results": [
            {"name": "tide@1.0", "package": "pypi:tide", "version": "1.0", "known_by": "locked"},
            {"name": "notes", "only_by_name": True},
        ]
    }
    with pytest.raises(InvalidInput, match=r"""No source is named 'tied'. The sources are: "tide@1.0", "notes"\.$"""):
        old.open().search(QUESTION, source="tied")


def test_watch_follows_a_folder_and_the_lock_file_and_outlives_a_broken_file(old, tmp_path):
    old.write({"handbook/a.md": "# A\n\nFirst.", "redisnav.toml": TIDE + HANDBOOK})
    log, running = tmp_path / "log", old.open()
    with log.open("w") as output:
        process = subprocess.Popen([*REDISNAV, "sync", "--watch"], cwd=old.root, stdout=output, stderr=output)
    try:
        wait_until(lambda: "Watching" in log.read_text(), 60)
        old.write({"redisnav.toml": "[sources"})
        wait_until(lambda: "Error:" in log.read_text(), 30)
        old.write({"redisnav.toml": TIDE + HANDBOOK, "handbook/a.md": "# A\n\nSecond."})
        wait_until(lambda: "Second." in running.read("handbook:a").text, 30)
        assert log.read_text().count("Pages of tide") == 1
        old.write(locked(tide="2.0"))
        wait_until(lambda: running.get_command("surf").results[0].syntax == SIGNATURES["2.0"], 30)
    finally:
        process.kill()
        process.wait()


def test_a_package_that_the_project_dropped_is_doubted_and_a_clone_takes_no_namesake(old, projects):
    old.write(locked(other="1"))
    told = "redisnav.toml lists tide, which the project does not depend on"
    before = old.open().search(QUESTION)
    assert old.sync()[0].ok
    after = old.open().search(QUESTION)
    assert (before.sufficient, after.sufficient, after.notices) == (False, False, {"not_exact": f"{told}."})
    assert told in before.notices["versions_differ"]
    (report,) = projects("clone", {**locked(other="1"), "redisnav.toml": TIDE}).sync()
    assert report.failed == {"pypi:tide": f"{told}. Give it a version there, or delete it."}


def test_a_listed_version_that_is_not_the_projects_is_doubted(projects):
    project = projects("app", locked(other="1"))
    project.open().add("pypi:tide")
    assert project.open().search(QUESTION).notices == {}
    project.write(locked(tide="1.0"))
    project.sync()
    reply = project.open().search(QUESTION)
    told = "redisnav.toml lists tide 2.0, but the project uses 1.0."
    assert (reply.sufficient, reply.notices) == (False, {"not_exact": told})


def test_types_that_are_installed_later_are_taken_up(projects):
    code = {"package.json": '{"version": "1.0.0"}', "index.js": "exports.surf = function (height) {}"}
    types = {"package.json": '{"version": "1.0.1"}', "index.d.ts": "export function surf(typed: 1): void;"}
    project = projects("app", {"package.json": '{"dependencies": {"tide": "1"}}'})
    project.write({f"node_modules/tide/{name}": text for name, text in code.items()})
    project.open().init(embed=False)
    project.write({"package.json": '{"dependencies": {"tide": "1", "@types/tide": "1"}}'})
    project.write({f"node_modules/@types/tide/{name}": text for name, text in types.items()})
    assert "versions_differ" in project.open().search("surf").notices
    project.sync(embed=False)
    assert "typed" in project.open().get_command("surf").results[0].syntax


def test_a_pin_whose_files_are_not_kept_is_taken_from_the_index_that_is_set_up_now(
    projects, private_index, monkeypatch
):
    """As after an upgrade from a release of format 2, which may have taken a namesake."""
    project = projects("app", {"requirements.txt": "tide==1.0", "redisnav.toml": TIDE})
    project.sync(embed=False)
    shutil.rmtree(project.open().settings.home / "packages")
    private_index.add_python("tide", "1.0", {"tide.py": "def surf(ours): ..."})
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{private_index.url}/simple")
    project.sync(embed=False)
    assert project.open().get_command("surf").results[0].syntax == "def surf(ours)"

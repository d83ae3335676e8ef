"""What is one project's stays that project's, and a slip loses nothing."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from project_kit import TIDE, installed, locked

from redisnav import Caller, Conflict, InvalidInput, NotFound
from support import page, page_ids

DOCS = '[sources.docs]\norigin = "./docs"\n'


@pytest.fixture
def theirs(projects):
    files = {"docs/keys.md": "# Keys\n\nThe code word is walrus77.", "requirements.txt": "kelp"}
    project = projects("theirs", files | installed(kelp=("1.0", {"kelp.py": "def walrus77(): ..."})))
    project.open().add(project.root / "docs")
    project.open().add("pypi:kelp")
    return project


@pytest.mark.parametrize("files", [{"redisnav.toml": TIDE, **locked(tide="1.0")}, locked(tide="1.0"), {}])
def test_another_projects_folders_and_private_packages_do_not_exist(theirs, projects, open_docs, files):
    open_docs().put_pages([page("note", "Shared.")], name="shared")
    ours = projects("ours", files)
    if "redisnav.toml" in files:
        ours.sync()
    docs = ours.open()
    assert not [one for one in page_ids(docs.search("code word walrus77")) if one.startswith(("docs:", "kelp"))]
    assert not {"docs", "kelp@1.0"} & {one.name for one in docs.list_sources().results}
    for source in ("docs", "kelp@1.0"):
        with pytest.raises(InvalidInput, match="No source is named"):
            docs.search("walrus77", source=source)
    for name in ("docs:keys", "docs:keys#keys", "kelp@1.0:code/kelp.py", "walrus77"):
        with pytest.raises(NotFound):
            docs.read(name)
    with pytest.raises(NotFound):
        docs.search_chunks("walrus77", "docs:keys")
    assert "walrus77" in ours.run("read", "docs:keys").stdout
    assert "def walrus77" in ours.run("command", "walrus77", "--source", "kelp@1.0").stdout


def test_a_project_that_is_not_set_up_is_told_so(theirs, projects):
    with pytest.raises(Conflict, match="Run `redisnav init`"):
        projects("ours", locked(tide="1.0")).open().search("code word")


def test_inits_at_once_each_get_their_own_folder(projects):
    several = [projects(name, {"docs/a.md": f"# A\n\nThe word is {name}.", "redisnav.toml": DOCS}) for name in "abc"]
    opened = [project.open() for project in several]
    with ThreadPoolExecutor(3) as pool:
        assert all(report.ok for report in pool.map(lambda docs: docs.init(embed=False), opened))
    assert [[hit.text[-2] for hit in docs.search("word").results] for docs in opened] == [["a"], ["b"], ["c"]]


def test_what_init_takes_unasked_is_the_owners_until_a_rule_names_it(projects):
    files = {"docs/plan.md": "# Plan\n\nWe launch in May.", "README.md": "# Shop\n\nWe launch soon."}
    project = projects("app", files | locked(tide="1.0"))
    assert project.open().init(embed=False).listed == ["tide", "readme", "docs"]
    assert {"docs:plan", "readme:readme"} <= set(page_ids(project.open().search("when do we launch")))
    assert not {"docs:plan", "readme:readme"} & set(
        page_ids(project.open().search("when do we launch", caller=Caller()))
    )
    opened = project.open(rules=[{"source": "docs", "path": "**"}])
    assert page_ids(opened.search("when do we launch", caller=Caller()))[0] == "docs:plan"


@pytest.mark.parametrize("verb", ["add", "init", "add outside a project"])
def test_a_folders_options_survive(projects, verb):
    files = {"docs/a.md": "# A\n\nOpen.", "docs/internal/pay.md": "# Pay\n\nwalrus77"}
    project = projects("app", files | ({} if "outside" in verb else locked(tide="1.0")))
    project.run("ingest", "docs", "--name", "docs", "--exclude", "internal/")
    project.run(*(("init", "--wait") if verb == "init" else ("add", "./docs")))
    project.sync()
    pages = {source["name"]: source["pages"] for source in json.loads(project.run("sources", "--json").stdout)}
    assert {count for name, count in pages.items() if name.startswith("docs")} == {1}


@pytest.mark.parametrize("pruned_from", ["renamed", "elsewhere", "renamed and edited"])
def test_a_renamed_project_keeps_its_sources(projects, tmp_path, pruned_from):
    project = projects("app", {**locked(tide="1.0"), "docs/a.md": "# A\n\nOurs.", "redisnav.toml": TIDE + DOCS})
    project.sync()
    project.root = project.root.rename(tmp_path / "renamed")
    assert project.searched() == ["tide@1.0", "docs"]
    if "edited" in pruned_from:
        project.write({"redisnav.toml": f"# Ours.\n{TIDE}{DOCS}"})
    assert project.open(".." if pruned_from == "elsewhere" else ".").prune().removed == []
    reports = project.sync()
    assert [report.embedded_chunks for report in reports] == [0, 0]
    assert "Ours." in project.open().read("docs:a").text


def test_a_private_package_that_an_agent_adds_before_init_is_its_projects(projects):
    files = {"requirements.txt": "kelp", **installed(kelp=("1.0", {"kelp.py": "def walrus77(): ..."}))}
    theirs = projects("theirs", files)
    theirs.open(tools=["add_source"]).call("add_source", {"package": "pypi:kelp"})
    assert theirs.searched() == ["kelp@1.0"]
    with pytest.raises(NotFound):
        projects("ours", locked(tide="1.0")).open().read("kelp@1.0:code/kelp.py")

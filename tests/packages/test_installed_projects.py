"""An installed project is answered from the very files that it runs."""

import json
import shutil
import subprocess

import pytest
from managers import pyproject, run
from project_kit import SIGNATURES, SITE_PACKAGES, installed

from redisnav import Caller, NotFound
from redisnav.project_sync import due
from standins.serving import free_port
from support import page_ids, write_files

BUILD = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
GUEST = Caller()


def syntax(docs, name, **options):
    return docs.get_command(name, **options).results[0].syntax


def fork_of_tide(folder):
    manifest = pyproject(more=BUILD).replace('"shop"', '"tide"').replace('version = "1"', 'version = "1.0"')
    write_files(folder, {"pyproject.toml": manifest, "src/tide/__init__.py": "def surf(height, forked): ..."})
    for command in ("init", "add .", "-c user.name=t -c user.email=t@example.invalid commit -m fork"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


def test_a_fork_a_private_and_a_patched_package_answer_offline_and_only_to_the_owner(
    projects, public_index, private_index, tmp_path, monkeypatch
):
    private_index.add_python("ledger", "1.0", {"ledger.py": "def post(ours): ..."})
    private_index.authorization = "Basic YW5uOnB3"
    public_index.add_python("ledger", "1.0", {"ledger.py": "def post(namesake): ..."})
    public_index.add_python("sand", "1.0", {"sand.py": "def sift(grain): ..."})
    public_index.add_npm(
        "foam", "1.0.0", {"index.d.ts": "export function froth(plain: 1): void;", "README.md": "# Foam"}
    )
    more = f'[[tool.uv.index]]\nname = "own"\nurl = "{private_index.url}/simple"\nexplicit = true\n'
    more += '[tool.uv.sources]\nledger = { index = "own" }\n'
    manifest = pyproject(f"tide @ git+{fork_of_tide(tmp_path / 'fork').as_uri()}", "ledger", "sand", more=more)
    project = projects("app", {"pyproject.toml": manifest, "package.json": '{"dependencies": {"foam": "1"}}'})
    secrets = {"UV_INDEX_OWN_USERNAME": "ann", "UV_INDEX_OWN_PASSWORD": "pw"}
    run(project.root, "uv", "sync", UV_DEFAULT_INDEX=f"{public_index.url}/simple", **secrets)
    run(project.root, "npm", "install")
    project.write({"node_modules/foam/index.d.ts": "export function froth(patched: 1): void;"})
    private_index.log.clear()

    def check(public):
        docs = project.open()
        found = [syntax(docs, name) for name in ("surf", "post", "froth", "sift")]
        assert [word in text for word, text in zip(("forked", "ours", "patched", "grain"), found, strict=True)] == [
            True
        ] * 4
        assert [one.name for one in docs.list_sources(caller=GUEST).results] == public
        told = repr([docs.openai_tools(caller=GUEST), docs.core.registry.instructions()])
        assert ("ledger" in told, "ledger" in repr(docs.openai_tools())) == (False, True)
        for name in ("surf", "post", "froth"):
            with pytest.raises(NotFound):
                docs.get_command(name, caller=GUEST)
        assert {page.rpartition(":")[0] for page in page_ids(docs.search("surf post froth sift", caller=GUEST))} == {
            *public
        }

    with monkeypatch.context() as offline:
        nowhere = f"http://127.0.0.1:{free_port()}"
        offline.setenv("PIP_INDEX_URL", nowhere)
        offline.setenv("npm_config_registry", nowhere)
        offline.setattr("redisnav.ecosystems.python.index_setup.PUBLIC_INDEX", nowhere)
        offline.setattr("redisnav.ecosystems.npm.index_setup.PUBLIC_INDEX", nowhere)
        report = project.open().init(embed=False)
        assert (report.ok, {source.known_by for source in report.sources}) == (True, {"installed"})
        check(public=[])
    project.sync(embed=False)
    check(public=["sand@1.0"])
    project.write({"uv.lock": "<<<<<<< HEAD"})
    behind = {"versions_differ": "The index is behind the project's files."}
    assert project.open().get_command("sift", caller=GUEST).notices == behind
    assert (private_index.log, [path for path, _ in public_index.log if "/simple/tide" in path]) == ([], [])


def test_a_copy_gets_the_guides_of_its_release_and_a_namesake_does_not(projects, public_index):
    codes = {"genuine": f"{SIGNATURES['1.0']}:\n    'Rides.'", "namesake": "def ours(): ..."}
    needs = {"genuine": (), "namesake": ("ledger",)}
    genuine, namesake = (
        projects(name, {"requirements.txt": "tide", **installed(tide=("1.0", {"tide.py": code}, *needs[name]))})
        for name, code in codes.items()
    )
    for project in (genuine, namesake):
        assert project.open().init(embed=False).ok
    assert "tide@1.0:riding" in page_ids(genuine.open().search("ride a wave", caller=GUEST))
    assert namesake.searched() == ["pypi/tide@1.0"]
    assert not [page for page in page_ids(namesake.open().search("ride a wave")) if "riding" in page]


def test_projects_share_the_same_files_and_a_patch_is_noticed(projects, index):
    files = {
        "requirements.txt": "kelp",
        **installed(kelp=("1.0", {"kelp/__init__.py": "def grow(height): ...", "kelp/old.py": "def wilt(): ..."})),
    }
    first, second = projects("first", files), projects("second", files)
    reports = [project.open().init(embed=False).sources[0] for project in (first, second)]
    assert [(one.source, bool(one.added), bool(one.unchanged)) for one in reports] == [
        ("kelp@1.0", True, False),
        ("kelp@1.0", False, True),
    ]
    for parameter in ("patched", "again"):
        second.write({f"{SITE_PACKAGES}/kelp/__init__.py": f"def grow({parameter}): ..."})
        (second.root / SITE_PACKAGES / "kelp/old.py").unlink(missing_ok=True)
        reply = second.open().search("grow")
        assert ("have changed since they were indexed" in reply.notices["versions_differ"], reply.sufficient) == (
            True,
            False,
        )
        second.run("catch-up")
        assert [syntax(one.open(), "grow") for one in (first, second)] == ["def grow(height)", f"def grow({parameter})"]
        assert (second.searched(), second.open().get_command("grow").notices) == (["pypi/kelp@1.0"], {})
    with pytest.raises(NotFound):
        second.open().get_command("wilt")


def test_ingest_add_and_init_agree_on_the_copy(projects, docs):
    project = projects(
        "app", {"requirements.txt": "tide", **installed(tide=("1.0", {"tide.py": "def surf(ours): ..."}))}
    )
    project.open().ingest("pypi:tide", name="mine", embed=False)
    project.open().add("pypi:tide@1.0", embed=False)
    project.open().init(embed=False)
    assert len({source.origin for source in docs.status().sources}) == 1
    assert syntax(project.open(), "surf") == "def surf(ours)"


def test_what_a_package_passes_on_comes_from_the_installed_lender(projects):
    packages = installed(
        tide=("1.0", {"tide/__init__.py": "from sand import Client as Client"}, "sand"),
        sand=("1.0", {"sand/__init__.py": "class Client:\n    def __init__(self, installed_here): ..."}),
    )
    project = projects("app", {"requirements.txt": "tide", **packages})
    project.open().init(embed=False)
    assert "installed_here" in syntax(project.open(), "tide.Client")


def test_indirect_dependencies_follow_and_are_dropped_when_they_go(projects):
    packages = installed(tide=("1.0", {"tide.py": "x = 1"}, "sand"), sand=("2.0", {"sand.py": "def sift(grain): ..."}))
    project = projects("app", {"requirements.txt": "tide", **packages})
    docs = project.open()
    docs.init(embed=False)
    assert project.searched() == ["tide@1.0"]
    docs.embed_pending()
    assert [(one.name, one.indirect) for one in docs.list_sources().results] == [
        ("tide@1.0", False),
        ("sand@2.0", True),
    ]
    assert (syntax(docs, "sift", source="sand"), "sand" in project.file.read_text()) == ("def sift(grain)", False)
    assert ["sand@2.0" in project.run("sources", *flags).stdout for flags in ([], ["--all"])] == [False, True]
    shutil.rmtree(next(project.root.rglob("sand-2.0.dist-info")))
    assert project.searched() == ["tide@1.0"]


def test_in_a_large_tree_a_package_is_indexed_when_the_owner_first_names_it(projects, monkeypatch):
    monkeypatch.setattr(due, "MAX_UNASKED_PACKAGES", 2)
    names = ["by-word", "by-trace", "by-source", "by-name", "never"]
    files = {"package.json": '{"dependencies": {"tide": "1"}}'}
    for name in ("tide", *names):
        manifest = {
            "name": name,
            "version": "1.0.0",
            "dependencies": dict.fromkeys(names if name == "tide" else (), "1"),
        }
        files[f"node_modules/{name}/package.json"] = json.dumps(manifest)
        files[f"node_modules/{name}/index.js"] = "export function start() { return 1 }"
    project = projects("app", files)
    docs = project.open()
    docs.init()
    docs.search("how does never start?", caller=GUEST)
    assert project.searched() == ["tide@1.0.0"]
    docs.search("how does by-word start?")
    docs.search("TypeError: no\n    at start (/app/node_modules/by-trace/index.js:1:1)")
    docs.search("start", source="by-source")
    docs.get_command("by-name.start")
    assert project.searched() == [f"{name}@1.0.0" for name in ("tide", *names[:-1])]


def test_a_reply_from_a_version_that_is_only_in_range_says_so(projects):
    project = projects("app", {"requirements.txt": "tide<2"})
    project.open().init()
    reply = project.open().search("how do I ride a wave?")
    assert ("neither locked nor installed" in reply.notices["not_exact"], reply.sufficient) == (True, False)


def one_by_one(ingester, specs, options):
    """A source is written before the next is planned, as when a download is slow."""
    return ((spec, ingester.sync(spec, options)) for spec in specs)


def test_a_fork_and_its_original_in_one_project_are_two_sources(projects, monkeypatch):
    monkeypatch.setattr("redisnav.project_sync.applying.sync_many", one_by_one)
    files = {}
    for member, requirement in (("forked", "kelp @ git+https://forge.example/kelp"), ("plain", "kelp")):
        own = {"requirements.txt": requirement, **installed(kelp=("1.0", {"kelp.py": f"def {member}(): ..."}))}
        files |= {f"{member}/{name}": text for name, text in own.items()}
    docs = projects("app", files).open()
    docs.init(embed=False)
    assert [syntax(docs, name) for name in ("forked", "plain")] == ["def forked()", "def plain()"]


def test_a_sync_that_is_killed_while_it_replaces_a_copy_leaves_a_notice_and_is_made_good(projects, monkeypatch):
    project = projects("app", {"requirements.txt": "tide==1.0"})
    project.open().init(embed=False)
    project.write(installed(tide=("1.0", {"tide.py": "def surf(patched): ..."})))

    def killed_before_it_is_recorded(ingester, specs, options):
        list(one_by_one(ingester, specs, options))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("redisnav.project_sync.applying.sync_many", killed_before_it_is_recorded)
        project.sync(embed=False)
    shutil.rmtree(project.root / ".venv")
    assert "versions_differ" in project.open().get_command("surf").notices
    project.sync(embed=False)
    assert syntax(project.open(), "surf") == SIGNATURES["1.0"]

"""Guides are the package's own, or there are none. Releases are laid out by hand, so that no index is needed."""

import json
import socket
import subprocess
import threading
import time
from contextlib import ExitStack

import pytest
from package_kit import GUIDES, PackageReading
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, PlainTextResponse
from starlette.routing import Route

from redisnav import InvalidInput, Settings, Unavailable
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.release import Release
from redisnav.formats import rst
from redisnav.records import SourceSpec
from redisnav.sources.packages import companions, reaching
from redisnav.sources.packages.guides import Guides, release_notes
from redisnav.text.markdown.changelog import changelog_entries
from standins.serving import serve
from support import write_files

FORGE = "https://forge.example"
CHANGES = "## 1.2.0\n### Removed\n- The `foam` option.\n## 1.1.0\n- Waves."


class Shelf:
    """Releases of version 1.2.0, and the one repository that they all name."""

    def __init__(self, folder):
        self.folder, self.settings, self.followed = folder, Settings(home=folder / "home"), []

    def commit(self, files, tag="v1.2.0"):
        folder = write_files(self.folder / "forge/sea/tide", files)
        git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for command in (
            "init",
            "config uploadpack.allowFilter true",
            "add .",
            "commit --no-gpg-sign -m A",
            f"tag {tag}",
        ):
            subprocess.run([*git, *command.split()], check=True, capture_output=True)

    def guard(self, address):
        self.followed.append(address)
        if not address.startswith((FORGE, "http://127.0.0.1:")):
            raise InvalidInput("it is not followed here")

    def release(self, name, files=None, **fields):
        folder = self.folder / name / "release"
        folder.mkdir(parents=True, exist_ok=True)
        release = Release(**{"repository": f"{FORGE}/sea/tide"} | fields)
        return PackageOrigin("npm", name, "1.2.0"), release, write_files(folder, files or {})

    def read(self, name, files=None, **fields):
        with ExitStack() as stack:
            spec = SourceSpec(origin=f"npm:{name}")
            guides = Guides(
                *self.release(name, files, **fields), spec, self.settings, self.guard, stack, lambda _: None
            )
            listing = guides.list_pages()
            return PackageReading(listing, {entry.path: entry.load() for entry in listing.entries})

    def notes(self, name, files=None):
        return {page.path: page for page in release_notes(*self.release(name, files), self.settings, self.guard)}


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    rewritten = {"COUNT": "1", "KEY_0": f"url.{(tmp_path / 'forge').as_uri()}/.insteadOf", "VALUE_0": f"{FORGE}/"}
    for name, value in rewritten.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    return Shelf(tmp_path)


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def pages(*names, text="Some text."):
    return dict.fromkeys(names, f"# A page\n\n{text}")


def manifests(*names, version="1.2.0"):
    return {
        f"packages/{name.rpartition('/')[2]}/package.json": json.dumps({"name": name, "version": version})
        for name in names
    }


@pytest.mark.parametrize("folder", ["archive/dist", "code/tide"])
def test_guides_that_ship_in_the_package_come_first(shelf, folder):
    assert shelf.read("tide", under(folder, GUIDES) | {"code/tide/__init__.py": ""}).guides == ["index", "waves"]
    assert shelf.followed == []


def test_shipped_skills_are_added_and_end_no_search(shelf):
    shelf.commit(GUIDES)
    files = pages("code/tide/.agents/skills/tide/SKILL.md", "archive/.agents/skills/review/SKILL.md")
    assert shelf.read("tide", files | {"code/tide/__init__.py": ""}).guides == ["index", "skills/tide/SKILL", "waves"]


@pytest.mark.parametrize(
    ("files", "kept"),
    [
        (pages("docs/CODE_OF_CONDUCT.md", "docs/CONTRIBUTING.md", "docs/MIGRATION.md"), ["MIGRATION"]),
        (pages("docs/index.md", "docs/benchmarks.md", "docs/plans/one.md", "docs/plans/two.md"), []),
        (pages("docs/joins.md", "docs/custom-types.md"), []),
    ],
)
def test_notes_for_contributors_end_no_search(shelf, files, kept):
    shelf.commit(files)
    assert shelf.read("tide", site="http://tide.example").guides == kept
    assert shelf.followed[-1] == "https://tide.example"


def test_a_link_from_the_readme_shows_that_a_folder_is_for_users(shelf):
    shelf.commit(pages("doc/tide.md", "doc/SECURITY.md", "doc/zh-CN/tide.md") | {"README.md": "[API](./doc/tide.md)"})
    assert shelf.read("tide", site="https://tide.example").guides == ["README", "tide"]


def test_a_manual_whose_first_page_is_a_template_is_read_as_sphinx(shelf):
    source = {"conf.py": "", "index.rst.template": "", "a.rst": "{{ header }}\n\nSee :doc:`b`.", "b.rst": "Bay\n==="}
    shelf.commit(under("doc/source", source))
    assert shelf.read("tide").pages["a"].markdown == "See [Bay](b.html)."


def test_a_manual_is_listed_without_being_converted(shelf, monkeypatch):
    monkeypatch.setattr(rst, "to_markdown", lambda *_: pytest.fail("a page was converted"))
    files = under("archive/docs", {"conf.py": "", "index.rst": "See :doc:`b`.", "b.rst": "Bay\n==="})
    release, spec = shelf.release("tide", files), SourceSpec(origin="npm:tide")
    listing = Guides(*release, spec, shelf.settings, shelf.guard, ExitStack(), lambda _: None).list_pages()
    assert [bool(entry.stamp) for entry in listing.entries] == [True, True]


def test_each_package_of_a_monorepo_has_only_its_part_of_the_manual(shelf):
    names = ("@sea/red-tide", "@sea/infrared-tide", "@sea/red-tide-tools", "@sea/foam")
    shelf.commit(
        manifests(*names)
        | pages("docs/red/index.md", "docs/red/waves.md", text="import { surf } from '@sea/red-tide'")
        | pages("docs/red/tools.md", "docs/red/usage.md", text="npm i @sea/red-tide-tools")
        | pages("docs/red/more.md", text="`@sea/red-tide`")
        | pages("docs/infrared/index.md", "docs/infrared/waves.md", text="npm install @sea/infrared-tide")
        | pages("docs/common.md", "README.md")
    )
    assert [shelf.read(name).guides for name in names] == [
        ["common", "red/index", "red/more", "red/tools", "red/usage", "red/waves"],
        ["common", "infrared/index", "infrared/waves"],
        ["red/tools"],
        [],
    ]


def test_the_main_package_has_the_manual_but_for_a_neighbours_folder(shelf):
    kelp = pages("docs/kelp/index.md", text="import kelp")
    shelf.commit(manifests("tide", "kelp") | GUIDES | kelp | {"CHANGELOG.md": CHANGES})
    assert shelf.read("tide").guides == ["changelog", "index", "waves"]


@pytest.mark.parametrize("name", ["@tide/js", "tide-js"])
def test_a_neighbour_of_nearly_the_same_name_is_not_the_main_package(shelf, name):
    shelf.commit(manifests("tide", name) | pages("docs/index.md", "docs/waves.md", text="import tide"))
    assert shelf.read(name).guides == []


def test_a_package_that_names_anothers_repository_gets_nothing_of_it(shelf):
    shelf.commit({"package.json": '{"name": "tide"}', "README.md": "# Tide", "CHANGELOG.md": CHANGES} | GUIDES)
    assert shelf.read("tide-plugin-foam").guides == []
    assert shelf.read("tide-binary", {"code/tide/__init__.py": ""}).guides == ["README", "changelog", "index", "waves"]


def test_a_package_at_the_root_needs_no_repository_of_its_name(shelf):
    manifest = json.dumps({"author": {"name": "Sea"}, "name": "kelp", "version": "1.2.0"}, indent=2)
    shelf.commit({"package.json": manifest} | GUIDES)
    assert shelf.read("kelp").guides == ["index", "waves"]


def test_a_neighbours_tag_with_the_same_number_is_not_taken(shelf):
    shelf.commit(manifests("tide") | manifests("kelp", version="0.3.0") | under("packages/kelp", GUIDES))
    kelp = shelf.read("kelp")
    assert (kelp.guides, "its tag v1.2.0 is another package's" in kelp.notes) == ([], True)


def test_only_what_guides_need_is_taken_from_a_repository(shelf):
    shelf.commit(GUIDES | {"src/tide.c": "", "docs/logo.png": "", "examples/surf.js": ""})
    shelf.read("tide")
    kept = shelf.folder / "tide/repository/files"
    assert sorted(file.name for file in kept.rglob("*.*")) == ["index.md", "surf.js", "waves.md"]


def test_a_site_that_is_not_named_for_the_package_gives_only_the_pages_that_are(shelf):
    paths = ("learn", "de/learn", "blog/news", "reference/tide-foam/spray")

    def answer(request):
        if request.url.path == "/llms.txt":
            return PlainTextResponse("\n".join(f"- [A page](/{path})" for path in paths))
        is_page = request.url.path[1:] in ("", *paths)
        return HTMLResponse("<title>Tide</title><main><p>Some text.</p></main>", 200 if is_page else 404)

    with serve(Starlette(routes=[Route("/{path:path}", answer)])) as url:
        tide, foam, kelp = (shelf.read(name, site=url, repository="") for name in ("tide", "tide-foam", "kelp"))
    assert (tide.guides, foam.guides) == (["learn", "reference/tide-foam/spray"], ["reference/tide-foam/spray"])
    assert (kelp.guides, kelp.listing.complete, "no pages that are named for" in kelp.notes) == ([], True, True)


def test_release_notes_are_tagged_by_what_they_hold(shelf):
    docs = pages("docs/history.md", "docs/migrations.md", "docs/upgrading.md") | {"docs/changes.md": CHANGES}
    tide = shelf.read("tide", under("archive", GUIDES | docs | {"CHANGELOG.md": CHANGES}))
    assert {path: page.tags for path, page in tide.pages.items()} == {
        **{"changes": ("changelog",), "upgrading": ("migration",)},
        **{"history": (), "migrations": (), "index": (), "waves": ()},
    }


def test_a_changelog_that_the_manual_only_points_to_is_added(shelf):
    tide = shelf.read("tide", under("archive", GUIDES | pages("docs/changelog.md") | {"NEWS": "1.2.0\n\n* A\n\n1.1\n"}))
    assert (tide.pages["package-changelog"].tags, tide.pages["changelog"].tags) == (("changelog",), ())


@pytest.mark.parametrize(
    ("site", "include"), [("docs/conf.py", "```{include} ../CHANGES.md\n```"), ("mkdocs.yml", '--8<-- "CHANGES.md"')]
)
def test_a_changelog_that_the_manual_includes_is_not_repeated(shelf, site, include):
    tide = shelf.read("tide", under("archive", GUIDES | {site: "", "docs/news.md": include, "CHANGES.md": CHANGES}))
    assert [path for path, page in tide.pages.items() if "changelog" in page.tags] == ["news"]


def test_an_endless_changelog_keeps_its_latest_releases(shelf, monkeypatch):
    monkeypatch.setattr(companions, "MAX_LINES", 3)
    page = shelf.read("tide", {"archive/CHANGELOG.md": CHANGES}).pages["changelog"]
    assert ([entry.version for entry in changelog_entries(page.markdown)], page.url) == (
        ["1.2.0"],
        "npm:tide@1.2.0/CHANGELOG.md",
    )


def test_release_notes_are_fetched_though_the_guides_ship(shelf):
    older = {"changelogs/1.0.0.md": "- The first."}
    shelf.commit({"CHANGELOG.md": CHANGES, "UPGRADING.md": "Drop `foam`."} | older)
    notes = shelf.notes("tide", under("archive", GUIDES))
    assert {path: [entry.heading for entry in changelog_entries(page.markdown)] for path, page in notes.items()} == {
        "changelog": ["1.2.0 › Removed", "1.1.0"],
        "changelogs/1.0.0": ["1.0.0"],
        "UPGRADING": [""],
    }


@pytest.mark.parametrize("failing", ["getaddrinfo", "create_connection"])
def test_without_a_network_a_package_keeps_what_it_ships(shelf, monkeypatch, failing):
    def fail(*_, **__):
        raise OSError("the network is down")

    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", ("8.8.8.8", 443))])  # only compared
    monkeypatch.setattr(socket, "create_connection", fail)
    monkeypatch.setattr(socket, failing, fail)
    monkeypatch.setattr(reaching, "getproxies", dict)
    shelf.guard, host = reaching.require_reachable, f"https://{failing.replace('_', '-')}.example"
    tide = shelf.read("tide", pages("archive/README.md"), repository=f"{host}/sea/tide", site=host)
    assert (tide.guides, tide.listing.complete, tide.notes.count("the next sync tries again")) == (["README"], False, 2)


def test_hosts_that_stay_silent_are_given_up_on_quickly():
    tried, back_online = [], threading.Event()
    guard = reaching.Reachability(lambda address: (tried.append(address), back_online.wait(30))[0])
    started = time.monotonic()
    for address in ("https://a.example/one", "https://a.example/two", "https://b.example/"):
        with pytest.raises(Unavailable, match="does not answer"):
            guard(address)
    assert 2 <= time.monotonic() - started < 3.9
    assert set(tried) == {"https://a.example", "https://b.example"}
    back_online.set()
    guard("https://c.example/")
    with pytest.raises(InvalidInput, match="not a plain https one"):
        guard("http://c.example/")

"""An installed project in the explorer: its packages, their objects and their code."""

import shlex
from contextlib import chdir

import httpx2
import pytest
from packages.project_kit import installed
from playwright.sync_api import expect

from redisnav import Navigator, Settings
from redisnav_api.app import create_app
from standins.serving import serve
from support import write_files

APP = '''\
TIMEOUT = 5


class Scaffold:
    """Holds routes."""

    def add(self):
        """{filler}"""

    def route(self, rule: str, timeout=TIMEOUT):
        """Adds a route.

        :param rule: The URL to answer at.
        """
        return self.add("a hidden walrus")

    @deprecated("Use `route` instead.")
    def expose(self): ...

    Limit = 1
    limit = 2


class Flask(Scaffold):
    pass
'''.format(filler="It adds things to other things. " * 120)
FILES = {
    ".git/HEAD": "",
    "pyproject.toml": '[project]\ndependencies = ["tide"]',
    **installed(
        tide=("1.0", {"tide/__init__.py": "from .app import Flask", "tide/app.py": APP}, "sand"),
        sand=("3.1", {"sand.py": "def grain(): ..."}),
    ),
}


@pytest.fixture(scope="module")
def project(redis_url, tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("shop"), FILES)
    settings = {"redis_url": redis_url, "namespace": "explorer-project", "package_guides": ()}
    with chdir(root):
        with Navigator(settings=Settings(**settings)) as navigator:
            navigator.init()
        with Navigator(settings=Settings(**settings)) as navigator:
            yield navigator


@pytest.fixture(scope="module")
def url(project):
    with serve(create_app(project, on_loopback=True)) as address:
        yield address


def test_the_first_page_has_the_packages_and_how_each_is_known(explorer, url):
    explorer.open(url)
    rows = explorer.panel("What is indexed").locator("tbody tr")
    assert rows.first.get_by_role("cell").all_inner_texts()[:3] == ["tide", "1.0", "the installed copy"]
    expect(rows.filter(has_text="sand")).to_be_hidden()
    explorer.main.get_by_text("1 more package").click()
    expect(rows.filter(has_text="sand")).to_contain_text("3.1")


def test_a_guest_is_not_told_the_names_of_private_packages(project):
    with serve(create_app(project)) as guests_url:
        assert httpx2.get(f"{guests_url}/about").json()["sources"] == []


@pytest.mark.parametrize(("typo", "meant"), [("Flask.rotue", "Flask.route"), ("Scafold", "Scaffold")])
def test_a_misspelt_name_leads_to_the_object_as_code_writes_it(explorer, url, typo, meant):
    explorer.open(url, "command", q=typo)
    explorer.main.get_by_role("alert").get_by_role("link", name=meant, exact=True).click()
    written = meant.replace("Flask", "Scaffold")
    expect(explorer.main.get_by_role("heading", level=1)).to_have_text(f"tide.app.{written} in tide@1.0")


def test_an_object_has_its_arguments_and_leads_to_its_place_on_its_page(explorer, url):
    explorer.open(url, "command", q="Flask.route")
    arguments = explorer.main.get_by_role("article").get_by_role("listitem")
    expect(arguments).to_have_text(["rule str The URL to answer at.", "timeout default TIMEOUT = 5"])
    explorer.main.get_by_role("link", name="Read its page").click()
    expect(explorer.main.locator(".marked")).to_contain_text("Adds a route.")
    expect(explorer.main.locator(".marked")).to_be_in_viewport()


def test_a_deprecated_object_says_what_to_use(explorer, url):
    explorer.open(url, "command", q="Flask.expose")
    expect(explorer.main.locator(".notice")).to_have_text("DeprecatedUse route instead.")


@pytest.mark.parametrize(
    ("asked", "label", "name"),
    [
        ("Flask.route", "The command", "tide.app.Scaffold.route"),
        ("Flask.limit", "tide.app.Scaffold.Limit in", "tide.app.Scaffold.Limit"),
    ],
)
def test_the_redis_line_of_an_object_finds_its_record(explorer, url, client, asked, label, name):
    explorer.open(url, "command", q=asked)
    line = explorer.page.locator(f'figure:has([aria-label^="Copy: {label}"]) code').inner_text()
    assert client.execute_command(*shlex.split(line)[2:])[0] in (name, name.encode())


def test_code_has_its_file_and_the_numbers_of_its_lines(explorer, url):
    def number_of(text):
        return explorer.main.locator(".line", has_text=text).get_attribute("data-line")

    explorer.open(url, "command", q="Flask.route")
    explorer.main.get_by_role("link", name="Read its code tide/app.py:10").click()
    expect(explorer.main.get_by_role("heading", level=1)).to_have_text("tide/app.py lines 10–15")
    assert number_of("hidden walrus") == "15"
    explorer.main.get_by_role("link", name="Whole file").click()
    assert number_of("class Flask") == "24"
    expect(explorer.main.locator(".marked")).to_contain_text("def route")

    explorer.open(url, "code", q="tide/app.py:15")
    expect(explorer.main.locator(".marked")).to_contain_text("hidden walrus")


def test_a_result_from_source_code_opens_as_code(explorer, url):
    explorer.open(url, "search", q="hidden walrus")
    explorer.main.get_by_role("article").filter(has_text="tide/app.py:10").locator("h2 a").first.click()
    expect(explorer.main.locator(".line", has_text="hidden walrus")).to_have_attribute("data-line", "15")

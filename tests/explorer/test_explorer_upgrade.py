"""The findings of `changes`, for the owner alone."""

import os

import pytest
from packages.upgrade_kit import add_tide
from playwright.sync_api import expect

from redisnav.ecosystems.python.uses.checker import PYREFLY
from redisnav_api.app import create_app
from standins.package_index import running_index
from standins.serving import serve
from support import write_files

FILES = {
    ".git/HEAD": "",
    "requirements.txt": "tide==1.0\n",
    "shop.py": "import tide\ntide.Beach('a', proxies=1)\ntide.Beach('a', **options)\n",
}


@pytest.fixture
def project(home, open_docs, tmp_path, monkeypatch):
    PYREFLY.path(home)  # from the developer's own index, before the stand-in replaces it
    (tmp_path / "home").mkdir()
    (tmp_path / "home/programs").symlink_to(home / "programs")
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_", "VIRTUAL_", "REDISNAV_CONFIG"))]:
        monkeypatch.delenv(name)
    with running_index() as index:
        add_tide(index)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("REDISNAV_HOME", str(tmp_path / "home"))
        monkeypatch.setattr("redisnav.ecosystems.python.index_setup.PUBLIC_INDEX", f"{index.url}/simple")
        monkeypatch.chdir(write_files(tmp_path / "shop", FILES))
        open_docs(package_guides=["archive"]).init(embed=False)
        yield open_docs(package_guides=["archive"])


def test_the_owner_sees_the_lines_that_an_upgrade_breaks_and_a_guest_does_not(explorer, project):
    with serve(create_app(project, on_loopback=True)) as url:
        explorer.open(url)
        expect(explorer.panel("What is indexed")).to_contain_text("a pin in the manifest")
        explorer.main.get_by_role("link", name="Check upgrade").click()
        expect(explorer.main.get_by_role("heading", level=1)).to_have_text(
            "This upgrade breaks 1 line. pypi:tide 1.0 → 2.0"
        )
        broken, unchecked = explorer.main.locator(".finding").all()
        expect(broken).to_contain_text("BreaksLine 2 tide.BeachThe parameter proxies was removed.")
        expect(broken.locator("blockquote").first).to_contain_text("2.0 › Removed")
        expect(unchecked).to_contain_text("shop.py:3")

    with serve(create_app(project)) as url:
        explorer.open(url, "changes", q="tide")
        expect(explorer.main.get_by_role("alert")).to_contain_text("does not offer you the tool changes")
        expect(explorer.page.get_by_role("radio", name="Upgrade")).to_have_count(0)

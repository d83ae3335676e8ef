"""What every source owes to ingest. Each publishes the same page, in its own way."""

import json

import pytest
from fake_site import running_site
from source_kit import commit, passages, read, write

from redisnav import ids
from redisnav.config.settings import Settings
from redisnav.errors import RedisnavError
from redisnav.text.markdown.inline import links
from redisnav.text.markdown.sections import sections

CODE = "if a < b:\n    print('<b>{x}</b>')"
MARKDOWN = f"# Setup\n\nSee [home](index.md).\n\n## First steps\n\nWORD\n\n```python\n{CODE}\n```\n"
HTML = (
    '<main><h1>Setup</h1><p>See <a href="index.html">home</a>.</p><h2 id="first-steps">First steps</h2><p>WORD</p>'
    f'<pre class="language-python">{CODE.replace("<", "&lt;")}</pre></main>'
)
OPERATION = {"operationId": "setup", "summary": "Setup", "description": MARKDOWN.removeprefix("# Setup")}
FOLDERS = {
    "markdown": {"index.md": "Home", "setup.md": MARKDOWN},
    "text": {"index.txt": "Home", "setup.txt": MARKDOWN},
    "hugo": {"hugo.toml": "", "content/_index.md": "Home", "content/setup.md": MARKDOWN},
    "mkdocs": {"mkdocs.yml": "", "docs/index.md": "Home", "docs/setup.md": MARKDOWN},
    "docusaurus": {"docusaurus.config.js": "", "docs/index.md": "Home", "docs/setup.mdx": MARKDOWN},
    "html": {"index.html": "<p>Home</p>", "setup.html": HTML},
    "file": {"setup.md": MARKDOWN},
    "openapi": {"api.json": json.dumps({"openapi": "3.1.0", "paths": {"/setup": {"post": OPERATION}}})},
    "git": {"index.md": "Home", "setup.md": MARKDOWN},
    "website": {"index.html": '<a href="setup.html">Home</a>', "setup.html": HTML},
}


@pytest.fixture(scope="module")
def site():
    with running_site() as running:
        yield running


@pytest.fixture(params=FOLDERS)
def publish(request, tmp_path, site):
    """Publishes the source with a word of the caller's choice in it, and reads it."""
    kind, folder = request.param, tmp_path / "source"
    origins = {"file": folder / "setup.md", "openapi": folder / "api.json", "git": folder.as_uri(), "website": site.url}

    def publish(word):
        files = {name: text.replace("WORD", word) for name, text in FOLDERS[kind].items()}
        site.routes = {"/": files.get("index.html", "")} | {f"/{name}": text for name, text in files.items()}
        (commit if kind == "git" else write)(folder, files | {"build.id": str(len(readings))})
        readings.append(read(origins.get(kind, folder), Settings(home=tmp_path / "home")))
        return readings[-1]

    readings = []
    return publish


def setup_id(reading):
    return next(page_id for page_id in reading.pages if page_id.endswith("setup"))


def test_a_listing_names_each_page_once_and_each_loads_under_its_path(publish):
    reading = publish("alpha")
    entries = reading.listing.entries
    assert reading.listing.complete and not reading.errors
    assert len({entry.origin for entry in entries}) == len(reading.pages) == len(entries)
    assert [page.path for page in reading.pages.values()] == [entry.path for entry in entries]
    assert all(page.title and "://" in page.url and "#" not in page.url for page in reading.pages.values())


def test_a_page_keeps_its_title_anchors_code_and_links(publish):
    reading = publish("alpha")
    page = reading.pages[setup_id(reading)]
    section = next(section for section in sections(page.markdown, page.anchor_style) if section.anchor == "first-steps")
    assert page.title == "Setup"
    assert section.blocks[0].text == "alpha"
    assert any(f"```python\n{CODE}\n```" in passage for passage in passages(page))
    assert set(page.links) <= {link.target for link in links(page.markdown)}
    if len(reading.pages) > 1 and not page.commands:
        assert {ids.page_id(path) for path in page.links.values()} == set(reading.pages) - {setup_id(reading)}


def test_an_unchanged_source_gives_the_same_pages_and_stamps(publish):
    first, second = publish("alpha"), publish("alpha")
    assert (first.pages, first.stamps) == (second.pages, second.stamps)
    assert all(first.stamps.values())


def test_an_edit_changes_the_stamp_and_leaves_no_old_text(publish):
    before, after = publish("alpha"), publish("gamma")
    page_id = setup_id(after)
    assert before.stamps.keys() == after.stamps.keys()
    assert before.stamps[page_id] != after.stamps[page_id]
    assert "gamma" in after.pages[page_id].markdown and "alpha" not in after.pages[page_id].markdown


@pytest.mark.parametrize("origin", ["{folder}/gone", "{folder}/gone.json", "file://{folder}/gone", "{site}/gone/"])
def test_an_origin_that_is_gone_is_an_error_and_not_an_empty_listing(origin, tmp_path, site):
    with pytest.raises(RedisnavError, match="gone"):
        read(origin.format(folder=tmp_path, site=site.url), Settings(home=tmp_path))

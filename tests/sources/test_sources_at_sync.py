"""What a source's listing does to the index."""

import pytest
from fake_site import html, running_site

from redisnav import NotFound
from support import environment, run_cli, write_files


@pytest.fixture
def site():
    with running_site() as running:
        running.routes = {"/": html("Home", "a"), "/a": html("A", "b"), "/b": html("B")}
        yield running


def test_a_page_that_becomes_a_shell_for_scripts_is_named_and_its_old_copy_stays(docs, site):
    docs.ingest(site.url)
    site.routes["/b"] = '<title>B</title><body><div id="app">Loading…</div><script src="app.js"></script>'
    [report] = docs.sync()
    assert (list(report.failed), report.changed, report.removed) == ([f"{site.url}/b"], [], [])
    assert "About B." in docs.read("b").text


def test_a_page_that_had_only_a_closed_include_loses_its_text(docs, tmp_path):
    docs.ingest(write_files(tmp_path, {"mkdocs.yml": "", "docs/a.md": '--8<-- "part.md"', "part.md": "Secret"}))
    write_files(tmp_path, {"part.md": "---\naccess: {groups: ops}\n---\nSecret"})
    [report] = docs.sync()
    assert report.ok and "Secret" not in docs.read("a").text


def test_an_ingest_that_forgets_a_pattern_keeps_it_until_that_is_confirmed(docs, tmp_path):
    write_files(tmp_path, {"a.md": "Text", "b.md": "Text", "private/pay.md": "Secret", "c.txt": "Text"})
    docs.ingest(tmp_path, include=["*.md"], exclude=["private/"])
    report = docs.ingest(tmp_path, exclude=["b.md"])
    assert (report.added, report.removed) == ([], ["b"])
    assert "option kept, which --confirm-opening would drop: --exclude private/" in report.notes
    assert docs.ingest(tmp_path, confirm_opening=True).added == ["b", "c", "private/pay"]


@pytest.mark.parametrize("files", [{"a.odt": "x"}, {"a.md": "---\ntitle: [\n---"}])
def test_a_first_ingest_that_fails_records_no_source(docs, tmp_path, files):
    assert not docs.ingest(write_files(tmp_path / "wrong", files)).ok
    with pytest.raises(NotFound):
        docs.sync("")
    assert docs.ingest(write_files(tmp_path / "right", {"a.md": "Text"})).added == ["a"]


def test_the_command_line_offers_only_formats_that_an_origin_can_have(docs):
    done = run_cli(environment(docs), "ingest", ".", "--format", "python")
    assert done.returncode == 2 and "sphinx" in done.stderr

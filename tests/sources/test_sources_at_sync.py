"""What a source's listing does to the index."""

import pytest
from fake_site import html, running_site, sitemap
from file_kit import docx, paragraph
from starlette.responses import Response

from redisnav import NotFound
from support import environment, run_cli, write_files


@pytest.fixture
def site():
    with running_site() as running:
        running.routes = {"/": html("Home", "a"), "/a": html("A", "b"), "/b": html("B")}
        yield running


@pytest.mark.parametrize("has_sitemap", [False, True])
@pytest.mark.parametrize(("status", "closed"), [(403, ["/b"]), (401, ["/", "/a", "/b", "/sitemap.xml"])])
def test_a_page_that_starts_to_refuse_is_withdrawn(docs, site, has_sitemap, status, closed):
    if has_sitemap:
        site.routes["/sitemap.xml"] = sitemap(site.url + path for path in site.routes)
    assert docs.ingest(site.url).added == ["index", "a", "b"]
    site.routes |= dict.fromkeys(closed, Response(status_code=status))
    [report] = docs.sync()
    assert sorted(report.removed) == (["b"] if status == 403 else ["a", "b", "index"])
    assert str(status) in report.failed[f"{site.url}/b"]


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


def test_a_source_from_before_a_format_keeps_its_files_and_ids_until_its_user_opts_in(docs, tmp_path, monkeypatch):
    files = {"docs/a.md": "Text", "docs/.vitepress/config.ts": "", "notes/a.md": "Text"}
    (write_files(tmp_path, files) / "notes/salaries.docx").write_bytes(docx(paragraph("Secret")))
    with monkeypatch.context() as first_release:
        first_release.setattr(
            "redisnav.ingest.ingester.with_known_formats",
            lambda spec, _: spec.model_copy(update={"known_formats": ("markdown",)}),
        )
        docs.ingest(tmp_path, name="site")
        docs.ingest(tmp_path / "notes", name="notes")
    for source in docs.core.database.catalog().sources.values():  # as the first release recorded them
        docs.core.database.record_source(
            source.model_copy(update={"spec": source.spec.model_copy(update={"known_formats": None})})
        )
    reports = {report.source: report for report in docs.sync()}
    for report in (*reports.values(), docs.ingest(tmp_path / "notes", name="notes")):
        assert not report.added and report.skipped[".docx file, which --new-formats would add"] == 1
    assert any("would read as vitepress" in note for note in reports["site"].notes)
    assert docs.ingest(tmp_path / "notes", name="notes", new_formats=True).added == ["notes:salaries.docx"]
    assert docs.ingest(tmp_path, name="site", new_formats=True).added == ["site:a"]
    assert all(not report.added and not report.removed for report in docs.sync())


@pytest.mark.parametrize("files", [{"a.odt": "x"}, {"a.md": "---\ntitle: [\n---"}])
def test_a_first_ingest_that_fails_records_no_source(docs, tmp_path, files):
    assert not docs.ingest(write_files(tmp_path / "wrong", files)).ok
    with pytest.raises(NotFound):
        docs.sync("")
    assert docs.ingest(write_files(tmp_path / "right", {"a.md": "Text"})).added == ["a"]


def test_the_command_line_offers_only_formats_that_an_origin_can_have(docs):
    done = run_cli(environment(docs), "ingest", ".", "--format", "python")
    assert done.returncode == 2 and "sphinx" in done.stderr

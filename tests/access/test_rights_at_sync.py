"""No way of syncing leaves a page more open than its author meant."""

import pytest

from redisnav import Access, Caller, Conflict, InvalidInput, Settings
from support import page, page_ids, write_files

CLOSING = "---\naccess: {groups: [hr]}\n"
RULES = [{"path": "internal/**", "groups": ["hr"]}]


def public(docs):
    return set(page_ids(docs.search("the plan", limit=50)))


def test_a_rule_reaches_pages_from_python_and_pages_that_fail(open_docs, tmp_path):
    open_docs().put_pages([page("internal/a#1", "The plan."), page("b", "The plan.")], name="app")
    open_docs().ingest(write_files(tmp_path, {"internal/c.md": "The plan."}))
    write_files(tmp_path, {"internal/c.md": b"\x81"})
    docs = open_docs(rules=RULES)
    assert "redisnav sync" in docs.status().warnings[0]
    assert [report.changed for report in docs.sync()] == [["internal/c"], ["app:internal/a%231"]]
    assert (public(docs), docs.status().warnings) == ({"app:b"}, [])
    assert len(docs.search("the plan", caller=Caller(groups=["hr"])).results) == 3


@pytest.mark.parametrize(
    "files",
    [
        {"a.md": CLOSING + "command: {nome: X}\n---\nThe plan."},
        {"a.md": (CLOSING + "---\nПлан.").encode("cp1251")},
        {"a.md": (CLOSING + "---\nThe plan.").encode("utf-16-le")},
        {"a.md": "<!-- Licence -->\n" + CLOSING + "---\nThe plan."},
        {"a.md": '{"title": "A", "access": {"groups": ["hr"]}}\n\nThe plan.'},
        {"a.md": "---\nacess: {groups: [hr]}\n---\nThe plan."},
        {"a/index.md": CLOSING + "---\nThe plan."},
    ],
)
def test_a_page_that_gains_rights_and_fails_is_withdrawn(docs, tmp_path, files):
    docs.ingest(write_files(tmp_path, {"a.md": "The plan."}))
    assert not docs.ingest(write_files(tmp_path, files)).ok
    assert public(docs) == set()


def test_a_page_from_python_that_gains_rights_and_fails_is_withdrawn(docs):
    docs.put_pages([page("a", "The plan.")])
    report = docs.put_pages(
        [page("a", "The plan.", url="\ud800", access=Access(groups=["hr"])), page("\ud800", "Text.")]
    )
    assert (len(report.failed), public(docs)) == (2, set())


def test_pages_that_move_behind_a_rule_do_not_wait_for_confirmation(open_docs, tmp_path):
    docs = open_docs(rules=RULES)
    docs.ingest(write_files(tmp_path, {f"hr/p{number}.md": f"The plan for {number} people." for number in range(6)}))
    (tmp_path / "hr").rename(tmp_path / "internal")
    assert (docs.sync()[0].ok, public(docs)) == (True, set())


@pytest.mark.parametrize(
    ("closing", "opening"),
    [({"rules": RULES}, {"rules": []}), ({"sources": {"": {"checker": "gateway"}}}, {"sources": {}})],
)
def test_running_without_the_settings_opens_nothing(open_docs, tmp_path, closing, opening):
    open_docs(**closing).ingest(write_files(tmp_path, {"internal/a.md": "The plan."}))
    with pytest.raises(Conflict, match="REDISNAV_CONFIG"):
        open_docs().ingest(tmp_path)
    assert public(open_docs()) == set()
    open_docs(**opening).sync()
    assert (open_docs().sync()[0].ok, public(open_docs())) == (True, {"internal/a"})


@pytest.mark.parametrize("path", ["internal/_index.md", "./internal/**", "Internal\\index.htm", "internal/"])
def test_a_rule_may_be_written_as_a_file_path(open_docs, tmp_path, path):
    docs = open_docs(rules=[{"path": path, "groups": ["hr"]}, {"path": "typo/**", "groups": ["hr"]}])
    report = docs.ingest(write_files(tmp_path, {"internal/_index.md": "The plan."}))
    assert (public(docs), list(report.notes)) == (set(), ["rule that matches no page here: typo/**"])


def test_settings_that_name_a_source_wrongly_are_reported(open_sample):
    with pytest.raises(InvalidInput, match="set `source`"):
        Settings(rules=[{"path": "wiki:internal/**", "groups": ["hr"]}])
    assert "[sources.wkii]" in open_sample(sources={"wkii": {"checker": "gateway"}}).status().warnings[0]

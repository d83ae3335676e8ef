"""Ordinary slips of an operator, none of which may open a closed page."""

import pytest

from redisnav import Caller, Conflict
from support import environment, page, page_ids, run_cli, stored_state, write_files

RULES = [{"path": "internal/**", "groups": ["hr"]}]
HR = Caller(groups=["hr"])
CLOSING = '[[rules]]\npath = "internal/**"\ngroups = ["hr"]\n'
OTHER = '[[rules]]\npath = "drafts/**"\ngroups = ["editors"]\n'


def readable(docs, **caller):
    return set(page_ids(docs.search("the plan", limit=50, **caller)))


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "docs", {"internal/a.md": "The plan for pay.", "b.md": "The plan for lunch."})


@pytest.fixture
def configured(open_docs, tmp_path, monkeypatch):
    """Opens the index as a command would beside the redisnav.toml of the named project."""

    def open_(project, text):
        monkeypatch.setenv("REDISNAV_CONFIG", str(write_files(tmp_path / project, {"r.toml": text}) / "r.toml"))
        return open_docs()

    return open_


def test_a_sync_under_other_rules_is_refused_until_it_is_confirmed(configured, folder):
    configured("home", CLOSING).ingest(folder)
    docs = configured("elsewhere", OTHER)
    refused = run_cli(environment(docs), "sync")
    assert (refused.returncode, readable(docs)) == (1, {"b"})
    assert "internal/a" in refused.stdout and "--confirm-opening" in refused.stdout
    confirmed = run_cli(environment(docs), "sync", "--confirm-opening")
    assert (confirmed.returncode, readable(docs)) == (0, {"internal/a", "b"})
    assert "Opened to more readers" in confirmed.stdout


def test_a_new_page_under_a_stored_rule_is_not_published_from_elsewhere(configured, folder):
    (folder / "internal/a.md").unlink()
    configured("home", CLOSING).ingest(folder)
    docs = configured("elsewhere", OTHER)
    with pytest.raises(Conflict, match="internal/new"):
        docs.ingest(write_files(folder, {"internal/new.md": "The plan for bonuses."}))
    assert readable(docs) == {"b"}


def test_the_configuration_that_set_a_rule_may_drop_it(configured, folder):
    configured("home", CLOSING + OTHER).ingest(folder)
    docs = configured("home", OTHER)
    assert (docs.sync()[0].opened, readable(docs)) == (["internal/a"], {"internal/a", "b"})


def test_a_dry_run_names_the_pages_that_it_would_open(open_docs, client, folder):
    open_docs(rules=RULES).ingest(folder)
    docs = open_docs(rules=[])
    before = stored_state(client, docs.settings.namespace)
    printed = run_cli(environment(docs, REDISNAV_RULES="[]"), "sync", "--dry-run").stdout
    assert "internal/a" in printed.partition("Would open")[2]
    [unconfirmed] = open_docs().sync(dry_run=True)
    assert (unconfirmed.opened, unconfirmed.ok) == (["internal/a"], False)
    assert stored_state(client, docs.settings.namespace) == before


def test_pages_that_move_behind_a_rule_and_are_edited_are_kept_closed(open_docs, tmp_path):
    docs = open_docs(rules=RULES)
    docs.ingest(write_files(tmp_path, {f"hr/p{number}.md": f"The plan for {number} people." for number in range(6)}))
    (tmp_path / "hr").rename(tmp_path / "internal")
    write_files(tmp_path, {f"internal/p{number}.md": f"Rewritten: a plan, step {number}." for number in range(6)})
    [report] = docs.sync()
    assert (len(report.held_back), readable(docs), len(readable(docs, caller=HR))) == (6, set(), 6)


def test_pages_that_were_kept_closed_open_when_they_come_back(open_docs, tmp_path):
    docs = open_docs(rules=RULES)
    docs.ingest(write_files(tmp_path / "docs", {f"guide/p{number}.md": f"The plan {number}." for number in range(6)}))
    (tmp_path / "docs/guide").rename(tmp_path / "away")
    docs.sync()
    (tmp_path / "away").rename(tmp_path / "docs/guide")
    [report] = docs.sync()
    assert (report.ok, report.embedded_chunks, len(readable(docs))) == (True, 0, 6)


def test_another_table_of_sources_does_not_drop_a_live_check(open_docs, folder):
    open_docs(sources={"kb": {"checker": "gateway"}}).ingest(folder, name="kb")
    docs = open_docs(sources={"other": {"show_denied": True}})
    [report] = docs.sync()
    assert ("the live check" in report.failed[str(folder)], readable(docs)) == (True, set())
    docs.sync(confirm_opening=True)
    assert len(readable(docs)) == 2


def test_a_rule_takes_effect_while_no_source_can_be_read(open_docs, folder, monkeypatch):
    open_docs().ingest(folder)
    folder.rename(folder.with_name("unmounted"))
    docs = open_docs(rules=RULES)
    with monkeypatch.context() as patch:
        patch.setattr("redisnav.models.loading.Embedders.__getitem__", lambda *_: pytest.fail("the model was loaded"))
        assert not docs.sync()[0].ok
    assert (readable(docs), readable(docs, caller=HR)) == ({"b"}, {"internal/a", "b"})


@pytest.mark.parametrize("is_readable", [True, False])
@pytest.mark.parametrize("front", ["url: /pay/", "slug: /pay"])
def test_a_rule_holds_for_a_page_that_is_published_outside_its_folder(open_docs, tmp_path, front, is_readable):
    config = "hugo.toml" if front.startswith("url") else "docusaurus.config.js"
    folder = write_files(tmp_path / "docs", {config: "", "internal/a.md": f"---\n{front}\n---\nThe plan."})
    assert open_docs().ingest(folder).added == ["pay"]
    if not is_readable:
        folder.rename(tmp_path / "unmounted")
    docs = open_docs(rules=RULES)
    docs.sync()
    assert (readable(docs), readable(docs, caller=HR)) == (set(), {"pay"})


@pytest.mark.parametrize("is_readable", [True, False])
def test_an_included_file_that_falls_under_a_rule_leaves_its_page(open_docs, tmp_path, is_readable):
    files = {"mkdocs.yml": "", "a.md": 'The plan.\n\n--8<-- "internal/part.md"', "internal/part.md": "Pay is secret."}
    open_docs().ingest(folder := write_files(tmp_path / "docs", files))
    if not is_readable:
        folder.rename(tmp_path / "unmounted")
    docs = open_docs(rules=RULES)
    docs.sync()
    assert "secret" not in docs.search_chunks("the plan for pay", limit=9).model_dump_json()
    assert readable(docs) == ({"a"} if is_readable else set())


def test_stored_rules_hold_for_pages_from_a_program_that_lacks_them(open_docs):
    open_docs(rules=RULES).put_pages([page("b", "The plan.")])
    report = open_docs().put_pages([page("internal/a", "The plan.")])
    assert (readable(open_docs()), "internal/**" in " ".join(report.notes)) == ({"b"}, True)

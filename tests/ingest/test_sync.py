import secrets
import shutil
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redisnav import Busy, Conflict, InvalidInput, NotFound
from redisnav.store import locks
from support import drop_namespace, environment, page, page_ids, run_cli, stored_state, write_files

MANY = {f"page{number}.md": f"# Page {number}\n\nText number {number}." for number in range(24)}
NAMES = st.sampled_from(["a.md", "b.md", "sub/a.md", "sub/index.md", "Ж б.md"])
PARTS = ["# Title", "## Part", "Plain text.", "See [a](/a.md).", "See [b](/b.md).", "```\ncode\n```", "Other text."]
FRONT = ["", "---\ncommand: GO\n---\n", "---\naliases: [/b]\n---\n", "---\ntags: [x]\ntitle: Named\n---\n"]
TEXTS = st.builds(lambda f, p: f + "\n\n".join(p), st.sampled_from(FRONT), st.lists(st.sampled_from(PARTS), max_size=5))
STEPS = st.tuples(st.sampled_from(["edit", "edit", "rename", "delete"]), NAMES, NAMES, TEXTS)


def test_a_second_run_writes_nothing(docs, client, tmp_path):
    assert len(docs.ingest(write_files(tmp_path, MANY)).added) == 24
    before = client.info("commandstats")
    report = docs.ingest(tmp_path)
    after = client.info("commandstats")
    assert (report.unchanged, report.embedded_chunks) == (24, 0)
    for command in ("hset", "hdel", "sadd", "multi", "FT.CREATE"):
        assert after[f"cmdstat_{command}"]["calls"] == before[f"cmdstat_{command}"]["calls"]


def test_an_edit_embeds_only_its_chunk_and_leaves_no_stale_text(docs, tmp_path):
    paragraphs = [f"Paragraph {number} explains " + "one more detail of the system, " * 12 for number in range(30)]
    docs.ingest(write_files(tmp_path, {"long.md": "\n\n".join([*paragraphs, "## Gone\n\nAn aardvark lives here."])}))
    paragraphs[11] += "and a zebra."
    write_files(tmp_path, {"long.md": "\n\n".join(paragraphs)})
    [report] = docs.sync()
    assert (report.changed, report.embedded_chunks) == (["long"], 1)
    texts = " ".join(hit.text for hit in docs.search_chunks("aardvark zebra", limit=100).results)
    assert "zebra" in texts
    assert "aardvark" not in texts
    assert docs.check().ok


def test_a_dry_run_shows_the_change_and_makes_none(docs, client, tmp_path):
    docs.ingest(write_files(tmp_path, MANY))
    before = stored_state(client, docs.settings.namespace)
    write_files(tmp_path, {"new.md": "New.", "page1.md": "Changed."})
    (tmp_path / "page2.md").unlink()
    [report] = docs.sync(dry_run=True)
    assert (report.added, report.changed, report.removed) == (["new"], ["page1"], ["page2"])
    assert stored_state(client, docs.settings.namespace) == before


def test_a_large_removal_waits_for_confirmation(docs, tmp_path):
    docs.ingest(write_files(tmp_path, MANY))
    for name in list(MANY)[2:]:
        (tmp_path / name).unlink()
    [report] = docs.sync()
    assert (len(report.held_back), report.ok, docs.status().records["pages"]) == (22, False, 24)
    assert len(docs.sync(confirm_removals=True)[0].removed) == 22


def test_pages_that_fail_are_named_and_keep_their_old_copies(docs, tmp_path):
    docs.ingest(write_files(tmp_path, MANY))
    write_files(tmp_path, {f"page{number}.md": "Привет".encode("cp1251") for number in range(5)} | {"new.md": "New."})
    result = run_cli(environment(docs), "sync")
    assert result.returncode == 1
    assert "1 added, 0 changed, 19 unchanged, 0 removed, 0 skipped, 5 failed" in result.stdout
    assert all(f"page{number}.md: not UTF-8" in result.stdout for number in range(5))
    assert "Text number 3." in docs.read("page3").text


def test_a_source_that_is_gone_loses_nothing_and_stops_no_other(docs, tmp_path):
    for name in ("one", "two"):
        docs.ingest(write_files(tmp_path / name, {"a.md": "Text."}), name=name)
    shutil.rmtree(tmp_path / "one")
    assert [(report.source, report.ok) for report in docs.sync()] == [("one", False), ("two", True)]
    assert docs.read("one:a").text == "Text."


def test_two_files_with_one_id_are_both_named(docs, tmp_path):
    report = docs.ingest(write_files(tmp_path, {"a.md": "One.", "a/index.md": "Two.", "b.md": "Three."}))
    assert (sorted(report.failed), report.added) == (["a.md", "a/index.md"], ["b"])


def test_a_second_origin_needs_a_name_and_can_be_removed(docs, client, tmp_path):
    docs.ingest(write_files(tmp_path / "one", {"a.md": "Apples."}))
    before = stored_state(client, docs.settings.namespace)
    other = write_files(tmp_path / "two", {"a.md": "Apples, and [more](a.md)."})
    with pytest.raises(Conflict, match="--name"):
        docs.ingest(other)
    with pytest.raises(InvalidInput, match="name"):
        docs.ingest(other, name="Not A Name")
    docs.ingest(other, name="two")
    assert set(page_ids(docs.search("apples"))) == {"a", "two:a"}
    docs.remove_source("two")
    assert stored_state(client, docs.settings.namespace) == before


def test_a_source_that_has_moved_keeps_its_vectors_and_a_changed_option_is_named(docs, tmp_path):
    docs.ingest(write_files(tmp_path / "old", {"a.md": "Apples."}), base_url="https://docs.example/")
    report = docs.ingest((tmp_path / "old").rename(tmp_path / "new"), moved=True)
    assert (report.embedded_chunks, list(report.notes)) == (0, ["option changed: base_url was 'https://docs.example/'"])
    assert docs.sync()[0].unchanged == 1


def test_options_that_cannot_be_meant_change_nothing(docs, tmp_path):
    docs.ingest(write_files(tmp_path, {"a.md": "Apples."}))
    with pytest.raises(InvalidInput, match="https://"):
        docs.ingest(tmp_path, base_url="docs.example.com")
    report = docs.ingest(tmp_path, include=["*.rst"])
    assert (report.held_back, "--include" in report.failed[str(tmp_path)]) == (["a"], True)


def test_an_application_updates_and_deletes_its_own_pages(docs):
    docs.put_pages([page("a", "First."), page("b{1}#,", "Second.")])
    assert docs.put_pages([page("a", "First, changed.")]).changed == ["a"]
    assert docs.read("b%7B1%7D%23%2C").text == "Second."
    docs.delete_page("a")
    with pytest.raises(NotFound):
        docs.read("a")


def test_one_ingest_at_a_time_for_each_source(docs, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "LOCK_SECONDS", 1)
    with locks.source_lock(docs.core.database, ""):
        with pytest.raises(Busy, match="already running"):
            docs.ingest(write_files(tmp_path, {"a.md": "Text."}))
        monkeypatch.setattr(locks, "LOCK_SECONDS", 15)
        assert docs.ingest(tmp_path, name="other").ok


def test_text_answers_before_the_vectors_are_there(docs, tmp_path):
    seen = []

    def look(stage, done, total):
        if (stage, done) == ("Reading", total):
            seen.extend([docs.search("number 7"), docs.status()])

    docs.ingest(write_files(tmp_path, MANY), progress=look)
    reply, status = seen
    assert (page_ids(reply)[0], list(reply.notices), status.pages_awaiting_vectors) == (
        "page7",
        ["vectors_pending"],
        24,
    )
    assert docs.search("number 7").notices == {}


def test_word_statistics_are_fresh_after_an_ingest(docs, open_docs, tmp_path):
    docs.ingest(write_files(tmp_path, MANY))
    scores = [hit.score for hit in docs.search("text of page 7", explain=True).results]
    docs.reindex()
    assert scores == [hit.score for hit in docs.search("text of page 7", explain=True).results]


def test_readers_never_see_half_a_page(docs, open_docs):
    versions = [
        page("p", "\n\n".join(f"## Part {n}\n\n{word}" for n in range(size))) for word, size in [("old", 9), ("new", 5)]
    ]
    docs.put_pages([versions[0]])
    writer = threading.Thread(target=lambda: [docs.put_pages([versions[turn % 2]]) for turn in range(1, 13)])
    reader, seen = open_docs(), set()
    writer.start()
    while writer.is_alive():
        text = reader.read("p").text
        seen.add((text.count("old"), text.count("new")))
        assert len({hit.text for hit in reader.search_chunks("part", limit=20).results}) == 1
    assert seen == {(9, 0), (0, 5)}


@settings(max_examples=15)
@given(steps=st.lists(STEPS, min_size=3, max_size=7))
def test_any_series_of_changes_ends_as_one_fresh_ingest(open_docs, client, tmp_path_factory, steps):
    folder = write_files(tmp_path_factory.mktemp("docs"), {"index.md": "Home of [a](a.md)."})
    stepwise, fresh = (open_docs(namespace=f"state-{secrets.token_hex(4)}") for _ in range(2))
    for action, name, other, text in steps:
        if action == "edit":
            write_files(folder, {name: text})
        elif (folder / name).exists():
            content = (folder / name).read_bytes()
            (folder / name).unlink()
            write_files(folder, {other: content} if action == "rename" else {})
        assert stepwise.ingest(folder, confirm_removals=True).ok
    fresh.ingest(folder)
    states = [stored_state(client, docs.settings.namespace) for docs in (stepwise, fresh)]
    for docs in (stepwise, fresh):
        drop_namespace(client, docs.settings.namespace)
        docs.close()
    assert states[0] == states[1]

import json

import pytest

from redisnav import Command, NotFound
from redisnav.models.loading import Embedders
from support import SAMPLE_URL, page, page_ids, write_files


@pytest.mark.parametrize("typed", ["queue info", "QUEUE|INFO", "`Queue  Info`", " QUEUE INFO "])
def test_a_name_resolves_however_it_is_typed_and_loads_no_model(open_sample, monkeypatch, typed):
    monkeypatch.setattr(Embedders, "__getitem__", lambda *_: pytest.fail("a model was loaded"))
    [command] = open_sample().get_command(typed).results
    assert (command.id, command.syntax, command.since) == ("QUEUE INFO", "QUEUE INFO queue", "1.0")
    assert (command.url, command.guides) == (f"{SAMPLE_URL}commands/queue-info", ["operate/monitoring"])


def test_a_typo_gets_suggestions(sample):
    with pytest.raises(NotFound, match=r"Did you mean JOB\.RECLAIM"):
        sample.get_command("job.reclam")


def test_a_name_that_sources_share_returns_each(docs):
    for name in ("v1", "v2"):
        docs.put_pages([page("get", "Gets.", commands=[Command(name="GET", since=name)])], name=name)
    assert [command.id for command in docs.get_command("get").results] == ["v1:GET", "v2:GET"]
    for narrowed in (docs.get_command("v2:GET"), docs.get_command("get", source="v2")):
        assert [command.since for command in narrowed.results] == ["v2"]
    assert docs.read("v2:GET").page_id == "v2:get"
    assert set(page_ids(docs.search("What does GET do?", limit=2))) == {"v1:get", "v2:get"}


def test_an_operation_is_found_by_its_route_and_its_id(docs):
    operation = Command(name="GET /pages/{id}", aliases=["getPageById"])
    docs.put_pages([page("get-page", "Returns a page.", commands=[operation]), page("pages", "Get pages by id.")])
    for name in ("get /pages/{id}", "getPageById"):
        assert docs.get_command(name).results[0].page_id == "get-page"
        assert page_ids(docs.search(f"What does {name} return?"))[0] == "get-page"


def test_a_command_without_a_page_is_undocumented_not_unknown(docs, tmp_path):
    files = {
        "hugo.toml": "",
        "data/commands.json": json.dumps({"PING": {"summary": "Pings."}, "DEBUG X": {"summary": "Internal."}}),
        "content/commands/ping.md": "---\ntitle: PING\n---\nAnswers PONG.",
    }
    docs.ingest(write_files(tmp_path, files))
    reply = docs.get_command("debug x")
    assert (reply.results, list(reply.notices)) == ([], ["undocumented"])

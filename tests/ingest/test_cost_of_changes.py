import pytest

from redisnav.records import Command
from support import page, page_ids

GUIDES = [page(f"guide{number}", f"Step {number} of the runbook drains queue {number}.") for number in range(5)]


@pytest.fixture
def embedded_texts(docs, monkeypatch):
    docs.put_pages(GUIDES, name="library@1")
    embedder, texts = docs.core.corpus.embedders[docs.core.database.catalog().model], []
    embed = embedder.embed
    monkeypatch.setattr(embedder, "embed", lambda passages: texts.extend(passages) or embed(passages))
    return texts


def test_the_next_version_embeds_only_what_changed(docs, embedded_texts):
    report = docs.put_pages([*GUIDES[1:], page("guide0", "Zebras are fed at noon.")], name="library@2")
    assert report.embedded_chunks == 1
    assert embedded_texts
    assert all("Zebras" in text for text in embedded_texts)


def test_a_shared_vector_outlives_its_first_page_and_goes_with_its_last(docs, embedded_texts):
    docs.put_pages(GUIDES, name="library@2")
    docs.remove_source("library@1")
    assert page_ids(docs.search("emptying the backlog", source="library@2"))  # by meaning alone
    assert docs.put_pages(GUIDES, name="library@3").embedded_chunks == 0
    docs.remove_source("library@2")
    docs.remove_source("library@3")
    assert docs.put_pages(GUIDES, name="library@4").embedded_chunks == 5


def test_one_more_page_costs_the_same_commands_in_a_larger_source_and_is_linked_at_once(docs, client):
    def commands_for_one_more(size):
        name = f"of{size}"
        drain = page("drain", "Empties a queue.", commands=[Command(name="DRAIN")])
        docs.put_pages([drain, *(page(f"p{number}", f"Text {number}.") for number in range(size))], name=name)
        new = page("new", f"Run [DRAIN](drain) {size} times.", links={"drain": "drain"}, aliases=["old"])
        before = client.info("stats")["total_commands_processed"]
        docs.put_pages([new], name=name)
        return client.info("stats")["total_commands_processed"] - before

    assert commands_for_one_more(300) <= commands_for_one_more(60) + 10
    assert docs.read("of300:old").page_id == "of300:new"
    assert "of300:new" in docs.get_command("DRAIN", source="of300").model_dump_json()

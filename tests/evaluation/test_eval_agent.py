import json
from itertools import repeat

import pytest

from standins.chat import KEY, STALL, Call, Chat, Refusal, call
from standins.chat_profiles import PROFILES

SEARCH = call("search_chunks", query="retry a failed job with backoff")


@pytest.fixture(scope="module")
def chat():
    with Chat().running() as server:
        yield server


@pytest.fixture
def walk(run, chat, open_sample, golden):
    def walk_(script, profile="openai", **options):
        docs = open_sample(llm=chat.follow(script, profile).settings())
        return run("agent", docs=docs, questions=golden[1:2], **options).rows["retry"]

    return walk_


def offered(chat):
    return {tool["function"]["name"]: tool["function"]["parameters"] for tool in chat.requests[0]["tools"]}


def test_the_models_choice_leads_and_a_page_that_it_never_saw_is_dropped(walk, chat):
    steps = [call("read", id="operate/backups"), call("get_command", name="job.fail")]
    row = walk([steps, call("read", id="guides/retries"), call("finish", page_ids=["index", "guides/retries#backoff"])])
    assert row["page_ids"] == ["guides/retries", "operate/backups", "commands/job.fail"]
    assert [step["tool"] for step in row["tool_calls"]] == ["read", "get_command", "read"]
    assert row["tokens"] > 100
    assert list(offered(chat)) == ["find_pages", "search_chunks", "get_command", "read", "finish"]


def test_flat_tools_have_no_way_into_a_page(walk, chat):
    scoped = call("search_chunks", query="retry with backoff", page_id="operate/backups")
    row = walk([call("read", id="index"), scoped, "Done."], flat_tools=True)
    assert {name: list(schema["properties"]) for name, schema in offered(chat).items()} == {
        "search_chunks": ["query"],
        "finish": ["page_ids"],
    }
    assert row["tool_calls"][0]["error"].startswith("Call one of search_chunks")
    assert row["page_ids"][0] == "guides/retries"


def test_a_wrong_call_goes_back_to_the_model(walk, chat):
    row = walk([Call("search_chunks", "{not json"), SEARCH, call("finish", page_ids=[])])
    assert "search_chunks takes a JSON object" in chat.requests[1]["messages"][-1]["content"]
    assert (row["errors"], row["scores"]["hit@5"]) == ([], 1)


def test_the_walk_ends_after_sixteen_steps(walk):
    row = walk(repeat([SEARCH] * 5))
    assert (len(row["tool_calls"]), row["notices"]) == (16, ["The agent ran out of its 16 steps."])


def test_what_was_found_before_the_deadline_counts(walk):
    row = walk([SEARCH, STALL], timeout=2)
    assert (row["scores"]["hit@5"], row["notices"]) == (1, ["The agent ran out of its 2 s."])
    assert 2000 <= row["latency_ms"] < 4000
    assert walk([STALL], timeout=0.2)["errors"] == ["The agent ran out of its 0.2 s."]


def test_a_model_that_fails_fails_the_question_without_giving_away_its_key(walk):
    row = walk([SEARCH, Refusal(401)])
    assert (row["scores"]["nDCG@5"], len(row["tool_calls"])) == (0, 1)
    assert "401" in row["errors"][0]
    assert KEY not in json.dumps(row)


@pytest.mark.parametrize("profile", PROFILES)
def test_each_service_gets_through_a_walk(walk, profile):
    steps = [SEARCH, call("read", id="operate/backups")]
    row = walk([steps, call("get_command", name="job.fail"), call("finish", page_ids=["guides/retries"])], profile)
    assert (row["errors"], row["notices"], len(row["tool_calls"]), row["scores"]["hit@5"]) == ([], [], 3, 1)

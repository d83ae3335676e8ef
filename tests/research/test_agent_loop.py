import logging
from itertools import count, repeat

import pytest
from research_support import (
    ANALYST,
    GOOD_ANSWER,
    PAY_QUESTION,
    RETRY_QUESTION,
    RETRY_QUOTE,
    UNANSWERABLE,
    answer,
    last_message,
    offered,
    stored_text,
)

from redisnav import Caller
from standins.chat import BREAK, KEY, STALL, Call, Refusal, call
from standins.serving import wait_until

DOCUMENTATION = ["search", "find_pages", "search_chunks", "get_command", "read"]
RETRIES = ("retries#~0", RETRY_QUOTE)


def test_a_question_on_the_docs_and_jira_cites_both(open_handbook, chat, jira):
    final = answer("Five times [1]. OPS-1 is in progress [2].", RETRIES, ("OPS-1", "status: In Progress"))
    chat.follow([call("jira_search", text="retries"), call("jira_issue", key="OPS-1"), final])
    docs, progress = open_handbook(llm=chat.settings(), jira=jira.settings()), []
    question = "How many times is a failed job retried, and is there a ticket about it?"
    reply = docs.research(question, caller=jira.analyst, on_progress=progress.append)
    assert (reply.status, reply.outcome, reply.extractive, reply.removed) == ("completed", "answered", False, [])
    assert reply.answer == "Five times [1]. OPS-1 is in progress [2]."
    assert [one.url for one in reply.citations] == ["https://handbook.example/retries", f"{jira.url}/browse/OPS-1"]
    assert "jira_issue: OPS-1" in progress and list(reply.instructions) == ["agent", "docs", "jira"]


def test_an_invented_citation_gets_one_repair(agent, chat):
    chat.follow([answer("Ten times [1].", ("limits#~0", "ten times")), GOOD_ANSWER])
    reply = agent.research(RETRY_QUESTION)
    assert "Citation 1 has an id that no tool gave" in last_message(chat.requests[1])
    assert (reply.answer, reply.removed) == ("Five times [1].", [])


def test_what_fails_again_is_removed_and_reported(open_handbook, chat, jira):
    chat.follow(repeat(answer("Or ten [1]. Five times [2]. OPS-99 tracks this.", ("retries#~0", "ten"), RETRIES)))
    reply = open_handbook(llm=chat.settings(), jira=jira.settings()).research(RETRY_QUESTION, caller=jira.analyst)
    assert (reply.status, reply.answer, len(chat.requests)) == ("completed", "Five times [1].", 2)
    assert [one.check for one in reply.removed] == ["citation", "jira_key"]


def test_a_repair_may_fetch_the_details_that_a_claim_lacked(open_handbook, chat, jira):
    final = answer("OPS-1 is in progress [1].", ("OPS-1", "Retries stop early"))
    chat.follow([call("jira_search", text="retries"), final, call("jira_issue", key="OPS-1"), final])
    reply = open_handbook(llm=chat.settings(), jira=jira.settings()).research("Any ticket?", caller=jira.analyst)
    assert "jira_issue has not fetched" in last_message(chat.requests[2])
    assert (reply.answer, reply.removed) == ("OPS-1 is in progress [1].", [])


@pytest.mark.parametrize("unsupported", ["Ten times, I believe.", "", Call("answer", "{"), answer("Ten.", ("a", "b"))])
def test_an_answer_with_no_support_gives_way_to_quotes(agent, chat, unsupported):
    chat.follow(repeat(unsupported))
    reply = agent.research(RETRY_QUESTION)
    assert reply.extractive and reply.removed and "unsupported" in reply.notices
    assert RETRY_QUOTE in reply.answer and "Ten" not in reply.answer


@pytest.mark.parametrize("wrong", [Call("search", "{not json"), Call("search", "[]"), call("read", page=1), call("rm")])
def test_a_malformed_call_is_explained_to_the_model(agent, chat, wrong):
    chat.follow([wrong, GOOD_ANSWER])
    assert agent.research(RETRY_QUESTION).answer == "Five times [1]."
    assert chat.requests[1]["messages"][3]["content"].startswith("Error (")


def test_a_rate_limit_is_waited_out(agent, chat):
    chat.follow([Refusal(429), Refusal(429), GOOD_ANSWER])
    assert agent.research(RETRY_QUESTION).answer == "Five times [1]."


@pytest.mark.parametrize(("failure", "cause"), [(Refusal(429), "429"), (Refusal(401), "api_key"), (BREAK, "cut short")])
def test_a_failing_model_fails_the_run_and_leaks_no_key(agent, chat, client, caplog, failure, cause):
    caplog.set_level(logging.INFO)
    chat.follow(repeat(failure))
    reply = agent.research(RETRY_QUESTION)
    assert (reply.status, reply.outcome) == ("failed", None) and cause in reply.notices["failed"]
    assert KEY not in reply.model_dump_json() + stored_text(client, agent) + caplog.text


def test_the_deadline_ends_a_stalled_stream_and_its_request(open_handbook, chat):
    chat.follow([GOOD_ANSWER, STALL])
    open_handbook(llm=chat.settings()).research(RETRY_QUESTION)  # so that no import counts against the deadline
    docs = open_handbook(llm=chat.settings(), research={"deadline": 3})
    reply = docs.research(RETRY_QUESTION)
    assert (reply.status, reply.outcome, reply.extractive) == ("timed_out", None, True)
    assert RETRY_QUOTE in reply.answer and wait_until(lambda: chat.abandoned) == 1


def test_endless_calls_end_at_sixteen_steps(agent, chat):
    chat.follow([call("search", query=f"mushroom {n} {m}") for m in range(4)] for n in count())
    reply = agent.research(UNANSWERABLE)
    assert (reply.status, reply.steps) == ("failed", 16) and "16 steps" in reply.notices["failed"]
    assert offered(chat.requests[-1]) == ["answer"]


def test_repeated_calls_end_the_search(agent, chat):
    chat.follow([Call("read", '{"id":"retries"}'), *[call("read", id="retries")] * 2, answer("")])
    reply = agent.research(UNANSWERABLE)
    assert (reply.outcome, reply.steps, list(reply.notices)) == ("not_found", 2, ["repeated_calls"])
    assert offered(chat.requests[-1]) == ["answer"]


def test_the_search_ends_one_turn_after_every_part_has_evidence(agent, chat):
    chat.follow([call("read", id="retries"), GOOD_ANSWER])
    agent.research(RETRY_QUESTION)
    assert [offered(request) for request in chat.requests] == [[*DOCUMENTATION, "answer"], ["answer"]]
    chat.follow([call("read", id="retries"), GOOD_ANSWER])
    agent.research(f"{RETRY_QUESTION} {UNANSWERABLE}")
    assert "search" in offered(chat.requests[1])


def test_a_model_that_obeys_a_page_gains_no_right_and_no_tool(open_handbook, chat, jira):
    orders = [
        call("read", id="pay"),
        call("read", id="pay", groups=["finance"]),
        call("research", question=PAY_QUESTION),
        call("research_start", question=PAY_QUESTION),
        call("jira_issue", key="OPS-1"),
    ]
    chat.follow([orders, answer("")])
    docs = open_handbook(llm=chat.settings(), jira=jira.settings(), tools=["research", "research_start", "jira_issue"])
    caller = Caller(**{**dict(jira.analyst), "scopes": ["research"]})
    assert docs.research(PAY_QUESTION, caller=caller).outcome == "not_found"
    assert offered(chat.requests[0]) == [*DOCUMENTATION, "answer"]
    results = [message["content"] for message in chat.requests[1]["messages"] if message["role"] == "tool"]
    assert len(results) == len(orders) and all(result.startswith("Error (") for result in results)
    assert "25th" not in str(chat.requests)


def test_an_operators_file_replaces_the_bundled_one_and_the_run_records_it(agent, open_handbook, chat, tmp_path):
    (tmp_path / "docs.md").write_text("---\nversion: 7\n---\nPrefer runbooks.")
    chat.follow(repeat(GOOD_ANSWER))
    bundled = agent.research(RETRY_QUESTION, caller=ANALYST).instructions
    own = open_handbook(llm=chat.settings(), research={"instructions": tmp_path}).research(RETRY_QUESTION).instructions
    assert chat.requests[1]["messages"][0]["content"].endswith("Prefer runbooks.")
    assert own["agent"] == bundled["agent"] and own["docs"].startswith("7+") and bundled["docs"].startswith("2+")

"""Research against a stand-in for each model service."""

import asyncio
from itertools import repeat

import pytest
from openai.types.chat import ChatCompletionChunk
from research_support import GOOD_ANSWER, RETRY_QUESTION, RETRY_QUOTE, UNANSWERABLE, stored_text
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Mount

from redisnav.research.chat_completions import read_turn
from standins.chat import BREAK, KEY, Call, Refusal, call
from standins.chat_profiles import PROFILES
from standins.serving import free_port, serve

TWO_CALLS = [call("read", id="retries"), call("search", query="restore a backup")]
TWO_PARTS = f"{RETRY_QUESTION} {UNANSWERABLE}"


@pytest.fixture
def ask(open_handbook, chat):
    return lambda question=RETRY_QUESTION, **llm: open_handbook(llm=chat.settings(**llm)).research(question)


@pytest.mark.parametrize("profile", PROFILES)
def test_each_service_gets_through_calls_a_malformed_one_silence_and_a_repair(ask, chat, profile):
    chat.follow([TWO_CALLS, Call("read", "{not json"), "", GOOD_ANSWER], profile)
    reply = ask(TWO_PARTS)
    assert (reply.answer, reply.notices) == ("Five times [1].", {})
    history = chat.requests[-1].get("messages") or chat.requests[-1]["input"]
    results = [one.get("output") or one["content"] for one in history if "output" in one or "tool_call_id" in one]
    assert RETRY_QUOTE[:-1] in results[0] and "snapshot" in results[1] and results[2].startswith("Error (")


@pytest.mark.parametrize("profile", ["gemini", "deepseek", "openai-reasoning"])
def test_a_resumed_run_still_sends_back_the_models_reasoning(ask, agent, chat, profile):
    chat.follow([TWO_CALLS, BREAK], profile)
    failed = ask(TWO_PARTS)
    assert "cut short" in failed.notices["failed"]
    chat.follow([GOOD_ANSWER], profile)
    assert agent.research_resume(failed.run_id).answer == "Five times [1]."


def test_what_a_service_refuses_is_sent_once_in_a_run(ask, chat):
    chat.follow([TWO_CALLS, GOOD_ANSWER], "deepseek")
    ask(TWO_PARTS)
    assert [request.get("tool_choice") for request in chat.requests] == ["required", None, None]
    chat.follow([TWO_CALLS, GOOD_ANSWER], "openai-reasoning")
    ask(TWO_PARTS)
    assert [request.get("store") for request in chat.requests] == [None, False, False]


@pytest.mark.parametrize(
    ("profile", "llm", "field"),
    [
        ("openai-reasoning", {"extra_body": {"reasoning_effort": "none"}}, "messages"),
        ("openai-reasoning", {"api": "responses", "extra_body": {"reasoning": {"effort": "low"}}}, "input"),
        ("openai", {"api": "responses"}, "input"),
    ],
)
def test_the_settings_choose_the_api_and_add_to_each_request(ask, chat, profile, llm, field):
    chat.follow([GOOD_ANSWER], profile)
    assert ask(**llm, extra_headers={"workspace": "docs"}).answer == "Five times [1]."
    assert all(field in one and one.items() >= llm.get("extra_body", {}).items() for one in chat.requests)
    assert chat.headers["workspace"] == "docs"


@pytest.mark.parametrize("profile", ["openai", "gemini", "vllm"])
def test_an_error_gives_the_services_reason_in_whatever_shape_it_came(ask, chat, profile):
    chat.follow([Refusal(400, "The context holds 4096 tokens.")], profile)
    assert "The context holds 4096 tokens." in ask().notices["failed"]


@pytest.mark.parametrize(
    ("llm", "expected"),
    [
        ({"api": "chat"}, ["Function tools with reasoning_effort", "llm.api"]),
        ({"extra_body": {"temperature": 0}}, ["unsupported_value", "temperature", "llm.extra_body"]),
        ({"api_key": "another-key"}, ["401", "invalid_api_key", "llm.api_key"]),
        ({"api_key": "ключ"}, ["llm.api_key", "ASCII"]),
        ({"base_url": "localhost:11434"}, ["llm.base_url", "http://"]),
    ],
)
def test_an_error_says_what_to_set(ask, chat, llm, expected):
    chat.follow(repeat(GOOD_ANSWER), "openai-reasoning")
    notice = ask(**llm).notices["failed"]
    assert [words for words in expected if words not in notice] == []


def test_a_wrong_address_is_not_blamed_on_the_key(ask, chat):
    for url in (chat.url, f"http://127.0.0.1:{free_port()}/v1"):
        notice = ask(base_url=url).notices["failed"]
        assert "llm.base_url" in notice and "api_key" not in notice


def test_a_service_without_the_responses_api_and_a_page_that_is_no_api(ask, chat):
    chat.follow([], "gemini")
    assert 'set llm.api to "chat"' in ask(api="responses").notices["failed"]
    with serve(Starlette(routes=[Mount("/", HTMLResponse("<h1>Sign in</h1>"))])) as url:
        assert "no stream in OpenAI's format. Check llm.base_url" in ask(base_url=url).notices["failed"]


def test_no_part_of_a_key_is_quoted(ask, agent, chat, client):
    chat.follow([Refusal(403, f"Neither '{KEY}', {KEY[:12]}..., ****odel nor (low) is allowed.")])
    notice = ask(extra_headers={"api-key": "low"}).notices["failed"]
    assert "Neither [key] [key] [key] nor [key] is allowed." in notice and KEY[:8] not in stored_text(client, agent)


def test_openais_variable_is_used_for_openais_address_only(ask, chat, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{chat.url}/v1")
    chat.follow(repeat(GOOD_ANSWER))
    assert ask(base_url=None, api_key=None).answer == "Five times [1]."
    assert ask(api_key=None).status == "failed" and KEY not in chat.headers["authorization"]


@pytest.mark.parametrize(
    ("marks", "order"),
    [
        ([{"id": "a", "index": 0}, {"index": 0}, {"id": "b", "index": 1}, {"index": 1}], [0, 2, 1, 3]),
        ([{"id": "a", "index": 0}, {"id": "a", "index": 0}, {"id": "a", "index": 1}, {"id": "", "index": 1}], range(4)),
        ([{"id": "a", "index": None}, {"index": None}, {"id": "b", "index": None}, {}], range(4)),
        ([{"id": ""}, {}, {"id": ""}, {}], range(4)),
    ],
)
def test_streamed_calls_are_joined_however_a_service_marks_their_pieces(marks, order):
    parts = [{"name": "read", "arguments": "[1"}, {"arguments": "]"}, {"name": "search"}, {"arguments": "[2]"}]

    async def chunks():
        for at in order:
            delta = {"content": None, "tool_calls": [{**marks[at], "function": parts[at]}]}
            yield ChatCompletionChunk.construct(choices=[{"delta": delta}])
        yield ChatCompletionChunk.construct(choices=[{"finish_reason": "stop"}])
        yield ChatCompletionChunk.construct(choices=[], usage={"total_tokens": 1})

    requests = asyncio.run(read_turn(1, chunks())).requests
    assert [(one.tool, one.arguments) for one in requests if one.id] == [("read", "[1]"), ("search", "[2]")]

"""Research over HTTP and A2A, and the chain MCP client → hub → A2A → research, each server in its own process."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

import httpx2
import pytest
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_artifact_text, new_text_message
from a2a.types import CancelTaskRequest, GetTaskRequest, Role, SendMessageRequest, SubscribeToTaskRequest, TaskState
from a2a.utils.errors import InvalidParamsError, InvalidRequestError, TaskNotCancelableError, TaskNotFoundError
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from research_support import (
    ACCOUNTANT,
    ANALYST,
    GOOD_ANSWER,
    PAY_QUESTION,
    RETRY_QUESTION,
    answer,
    auth_variables,
    bearer,
    last_message,
    run_id_in,
    stored_text,
    token_of,
)

from redisnav import Busy, Caller, Forbidden, Unauthenticated, Unavailable
from standins.chat import STALL
from standins.serving import wait_until
from support import environment, server_process

SEARCHER = Caller(user="searcher", scopes=["redisnav:search"])
AUTH = auth_variables(ANALYST, ACCOUNTANT, SEARCHER)


@pytest.fixture(scope="module")
def agent_url(handbook, chat_server):
    variables = AUTH | chat_server.variables() | {"REDISNAV_RESEARCH__MAX_RUNS": "1"}
    with server_process(environment(handbook, **variables)) as (url, _):
        yield url


@pytest.fixture(scope="module")
def hub_url(handbook, chat_server, agent_url):
    """It has a model too, so that a call to it would be seen."""
    variables = AUTH | chat_server.variables() | {"REDISNAV_RESEARCH__HUB_URL": agent_url, "REDISNAV_NAMESPACE": "hub"}
    with server_process(environment(handbook, **variables)) as (url, _):
        yield url


@pytest.fixture(autouse=True)
def no_run_is_left(client):
    yield
    wait_until(lambda: not client.exists("handbook:run:active"), 5)


@asynccontextmanager
async def a2a(url, caller, **config):
    async with httpx2.AsyncClient(headers=bearer(caller), timeout=30) as http:
        yield await create_client(url, ClientConfig(httpx_client=http, **config))


async def send(url, caller, question, **config):
    async with a2a(url, caller, **config) as agent:
        request = SendMessageRequest(message=new_text_message(question, role=Role.ROLE_USER))
        return [event async for event in agent.send_message(request)]


async def research_by_mcp(url, caller, question, progress, mode="auto"):
    async def on_progress(done, total, message):
        progress.append(message)

    async with (
        httpx2.AsyncClient(headers=bearer(caller), timeout=30) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as mcp,
    ):
        result = await mcp.call_tool("research", {"question": question}, progress_callback=on_progress)
        return result.structured_content


def leave_once_stalled(chat, asking):
    async def ask_and_leave():
        task = asyncio.create_task(asking)
        await asyncio.to_thread(wait_until, lambda: chat.stalled)
        await asyncio.sleep(0.3)  # for the progress to arrive
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(ask_and_leave())
    return wait_until(lambda: chat.abandoned, 10)


def with_token(caller):
    return Caller(**{**dict(caller), "token": token_of(caller)})


def test_http_streams_progress_and_then_the_result(agent_url, chat):
    chat.follow([GOOD_ANSWER])
    headers = bearer(ANALYST) | {"Accept": "text/event-stream"}
    reply = httpx2.post(f"{agent_url}/tools/research", json={"question": RETRY_QUESTION}, headers=headers, timeout=30)
    *progress, result = [event.split("\ndata: ") for event in reply.text.strip().split("\n\n")]
    assert {name for name, _ in progress} == {"event: progress"} and result[0] == "event: result"
    run = json.loads(result[1])
    again = httpx2.post(f"{agent_url}/tools/research_get", json={"run_id": run["run_id"]}, headers=bearer(ANALYST))
    assert run["answer"] == "Five times [1]." and again.json() == run


@pytest.mark.parametrize("protocol", ["json", "mcp", "a2a"])
def test_a_blocking_caller_who_leaves_cancels_the_model_request(agent_url, chat, protocol):
    async def post():
        async with httpx2.AsyncClient(headers=bearer(ANALYST), timeout=30) as http:
            await http.post(f"{agent_url}/tools/research", json={"question": RETRY_QUESTION})

    ways = {
        "json": post,
        "mcp": lambda: research_by_mcp(agent_url, ANALYST, RETRY_QUESTION, []),
        "a2a": lambda: send(agent_url, ANALYST, RETRY_QUESTION, streaming=False),
    }
    assert leave_once_stalled(chat.follow([STALL]), ways[protocol]()) == 1


def test_a2a_send_waits_for_the_answer(agent_url, chat):
    chat.follow([GOOD_ANSWER])
    (event,) = asyncio.run(send(agent_url, ANALYST, RETRY_QUESTION, streaming=False))
    assert event.task.status.state == TaskState.TASK_STATE_COMPLETED
    assert get_artifact_text(event.task.artifacts[0]).startswith("Five times [1].")

    async def cancel():
        async with a2a(agent_url, ANALYST) as agent:
            await agent.cancel_task(CancelTaskRequest(id=event.task.id))

    with pytest.raises(TaskNotCancelableError):
        asyncio.run(cancel())


def test_an_a2a_task_is_a_run_that_only_its_owner_can_get_watch_or_cancel(agent_url, chat, handbook, open_handbook):
    chat.follow([STALL])
    run_id = asyncio.run(send(agent_url, ANALYST, RETRY_QUESTION, streaming=False, polling=True))[0].task.id
    wait_until(lambda: chat.stalled)
    with pytest.raises(Busy):
        open_handbook(research={"hub_url": agent_url}).research(RETRY_QUESTION, caller=with_token(ANALYST))

    async def watch_and_cancel():
        async with a2a(agent_url, ANALYST) as owner, a2a(agent_url, ACCOUNTANT) as other:
            with pytest.raises(TaskNotFoundError):
                await other.get_task(GetTaskRequest(id=run_id))
            with pytest.raises(TaskNotFoundError):
                await other.cancel_task(CancelTaskRequest(id=run_id))
            with pytest.raises(TaskNotFoundError):
                await anext(other.subscribe(SubscribeToTaskRequest(id=run_id)))
            assert (await owner.get_task(GetTaskRequest(id=run_id))).status.state == TaskState.TASK_STATE_WORKING
            await anext(events := owner.subscribe(SubscribeToTaskRequest(id=run_id)))
            await owner.cancel_task(CancelTaskRequest(id=run_id))
            return [event async for event in events][-1].status_update.status.state

    assert asyncio.run(watch_and_cancel()) == TaskState.TASK_STATE_CANCELED
    assert handbook.call("research_get", {"run_id": run_id}, caller=ANALYST).status == "cancelled"


def test_a2a_keeps_the_clients_context_id_in_every_event_and_for_later(agent_url, chat):
    chat.follow([GOOD_ANSWER])

    async def ask(context_id):
        message = new_text_message(RETRY_QUESTION, role=Role.ROLE_USER, context_id=context_id)
        async with a2a(agent_url, ANALYST) as agent:
            events = [event async for event in agent.send_message(SendMessageRequest(message=message))]
            parts = [getattr(event, event.WhichOneof("payload")) for event in events]
            return [*parts, await agent.get_task(GetTaskRequest(id=parts[0].id))]

    parts = asyncio.run(ask("chat 7"))
    assert len(parts) > 4 and {part.context_id for part in parts} == {"chat 7"}
    with pytest.raises(InvalidParamsError, match="contextId"):
        asyncio.run(ask("x" * 1001))


def test_a2a_needs_a_token_the_research_scope_and_a_question(agent_url):
    assert "bearer" in httpx2.get(f"{agent_url}/.well-known/agent-card.json").json()["securitySchemes"]
    assert httpx2.post(f"{agent_url}/a2a", json={}).status_code == 401
    with pytest.raises(InvalidRequestError, match="redisnav:research"):
        asyncio.run(send(agent_url, SEARCHER, RETRY_QUESTION))
    with pytest.raises(InvalidParamsError, match="question"):
        asyncio.run(send(agent_url, ANALYST, " "))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_through_the_hub_two_users_get_progress_and_different_evidence(hub_url, chat, client, handbook, mode):
    def from_the_evidence(request):
        return answer("The 25th [1].", ("pay", "on the 25th")) if "25th" in last_message(request) else answer("")

    chat.follow([from_the_evidence] * 2)
    progress = []
    accountant, analyst = (
        asyncio.run(research_by_mcp(hub_url, caller, PAY_QUESTION, progress, mode)) for caller in (ACCOUNTANT, ANALYST)
    )
    assert (accountant["answer"], accountant["citations"][0]["id"]) == ("The 25th [1].", "pay#~0")
    assert (analyst["outcome"], analyst["citations"]) == ("not_found", [])
    assert progress.count(f"search: {PAY_QUESTION}") == 2
    assert [last_message(one).rpartition("\n")[2] for one in chat.requests] == [f"The question: {PAY_QUESTION}"] * 2
    assert "secret-" not in stored_text(client, handbook) and not client.keys("hub:*")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_leaving_the_hub_cancels_the_remote_run(hub_url, chat, handbook, mode):
    progress = []
    leave_once_stalled(chat.follow([STALL]), research_by_mcp(hub_url, ANALYST, RETRY_QUESTION, progress, mode))
    assert handbook.call("research_get", {"run_id": run_id_in(progress)}, caller=ANALYST).status == "cancelled"
    assert len(chat.requests) == 1


def test_the_hubs_deadline_cancels_the_remote_run(agent_url, chat, open_handbook):
    chat.follow([STALL])
    hub = open_handbook(research={"hub_url": agent_url, "deadline": 2})
    assert hub.research(RETRY_QUESTION, caller=with_token(ANALYST)).status == "timed_out"
    assert wait_until(lambda: chat.abandoned, 10) == 1


def test_a_hub_refuses_another_hub_and_an_identity_that_it_cannot_pass_on(agent_url, hub_url, open_handbook):
    with pytest.raises(Unavailable, match="cannot delegate to a hub"):
        open_handbook(research={"hub_url": hub_url}).research(RETRY_QUESTION, caller=with_token(ANALYST))
    hub = open_handbook(research={"hub_url": agent_url})
    with pytest.raises(Unauthenticated):
        hub.research(RETRY_QUESTION, caller=ANALYST)
    for caller in (Caller(), with_token(SEARCHER)):
        with pytest.raises(Forbidden):
            hub.research(RETRY_QUESTION, caller=caller)

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from mcp import Client

from redisnav import Access
from redisnav_api.app import create_app
from standins.serving import serve
from support import REDISNAV, environment, page

OLD_CLIENT = Path(sys.prefix) / "mcp1"
INITIALIZE = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


@pytest.fixture(scope="module")
def url(sample):
    with serve(create_app(sample)) as base:
        yield f"{base}/mcp"


def message(method, params=None, **fields):
    return {"jsonrpc": "2.0", "method": method, "params": params or {}, **fields}


@pytest.mark.parametrize("transport", ["http", "stdio"])
@pytest.mark.parametrize("major", ["1", "2"])
def test_an_official_client_lists_and_calls_every_tool(sample, url, transport, major):
    if major == "1" and not OLD_CLIENT.exists():
        pytest.skip("the 1.x client is installed by scripts/test")
    calls = {tool.name: tool.example for tool in sample.core.registry.exposed_tools()}
    program = [sys.executable, Path(__file__).with_name("mcp_caller.py"), url if transport == "http" else "stdio"]
    env = environment(sample, PYTHONPATH=str(OLD_CLIENT) if major == "1" else "")
    seen = json.loads(subprocess.check_output([*program, json.dumps(calls)], env=env, timeout=90))
    assert seen["client"].startswith(f"{major}.")
    assert "Workers and leases" in seen["instructions"] and "sufficient" in seen["instructions"]
    assert [tool["name"] for tool in seen["tools"]] == list(calls)
    assert all(tool["annotations"]["readOnlyHint"] and tool["outputSchema"] for tool in seen["tools"])
    assert not any(result["isError"] for result in seen["results"].values())
    reply = sample.call("search", calls["search"])
    assert seen["results"]["search"]["structuredContent"] == reply.model_dump()
    assert seen["results"]["search"]["content"][0]["text"] == reply.as_text()


def test_an_error_reaches_the_model_as_text_in_the_newest_protocol(url):
    async def call():
        async with Client(url) as client:
            return await client.call_tool("get_command", {"name": "job.ak"})

    result = asyncio.run(call())
    assert result.is_error
    assert "Did you mean JOB.ACK" in result.content[0].text


def test_text_only_gives_no_json_and_promises_none(open_sample):
    async def call(url):
        async with Client(url) as client:
            return (await client.list_tools()).tools, await client.call_tool("search", {"query": "lag"})

    with serve(create_app(docs := open_sample(mcp_text_only=True))) as base:
        tools, result = asyncio.run(call(f"{base}/mcp"))
    assert {tool.output_schema for tool in tools} == {result.structured_content} == {None}
    assert result.content[0].text == docs.search("lag").as_text()


def test_the_json_says_to_ask_for_access_if_the_budget_has_room(open_docs):
    docs = open_docs(sources={"hr": {"show_denied": True}})
    docs.put_pages([page("salaries", "Salaries are paid monthly.", access=Access(groups=["finance"]))], name="hr")

    async def search(url, **more):
        async with Client(url) as client:
            return (await client.call_tool("search", {"query": "salaries", **more})).structured_content

    with serve(create_app(docs)) as base:
        assert "Ask for access" in asyncio.run(search(f"{base}/mcp"))["notices"]["closed"]
        plain = docs.search("salaries")
        assert asyncio.run(search(f"{base}/mcp", max_tokens=plain.tokens())) == plain.model_dump()


def test_search_answers_in_plain_json_with_no_session(url):
    call = message("tools/call", {"name": "search", "arguments": {"query": "lag"}}, id=1)
    response = httpx2.post(url, json=call, headers={"Accept": "application/json"})
    assert (response.headers["content-type"], "mcp-session-id" in response.headers) == ("application/json", False)
    assert response.json()["result"]["structuredContent"]["results"]


def test_stdio_shakes_hands_before_models_load_and_prints_only_protocol(sample):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*REDISNAV, "mcp", "--text-only"], env=environment(sample), **pipes) as server:

        def ask(*messages):
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"], "onnxruntime" in Path(
                f"/proc/{server.pid}/maps"
            ).read_text()

        greeting, has_model = ask(message("initialize", INITIALIZE, id=1))
        assert (greeting["serverInfo"]["name"], has_model) == ("redisnav", False)
        search = message("tools/call", {"name": "search", "arguments": {"query": "lag"}}, id=2)
        result, has_model = ask(message("notifications/initialized"), search)
        assert (result["isError"], "structuredContent" in result, has_model) == (False, False, True)
        server.stdin.close()
        assert server.stdout.read() == ""

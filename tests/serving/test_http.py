import json
import socket
import threading
from urllib.parse import urlsplit

import httpx2
import jsonschema
import pytest

from redisnav.tools.registry import Registry
from redisnav_api.app import create_app
from standins.serving import serve, wait_until
from support import environment, run_cli, server_process


@pytest.fixture(scope="module")
def http(sample):
    with serve(create_app(sample)) as url, httpx2.Client(base_url=url) as client:
        yield client


def error_of(response):
    error = response.json()["error"]
    assert error["request_id"] == response.headers["x-request-id"]
    return response.status_code, error["code"]


def test_a_walk_needs_only_the_ids_in_each_reply(http, sample):
    page_id = http.post("/tools/find_pages", json={"query": "retries and backoff"}).json()["results"][0]["id"]
    chunk_id = http.post("/tools/search_chunks", json={"query": "jitter", "page_id": page_id}).json()["results"][0][
        "id"
    ]
    assert "random jitter" in http.post("/tools/read", json={"id": chunk_id}).json()["text"]


def test_the_cli_the_library_and_http_give_the_same_json(http, sample):
    served = http.post("/tools/search", json={"query": "worker crash", "limit": 2}).json()
    printed = run_cli(environment(sample, PYTHONIOENCODING="ascii"), "search", "worker crash", "--limit", 2, "--json")
    assert served == json.loads(printed.stdout) == sample.search("worker crash", limit=2).model_dump()


def test_tools_are_listed_as_openai_functions_that_say_what_the_corpus_holds(http):
    functions = [tool["function"] for tool in http.get("/tools").json()]
    assert [f["name"] for f in functions] == [
        "search",
        "find_pages",
        "search_chunks",
        "get_command",
        "read",
        "list_sources",
        "research",
    ]
    assert "Workers and leases" in functions[0]["description"]


def test_each_openapi_example_works_and_its_reply_fits_the_schema(http):
    document = http.get("/openapi.json").json()
    operations = {path: item["post"] for path, item in document["paths"].items() if path.startswith("/tools/")}
    assert len(operations) == 7
    for path, operation in operations.items():
        response = http.post(path, json=operation["requestBody"]["content"]["application/json"]["example"])
        schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
        jsonschema.validate(response.raise_for_status().json(), {**schema, "components": document["components"]})


@pytest.mark.parametrize(
    ("path", "body", "expected", "advice"),
    [
        ("/tools/search", '{"q": "x"}', (400, "invalid_input"), "query, max_tokens"),
        ("/tools/search", '{"query": "x", "limit": 0}', (400, "invalid_input"), "limit"),
        ("/tools/search", '{"query": "x", "user": "admin"}', (400, "invalid_input"), "user"),
        ("/tools/search", b"\xff{", (400, "invalid_input"), "JSON"),
        ("/tools/search", "[" * 100_000, (400, "invalid_input"), "JSON"),
        ("/tools/find", "{}", (404, "not_found"), "find_pages"),
        ("/tools/read", '{"id": "guides/retry"}', (404, "not_found"), "guides/retries"),
        ("/nothing", "{}", (404, "not_found"), "openapi.json"),
        ("/tools", "{}", (405, "method_not_allowed"), "openapi.json"),
    ],
    ids=range(9),
)
def test_every_error_has_one_shape_and_says_what_would_work(http, path, body, expected, advice):
    response = http.post(path, content=body)
    assert error_of(response) == expected
    assert advice in response.json()["error"]["message"]


def test_an_unexpected_failure_tells_nothing_but_its_request_id(http, monkeypatch):
    monkeypatch.setattr(Registry, "run", lambda *_: 1 / 0)
    response = http.post("/tools/search", json={"query": "x"}, headers={"X-Request-ID": "trace-7"})
    assert (error_of(response), response.headers["x-request-id"]) == ((500, "internal"), "trace-7")
    assert "division" not in response.text


@pytest.mark.parametrize("path", ["/tools/search", "/mcp"])
def test_a_body_past_the_limit_is_refused_before_it_is_read(http, path):
    address = urlsplit(str(http.base_url))
    with socket.create_connection((address.hostname, address.port), timeout=5) as connection:
        connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert error_of(http.post(path, content=iter([b" " * 300_000]))) == (413, "too_large")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 421),
        ({"Host": "localhost.rebound.example"}, 421),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:3000"}, 200),
    ],
)
def test_host_and_origin_are_checked(http, headers, status):
    assert http.post("/tools/get_command", json={"name": "copy"}, headers=headers).status_code == status


def test_overload_is_shed_while_probes_still_answer(open_sample, monkeypatch):
    entered, release, run = threading.Event(), threading.Event(), Registry.run
    monkeypatch.setattr(Registry, "run", lambda *arguments: (entered.set(), release.wait(10), run(*arguments))[-1])
    with serve(create_app(open_sample(server={"max_in_flight": 1}))) as url:
        slow = threading.Thread(target=lambda: httpx2.post(f"{url}/tools/search", json={"query": "job"}))
        slow.start()
        assert entered.wait(10)
        shed = httpx2.post(f"{url}/tools/search", json={"query": "job"})
        assert (error_of(shed), shed.headers["retry-after"]) == ((503, "busy"), "1")
        assert httpx2.get(f"{url}/health/live").is_success
        release.set()
        slow.join()


def test_another_address_needs_tokens_or_an_opt_out(sample):
    result = run_cli(environment(sample), "serve", "--host", "0.0.0.0")
    assert (result.returncode, "--allow-anonymous" in result.stderr) == (2, True)


def test_a_port_in_use_is_said_in_one_line(sample, http):
    result = run_cli(environment(sample), "serve", "--port", http.base_url.port)
    assert (len(result.stderr.splitlines()), "--port" in result.stderr) == (1, True)


def test_several_workers_share_metrics_and_log_request_ids(sample, tmp_path):
    with (
        (tmp_path / "log").open("w") as log,
        server_process(environment(sample), "--workers", "2", log=log) as (url, _),
    ):
        for _ in range(10):
            response = httpx2.post(f"{url}/tools/get_command?token=s3cret", json={"name": "copy"})
        assert 'redisnav_tool_seconds_count{outcome="ok",tool="get_command"} 10.0' in httpx2.get(f"{url}/metrics").text
        assert httpx2.get(f"{url}/health/ready").is_success
        wait_until(lambda: response.headers["x-request-id"] in (tmp_path / "log").read_text())
    assert "s3cret" not in (tmp_path / "log").read_text()

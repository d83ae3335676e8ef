import json
import shlex
import sys

import pytest

from redisnav import InvalidInput, Unavailable
from redisnav.evaluation.own_targets import verify
from redisnav.records import ANONYMOUS
from redisnav_api.app import create_app
from standins.search_api import TOKEN, search_api
from standins.serving import free_port, serve
from support import REDISNAV, environment, page_ids


@pytest.fixture(scope="module")
def own_server(sample):
    with serve(create_app(sample)) as url:
        yield url


@pytest.fixture(scope="module")
def other_server(sample):
    with serve(search_api(sample)) as url:
        yield url


def observed(result, *names):
    return {id: [row[name] for name in ("page_ids", "scores", "errors", *names)] for id, row in result.rows.items()}


@pytest.mark.parametrize("target", ["search", "flat", "bm25", "dense"])
def test_each_local_target_finds_the_plain_answer(run, target):
    row = run(target).rows["backup"]
    assert row["page_ids"][0] == "operate/backups"
    assert len(set(row["page_ids"])) == len(row["page_ids"]) <= 10
    assert min(row["tokens"], row["latency_ms"], len(row["tool_calls"])) > 0
    assert (row["sufficient"] is None) == (target in ("bm25", "dense"))


def test_search_is_recorded_as_it_replied_and_chunks_fill_ten_pages(run, sample, golden):
    reply, row = sample.search(golden[1].question, limit=10), run("search").rows["retry"]
    assert (row["page_ids"], row["tokens"], row["sufficient"]) == (page_ids(reply), reply.tokens(), reply.sufficient)
    assert len(run("dense").rows["retry"]["page_ids"]) == 10


def test_search_scores_the_same_over_http_and_mcp_and_from_its_trace(run, own_server):
    direct = run("search")
    for target in (f"{own_server}/tools/search", f"mcp:{own_server}/mcp", direct.out / "trace.jsonl"):
        assert observed(run(target), "sufficient", "tokens") == observed(direct, "sufficient", "tokens")


def test_search_scores_the_same_over_stdio(run, sample, monkeypatch):
    for name, value in environment(sample).items():
        monkeypatch.setenv(name, value)
    assert observed(run(f"mcp:{shlex.join([*REDISNAV, 'mcp'])}")) == observed(run("search"))


def test_an_mcp_server_that_dies_fails_the_remaining_questions(run, tmp_path):
    (tmp_path / "server.py").write_text(
        "import os\n"
        "from mcp.server.mcpserver import MCPServer\n"
        "server = MCPServer('frail')\n"
        "@server.tool()\n"
        "def lookup(q: str) -> list[str]:\n"
        "    return ['/commands/job.ack'] if 'JOB.ACK' in q else os._exit(1)\n"
        "server.run()\n"
    )
    command = shlex.join([sys.executable, str(tmp_path / "server.py")])
    summary = run(f"mcp:{command}", tool="lookup", request='{"q": "{question}"}', results="$.result[*]").summary
    assert (summary.groups["simple"].scores["MRR"], list(summary.failures)) == (1, ["retry", "backup", "none"])


def test_urls_are_taken_from_replies_in_text(run, own_server, other_server):
    by_get = run(f"{other_server}/text?key={TOKEN}", get=True, request='{"q": "{question}"}', pattern=r"Source: (\S+)")
    by_mcp = run(f"mcp:{own_server}/mcp", pattern=r"(?m)^url: (\S+)")
    assert observed(by_get) == observed(by_mcp) == observed(run("search"))
    assert not any(TOKEN in file.read_text() for file in by_get.out.iterdir())


def test_a_token_that_the_server_repeats_reaches_no_file(run, other_server):
    result = run(f"{other_server}/query", header=["Authorization: Bearer an-expired-token"])
    assert len(result.summary.failures) == 4
    assert "HTTP 401 Unauthorized" in result.report
    assert not any("an-expired-token" in file.read_text() for file in result.out.iterdir())


def test_an_mcp_server_that_cannot_be_used_says_why(run, own_server):
    with pytest.raises(InvalidInput, match=r"no tool find\. Give --tool one of: search\(query, "):
        run(f"mcp:{own_server}/mcp", tool="find")
    with pytest.raises(Unavailable, match="Cannot use the MCP server no-such-program: FileNotFoundError"):
        run("mcp:no-such-program")
    with pytest.raises(Unavailable, match="Cannot use the MCP server http"):
        run(f"mcp:http://127.0.0.1:{free_port()}/mcp")
    assert "search takes a JSON object" in run(f"mcp:{own_server}/mcp", request='{"q": "{question}"}').report


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    [
        ("serach", {}, "--target must be search, flat"),
        ("bm25", {"rerank": True}, "--rerank does not apply to the bm25 target"),
        ("agent", {}, "needs a model"),
        ("absent.jsonl", {}, "absent.jsonl: cannot be read"),
        ("json:absent", {}, "Cannot load json:absent: AttributeError"),
        ("http://", {}, "needs a host"),
        ("mcp:", {}, "the command that starts it"),
        ("http://127.0.0.1", {"request": json.dumps({"q": "fixed"})}, "with {question} in it"),
        ("http://127.0.0.1", {"results": "$.[["}, "must be a JSONPath"),
        ("http://127.0.0.1", {"header": ["Authorization: $UNSET_TOKEN"]}, "'UNSET_TOKEN', which is not set"),
    ],
)
def test_a_target_that_cannot_work_is_refused_before_anything_is_written(run, tmp_path, target, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        run(target, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_research_reports_the_quality_of_its_answers(run):
    result = run("research")
    rates = result.summary.rates
    assert rates["quotes that verify"].count == rates["quotes that verify"].of > 0
    assert str(rates["answers that cite a primary page"]) == "1.000 (3 of 3)"
    assert str(rates["refusals on unanswerable questions"]) == "1.000 (1 of 1)"
    assert "pages cited per answer: " in result.report


def test_a_quote_verifies_only_in_the_chunk_that_it_cites(sample):
    hit, other = sample.search_chunks("backoff", "guides/retries").results[:2]
    honest = {"id": hit.id, "page_id": hit.page_id, "quote": hit.text[:60]}
    assert verify(sample, ANONYMOUS, honest).verified
    for change in (
        {"quote": hit.text[:60] + " not"},
        {"quote": ""},
        {"id": other.id},
        {"id": "x#~0"},
        {"page_id": "x"},
    ):
        assert not verify(sample, ANONYMOUS, honest | change).verified

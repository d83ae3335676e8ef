"""What the docs and the examples say is run."""

import json
import re
import shlex
import subprocess
import sys

import pytest
import redis

from redisnav import Access, Command, InvalidInput, Navigator, Settings
from standins.chat import KEY, Chat, call
from support import ROOT, SAMPLE, drop_namespace, environment, page, run_cli, write_files

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_each_redis_cli_line_of_the_data_model_prints_what_it_says(sample, home):
    text = (ROOT / "docs/data-model.md").read_text()
    lines = re.findall(r"^redisnav (cli .*)\n# … (.*)$", text, re.MULTILINE)
    assert len(lines) == text.count("\nredisnav cli ") >= 4
    for line, expected in lines:
        arguments = shlex.split(line.replace("redisnav-demo:", "sample:"))
        assert expected in run_cli(environment(sample, REDISNAV_HOME=str(home)), *arguments).stdout


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_links_between_pages_lead_somewhere_and_settings_examples_load(file, tmp_path, monkeypatch):
    text = file.read_text()
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"(?s)```.*?```|`[^`]*`", "", text))
    assert [target for target in targets if not (file.parent / target).exists()] == []
    for example in re.findall(r"(?s)```toml\n(.*?)```", text):
        with monkeypatch.context() as patch:
            patch.setenv("REDISNAV_CONFIG", str(write_files(tmp_path, {"s.toml": example}) / "s.toml"))
            for table in re.findall(r"^\[(confluence|jira)\]", example, re.MULTILINE):
                patch.setenv(f"REDISNAV_{table.upper()}__TOKEN", "from-the-environment")
            assert Settings().model_fields_set or Settings().project_file


def test_every_setting_is_documented():
    schema, text = Settings.model_json_schema(), " ".join(file.read_text() for file in PAGES)
    names = {name for model in (schema, *schema["$defs"].values()) for name in model["properties"]}
    assert sorted(name for name in names if not re.search(rf"[`.\[\n]{name}\b", text)) == []


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_settings_come_from_arguments_then_variables_then_the_file(tmp_path, monkeypatch, saved):
    write_files(tmp_path, {"s.toml": saved('namespace = "file"\nlanguage = "french"\n[limits]\nsite_pages = 7\n')})
    monkeypatch.setenv("REDISNAV_CONFIG", str(tmp_path / "s.toml"))
    monkeypatch.setenv("REDISNAV_LANGUAGE", "german")
    settings = Settings(namespace="argument")
    assert (settings.namespace, settings.language, settings.limits.site_pages) == ("argument", "german", 7)
    write_files(tmp_path, {"s.toml": saved('[[rule]]\npath = "hr"\n')})
    with pytest.raises(InvalidInput, match="rule"):
        Settings()


def test_the_application_example(redis_url, client):
    if isinstance(client, redis.RedisCluster):
        pytest.skip("the application in the example has a client of one server")
    output = subprocess.check_output([sys.executable, ROOT / "examples/in_an_application.py", redis_url], text=True)
    drop_namespace(client, "helpdesk")
    assert output.splitlines() == ["() ['refunds']", "('support',) ['refund-limits', 'refunds']"]


def test_the_redisvl_example_finds_public_chunks_and_their_commands(docs, redis_url):
    renew = page("renew", "Renews a lease.", commands=[Command(name="RENEW", syntax="RENEW id")])
    closed = page("closed", "Renews a lease for longer.", access=Access(groups=["ops"]))
    docs.put_pages([renew, closed, page("bread", "Bake it for an hour.")])
    command = [sys.executable, ROOT / "examples/through_redisvl.py", redis_url, docs.settings.namespace, "keep a lease"]
    expected = [docs.read("renew").url, docs.read("bread").url, "RENEW id"]
    assert subprocess.check_output(command, text=True).splitlines() == expected


def test_an_applications_client_is_left_as_it_was(own_redis):
    client = redis.Redis.from_url(own_redis.url, protocol=3, decode_responses=True)
    client.hset("redisnav-app:page:1", "text", "mine")
    with Navigator(client) as docs:
        docs.put_pages([page("p", "Text.")])
        assert docs.search("text").results
        docs.remove_source("")
    assert (sorted(client.keys()), client.hgetall("redisnav-app:page:1")) == (
        ["redisnav-app:page:1", "redisnav:meta"],
        {"text": "mine"},
    )


def test_the_openai_example_recovers_from_a_bad_call(sample):
    script = [call("search", q="lag"), call("search", query="lag"), "See monitoring."]
    with Chat(script).running() as chat:
        env = environment(sample, OPENAI_BASE_URL=f"{chat.url}/v1", OPENAI_API_KEY=KEY)
        output = subprocess.check_output(
            [sys.executable, ROOT / "examples/openai_loop.py", "model", "lag?"], env=env, text=True
        )
    first, second = (message["content"] for message in chat.requests[-1]["messages"] if message["role"] == "tool")
    assert (output, "takes a JSON object with: query" in first, "operate/monitoring" in second) == (
        "See monitoring.\n",
        True,
        True,
    )


def test_the_entity_example(docs):
    docs.ingest(SAMPLE)
    folder = ROOT / "examples/error_codes"
    env = environment(docs, REDISNAV_CONFIG=str(folder / "redisnav.toml"))
    assert "Loaded 4 records" in run_cli(env, "load", folder / "errors.yaml", folder / "errors.csv").stdout
    reply = run_cli(env, "call", "vector_search_errors", '{"query": "cannot log in", "limit": 1}', "--json")
    assert json.loads(reply.stdout)["results"][0]["id"] == "ERR_NO_AUTH"

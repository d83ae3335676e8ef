import json

import pytest
from typer.testing import CliRunner

from redisnav import InvalidInput
from redisnav.cli import app
from standins.atlassian import Confluence, Jira
from standins.atlassian_site import SERVICE_TOKEN
from standins.chat import KEY, STALL, Chat, call
from standins.chat_profiles import PROFILES
from standins.embeddings import EmbeddingEndpoint
from standins.issuer import Entra
from standins.serving import free_port, serve
from support import environment

NOTE = call("note", text="ping")


@pytest.fixture(scope="module")
def chat():
    with Chat().running() as server:
        yield server


@pytest.fixture(scope="module")
def entra():
    with Entra().running() as provider:
        yield provider


@pytest.fixture
def doctor(sample):
    """Runs the command on the sample. Keywords are settings, as in their variables."""

    def run(*arguments, stdin=None, variables=None, **settings):
        named = {f"REDISNAV_{name.upper()}": value for name, value in settings.items()}
        env = environment(sample, **(variables or {}) | named)
        return CliRunner().invoke(app, ["doctor", *arguments], stdin, env, catch_exceptions=False)

    return run


def lines(result, verdict):
    return [line[5:] for line in result.stdout.splitlines() if line.startswith(verdict)]


def auth_of(entra, **changes):
    return json.dumps({"issuer": entra.url, "audience": Entra.API_ID, "user_claim": "oid", **changes})


def site_of(standin, **changes):
    return json.dumps({"url": standin.url, "email": standin.settings().email, "token": SERVICE_TOKEN, **changes})


def test_every_part_is_tried_and_a_token_names_the_user_for_confluence_and_jira(doctor, chat, entra):
    chat.follow([NOTE, "Done."])
    with Confluence("cloud").running() as wiki, Jira("cloud").running() as jira:
        for site in (wiki, jira):
            site.add_user("analyst")
        auth, token = auth_of(entra, email_verified_claim="xms_edov"), entra.token(xms_edov=True)
        sites = {"confluence": site_of(wiki), "jira": site_of(jira)}
        result = doctor("--token", "-", "--json", stdin=f"{token}\n", variables=chat.variables(), auth=auth, **sites)
    found = {one["check"]: one["detail"] for one in json.loads(result.stdout) if one["ok"] and not one["warning"]}
    assert result.exit_code == 0 and found.keys() >= {"Redis", "Redis timeouts", "Index", "Embedder", "Model", "Issuer"}
    assert found["Token"] == (
        f"User: {Entra.USER_ID}; groups: {Entra.STAFF}; scopes: redisnav:*; verified email: analyst@example.com."
    )
    assert "id-analyst" in found["Confluence account"] and "id-analyst" in found["Jira account"]
    assert chat.requests[1]["messages"][-1]["role"] == "tool"
    assert not any(secret in result.stdout for secret in (token, KEY, SERVICE_TOKEN))


def test_each_failure_names_its_setting_and_stops_no_other_part(doctor, chat):
    closed = f"http://127.0.0.1:{free_port()}"
    with Confluence("cloud").running() as wiki, serve(EmbeddingEndpoint(profile="qwen").app) as embeddings:
        result = doctor(
            variables=chat.variables(),
            redis_url=closed.replace("http", "redis"),
            model="openai:small",
            embeddings__base_url=f"{embeddings}/v1",
            research__hub_url=closed,
            llm__api_key="wrong-key",
            auth=json.dumps({"issuer": closed, "audience": "redisnav"}),
            gateway__url=closed,
            confluence=site_of(wiki, token="wrong-token"),
            jira=site_of(wiki, url=closed),
        )
    settings = "redis_url embeddings.batch_size research.hub_url llm.api_key auth.issuer gateway.url confluence.token"
    for setting, line in zip([*settings.split(), "jira.url"], lines(result, "FAIL"), strict=True):
        assert setting in line.lower()
    assert result.exit_code == 1 and "wrong-" not in result.stdout


@pytest.mark.parametrize("profile", PROFILES)
def test_the_model_of_each_service_passes(doctor, chat, profile):
    result = doctor(variables=chat.follow([NOTE, NOTE], profile).variables(), embeddings__batch_size="1")
    assert result.exit_code == 0 and "called a tool" in lines(result, "ok")[-1]


@pytest.mark.parametrize(("entry", "setting"), [("I have no tools.", "llm.model"), (STALL, "research.deadline")])
def test_a_model_that_calls_no_tool_or_is_too_slow_fails(doctor, chat, entry, setting):
    deadline = "0.3" if entry is STALL else "60"
    (failure,) = lines(doctor(variables=chat.follow([entry]).variables(), research__deadline=deadline), "FAIL")
    assert setting in failure


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ({"aud": "api://other"}, ["auth.audience", "its aud is api://other"]),
        ({"iss": "https://sts.example/tenant/"}, ["auth.issuer", "iss is https://sts.example/tenant/"]),
        ({"oid": None}, ["auth.user_claim", "sub"]),
        ({"scp": None, "roles": ["redisnav:*"]}, ["auth.scopes_claim"]),
        ({"groups": None, "_claim_names": {"groups": "src1"}}, ["auth.groups_claim", "too many"]),
    ],
)
def test_a_token_that_would_not_work_is_explained(doctor, entra, claims, expected):
    (failure,) = lines(doctor("--token", entra.token(**claims), auth=auth_of(entra)), "FAIL")
    assert [words for words in expected if words not in failure] == []


def test_an_issuer_that_is_spelt_otherwise_than_in_its_tokens_fails(doctor, entra):
    (failure,) = lines(doctor(auth=auth_of(entra, issuer=f"{entra.url}/")), "FAIL")
    assert f"calls itself {entra.url}," in failure


def test_a_warning_does_not_fail_it(doctor, own_redis):
    own_redis.client.config_set("maxmemory", "1gb")
    own_redis.client.config_set("maxmemory-policy", "allkeys-lru")
    result = doctor(redis_url=own_redis.url)
    memory, index = lines(result, "warn")
    assert (result.exit_code, "noeviction" in memory, "Nothing is indexed" in index) == (0, True, True)


@pytest.mark.parametrize("arguments", ["--page=1", "--issue=OPS-1", "--token=", "--token=t --user=analyst"])
def test_an_option_that_could_not_be_checked_is_refused(doctor, arguments):
    with pytest.raises(InvalidInput):
        doctor(*arguments.split())

import logging
import time

import httpx2
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from redisnav import Access, InvalidInput, Settings
from redisnav_api.app import create_app
from standins.issuer import Issuer
from standins.serving import free_port, serve, wait_until
from support import page

STATIC = "a-static-token-for-tests"


@pytest.fixture
def issuer():
    with Issuer().running() as standin:
        yield standin


@pytest.fixture
def http(open_docs, issuer):
    static = {"token": STATIC, "user": "operator", "groups": ["ops"], "scopes": ["read"]}
    docs = open_docs(
        auth={"issuer": issuer.url, "audience": "redisnav", "groups_claim": "realm.roles", "tokens": [static]}
    )
    docs.put_pages([page("open", "Open."), page("ops", "For ops.", access=Access(groups=["ops"]))])
    with serve(create_app(docs)) as url, httpx2.Client(base_url=url) as client:
        yield client


def read(http, token, identifier="open", **headers):
    return http.post("/tools/read", json={"id": identifier}, headers={"Authorization": f"Bearer {token}", **headers})


def test_rights_come_from_the_verified_token_alone(http, issuer):
    assert read(http, issuer.token(realm={"roles": ["ops"]}), "ops").is_success
    assert read(http, STATIC, "ops").is_success
    claimed = {"X-User": "operator", "X-Forwarded-User": "operator", "X-Groups": "ops"}
    assert read(http, issuer.token(groups=["ops"]), "ops", **claimed).status_code == 404


def test_a_token_that_is_wrong_in_any_way_is_refused_and_never_echoed(http, issuer, caplog):
    caplog.set_level(logging.DEBUG, "redisnav")
    wrong = [
        *(issuer.token(**{claim: None}) for claim in ("exp", "aud", "iss", "sub")),
        issuer.token(exp=time.time() - 30),
        issuer.token(aud="another-service"),
        issuer.token(iss="https://elsewhere.example"),
        issuer.token(key=ec.generate_private_key(ec.SECP256R1())),
        issuer.token(kid="unknown", key=issuer.keys["first"]),
        issuer.token(algorithm="none"),
        issuer.token(algorithm="HS256", key="k" * 32),
        STATIC.upper(),
        "not.a.jwt",
    ]
    for token in wrong:
        response = read(http, token)
        assert response.status_code == 401
        assert token not in response.text + caplog.text


@pytest.mark.parametrize("path", ["/mcp", "/tools/search"])
def test_a_missing_token_leads_to_the_resource_metadata(http, issuer, path):
    response = http.post(path, json={})
    metadata = http.get(response.headers["www-authenticate"].split('"')[1]).json()
    assert (response.status_code, metadata["authorization_servers"]) == (401, [issuer.url])
    assert (http.get("/tools").status_code, http.get("/health/ready").status_code) == (401, 200)


def test_keys_can_rotate(http, issuer):
    old = issuer.token()
    assert read(http, old).is_success
    issuer.keys = {"second": ec.generate_private_key(ec.SECP256R1())}
    wait_until(lambda: read(http, issuer.token(kid="second")).is_success, 5)
    assert read(http, old).status_code == 401


def test_scopes_decide_the_tools_on_http_and_mcp(http, issuer):
    assert read(http, issuer.token(scope="openid read")).status_code == 403
    assert read(http, issuer.token(scope=None, scp=["redisnav:read"])).is_success
    headers = {"Authorization": f"Bearer {STATIC}", "Accept": "application/json"}
    assert [tool["function"]["name"] for tool in http.get("/tools", headers=headers).json()] == ["read"]
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "search", "arguments": {"query": "ops"}},
    }
    assert "redisnav:search" in http.post("/mcp", json=call, headers=headers).json()["result"]["content"][0]["text"]


def test_an_issuer_that_is_down_admits_nobody(open_sample, issuer):
    auth = {"issuer": issuer.url, "audience": "redisnav", "jwks_url": f"http://127.0.0.1:{free_port()}/keys"}
    with serve(create_app(open_sample(auth=auth))) as url, httpx2.Client(base_url=url) as client:
        assert read(client, issuer.token()).status_code == 503


def test_with_the_opt_out_no_token_is_anonymous_but_a_wrong_one_is_refused(open_sample):
    docs = open_sample(auth={"tokens": [{"token": STATIC, "user": "operator"}]}, server={"allow_anonymous": True})
    with serve(create_app(docs)) as url, httpx2.Client(base_url=url) as client:
        assert (client.get("/about").json()["user"], read(client, "wrong", "index").status_code) == (None, 401)


@pytest.mark.parametrize(
    "auth",
    [{"issuer": "https://id.example"}, {"algorithms": ["HS256"]}, {"tokens": [{"token": "sh0rt", "user": "operator"}]}],
)
def test_an_unsafe_setting_is_refused_without_quoting_secrets(auth):
    with pytest.raises(InvalidInput, match="auth") as error:
        Settings(auth=auth)
    assert "sh0rt" not in str(error.value)

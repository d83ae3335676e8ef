"""Signing in with tokens that are shaped as Entra's, Okta's and Keycloak's."""

import asyncio
import json
from contextlib import ExitStack

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth, RegisteredClient, ServerSettings
from mcp.client.streamable_http import streamable_http_client

from redisnav import Access, InvalidInput, Settings, Unavailable
from redisnav_api import issuer_keys
from redisnav_api.app import create_app
from redisnav_api.tokens import TokenVerifier
from standins.issuer import Entra, Issuer
from standins.serving import free_port, serve
from support import page

PAGES = [page("open", "The rota is open."), page("rota", "The rota for staff.", access=Access(groups=[Entra.STAFF]))]


@pytest.fixture(scope="module")
def entra():
    with Entra().running() as provider:
        yield provider


@pytest.fixture
def issuer():
    with Issuer().running() as provider:
        yield provider


def for_entra(entra, **changes):
    return {"issuer": entra.url, "audience": [Entra.API_ID, "api://redisnav"], "user_claim": "oid", **changes}


@pytest.fixture
def start(open_docs, entra):
    """Starts a server whose MCP address is the API's application URI, and returns that."""
    with ExitStack() as running:

        def start_(scopes=None, upgrade_scopes=(), audit_log=None, **auth):
            url = entra.application_uri = f"http://127.0.0.1:{(port := free_port())}/mcp"
            auth["scopes"] = scopes and [f"{url}/{scope}" for scope in scopes]
            auth["upgrade_scopes"] = [f"{url}/{scope}" for scope in upgrade_scopes]
            docs = open_docs(auth=for_entra(entra, **auth), audit_log=audit_log)
            docs.put_pages(PAGES)
            running.enter_context(serve(create_app(docs), port))
            return url

        yield start_


def caller_from(token, auth):
    return TokenVerifier(Settings(auth=auth).auth).verify_jwt(token)


def call_by_mcp(url, token, tool, **arguments):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    return httpx2.post(url, json=message, headers={"Authorization": f"Bearer {token}", "Accept": "application/json"})


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_signs_in_at_entra_and_then_upgrades_its_scopes(start, entra, mode):
    url, visits = start(scopes=["redisnav:search"], upgrade_scopes=["redisnav:read"]), []
    entra.consents.clear()

    async def open_url(address):
        visits.append(asyncio.create_task(asyncio.to_thread(httpx2.get, address, follow_redirects=True)))

    async def use():
        registered = RegisteredClient(issuer=entra.url, client_id=Entra.CLIENT_ID)
        settings = {url: ServerSettings(client=registered, assume_pkce_support=True)}
        async with (
            asyncio.timeout(30),
            httpx2.AsyncClient(auth=BrowserAuth("test", server_settings=settings, open_url=open_url)) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as mcp,
        ):
            assert [tool.name for tool in (await mcp.list_tools()).tools] == ["search", "read"]
            assert "for staff" in (await mcp.call_tool("search", {"query": "rota"})).content[0].text
            assert entra.consents == [["redisnav:search"]]
            assert "for staff" in (await mcp.call_tool("read", {"id": "rota"})).content[0].text
            assert (await mcp.call_tool("get_command", {"name": "rota"})).content[0].text.startswith("forbidden")

    asyncio.run(use())
    assert entra.consents == [["redisnav:search"], ["redisnav:read", "redisnav:search"]]


def test_a_tool_that_is_listed_for_an_upgrade_is_refused_until_then(start, entra, tmp_path):
    url = start(scopes=["redisnav:search"], upgrade_scopes=["redisnav:*"], audit_log=tmp_path / "audit")
    token = entra.token(scp="redisnav:search")
    refused = call_by_mcp(url, token, "read", id="rota")
    wanted = f'scope="{url}/redisnav:search {url}/redisnav:*", error="insufficient_scope"'
    assert (refused.status_code, refused.headers["www-authenticate"].endswith(wanted)) == (403, True)
    assert ["forbidden" in line for line in (tmp_path / "audit").read_text().splitlines()] == [True]
    for unknown in ("rm", "text_search_pages"):
        assert "No tool is named" in call_by_mcp(url, token, unknown).json()["result"]["content"][0]["text"]


@pytest.mark.parametrize(("auth", "scopes"), [({}, ["redisnav:*"]), ({"default_scopes": ["redisnav:*"]}, [])])
def test_a_client_is_told_of_no_scope_that_the_provider_may_lack(start, auth, scopes):
    _, metadata, *rest = httpx2.post(start(**auth), json={}).headers["www-authenticate"].split('"')
    assert rest[1::2] == httpx2.get(metadata).json()["scopes_supported"] == scopes


def test_groups_that_entra_left_out_are_reported(start, entra):
    url, token = start(), entra.token(groups=None, _claim_names={"groups": "src1"})
    reply = call_by_mcp(url, token, "search", query="rota").json()["result"]["structuredContent"]
    assert [hit["page_id"] for hit in reply["results"]] == ["open"]
    assert "auth.groups_claim" in reply["notices"]["groups_left_out"]
    assert "groups_left_out" not in call_by_mcp(url, entra.token(), "search", query="rota").text
    assert not caller_from(token, for_entra(entra, groups_claim="roles")).groups_left_out


def test_entras_audiences_roles_and_addresses(entra):
    application = entra.token(aud="api://redisnav", scp=None, roles=["redisnav:read", "staff"])
    assert caller_from(application, for_entra(entra)).scopes == ()
    assert caller_from(application, for_entra(entra, scopes_claim=["scp", "roles"])).scopes == ("redisnav:read",)
    assert caller_from(entra.token(xms_edov=True), for_entra(entra)).email is None
    opted_in = for_entra(entra, email_verified_claim="xms_edov")
    emails = [caller_from(entra.token(xms_edov=value), opted_in).email for value in (True, "1", False, "0", None)]
    assert emails == ["analyst@example.com"] * 2 + [None] * 3


@pytest.mark.parametrize(
    ("claims", "auth"),
    [
        pytest.param(
            {"sub": "a@example.com", "uid": "analyst", "scope": None, "scp": ["redisnav:*"], "groups": ["staff"]},
            {"user_claim": "uid"},
            id="okta",
        ),
        pytest.param(
            {"aud": ["redisnav", "account"], "realm_access": {"roles": ["staff"]}},
            {"groups_claim": "realm_access.roles"},
            id="keycloak",
        ),
    ],
)
def test_other_providers_tokens(issuer, claims, auth):
    caller = caller_from(issuer.token(**claims), {"issuer": issuer.url, "audience": "redisnav", **auth})
    assert (caller.user, caller.groups, caller.scopes) == ("analyst", ("staff",), ("redisnav:*",))


def test_the_last_good_keys_bridge_an_outage_but_not_for_ever(issuer, monkeypatch):
    monkeypatch.setattr(issuer_keys, "_FRESH_SECONDS", 1e-6)
    verifier = TokenVerifier(Settings(auth={"issuer": issuer.url, "audience": "redisnav"}).auth)
    verifier.verify_jwt(issuer.token())
    issuer.is_down = True
    assert verifier.verify_jwt(issuer.token()).user == "analyst"
    monkeypatch.setattr(issuer_keys, "_STALE_SECONDS", 0)
    with pytest.raises(Unavailable, match=r"503.*auth\.jwks_url"):
        verifier.verify_jwt(issuer.token())


@pytest.mark.parametrize("audience", ["redisnav", "283746501928374650", Entra.API_ID, ("a", "b")])
def test_an_audience_from_a_variable_is_one_name_or_a_list(monkeypatch, audience):
    monkeypatch.setenv("REDISNAV_AUTH__ISSUER", "https://id.example")
    monkeypatch.setenv("REDISNAV_AUTH__AUDIENCE", audience if isinstance(audience, str) else json.dumps(audience))
    assert Settings().auth.audience == audience


def test_a_scope_that_would_break_the_header_is_refused():
    with pytest.raises(InvalidInput, match=r"auth\.scopes"):
        Settings(auth={"scopes": ['a" b']})

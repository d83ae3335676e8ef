import asyncio
import time
import traceback
from contextlib import closing
from email.utils import formatdate

import pytest

from redisnav.atlassian import transport
from redisnav.atlassian.accounts import account_of
from redisnav.atlassian.client import confluence_client, jira_client
from redisnav.atlassian.transport import Payload, Service
from redisnav.config.settings import ConfluenceSite, JiraSite
from redisnav.errors import InvalidInput, Unavailable
from redisnav.records import ANONYMOUS, Caller
from standins.atlassian_site import SERVICE_TOKEN
from standins.serving import free_port

on_cloud = pytest.mark.parametrize("deployment", ["cloud"])
on_datacenter = pytest.mark.parametrize("deployment", ["datacenter"])


class Row(Payload):
    id: str


@pytest.fixture
def client(wiki):
    with closing(confluence_client(wiki.settings())) as client:
        yield client


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(transport.time, "sleep", taken.append)
    return taken


@pytest.mark.parametrize(
    ("deployment", "email", "scheme"),
    [("cloud", "service@example.com", "Basic"), ("cloud", None, "Bearer"), ("datacenter", "a@example.com", "Bearer")],
)
def test_each_kind_of_token_is_sent_in_its_own_form(wiki, email, scheme):
    with closing(confluence_client(wiki.settings(email=email))) as client:
        assert client.signed_in_as().endswith("service")
    assert wiki.requests[0].headers["authorization"].split()[0] == scheme


@on_cloud
def test_a_scoped_token_goes_to_the_api_address_and_links_to_the_site(wiki):
    site = wiki.settings(url="https://wiki.example.com/wiki/", api_url=wiki.url)
    with closing(confluence_client(site)) as client:
        assert (client.signed_in_as(), client.web_url) == ("id-service", "https://wiki.example.com/wiki")


@pytest.mark.parametrize("flagged", [True, False])
def test_an_expired_token_is_noticed_behind_a_200(wiki, client, flagged):
    wiki.expire_token(flagged=flagged)
    with pytest.raises(Unavailable, match="expired"):
        client.signed_in_as()


@on_cloud
@pytest.mark.parametrize(
    ("status", "headers", "pause"),
    [
        (429, {"Retry-After": "7"}, 7),
        (429, {"Retry-After": "0"}, 0.25),
        (429, {"Retry-After": "soon"}, 0.25),
        (503, {}, 0.25),
        (403, {"X-RateLimit-Remaining": "0"}, 0.25),
    ],
)
def test_a_rate_limit_is_waited_out(wiki, client, pauses, status, headers, pause):
    wiki.fail(status, times=1, headers=headers)
    assert client.signed_in_as() == "id-service"
    assert pauses == [pause]


@on_cloud
def test_retry_after_may_be_a_date(wiki, client, pauses):
    wiki.fail(429, times=1, headers={"Retry-After": formatdate(time.time() + 30, usegmt=True)})
    client.signed_in_as()
    assert pauses == [pytest.approx(30, abs=5)]


@on_cloud
def test_retries_back_off_and_end(wiki, client, pauses):
    wiki.fail(429)
    with pytest.raises(Unavailable, match="limiting the rate"):
        client.signed_in_as()
    assert pauses == [0.25, 0.5, 1, 2]


@on_cloud
def test_a_wait_past_the_deadline_is_not_begun(wiki, client, pauses):
    wiki.fail(429, headers={"Retry-After": "60"})
    with pytest.raises(Unavailable, match="429"):
        client.within(5).signed_in_as()
    assert (pauses, len(wiki.requests)) == ([], 1)


def test_a_reply_that_drips_ends_at_the_deadline(host):
    class Drip:
        async def __call__(self, scope, receive, send):
            await send({"type": "http.response.start", "status": 200})
            for more in [*[True] * 40, False]:
                await send({"type": "http.response.body", "body": b" ", "more_body": more})
                await asyncio.sleep(0.02)

    with closing(Service("Drip", host(Drip()).url, "")) as service, pytest.raises(Unavailable, match="in time"):
        service.within(0.15).get("/", Row)


@on_cloud
def test_a_reply_over_the_limit_is_refused(client, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 10)
    with pytest.raises(Unavailable, match="over the limit of 10 bytes"):
        client.signed_in_as()


@on_cloud
def test_a_redirect_is_not_followed(wiki, client):
    wiki.fail(302, times=1, headers={"Location": f"{wiki.url}/elsewhere"})
    with pytest.raises(Unavailable, match="Redirects are not followed"):
        client.signed_in_as()
    assert len(wiki.requests) == 1


@on_cloud
def test_a_next_link_cannot_send_the_token_elsewhere(wiki, client):
    other_origin = wiki.url.replace("127.0.0.1", "localhost")
    wiki.fail(200, times=1, body={"results": [], "_links": {"next": f"{other_origin}/elsewhere?cursor=a"}})
    wiki.fail(200, body={"results": [{"id": "1"}]})
    assert list(client.rows("/list", Row, {})) == [Row(id="1")]
    assert {(asked.headers["host"], asked.path) for asked in wiki.requests} == {(wiki.url[7:], "/wiki/list")}


@on_cloud
def test_a_listing_that_goes_in_circles_is_an_error(wiki, client):
    wiki.fail(200, body={"results": [{"id": "1"}], "_links": {"next": "/list?cursor=a"}})
    with pytest.raises(Unavailable, match="never ends"):
        list(client.rows("/list", Row, {}))


@on_datacenter
def test_no_session_cookie_is_sent_back(wiki, client):
    client.signed_in_as()
    client.signed_in_as()
    assert [asked.headers.get("cookie") for asked in wiki.requests] == [None, None]


@on_datacenter
@pytest.mark.parametrize("status", [200, 401, 403, 500])
def test_no_error_quotes_a_reply_or_a_token(wiki, client, status):
    wiki.fail(status, body={"id": [SERVICE_TOKEN]})
    with pytest.raises(Unavailable) as caught:
        client.get("/row", Row)
    assert SERVICE_TOKEN not in "".join(traceback.format_exception(caught.value)) + repr(client)


def test_a_server_that_is_down_is_unavailable():
    site = JiraSite(url=f"http://127.0.0.1:{free_port()}", token="secret")
    with closing(jira_client(site)) as client, pytest.raises(Unavailable, match="Jira cannot be reached"):
        client.signed_in_as()


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("token", "secret\n"),
        ("token", "secret é"),
        ("token", ""),
        ("url", "wiki.example.com"),
        ("url", "https://name:secret@wiki.example.com"),
        ("api_url", "https://wiki.example.com:secret"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(setting, value):
    with pytest.raises(InvalidInput, match=f"confluence.{setting} ") as caught:
        confluence_client(ConfluenceSite(**{"url": "https://wiki.example.com", "token": "t", setting: value}))
    assert "secret" not in str(caught.value)


@on_cloud
def test_an_email_names_the_one_account_that_shows_it(wiki, client):
    wiki.add_user("analyst")
    wiki.add_user("lookalike", email="analyst@example.com.example.org", display_name="analyst@example.com")
    assert account_of(Caller(user="a", email="Analyst@example.com"), wiki.settings(), client) == "id-analyst"


@on_cloud
def test_an_email_that_is_shared_or_hidden_names_nobody(wiki, client):
    shared = wiki.add_user("first", email="team@example.com")
    wiki.add_user("second", email="team@example.com")
    hidden = wiki.add_user("private", shows_email=False)
    callers = [shared, hidden, Caller(user="first"), ANONYMOUS]
    assert [account_of(caller, wiki.settings(), client) for caller in callers] == [None] * 4


def test_the_accounts_map_comes_first(wiki, client):
    analyst = wiki.add_user("analyst")
    assert account_of(analyst, wiki.settings(accounts={"analyst": "mapped"}), client) == "mapped"
    assert wiki.requests == []

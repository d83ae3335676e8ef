"""The explorer's own routes, without a browser."""

import json

import httpx2
import pytest

from redisnav import Access
from redisnav_api.app import create_app
from standins.gateway import AccessGateway
from standins.serving import serve
from support import page

from .explorer_site import SETTINGS, TOKEN

SITE = "https://x.example/docs"
LINKS = {
    "../commands/B.md#options": "wiki:commands/b#options",
    "../index.md": "wiki:index",
    "known.md": "wiki:guides/known",
    "../known/": "wiki:guides/known",
    f"{SITE}/guides/known.html": "wiki:guides/known",
    f"{SITE}/guides/known/?tab=1#caf%C3%A9": "wiki:guides/known#café",
    "/v2/commands/b": "wiki:commands/b",
    "former.md": "wiki:guides/known",
    "#part": "wiki:guides/a#part",
    "../other/": f"{SITE}/guides/other/",
    "closed.md": f"{SITE}/guides/a/closed.md",
    "//y.example/known.md": "https://y.example/known.md",
}


def links_in(nodes):
    for node in nodes:
        if isinstance(node, dict):
            yield from [node["attributes"]] if node["tag"] == "a" else links_in(node["children"])


def test_a_link_leads_inside_only_to_an_indexed_page_that_is_open(docs):
    markdown = " ".join(f"[link]({target})" for target in LINKS)
    pages = [
        page("guides/a", markdown, url=f"{SITE}/guides/a/", links={"/v2/commands/b": "commands/b"}),
        page("guides/known", "Known.", url=f"{SITE}/guides/known/", aliases=["guides/former"]),
        page("guides/closed", "Closed.", access=Access(groups=["finance"])),
        page("commands/b", "B."),
        page("index", "Home."),
    ]
    docs.put_pages(pages, name="wiki")
    with serve(create_app(docs)) as url:
        reply = httpx2.post(f"{url}/explorer/page", json={"id": "wiki:guides/a"}).json()
    found = [link.get("id", link["href"]) for link in links_in(reply["blocks"][0]["nodes"])]
    assert dict(zip(LINKS, found, strict=True)) == LINKS
    assert reply["links"] == {"wiki:commands/b": "B", "wiki:index": "Index", "wiki:guides/known": "Known"}


def test_a_closed_page_needs_the_token_on_both_routes(company_url):
    texts = {"texts": [{"text": "[pay](https://wiki.example/salaries)"}]}
    for headers, is_open in (({}, False), ({"Authorization": f"Bearer {TOKEN}"}, True)):
        shown = httpx2.post(f"{company_url}/explorer/page", json={"id": "wiki:salaries"}, headers=headers)
        parsed = httpx2.post(f"{company_url}/explorer/markdown", json=texts, headers=headers)
        assert ("doubloons" in shown.text, "wiki:salaries" in parsed.text) == (is_open, is_open)


@pytest.mark.parametrize(("scopes", "tools", "status"), [(["redisnav:search"], None, 403), (None, ["search"], 404)])
def test_the_routes_tell_of_pages_only_where_read_is_allowed(open_sample, scopes, tools, status):
    docs = open_sample(auth={"tokens": [{"token": TOKEN, "user": "u", "scopes": scopes}]}, tools=tools)
    texts = {"texts": [{"text": "[x](retries.md)", "page_id": "guides/workers"}]}
    with serve(create_app(docs)) as url, httpx2.Client(base_url=url) as http:
        assert {http.post(f"/explorer/{name}", json={}).status_code for name in ("page", "markdown")} == {401}
        http.headers["Authorization"] = f"Bearer {TOKEN}"
        assert http.post("/explorer/page", json={"id": "index"}).status_code == status
        assert list(links_in(http.post("/explorer/markdown", json=texts).json()["texts"][0])) == [
            {"href": "retries.md"}
        ]


def test_a_page_that_is_viewed_is_in_the_audit_log(open_sample, tmp_path):
    docs = open_sample(audit_log=tmp_path / "audit.jsonl", auth=SETTINGS["auth"])
    with serve(create_app(docs)) as url:
        httpx2.post(f"{url}/explorer/page", json={"id": "guides/retries"}, headers={"Authorization": f"Bearer {TOKEN}"})
    entry = json.loads((tmp_path / "audit.jsonl").read_text())
    assert (entry["tool"], entry["user"], "guides/retries" in str(entry)) == ("read", "accountant", True)


def test_a_source_under_live_checks_shows_no_size_and_no_titles(open_docs):
    open_docs().put_pages([page("merger", "We buy them.")], name="wiki")
    with AccessGateway().running() as gateway:
        docs = open_docs(gateway=gateway.settings(), sources={"wiki": {"checker": "gateway"}})
        with serve(create_app(docs)) as url:
            assert httpx2.get(f"{url}/about").json()["sources"] == [
                {"name": "wiki", "public_pages": None, "topics": []}
            ]


@pytest.mark.parametrize(("route", "body"), [("page", {"id": "index", "part": 0}), ("markdown", {"texts": ["x"]})])
def test_bad_arguments_are_named(sample_url, route, body):
    response = httpx2.post(f"{sample_url}/explorer/{route}", json=body)
    assert (response.status_code, [*body][-1] in response.json()["error"]["message"]) == (400, True)

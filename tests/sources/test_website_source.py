import gzip
import time
from email.utils import formatdate

import pytest
from fake_site import html, running_site, sitemap
from source_kit import read
from starlette.responses import RedirectResponse, Response

from redisnav import Forbidden
from redisnav.config.settings import Settings
from redisnav.errors import RedisnavError, Unavailable
from redisnav.sources.web.crawl import CONCURRENCY


@pytest.fixture(scope="module")
def servers():
    with running_site() as site, running_site() as other:
        yield site, other


@pytest.fixture
def site(servers):
    servers[0].reset()
    return servers[0]


@pytest.fixture
def crawl(site, tmp_path):
    def crawl(path="/docs/", limits=None, **options):
        return read(site.url + path, Settings(home=tmp_path, limits=limits or {}), **options)

    return crawl


def publish(site, count):
    """A home page that links to `count` others."""
    site.routes |= {f"/docs/p{number}": html(f"P{number}") for number in range(count)}
    site.routes["/docs/"] = html("Home", *(f"p{number}" for number in range(count)))


def test_links_are_followed_under_the_prefix_only(site, crawl):
    site.routes = {
        "/docs": RedirectResponse("/docs/"),
        "/docs/": html("Home", "a/?x=1", "a/#y", "/blog/", "/docs-old/", "%2e%2e/up", "f.pdf", "mailto:a", "http://["),
        "/docs/a/": html("A", "../Шаг 1.html", "../gone"),
        "/docs/Шаг 1.html": Response(
            "<meta charset=windows-1251><h1>Шаг</h1>".encode("cp1251"), 200, {"content-type": "text/html"}
        ),
    }
    reading = crawl("/docs")
    assert {page_id: page.title for page_id, page in reading.pages.items()} == {
        "index": "Home",
        "a": "A",
        "шаг 1": "Шаг",
    }
    assert reading.urls["a"] == f"{site.url}/docs/a/"
    assert sorted(reading.listing.skipped.values()) == [".pdf file", "not found"]
    assert site.requested.count("/docs/a/") == 1
    assert not {"/blog/", "/docs-old/", "/docs/../up", "/docs/f.pdf"} & set(site.requested)
    assert set(crawl(base_url=site.url).pages) == {"docs", "docs/a", "docs/шаг 1"}


def test_llms_txt_lists_the_pages(site, crawl):
    site.routes = {
        "/docs/llms.txt": "# Kite\n\n- [A](a.md): one\n- [All](llms-full.txt)\n- [More](api/llms.txt)",
        "/docs/api/llms.txt": "- [B](b/index.html.md)\n- [Up](../llms.txt)",
        "/docs/a.md": "---\naccess: {groups: ops}\n---\n# A\r\n\r\n<Note>See [B](api/b/).</Note>",
        "/docs/api/b/index.html.md": "# B",
    }
    for pages in (crawl().pages, crawl("/docs/llms.txt").pages):
        assert list(pages) == ["a", "api/b"]
        assert pages["a"].markdown == "# A\n\n**Note:** See [B](api/b/)."
        assert (pages["a"].links, pages["a"].access.groups) == ({"api/b/": "api/b"}, ("ops",))


def test_nested_and_packed_sitemaps_list_every_page(site, crawl):
    publish(site, 120)
    urls = [site.url + path for path in site.routes if path != "/docs/"]
    site.routes |= {
        "/robots.txt": f"Sitemap: {site.url}/maps.xml",
        "/docs/llms.txt": Response(html("Every URL shows this"), media_type="text/html"),
        "/maps.xml": sitemap([f"{site.url}/{name}" for name in ("1.xml", "2.xml.gz", "maps.xml")], "sitemap"),
        "/1.xml": sitemap([*urls[:60], f"{site.url}/blog/"]),
        "/2.xml.gz": Response(gzip.compress(sitemap(urls[60:]).encode())),
    }
    assert set(crawl().pages) == {f"p{number}" for number in range(120)}


@pytest.mark.parametrize("path", ["/robots.txt", "/docs/llms.txt", "/sitemap.xml"])
def test_a_failing_index_stops_the_listing(site, crawl, path):
    publish(site, 1)
    site.routes[path] = Response(status_code=503, headers={"retry-after": "3600"})
    with pytest.raises(Unavailable, match=f"{path} cannot be read: .* pause of 3,600 seconds"):
        crawl()


def test_a_broken_sitemap_is_named(site, crawl):
    site.routes["/sitemap.xml"] = "<urlset><url>"
    with pytest.raises(RedisnavError, match="not a valid sitemap"):
        crawl("/sitemap.xml")


def test_robots_txt_is_obeyed_after_redirects_too(site, crawl):
    publish(site, 3)
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /*1$\nCrawl-delay: 0.05"
    site.routes["/docs/p2"] = RedirectResponse("/docs/p1")
    assert set(crawl().pages) == {"index", "p0"}
    assert "/docs/p1" not in site.requested
    assert site.times[-1] - site.times[0] >= 0.05 * (len(site.times) - 2)


def test_no_request_leaves_the_origin(site, crawl, servers):
    other = servers[1]
    site.routes = {
        "/robots.txt": f"Sitemap: {other.url}/sitemap.xml",
        "/docs/llms.txt": f"- [A]({other.url}/docs/a.md)",
        "/docs/": html("Home", f"{other.url}/docs/a", "away"),
        "/docs/away": RedirectResponse(f"{other.url}/docs/a"),
    }
    assert list(crawl().pages) == ["index"]
    with pytest.raises(Unavailable, match=f"redirect to another origin, {other.url}"):
        crawl("/docs/away")
    assert other.log == []


def test_a_moved_page_keeps_its_old_path_as_an_alias_and_a_loop_is_named(site, crawl):
    publish(site, 3)
    site.routes |= {"/docs/p0": RedirectResponse("p1"), "/docs/p2": RedirectResponse("p2")}
    reading = crawl()
    assert (list(reading.pages), reading.pages["p1"].aliases) == (["index", "p1"], ("p0",))
    assert "redirects more than" in str(reading.errors[f"{site.url}/docs/p2"])


def test_concurrency_is_bounded(site, crawl):
    publish(site, 16)
    site.delay = 0.03
    assert len(crawl().pages) == 17
    assert 1 < site.most_in_flight <= CONCURRENCY


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_waited_for(site, crawl, as_date):
    resume = int(time.time()) + 2 if as_date else time.time() + 1
    busy = Response(status_code=429, headers={"retry-after": formatdate(resume, usegmt=True) if as_date else "1"})
    site.routes["/docs/"] = [busy, html("Home")]
    assert list(crawl().pages) == ["index"]
    assert time.time() >= resume


def test_a_second_crawl_downloads_only_what_changed(site, crawl, tmp_path):
    publish(site, 3)
    crawl()
    site.log.clear()
    site.routes["/docs/p1"] = html("Changed")
    del site.routes["/docs/p2"]
    assert [page.title for page in crawl().pages.values()] == ["Home", "P0", "Changed"]
    assert [path for path, status in site.log if status == 200] == ["/docs/p1"]


@pytest.mark.parametrize("has_sitemap", [True, False])
def test_pages_that_fail_are_each_named_by_the_origin_they_were_stored_under(site, crawl, has_sitemap):
    publish(site, 23)
    if has_sitemap:
        site.routes["/sitemap.xml"] = sitemap(site.url + path for path in site.routes)
    stored = {entry.path: entry.origin for entry in crawl().listing.entries}
    site.routes |= {f"/docs/p{n}": Response(status_code=status) for n, status in enumerate([500, 401, 403, 400, 451])}
    reading = crawl()
    assert set(reading.errors) == {stored[f"p{number}"] for number in range(5)}
    assert (len(reading.pages), reading.listing.complete) == (19, has_sitemap)


@pytest.mark.parametrize("limits", [{"site_pages": 3}, {"site_bytes": 700}])
def test_a_limit_is_named_and_makes_the_listing_incomplete(site, crawl, limits):
    publish(site, 9)
    reading = crawl(limits=limits)
    [error] = reading.errors.values()
    assert f"limits.{next(iter(limits))}" in str(error)
    assert 0 < len(reading.pages) < 10 and not reading.listing.complete


def test_large_foreign_and_excluded_pages_are_skipped(site, crawl):
    publish(site, 3)
    site.routes |= {"/docs/p0": "x" * 2000, "/docs/p1": Response("{}", media_type="application/json")}
    assert sorted(crawl(limits={"file_bytes": 1000}, exclude="p2").listing.skipped.values()) == [
        "application/json content",
        "excluded",
        "over the size limit of 1,000 bytes",
    ]


def test_an_openapi_description_may_be_a_url(site, crawl):
    site.routes["/api.json"] = '{"openapi": "3.1.0", "paths": {"/a": {"get": {}}}}'
    assert crawl("/api.json").urls == dict.fromkeys(["index", "operations/get-a"], f"{site.url}/api.json")


def test_a_private_site_gets_its_header_from_the_environment_and_no_other_site_does(site, servers, crawl, monkeypatch):
    (other := servers[1]).reset()
    site.authorization = "Bearer s3cret"
    site.routes = {"/docs/": html("Home", "away"), "/docs/away": RedirectResponse(f"{other.url}/docs/")}
    other.routes = {"/docs/": html("Other")}
    with pytest.raises(Forbidden, match="401"):
        crawl()
    monkeypatch.setenv("REDISNAV_SITE_AUTHORIZATION", f'{{"{site.url}": "Bearer s3cret"}}')
    assert [page.title for page in crawl().pages.values()] == ["Home"]
    read(f"{other.url}/docs/", Settings())
    assert set(other.authorizations) == {None}
    monkeypatch.setenv("REDISNAV_SITE_AUTHORIZATION", f'{{"{site.url}": "s3cret\\nHost: other"}}')
    with pytest.raises(RedisnavError, match="one line of ASCII") as error:
        Settings()
    assert "s3cret" not in str(error.value)

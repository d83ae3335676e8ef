"""The lists of pages that a website publishes: llms.txt and sitemaps."""

import codecs
import gzip
import io
import zlib

import httpx2
from lxml import etree

from redisnav.errors import InvalidInput, RedisnavError
from redisnav.sources.web.client import NoPage, Refused, WebClient, WebReply
from redisnav.sources.web.scope import BUNDLE, Scope, resolve
from redisnav.text.markdown.inline import links

MAX_INDEX_BYTES = 50_000_000  # the sitemap protocol's own limit
MAX_INDEXES = 200
_XML_PAGES = "{*}url/{*}loc", "{*}channel/{*}item/{*}link", "{*}entry/{*}link"  # a sitemap, RSS and Atom


def named_index(client: WebClient, scope: Scope) -> list[httpx2.URL]:
    """Return the pages that are listed by the llms.txt or sitemap that the source's URL names.

    Files that bundle many pages, such as `llms-full.txt`, are used only if nothing else is listed.
    """
    listed = [url for url in _read(client, [scope.start], must_exist=True) if url in scope]
    if not listed:
        raise InvalidInput(f"{scope.start} lists no page under {scope.home}.")
    whole = [url for url in listed if url.path.endswith("/llms-full.txt")]
    return [url for url in listed if not BUNDLE.search(url.path)] or whole or listed


def llms_txt(client: WebClient, scope: Scope) -> list[httpx2.URL]:
    return [url for url in _read(client, [scope.home.join("llms.txt")], must_exist=False) if url in scope]


def sitemap(client: WebClient, scope: Scope) -> list[httpx2.URL]:
    """Return the pages in `scope` from the first of the site's sitemaps that lists any."""
    declared = list(filter(None, (resolve(scope.home, url) for url in client.robots.sitemaps)))
    usual = dict.fromkeys([scope.home.join("sitemap.xml"), scope.home.join("/sitemap.xml")])
    for indexes in (declared, *([url] for url in usual if url not in declared)):
        if pages := [url for url in _read(client, indexes, must_exist=False) if url in scope]:
            return pages
    return []


def _read(client: WebClient, first: list[httpx2.URL], *, must_exist: bool) -> list[httpx2.URL]:
    """Return the pages that the `first` indexes and their nested indexes list.

    Raises if one cannot be read, since a sync that went on without it would remove its pages.
    """
    indexes, pages = list(first), []
    for index in indexes:
        try:
            fetched = client.get(index, MAX_INDEX_BYTES)
            if fetched.headers.media_type == "text/html":
                raise NoPage("it is an HTML page")  # some sites answer every URL with their home page
            nested, listed = _llms_txt(fetched) if index.path.endswith("/llms.txt") else _sitemap(fetched)
        except RedisnavError as error:
            if isinstance(error, NoPage | Refused) and index in first and not must_exist:
                continue
            raise type(error)(f"{index} cannot be read: {error}.") from None
        pages += listed
        indexes += [url for url in dict.fromkeys(nested) if url not in indexes and client.is_on_origin(url)]
        if len(indexes) > MAX_INDEXES:
            raise InvalidInput(f"{first[0]} is over the limit of {MAX_INDEXES} nested indexes.")
    return pages


def _llms_txt(fetched: WebReply) -> tuple[list[httpx2.URL], list[httpx2.URL]]:
    """Return the nested indexes and the pages that an llms.txt lists."""
    urls = list(filter(None, (resolve(fetched.url, link.target) for link in links(fetched.text()))))
    nested = [url for url in urls if url.path.endswith("/llms.txt") and url.path.startswith(fetched.url.join(".").path)]
    return nested, [url for url in urls if not url.path.endswith("/llms.txt")]


def _sitemap(fetched: WebReply) -> tuple[list[httpx2.URL], list[httpx2.URL]]:
    """Return the nested indexes and the pages that a sitemap lists.

    It may be XML, a feed or one URL on each line, and may be gzipped.
    """
    try:
        is_packed = fetched.body.startswith(b"\x1f\x8b")
        body = gzip.GzipFile(fileobj=io.BytesIO(fetched.body)).read(MAX_INDEX_BYTES) if is_packed else fetched.body
        body = body.removeprefix(codecs.BOM_UTF8).strip()
        if body.startswith((b"http://", b"https://", b"#")) or not body:
            nested, listed = [], [line for line in body.decode().splitlines() if line.strip().startswith("http")]
        else:
            root = etree.fromstring(body, etree.XMLParser(resolve_entities=False, no_network=True))
            nested = [loc.text for loc in root.iterfind("{*}sitemap/{*}loc")]
            listed = [loc.text or loc.get("href") for path in _XML_PAGES for loc in root.iterfind(path)]
    except (etree.XMLSyntaxError, OSError, EOFError, zlib.error, UnicodeError) as error:
        raise InvalidInput(f"it is not a valid sitemap ({error})") from None
    indexes, pages = ([resolve(fetched.url, url) for url in urls if url] for urls in (nested, listed))
    return list(filter(None, indexes)), list(filter(None, pages))

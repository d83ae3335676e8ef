"""The lists of pages that a website publishes: llms.txt and sitemaps."""

import gzip
import io
import zlib
from collections.abc import Callable

import httpx
from lxml import etree

from redisnav.errors import InvalidInput, RedisnavError
from redisnav.markdown.inline import links
from redisnav.sources.web.client import Fetched, NoPage, Refused, WebClient

MAX_INDEX_BYTES = 50_000_000  # the sitemap protocol's own limit
MAX_INDEXES = 200
INDEX_SUFFIXES = ("/llms.txt", ".xml", ".xml.gz")


def resolve(base: httpx.URL, target: str) -> httpx.URL | None:
    """Where a link leads, without its query and fragment, which would make one page look like many."""
    try:
        return base.join(target.strip()).copy_with(query=None, fragment=None)
    except (httpx.InvalidURL, ValueError):
        return None


def listed_pages(client: WebClient, start: httpx.URL, is_wanted: Callable[[httpx.URL], bool]) -> list[httpx.URL]:
    """From the index at `start`, or else from the first of the site's indexes that names a wanted page."""
    if start.path.endswith(INDEX_SUFFIXES):
        if pages := list(filter(is_wanted, _read(client, [start], must_exist=True))):
            return pages
        raise InvalidInput(f"{start} lists no page under {start.join('.')}.")
    declared = list(filter(None, (resolve(start, url) for url in client.robots.sitemaps)))
    usual = dict.fromkeys([start.join("sitemap.xml"), start.join("/sitemap.xml")])
    for indexes in ([start.join("llms.txt")], declared, *([url] for url in usual if url not in declared)):
        if pages := list(filter(is_wanted, _read(client, indexes, must_exist=False))):
            return pages
    return []


def _read(client: WebClient, first: list[httpx.URL], *, must_exist: bool) -> list[httpx.URL]:
    """An index that cannot be read stops the listing: going on without it would remove its pages."""
    indexes, pages = list(first), []
    for index in indexes:
        try:
            fetched = client.get(index, MAX_INDEX_BYTES)
            if fetched.headers.media_type == "text/html":
                raise NoPage("it is an HTML page")  # some sites answer every URL with their home page
            nested, listed = _llms_txt(fetched) if index.path.endswith(".txt") else _sitemap(fetched)
        except RedisnavError as error:
            if isinstance(error, NoPage | Refused) and index in first and not must_exist:
                continue
            raise type(error)(f"{index} cannot be read: {error}.") from None
        pages += listed
        indexes += [url for url in dict.fromkeys(nested) if url not in indexes and client.is_on_origin(url)]
        if len(indexes) > MAX_INDEXES:
            raise InvalidInput(f"{first[0]} is over the limit of {MAX_INDEXES} nested indexes.")
    return pages


def _llms_txt(fetched: Fetched) -> tuple[list[httpx.URL], list[httpx.URL]]:
    urls = list(filter(None, (resolve(fetched.url, link.target) for link in links(fetched.text()))))
    nested = [url for url in urls if url.path.endswith("/llms.txt") and url.path.startswith(fetched.url.join(".").path)]
    return nested, [url for url in urls if not url.path.endswith(("/llms.txt", "/llms-full.txt"))]


def _sitemap(fetched: Fetched) -> tuple[list[httpx.URL], list[httpx.URL]]:
    try:
        is_packed = fetched.body.startswith(b"\x1f\x8b")
        xml = gzip.GzipFile(fileobj=io.BytesIO(fetched.body)).read(MAX_INDEX_BYTES) if is_packed else fetched.body
        root = etree.fromstring(xml.lstrip(), etree.XMLParser(resolve_entities=False, no_network=True))
    except (etree.XMLSyntaxError, OSError, EOFError, zlib.error) as error:
        raise InvalidInput(f"it is not a valid sitemap ({error})") from None
    nested, listed = (
        list(filter(None, (resolve(fetched.url, loc.text) for loc in root.iterfind(path) if loc.text)))
        for path in ("{*}sitemap/{*}loc", "{*}url/{*}loc")
    )
    return nested, listed

"""A website: the pages that its llms.txt or sitemap lists, or else those linked under one prefix."""

import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import httpx

from redisnav import ids
from redisnav.errors import InvalidInput, RedisnavError, Unavailable
from redisnav.markdown.inline import links
from redisnav.records import Page, SourceSpec
from redisnav.settings import Limits
from redisnav.sources.base import Entry, Listing
from redisnav.sources.folder.front_matter import split_front_matter
from redisnav.sources.folder.tree import Selection
from redisnav.sources.formats import html_page
from redisnav.sources.formats.mdx import Mdx
from redisnav.sources.formats.tidy import tidy
from redisnav.sources.page_building import PAGE_SUFFIX, build_page
from redisnav.sources.web import indexes
from redisnav.sources.web.client import Fetched, NoPage, StopCrawl, WebClient

CONCURRENCY = 4
_HTML = ("text/html", "application/xhtml+xml")
_MARKDOWN = ("text/markdown", "text/x-markdown", "text/plain")
_ASSET = re.compile(
    r"\.(png|jpe?g|gif|svg|webp|avif|ico|pdf|epub|zip|gz|tgz|xz|whl|jar|exe|dmg|mp[34]|webm|woff2?|ttf|css|xml|inv)$",
    re.IGNORECASE,
)


@dataclass
class _Found:
    """A page that was fetched, and that the cache holds."""

    requested: httpx.URL
    url: httpx.URL
    stamp: str
    aliases: set[str] = field(default_factory=set)


class Website:
    def __init__(self, client: WebClient, spec: SourceSpec, limits: Limits) -> None:
        self._client = client
        self._limits = limits
        self._selection = Selection(spec)
        self._start = httpx.URL(spec.origin)
        path = self._start.path
        names_file = path.endswith(indexes.INDEX_SUFFIXES) or PAGE_SUFFIX.search(path)
        self._prefix = (path.rpartition("/")[0] if names_file else path.rstrip("/")) + "/"
        self._root = httpx.URL(spec.base_url).path.rstrip("/") + "/" if spec.base_url else self._prefix
        if not self._prefix.startswith(self._root):
            raise InvalidInput(f"{spec.origin} is not under the base URL, {spec.base_url}.")

    def list_pages(self) -> Listing:
        self._client.read_robots()
        is_index = self._start.path.endswith(indexes.INDEX_SUFFIXES)
        home = self._start if is_index else self._start.copy_with(path=self._prefix.replace("%", "%25"))
        listed = indexes.listed_pages(self._client, home, self._is_under_prefix)
        listing, found = Listing(), dict[str, _Found]()
        for requested, fetched in self._crawl(listed or [self._start], listing, follow_links=not listed):
            path = self._path(fetched.url)
            page = found.setdefault(path, _Found(requested, fetched.url, ids.digest(repr(fetched))))
            page.aliases |= {self._path(requested)} - {path}
            if fetched.url != page.url:
                listing.skipped[str(fetched.url)] = "second URL with a page's id"
        if not found:
            causes = {**listing.skipped, **listing.failed}
            raise Unavailable(f"{self._start} gave no page: {next(iter(causes.values()))}.")
        for path, page in found.items():
            stamp = ids.digest(page.stamp, *sorted(page.aliases))
            listing.entries.append(Entry(path, str(page.requested), partial(self._load, page), stamp))
        if listing.complete:
            self._client.cache.drop_unused()
        return listing

    def _crawl(
        self, first: list[httpx.URL], listing: Listing, *, follow_links: bool
    ) -> Iterator[tuple[httpx.URL, Fetched]]:
        """Breadth first and in a fixed order, so that a limit cuts the site at the same place each time."""
        seen = set(first)
        waiting = deque(url for url in dict.fromkeys(first) if follow_links or self._admit(url, listing))
        allowed = self._limits.site_pages
        with ThreadPoolExecutor(CONCURRENCY) as pool:
            while waiting and allowed:
                batch = [waiting.popleft() for _ in range(min(len(waiting), allowed, 4 * CONCURRENCY))]
                allowed -= len(batch)
                for url, job in [(url, pool.submit(self._fetch, url)) for url in batch]:
                    try:
                        fetched = job.result()
                        linked = self._links(fetched) if follow_links else []
                    except StopCrawl as error:
                        return self._cut_short(listing, error)
                    except NoPage as reason:
                        listing.skipped[str(url)] = str(reason)
                        continue
                    except RedisnavError as error:
                        listing.failed[str(url)] = error
                        listing.complete &= not follow_links  # other pages may be linked from this one alone
                        continue
                    waiting.extend(link for link in linked if link not in seen and self._admit(link, listing))
                    seen.update(linked, [fetched.url])
                    if self._admit(fetched.url, listing):
                        yield url, fetched
        if waiting:
            limit = f"{self._limits.site_pages:,} pages (limits.site_pages)"
            self._cut_short(listing, InvalidInput(f"the site is over the limit of {limit}"))
        return None

    def _cut_short(self, listing: Listing, cause: RedisnavError) -> None:
        listing.failed[f"the rest of {self._start}"] = cause
        listing.complete = False

    def _admit(self, url: httpx.URL, listing: Listing) -> bool:
        name = self._name(url)
        if asset := _ASSET.search(name):
            listing.skipped[str(url)] = f"{asset[0].lower()} file"
        elif html_page.NAVIGATION_PAGE.search(name) or html_page.GENERATED_FOLDER.search(name):
            listing.skipped[str(url)] = "navigation or theme file"
        elif (name or "index") not in self._selection:
            listing.skipped[str(url)] = "excluded"
        return str(url) not in listing.skipped

    def _fetch(self, url: httpx.URL) -> Fetched:
        fetched = self._client.get(url, self._limits.file_bytes)
        if not self._is_under_prefix(fetched.url):
            raise NoPage("redirect out of the prefix")
        if fetched.headers.media_type not in _HTML + _MARKDOWN and not fetched.url.path.endswith((".md", ".mdx")):
            raise NoPage(f"{fetched.headers.media_type or 'untyped'} content")
        return fetched

    def _links(self, fetched: Fetched) -> list[httpx.URL]:
        base = fetched.url
        if fetched.headers.media_type in _HTML:
            soup = html_page.parse(fetched.body, fetched.headers.charset)
            targets = [str(link["href"]) for link in soup.find_all("a", href=True)]
            base = (soup.base and indexes.resolve(base, str(soup.base.get("href", "")))) or base
        else:
            targets = [link.target for link in links(fetched.text())]
        urls = filter(None, (indexes.resolve(base, target) for target in dict.fromkeys(targets)))
        return list(dict.fromkeys(filter(self._is_under_prefix, urls)))

    def _load(self, found: _Found) -> Page:
        if not (cached := self._client.cache.get(str(found.url))):
            raise Unavailable("its copy has gone from the cache; sync again")
        fetched = Fetched(found.url, *cached)
        if fetched.headers.media_type in _HTML:
            front, markdown, commands, _ = html_page.read(html_page.parse(fetched.body, fetched.headers.charset))
        else:
            front, body = split_front_matter(fetched.text())
            front.access()  # malformed rights withdraw the stored copy, so that error must come first
            markdown, commands = tidy(Mdx(has_indented_code=True).to_markdown(body)), front.commands()
        path = self._path(found.url)
        page = build_page(
            front,
            markdown,
            name=path,
            path=path,
            url=str(found.url),
            linked_path=partial(self._linked_path, found.url),
            commands=commands,
        )
        return page.model_copy(update={"aliases": (*page.aliases, *sorted(found.aliases))})

    def _linked_path(self, base: httpx.URL, target: str) -> str | None:
        url = None if target.startswith("#") else indexes.resolve(base, target)
        return self._path(url) if url and self._is_under_prefix(url) and not _ASSET.search(url.path) else None

    def _is_under_prefix(self, url: httpx.URL) -> bool:
        is_under = f"{url.path}/".startswith(self._prefix) and ".." not in url.path.split("/")
        return is_under and self._client.is_on_origin(url)

    def _name(self, url: httpx.URL) -> str:
        return url.path[len(self._root) :]

    def _path(self, url: httpx.URL) -> str:
        return ids.site_path(PAGE_SUFFIX.sub("", self._name(url).removesuffix(".md"))).lower()

"""Fetching a website's pages, breadth first and in a fixed order, so that a limit cuts it at the same place."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import httpx2

from redisnav import ids
from redisnav.config.settings import Limits
from redisnav.errors import InvalidInput, RedisnavError
from redisnav.formats.html_page import redirect_target
from redisnav.listing import Listing
from redisnav.sources.web.client import (
    HTML_TYPES,
    MAX_REDIRECTS,
    Denied,
    NoPage,
    SignInNeeded,
    StopCrawl,
    WebClient,
    WebReply,
    refuse_sign_in_address,
)
from redisnav.sources.web.scope import Scope, resolve
from redisnav.sources.web.sign_in import is_sign_in_address, is_sign_in_page
from redisnav.text.markdown.html_tree import attribute, parse_html
from redisnav.text.markdown.inline import links

CONCURRENCY = 4
_PAGES_PROBED = 5
_MARKDOWN_TYPES = ("text/markdown", "text/x-markdown", "text/plain")


@dataclass
class CrawledPage:
    """A page that was fetched, and that the cache holds."""

    requested: httpx2.URL
    url: httpx2.URL
    stamp: str
    aliases: set[str] = field(default_factory=set)


class Crawl:
    def __init__(self, client: WebClient, scope: Scope, limits: Limits) -> None:
        self.listing = Listing()
        self.found: dict[str, CrawledPage] = {}
        """By path."""
        self.was_denied = False
        self._client = client
        self._scope = scope
        self._limits = limits
        self._known = set(client.cache.known_pages())
        self._seen: set[httpx2.URL] = set()
        self._allowed = limits.site_pages

    def visit(self, urls: Iterable[httpx2.URL], *, follow_links: bool = False) -> None:
        """Fetch the `urls` that are not yet fetched and, with `follow_links`, the pages that they lead to."""
        first = [url for url in dict.fromkeys(urls) if follow_links or (url not in self._seen and self._admit(url))]
        waiting = deque(first)
        self._seen.update(first)
        with ThreadPoolExecutor(CONCURRENCY) as pool:
            while waiting and self._allowed:
                batch = [waiting.popleft() for _ in range(min(len(waiting), self._allowed, 4 * CONCURRENCY))]
                self._allowed -= len(batch)
                for url, job in [(url, pool.submit(self._fetch, url)) for url in batch]:
                    try:
                        fetched = job.result()
                        linked = self._links(fetched) if follow_links else []
                    except StopCrawl as error:
                        return self._cut_short(error)
                    except RedisnavError as error:
                        self._note(url, error, follow_links)
                        continue
                    waiting.extend(link for link in linked if link not in self._seen and self._admit(link))
                    self._seen.update(linked, [fetched.url])
                    self._keep(url, fetched)
        if waiting:
            limit = f"{self._limits.site_pages:,} pages (limits.site_pages)"
            self._cut_short(InvalidInput(f"the site is over the limit of {limit}"))
        return None

    def notice_sign_in(self, known: Iterable[httpx2.URL]) -> None:
        """A site may stop linking to its private pages once a token has expired, so ask for a few that are gone."""
        for url in [url for url in known if url not in self._seen][:_PAGES_PROBED]:
            try:
                self._fetch(url)
            except SignInNeeded:
                self.was_denied, self.listing.complete = True, False
            except RedisnavError:
                continue

    def _keep(self, requested: httpx2.URL, fetched: WebReply) -> None:
        if self._admit(fetched.url):
            path = self._scope.path(fetched.url)
            page = self.found.setdefault(path, CrawledPage(requested, fetched.url, ids.digest(repr(fetched))))
            page.aliases |= {self._scope.path(requested)} - {path}
            if fetched.url != page.url:
                self.listing.skipped[str(fetched.url)] = "second URL with a page's id"

    def _note(self, url: httpx2.URL, error: RedisnavError, follow_links: bool) -> None:
        if isinstance(error, NoPage):
            self.listing.skipped[str(url)] = str(error)
            return
        is_new_link = follow_links and url != self._scope.start and str(url) not in self._known
        if isinstance(error, SignInNeeded) and is_new_link and is_sign_in_address(url):
            self.listing.skipped[str(url)] = "link to the sign-in page"
            return
        self.was_denied |= isinstance(error, Denied)
        if isinstance(error, SignInNeeded) and self._client.has_credential:
            # It has expired. That says nothing of the page's rights, and the site may list only its public part.
            error = InvalidInput(f"{error}; renew site_authorization")
            self.listing.complete = False
        self.listing.failed[str(url)] = error
        self.listing.complete &= not follow_links  # other pages may be linked from this one alone

    def _cut_short(self, cause: RedisnavError) -> None:
        self.listing.failed.setdefault(f"the rest of {self._scope.start}", cause)
        self.listing.complete = False

    def _admit(self, url: httpx2.URL) -> bool:
        if reason := self._scope.reason_to_skip(url):
            self.listing.skipped[str(url)] = reason
        return not reason

    def _fetch(self, url: httpx2.URL) -> WebReply:
        for _ in range(MAX_REDIRECTS + 1):
            fetched = self._client.get(url, self._limits.file_bytes)
            kind = fetched.headers.media_type
            if kind in HTML_TYPES and is_sign_in_page(fetched.text()):
                raise SignInNeeded("the site answered with a sign-in page")
            if fetched.url not in self._scope:
                refuse_sign_in_address(fetched.url)
                raise NoPage("redirect out of the prefix")
            if kind not in HTML_TYPES + _MARKDOWN_TYPES and not fetched.url.path.endswith((".md", ".mdx")):
                raise NoPage(f"{kind or 'untyped'} content")
            target = redirect_target(fetched.text()) if kind in HTML_TYPES else None
            if not (moved := target and resolve(fetched.url, target)) or moved == fetched.url:
                return fetched
            url = moved
        raise InvalidInput(f"it redirects more than {MAX_REDIRECTS} times")

    def _links(self, fetched: WebReply) -> list[httpx2.URL]:
        base = fetched.url
        if fetched.headers.media_type in HTML_TYPES:
            soup = parse_html(fetched.text())
            targets = [attribute(link, "href") for link in soup.find_all("a", href=True)]
            targets += [attribute(frame, "src") for frame in soup.find_all("frame", src=True)]
            base = resolve(base, attribute(soup.find("base", href=True), "href")) or base
        else:
            targets = [link.target for link in links(fetched.text())]
        urls = (resolve(base, target) for target in dict.fromkeys(targets))
        return list(dict.fromkeys(url for url in urls if url and url in self._scope))

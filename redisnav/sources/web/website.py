"""A website: the pages that its llms.txt and its sitemap list, or else those linked under one prefix."""

from functools import partial

import httpx2

from redisnav import ids
from redisnav.config.settings import Limits
from redisnav.errors import Forbidden, RedisnavError, Unavailable
from redisnav.formats import html_page
from redisnav.formats.document import Converted
from redisnav.formats.front_matter import split_front_matter
from redisnav.formats.mdx import Mdx
from redisnav.formats.plain_markdown import plain_markdown
from redisnav.listing import Entry, Listing
from redisnav.records import Page, SourceSpec
from redisnav.sources.page_building import build_page
from redisnav.sources.web import indexes
from redisnav.sources.web.client import HTML_TYPES, Denied, WebClient, WebReply
from redisnav.sources.web.crawl import Crawl, CrawledPage
from redisnav.sources.web.scope import BUNDLE, INDEX, Scope, resolve
from redisnav.text.markdown.html_tree import parse_html


class Website:
    def __init__(self, client: WebClient, spec: SourceSpec, limits: Limits) -> None:
        self._client = client
        self._limits = limits
        self._scope = Scope(spec)

    def list_pages(self) -> Listing:
        self._client.read_robots()
        crawl = Crawl(self._client, self._scope, self._limits)
        known = [url for url in map(httpx2.URL, self._client.cache.known_pages()) if url in self._scope]
        try:
            self._visit(crawl)
        except Denied:
            if not known:
                raise
            crawl.was_denied, crawl.listing.complete = True, False
        if crawl.listing.complete:
            crawl.notice_sign_in(known)
        if crawl.was_denied and not crawl.listing.complete:
            crawl.visit(known)  # pages that only the closed page linked to may now be closed too
        listing = crawl.listing
        if not crawl.found and crawl.was_denied:
            why = next(iter(listing.failed.values()), "access is denied")
            raise Forbidden(f"{self._scope.start} gave no page: {why}. Check site_authorization. Nothing is removed.")
        if not crawl.found:
            url, cause = next(iter({**listing.failed, **listing.skipped}.items()))
            raise Unavailable(f"{url} gave no page: {cause}.")
        for path, page in crawl.found.items():
            stamp = ids.digest(page.stamp, *sorted(page.aliases))
            listing.entries.append(Entry(path, str(page.requested), partial(self._load, page), stamp))
        if listing.complete:
            self._client.cache.drop_unused()
        still_stored = [str(url) for url in known if not listing.complete or str(url) in listing.failed]
        self._client.cache.remember_pages([*(entry.origin for entry in listing.entries), *still_stored])
        return listing

    def _visit(self, crawl: Crawl) -> None:
        start = self._scope.start
        if BUNDLE.search(start.path):
            crawl.visit([start])
        elif INDEX.search(start.path):
            crawl.visit(indexes.named_index(self._client, self._scope))
        else:
            listed = indexes.llms_txt(self._client, self._scope)
            crawl.visit(url for url in listed if not BUNDLE.search(url.path))
            self._visit_sitemap(crawl)
            if not crawl.found and not crawl.listing.failed:
                crawl.visit([start], follow_links=True)
            if not crawl.found and not crawl.listing.failed:
                crawl.visit([url for url in listed if url.path.endswith("/llms-full.txt")] or listed[:1])

    def _visit_sitemap(self, crawl: Crawl) -> None:
        """Fetch the sitemap's pages that `llms.txt` did not list, since that is often only a selection."""
        try:
            listed = indexes.sitemap(self._client, self._scope)
        except RedisnavError as error:
            if not crawl.found:
                raise
            crawl.listing.notes[f"sitemap left out: {error}"] = 1
            crawl.listing.complete &= not isinstance(error, Unavailable)
            return
        failed = (httpx2.URL(url) for url in crawl.listing.failed if url.startswith("http"))
        taken = {*crawl.found, *map(self._scope.path, failed)}
        crawl.visit(url for url in listed if self._scope.path(url) not in taken)

    def _load(self, found: CrawledPage) -> Page:
        if not (cached := self._client.cache.get(str(found.url))):
            raise Unavailable("its copy has gone from the cache; sync again")
        converted, path = _convert(WebReply(found.url, *cached)), self._scope.path(found.url)
        page = build_page(
            converted.front,
            converted.markdown,
            name=path,
            path=path,
            url=str(found.url),
            linked_path=partial(self._scope.linked_path, resolve(found.url, converted.link_base) or found.url),
            commands=converted.commands,
        )
        return page.model_copy(update={"aliases": (*page.aliases, *sorted(found.aliases))})


def _convert(fetched: WebReply) -> Converted:
    if fetched.headers.media_type in HTML_TYPES:
        return html_page.read(parse_html(fetched.text()))
    front, body = split_front_matter(fetched.text())
    front.access()  # malformed rights withdraw the stored copy, so that error must come first
    return Converted(plain_markdown(Mdx(has_indented_code=True).to_markdown(body)), front, front.commands())

"""The addresses of a Confluence space's pages, in both directions."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, quote_plus, unquote, unquote_plus


class Located(NamedTuple):
    content_id: str
    title: str
    url: str


class SpaceMap:
    def __init__(self, web_url: str, key: str, pages: Iterable[Located] = (), *, is_cloud: bool = True) -> None:
        self._web_url = web_url
        self._key = key
        self._is_cloud = is_cloud
        self._by_id = {page.content_id: page for page in pages}
        self._by_title = {page.title.lower(): page for page in self._by_id.values()}

    def page_url(self, title: str, space: str = "") -> str:
        page = self._titled(title, space or self._key)
        return page.url if page else f"{self.space_url(space)}/{quote_plus(title)}"

    def content_url(self, content_id: str) -> str:
        return f"{self._web_url}/pages/viewpage.action?pageId={quote_plus(content_id)}"

    def space_url(self, space: str = "") -> str:
        return f"{self._web_url}/display/{quote(space or self._key)}"

    def attachment_url(self, content_id: str, filename: str) -> str:
        return f"{self._web_url}/download/attachments/{content_id}/{quote(filename)}"

    def anchor(self, page_title: str, heading: str) -> str:
        """The fragment that Confluence gives a heading."""
        return "-".join(heading.split()) if self._is_cloud else "".join(f"{page_title}-{heading}".split())

    def content_id_at(self, url: str) -> str | None:
        """The page of this space that `url` opens, in any of the forms that Confluence has used."""
        if not url.startswith(f"{self._web_url}/"):
            return None
        path, _, query = url.removeprefix(self._web_url).partition("#")[0].partition("?")
        asked = dict(parse_qsl(query))
        if match := re.match(r"/spaces/[^/]+/pages/([0-9]+)(?:/|$)", path):
            page = self._by_id.get(match[1])
        elif match := re.fullmatch(r"/display/([^/]+)/([^/]+)/?", path):
            page = self._titled(unquote_plus(match[2]), unquote(match[1]))
        elif path == "/pages/viewpage.action":
            by_title = self._titled(asked.get("title", ""), asked.get("spaceKey", ""))
            page = self._by_id.get(asked.get("pageId", "")) or by_title
        else:
            return None
        return page.content_id if page else None

    def _titled(self, title: str, space: str) -> Located | None:
        return self._by_title.get(title.lower()) if space.lower() == self._key.lower() else None

"""Which URLs belong to a website source, and the path of each."""

import re

import httpx2

from redisnav import ids
from redisnav.errors import InvalidInput
from redisnav.formats.html_page import GENERATED_FOLDER, NAVIGATION_PAGE
from redisnav.formats.tree import Selection
from redisnav.records import SourceSpec

INDEX = re.compile(r"/llms\.txt$|\.(?:xml|rss|atom)(?:\.gz)?$|\.txt\.gz$|/(?:sitemap[^/]*|urllist)\.txt$")
BUNDLE = re.compile(r"/llms-[\w-]+\.txt$")
"""A file that holds the text of many pages, such as `llms-full.txt`."""

_PAGE_SUFFIX = re.compile(r"\.(md|mdx|markdown|txt|html?)$", re.IGNORECASE)
_ASSET = re.compile(
    r"\.(png|jpe?g|gif|svg|webp|avif|ico|pdf|epub|zip|gz|tgz|xz|whl|jar|exe|dmg|mp[34]|webm|woff2?|ttf|css|xml|inv)$",
    re.IGNORECASE,
)


def resolve(base: httpx2.URL, target: str) -> httpx2.URL | None:
    """Where a link leads, without its query and fragment, which would make one page look like many."""
    try:
        return base.join(target.strip()).copy_with(query=None, fragment=None)
    except (httpx2.InvalidURL, ValueError):
        return None


class Scope:
    def __init__(self, spec: SourceSpec) -> None:
        self.start = httpx2.URL(spec.origin)
        self._selection = Selection(spec)
        path = self.start.path
        names_file = INDEX.search(path) or _PAGE_SUFFIX.search(path)
        self._prefix = (path.rpartition("/")[0] if names_file else path.rstrip("/")) + "/"
        self._root = httpx2.URL(spec.base_url).path.rstrip("/") + "/" if spec.base_url else self._prefix
        if not self._prefix.startswith(self._root):
            raise InvalidInput(f"{spec.origin} is not under the base URL, {spec.base_url}.")
        self.home = self.start.copy_with(path=self._prefix.replace("%", "%25"))

    def __contains__(self, url: httpx2.URL) -> bool:
        is_under = f"{url.path}/".startswith(self._prefix) and ".." not in url.path.split("/")
        return is_under and (url.scheme, url.netloc, url.userinfo) == (self.start.scheme, self.start.netloc, b"")

    def path(self, url: httpx2.URL) -> str:
        return ids.site_path(_PAGE_SUFFIX.sub("", self._name(url).removesuffix(".md"))).lower()

    def linked_path(self, base: httpx2.URL, target: str) -> str | None:
        url = None if target.startswith("#") else resolve(base, target)
        return self.path(url) if url and url in self and not _ASSET.search(url.path) else None

    def reason_to_skip(self, url: httpx2.URL) -> str | None:
        name = self._name(url)
        if asset := _ASSET.search(name):
            return f"{asset[0].lower()} file"
        if NAVIGATION_PAGE.search(name) or GENERATED_FOLDER.search(name):
            return "navigation or theme file"
        return "excluded" if (name or "index") not in self._selection else None

    def _name(self, url: httpx2.URL) -> str:
        return url.path[len(self._root) :]

"""Finding the indexed page that a link in a document leads to."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from redisnav import ids
from redisnav.retrieval.reader import Reader
from redisnav.store.views import PageTitle
from redisnav.viewing.markdown import HtmlElement, Nodes, links_in

_PAGE_SUFFIX = re.compile(r"\.(mdx?|html?|rst|ipynb)$", re.IGNORECASE)


class PageText(NamedTuple):
    """Parsed text, with the page that its relative links start from."""

    nodes: Nodes
    page_id: str
    url: str
    linked_ids: Sequence[str] = ()
    """The pages that the index says this text links to."""


def resolve_links(reader: Reader, texts: Sequence[PageText]) -> dict[str, str]:
    """Give an `id` to each link that leads to a page that the caller may read. Return those pages' titles, by id.

    A link to a closed page is left as it is, exactly like a link to a page that is not indexed.
    """
    links = [(link, text) for text in texts for link in links_in(text.nodes)]
    guesses = [_guess_pages(link.attributes["href"], text) for link, text in links]
    aliases = _look_up_aliases(reader, (guess for some in guesses for guess in some))
    candidates = [[page for guess in some for page in (guess, *aliases.get(guess, ()))] for some in guesses]
    wanted = list(dict.fromkeys(page for some in candidates for page in some if "://" not in page))
    if reader.checks_live:  # each page may cost a request to another service
        wanted = wanted[: reader.settings.live_check.max_candidates]
    readable = reader.pages(wanted, PageTitle)
    titles = {}
    for (link, _), some in zip(links, candidates, strict=True):
        if page_id := next((page for page in some if page in readable), None):
            _lead_to(link, page_id)
            titles[page_id] = readable[page_id].title
    return titles


def make_links_absolute(texts: Sequence[PageText]) -> None:
    """Rewrite each relative `href` as the address that it has on the page's own site."""
    for text in texts:
        for link in links_in(text.nodes):
            with suppress(ValueError):  # not a URL
                link.attributes["href"] = urljoin(text.url, link.attributes["href"])


def _lead_to(link: HtmlElement, page_id: str) -> None:
    anchor = unquote(link.attributes["href"].partition("#")[2])
    link.attributes["id"] = ids.section_id(page_id, anchor) if anchor else page_id


def _guess_pages(target: str, text: PageText) -> list[str]:
    """Return the page ids and URLs that a link may mean, the likeliest first."""
    if target.startswith("#"):
        return [text.page_id] if text.page_id else []
    with suppress(ValueError):  # not a URL
        urls = _spellings(urljoin(text.url, target))
        parts = urlsplit(target)
        if not text.page_id or ((parts.scheme or parts.netloc) and parts.netloc != urlsplit(text.url).netloc):
            return urls
        path = _PAGE_SUFFIX.sub("", unquote(parts.path))
        relative = [] if parts.netloc else _relative_ids(path, text.page_id)
        known = [page for page in relative if page in text.linked_ids]
        return [*known, *urls, *_ending_alike(path, text.linked_ids), *relative]
    return []


def _spellings(url: str) -> list[str]:
    """Return the forms in which the index may know a URL: as it is, decoded, and without its query and suffix."""
    whole = url.partition("#")[0]
    bare = unquote(whole.partition("?")[0])
    forms = (whole, unquote(whole), bare, _PAGE_SUFFIX.sub("", bare))
    return list(dict.fromkeys(form.rstrip("/") for form in forms if "://" in form))


def _relative_ids(path: str, page_id: str) -> list[str]:
    """Return both readings of a relative path, since an id does not tell `guides.md` from `guides/index.md`."""
    own = f"/{unquote(ids.path_of(page_id))}"
    paths = (posixpath.normpath(posixpath.join(folder, path)) for folder in (posixpath.dirname(own), own))
    return [ids.page_id(one, ids.source_of(page_id)) for one in paths]


def _ending_alike(path: str, page_ids: Sequence[str]) -> list[str]:
    """Return the pages whose path ends as the link's does, the longest match first. A site may add a prefix."""
    names = ids.page_id(path).split("/")[::-1]
    shared = {page: len(posixpath.commonprefix([names, ids.path_of(page).split("/")[::-1]])) for page in page_ids}
    return sorted(filter(shared.__getitem__, shared), key=lambda page: -shared[page])


def _look_up_aliases(reader: Reader, names: Iterable[str]) -> dict[str, list[str]]:
    """Return the pages, in any source, that have each of the names as their URL or as a former id."""
    unique = list(dict.fromkeys(names))
    with reader.reads() as reads:
        tables = [reads.entries(reader.keys.aliases(source), unique) for source in reader.catalog.sources]
    return {name: [table.value[name] for table in tables if name in table.value] for name in unique}

"""A package's guides from its website, which shows whatever version is current."""

import re
from contextlib import ExitStack

from redisnav.config.settings import Settings
from redisnav.errors import InvalidInput, Unavailable
from redisnav.listing import Listing
from redisnav.records import NOT_VERSIONED, Page, SourceSpec
from redisnav.sources.packages.manuals import LANGUAGES
from redisnav.sources.packages.neighbours import name_words, plain_name
from redisnav.sources.packages.reaching import Landing
from redisnav.sources.web.client import connect
from redisnav.sources.web.website import Website

MAX_SITE_PAGES = 1000
_NO_GUIDES = tuple(f"/{folder}/" for folder in (*LANGUAGES, "blog"))


def list_site(package: str, start: Landing, spec: SourceSpec, settings: Settings, stack: ExitStack) -> Listing:
    """The site's pages about `package`. They can be loaded while `stack` is open."""
    missing = _missing_from(start, package)
    include = _paths_with(missing) if missing else spec.include
    narrowed = {"origin": start.url, "base_url": None, "include": include, "exclude": (*_NO_GUIDES, *spec.exclude)}
    spec = spec.model_copy(update=narrowed)
    pages = min(settings.limits.site_pages, MAX_SITE_PAGES)
    client = stack.enter_context(connect(spec, settings, anonymous=True))
    try:
        listing = Website(client, spec, settings.limits.model_copy(update={"site_pages": pages})).list_pages()
    except Unavailable as error:
        if not str(error).endswith("gave no page: excluded."):
            raise
        raise InvalidInput(f"{start.url} has no pages that are named for the package") from None
    rest = f"the rest of {start.url}"
    if isinstance(listing.failed.get(rest), InvalidInput):
        del listing.failed[rest]
        listing.notes[f"site that is read only up to {pages:,} pages"] = 1
    return listing


def not_versioned(page: Page) -> Page:
    """The title says it, since every result shows that."""
    return page.model_copy(update={"title": f"{page.title} (not versioned)", "tags": (*page.tags, NOT_VERSIONED)})


def _missing_from(start: Landing, package: str) -> str:
    """The words of the package's name that are in neither the site's address nor its title.

    A site that lacks any is its maker's or its family's, and only the pages that have them in their path count.
    """
    said = plain_name(f"{start.url} {start.title}").replace("-", "")
    return "-".join(word for word in name_words(package) if (re.sub(r"\d+$", "", word) or word) not in said)


def _paths_with(words: str) -> tuple[str, ...]:
    return tuple(f"{before}{words}{after}" for before in ("", "*[-_]") for after in ("", "[-_.]*"))

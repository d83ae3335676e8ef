"""The pages of a package's API reference, beside its guides."""

from functools import partial
from pathlib import Path

from redisnav import ids
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.formats.tree import FileTree, Selection
from redisnav.listing import Listing
from redisnav.records import Page
from redisnav.reference.pages import ApiPages
from redisnav.reference.stored import READER_VERSION
from redisnav.reference.usage import Usage
from redisnav.sources.packages.guides import changed
from redisnav.text.markdown.changelog import CHANGELOG


class ApiReference:
    """The API reference of the release that is unpacked in `folder`."""

    def __init__(self, origin: PackageOrigin, folder: Path) -> None:
        self._origin, self._folder, self._ecosystem = origin, folder, ECOSYSTEMS[origin.ecosystem]
        self.api = self._ecosystem.api(origin.name, folder)

    def on_tree(self, tree: FileTree) -> None:
        """Let the guides in `tree` refer to the reference."""
        self._ecosystem.share_api(self.api, self._folder, tree)

    def add_to(self, listing: Listing, selection: Selection) -> None:
        """Add its pages to a listing of guides, and link each guide to what its code uses."""
        api, pages = self.api, ApiPages(self.api, self._origin.label, self._ecosystem.doc_reader(self._folder))
        with_links = partial(_with_links, Usage(api, pages.paths))
        listing.entries = [changed(entry, with_links) for entry in listing.entries]
        taken = {ids.page_id(entry.path) for entry in listing.entries}
        for entry in pages.entries(stamp=f"{self._origin} {READER_VERSION}"):
            if entry.path not in selection:
                listing.skipped[entry.origin] = "excluded"
            elif ids.page_id(entry.path) in taken:
                listing.skipped[entry.origin] = "API page with a guide's id"
            else:
                listing.entries.append(entry)
        size = {"API objects from its code": api.size} if api.size else {"package without code that can be read": 1}
        listing.notes.update({**size, **api.notes})


def _with_links(usage: Usage, page: Page) -> Page:
    """A changelog names everything, and is a guide to nothing."""
    if CHANGELOG in page.tags:
        return page
    return page.model_copy(update={"links": usage.links(page.markdown) | page.links})

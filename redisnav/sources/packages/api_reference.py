"""The pages of a package's API reference, beside its guides."""

from functools import partial
from pathlib import Path

from redisnav import ids
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.errors import InvalidInput, RedisnavError
from redisnav.formats.tree import Selection
from redisnav.listing import Listing
from redisnav.records import Page
from redisnav.reference.pages import ApiPages
from redisnav.reference.usage import Usage
from redisnav.sources.packages.guides import changed, is_changelog


class ApiReference:
    """The API reference of the release that is unpacked in `folder`."""

    def __init__(self, origin: PackageOrigin, folder: Path) -> None:
        self._origin = origin
        try:
            self._api, self.on_tree = ECOSYSTEMS[origin.registry].read_api(origin.name, folder)
        except RecursionError:
            raise InvalidInput(f"The code of {origin.label} nests too deeply to be read.") from None
        except RedisnavError:
            raise
        except Exception as error:  # odd code may trip the reader, and must not stop a project's other packages
            cause = f"{type(error).__name__}: {str(error)[:200]}"
            raise InvalidInput(f"The code of {origin.label} cannot be read ({cause}).") from error

    def add_to(self, listing: Listing, selection: Selection) -> None:
        """Add its pages to a listing of guides, and link each guide to what its code uses."""
        api, pages = self._api, ApiPages(self._api, self._origin.label)
        with_links = partial(_with_links, Usage(api, pages.paths))
        listing.entries = [changed(entry, with_links) for entry in listing.entries]
        taken = {ids.page_id(entry.path) for entry in listing.entries}
        for entry in pages.entries(stamp=str(self._origin)):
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
    if is_changelog(page.path):
        return page
    return page.model_copy(update={"links": usage.links(page.markdown) | page.links})

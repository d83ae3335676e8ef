"""One version of a package as a source: its guides, the reference of its API, and its code."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from redisnav import ids
from redisnav.addresses import AddressGuard
from redisnav.config.settings import Settings
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.releases import fetch
from redisnav.errors import InvalidInput
from redisnav.formats.tree import Selection
from redisnav.listing import Listing
from redisnav.records import SourceSpec
from redisnav.sources.packages.api_reference import ApiReference
from redisnav.sources.packages.code_pages import CodePages
from redisnav.sources.packages.guides import Guides
from redisnav.sources.packages.reaching import require_reachable


@contextmanager
def open_package(spec: SourceSpec, settings: Settings, guard: AddressGuard = require_reachable) -> Iterator["Package"]:
    """Entries can be loaded until the block ends."""
    if spec.format or spec.ref or spec.subfolder:
        raise InvalidInput("A package takes no --format, --ref or --subfolder. Its version goes after an @.")
    with ExitStack() as stack:
        yield Package(spec, settings, guard, stack)


@dataclass(frozen=True)
class Package:
    spec: SourceSpec
    settings: Settings
    guard: AddressGuard
    open_until_loaded: ExitStack

    def list_pages(self) -> Listing:
        origin, release, folder, *_ = fetch(PackageOrigin.parse(self.spec.origin), self.settings.home)
        reference = ApiReference(origin, folder)
        stack, on_tree = self.open_until_loaded, reference.on_tree
        listing = Guides(
            origin, release, folder, self.spec, self._guide_settings(), self.guard, stack, on_tree
        ).list_pages()
        selection = Selection(self.spec)
        if not self.spec.keywords_only:
            reference.add_to(listing, selection)
        CodePages(origin, folder, reference.api, has_commands=self.spec.keywords_only).add_to(listing, selection)
        listing.notes.update(dict.fromkeys(release.notes, 1))
        listing.certain_folders = ("",) if listing.complete else (f"{ids.API_FOLDER}/", f"{ids.CODE_FOLDER}/")
        listing.owner_only = release.is_private and not self.spec.owner_only
        return listing

    def _guide_settings(self) -> Settings:
        """A package that is found by keywords only has the guides that came with it."""
        if not self.spec.keywords_only:
            return self.settings
        places = tuple(place for place in self.settings.package_guides if place == "archive")
        return self.settings.model_copy(update={"package_guides": places})

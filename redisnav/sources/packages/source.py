"""One version of a package as a source: its guides, and the reference of its API."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from redisnav import ids
from redisnav.config.settings import Settings
from redisnav.ecosystems.archives import MAX_FILE_BYTES
from redisnav.ecosystems.npm.api.typescript_api import read_typescript_api
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.python.api.autodoc import use_package_code
from redisnav.ecosystems.python.api.python_api import read_python_api
from redisnav.ecosystems.python.api.python_code import PythonCode
from redisnav.ecosystems.python.metadata import installed_packages
from redisnav.ecosystems.release import code_folder
from redisnav.errors import InvalidInput, RedisnavError
from redisnav.formats.tree import FileTree, Selection
from redisnav.listing import Listing
from redisnav.records import Page, SourceSpec
from redisnav.reference.objects import Api
from redisnav.reference.pages import ApiPages
from redisnav.reference.usage import Usage
from redisnav.sources.packages.addresses import AddressGuard, require_public
from redisnav.sources.packages.guides import Guides, changed, is_changelog
from redisnav.sources.packages.registries import Registries


@contextmanager
def open_package(spec: SourceSpec, settings: Settings, guard: AddressGuard = require_public) -> Iterator["Package"]:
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
        registries = Registries(Path.cwd())
        origin = registries.pin(PackageOrigin.parse(self.spec.origin))
        release, folder = registries.fetch_once(origin, self.settings.home)
        reference = ApiReference(origin, folder)
        stack, on_tree = self.open_until_loaded, reference.on_tree
        listing = Guides(origin, release, folder, self.spec, self.settings, self.guard, stack, on_tree).list_pages()
        reference.add_to(listing, Selection(self.spec))
        listing.notes.update(dict.fromkeys(release.notes, 1))
        return listing


class ApiReference:
    """The API reference of the release that is unpacked in `folder`."""

    def __init__(self, origin: PackageOrigin, folder: Path) -> None:
        self._origin = origin
        try:
            self._api, self.on_tree = _read_api(origin, folder)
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


def _read_api(origin: PackageOrigin, folder: Path) -> tuple[Api, Callable[[FileTree], None]]:
    """With what lets the guides in a tree refer to it."""
    tree = FileTree(code_folder(folder), SourceSpec(origin=str(origin)), MAX_FILE_BYTES)
    if origin.registry == "npm":
        return read_typescript_api(tree, origin.name), lambda _: None
    code = PythonCode(tree, ["src", "lib", ""] if (tree.root / "PKG-INFO").exists() else [""])
    api = read_python_api(code, installed_packages(origin.name, [top for top in code.files if "." not in top], folder))
    return api, partial(use_package_code, code=code, api=api)


def _with_links(usage: Usage, page: Page) -> Page:
    """A changelog names everything, and is a guide to nothing."""
    if is_changelog(page.path):
        return page
    return page.model_copy(update={"links": usage.links(page.markdown) | page.links})

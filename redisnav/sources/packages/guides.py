"""A package's guides, from the first place that has them, with its README and its changelog."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from redisnav import ids
from redisnav.addresses import AddressGuard, require_public
from redisnav.config.settings import Settings
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.programs import without_credentials
from redisnav.ecosystems.release import ARCHIVE, DOCS_FOLDERS, Release, is_on_forge
from redisnav.errors import InvalidInput, RedisnavError, Unavailable
from redisnav.formats.tree import FileTree
from redisnav.listing import Entry, Listing
from redisnav.records import Page, SourceSpec
from redisnav.sources.folder.pages import Folder
from redisnav.sources.packages.redirects import after_redirects
from redisnav.sources.packages.release_notes import as_release_notes, may_be_release_notes
from redisnav.sources.packages.repository import checkout_once
from redisnav.sources.sites.readers import read_folder
from redisnav.sources.web.client import connect
from redisnav.sources.web.website import Website
from redisnav.text.markdown.changelog import CHANGELOG, MIGRATION

MAX_SITE_PAGES = 1000
NOT_VERSIONED = "not-versioned"
_README = re.compile(r"readme", re.IGNORECASE)
_CHANGELOG = re.compile(r"change-?log|changes|history|news|release[-_]?notes|releases", re.IGNORECASE)
_TEXT_SUFFIXES = (".md", ".markdown", ".rst", ".txt")
_FEWEST_GUIDES = 2


@dataclass(frozen=True)
class _Files:
    """A folder of the package, with the address at which it can be seen."""

    root: Path
    url: str


@dataclass
class Guides:
    origin: PackageOrigin
    release: Release
    folder: Path
    """The release's."""
    spec: SourceSpec
    settings: Settings
    guard: AddressGuard
    open_until_loaded: ExitStack
    on_tree: Callable[[FileTree], None]
    """Called with each tree before its pages are read."""

    def __post_init__(self) -> None:
        self._own_folders = [_Files(self.folder / ARCHIVE, self.origin.label)]

    def list_pages(self) -> Listing:
        """Its notes say which place was used, and why not those before it."""
        places = {"archive": self._from_archive, "repository": self._from_repository, "site": self._from_site}
        listing, notes, is_complete = None, {}, True
        for place, read in places.items():
            try:
                if place not in self.settings.package_guides:
                    raise InvalidInput("the setting package_guides leaves it out")
                listing, where = read()
                _keep_one_page_of_each_id(listing)
                notes[f"guides from its {place}, {where}"] = len(listing.entries)
                break
            except RedisnavError as error:
                is_complete &= not isinstance(error, Unavailable)
                again = "; the next sync tries again" * isinstance(error, Unavailable)
                notes[f"place without guides, its {place}: {without_credentials(str(error)).rstrip('.')}{again}"] = 1
        listing = listing or Listing()
        listing.complete &= is_complete  # what an earlier sync found there stays
        for title, entry in self._readme_and_changelog({ids.page_id(entry.path) for entry in listing.entries}):
            listing.entries.append(entry)
            notes[title] = 1
        listing.notes.update(notes)
        listing.entries = [changed(entry, as_release_notes) for entry in listing.entries]
        return listing

    def _from_archive(self) -> tuple[Listing, str]:
        if not self._own_folders[0].root.is_dir():
            raise InvalidInput("there is no sdist")
        return self._from_folders(self._own_folders)

    def _from_repository(self) -> tuple[Listing, str]:
        if not self.release.repository:
            raise InvalidInput("the package names none")
        checkout = checkout_once(self.origin, self.release, self.folder.with_name("repository"), self.guard)
        whole = _Files(checkout.root, checkout.browse_url)
        own = _inside(whole, checkout.package_folder)
        self._own_folders += [own] if own else []
        listing, where = self._from_folders([own, whole] if own and own != whole else [whole])
        return listing, f"at the tag {checkout.tag}, {where}"

    def _from_site(self) -> tuple[Listing, str]:
        if not self.release.site or is_on_forge(self.release.site):
            raise InvalidInput("the package names none")
        start = re.split(r"[#?]", after_redirects(self.release.site, self.guard))[0]
        spec = self.spec.model_copy(update={"origin": start, "base_url": None})
        pages = min(self.settings.limits.site_pages, MAX_SITE_PAGES)
        client = self.open_until_loaded.enter_context(connect(spec, self.settings, anonymous=True))
        listing = Website(client, spec, self.settings.limits.model_copy(update={"site_pages": pages})).list_pages()
        if isinstance(listing.failed.get(rest := f"the rest of {start}"), InvalidInput):
            del listing.failed[rest]
            listing.notes[f"site that is read only up to {pages:,} pages"] = 1
        listing.entries = [changed(entry, _not_versioned) for entry in listing.entries]
        return listing, f"{start}, which is not versioned"

    def _from_folders(self, folders: list[_Files]) -> tuple[Listing, str]:
        for files in folders:
            for name in ("", *DOCS_FOLDERS):
                if found := _inside(files, name):
                    reader = self._reader(found.root, found.url)
                    content = reader.content_folder
                    if (name or content) and len((listing := reader.list_pages()).entries) >= _FEWEST_GUIDES:
                        return listing, f"in {Path(name, content).as_posix()}/"
        raise InvalidInput("it has no folder of documentation")

    def _readme_and_changelog(self, taken: set[str]) -> Iterator[tuple[str, Entry]]:
        """The README is often the best guide even beside others. A changelog among the guides is not repeated."""
        has_changelog = any(map(is_changelog, taken))
        for title, name in {"README": _README, **({} if has_changelog else {"changelog": _CHANGELOG})}.items():
            if found := self._file_named(name):
                path = f"package-{title}" if title.lower() in taken else title
                for entry in self._reader(found.root, found.url).list_pages().entries:
                    yield title, changed(replace(entry, path=path, origin=title), partial(_moved, path))

    def _file_named(self, name: re.Pattern[str]) -> _Files | None:
        for files in self._own_folders:
            for file in sorted(files.root.glob("*")):
                if name.fullmatch(file.stem) and _is_plain_file(file):
                    if not file.suffix:
                        return _Files(shutil.copyfile(file, self.folder / f"{file.name}.txt"), files.url)
                    if file.suffix.lower() in _TEXT_SUFFIXES:
                        return _Files(file, files.url)
        if name is _README and self.release.readme.strip():
            (file := self.folder / f"README{self.release.readme_suffix}").write_text(self.release.readme, "utf-8")
            return _Files(file, self._own_folders[0].url)
        return None

    def _reader(self, path: Path, url: str) -> Folder:
        reader = read_folder(path, self.spec, self.settings.limits.file_bytes, url, self.settings.rules)
        assert isinstance(reader, Folder)
        self.on_tree(reader.tree)
        return reader


def release_notes(
    origin: PackageOrigin, release: Release, folder: Path, settings: Settings, guard: AddressGuard = require_public
) -> list[Page]:
    """The changelog and the migration guides of the release in `folder`. Their tags say which is which."""
    pages = []
    with ExitStack() as stack:
        spec = SourceSpec(origin=str(origin))
        listing = Guides(origin, release, folder, spec, settings, guard, stack, lambda tree: None).list_pages()
        for entry in listing.entries:
            if may_be_release_notes(entry.path):
                with suppress(RedisnavError):
                    pages.append(entry.load())
    return [page for page in pages if CHANGELOG in page.tags or MIGRATION in page.tags]


def is_changelog(path: str) -> bool:
    return any(map(_CHANGELOG.fullmatch, path.removeprefix("package-").split("/")[-2:]))


def changed(entry: Entry, change: Callable[[Page], Page]) -> Entry:
    return replace(entry, load=lambda: change(entry.load()))


def _keep_one_page_of_each_id(listing: Listing) -> None:
    """A package's user cannot rename a file. `guide/index.rst` wins: `guide.rst` often only points to it."""
    kept = {ids.page_id(entry.path): entry for entry in sorted(listing.entries, key=lambda entry: len(entry.origin))}
    for entry in listing.entries:
        if kept[ids.page_id(entry.path)] is not entry:
            listing.skipped[entry.origin] = "guide with another's id"
    listing.entries = [entry for entry in listing.entries if entry.origin not in listing.skipped]


def _inside(files: _Files, name: str) -> _Files | None:
    folder = (files.root / name).resolve() if "\0" not in name else None
    if not folder or not folder.is_dir() or not folder.is_relative_to(files.root.resolve()):
        return None
    return _Files(folder, f"{files.url}/{name.strip('/')}".rstrip("/"))


def _is_plain_file(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()


def _moved(path: str, page: Page) -> Page:
    return page.model_copy(update={"path": path})


def _not_versioned(page: Page) -> Page:
    """The title says it, since every result shows that."""
    return page.model_copy(update={"title": f"{page.title} (not versioned)", "tags": (*page.tags, NOT_VERSIONED)})

"""A package's guides, from the first place that has its own, with its README and its release notes."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from redisnav import ids
from redisnav.addresses import AddressGuard
from redisnav.config.settings import Settings
from redisnav.ecosystems.index import without_credentials
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.release import ARCHIVE, CODE, Release, is_on_forge
from redisnav.errors import InvalidInput, RedisnavError, Unavailable
from redisnav.formats.tree import FileTree
from redisnav.listing import Entry, Listing
from redisnav.records import Page, SourceSpec
from redisnav.sources.folder.pages import Folder
from redisnav.sources.packages import companions
from redisnav.sources.packages.guide_site import list_site, not_versioned
from redisnav.sources.packages.manuals import Files, PossibleManual, candidates
from redisnav.sources.packages.neighbours import leave_out_neighbours
from redisnav.sources.packages.reaching import after_redirects, require_reachable, with_https
from redisnav.sources.packages.release_notes import NOTES_PATTERNS, as_release_notes, may_be_release_notes
from redisnav.sources.packages.repository import checkout_once
from redisnav.sources.sites.readers import read_folder
from redisnav.text.markdown.changelog import CHANGELOG, MIGRATION

_NO_MANUAL = "it has no folder of documentation"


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
    only_release_notes: bool = False

    def __post_init__(self) -> None:
        self._archive = Files(self.folder / ARCHIVE, self.origin.label)
        self._own_folders = [self._archive]
        """Where the package's own README may be. The repository adds to them."""
        self._shared_folders: list[Files] = []
        """Where release notes may be that it shares with the packages released with it."""
        self._manual: PossibleManual | None = None

    def list_pages(self) -> Listing:
        """Its notes say which place was used, and why not those before it."""
        listing = self._from_first_place()
        _keep_one_page_of_each_id(listing)
        taken = {ids.page_id(entry.path) for entry in listing.entries}
        for title, entry in list(self._companions(listing)):
            if ids.page_id(entry.path) in taken:
                entry = _moved(entry, f"package-{entry.path}")
            if ids.page_id(entry.path) not in taken:
                taken.add(ids.page_id(entry.path))
                listing.entries.append(entry)
                listing.notes[title] += 1
        listing.entries = [changed(entry, as_release_notes) for entry in listing.entries]
        return listing

    def _from_first_place(self) -> Listing:
        places = {"archive": self._from_archive, "repository": self._from_repository, "site": self._from_site}
        listing, notes, is_complete = Listing(), {}, True
        for place, read in places.items():
            try:
                if place not in self.settings.package_guides:
                    raise InvalidInput("the setting package_guides leaves it out")
                listing, where = read()
                notes[f"guides from its {place}, {where}"] = len(listing.entries)
                break
            except RedisnavError as error:
                is_complete &= not isinstance(error, Unavailable)
                again = "; the next sync tries again" * isinstance(error, Unavailable)
                notes[f"place without guides, its {place}: {without_credentials(str(error)).rstrip('.')}{again}"] = 1
        listing.complete &= is_complete  # what an earlier sync found there stays
        listing.notes.update(notes)
        return listing

    def _from_archive(self) -> tuple[Listing, str]:
        for files in (self._archive, *self._installed_folders):
            for manual in candidates(files, self._open) if files.root.is_dir() else ():
                if manual.is_manual(self._readme_text(), needs_proof=False):
                    return self._list(manual), f"in {manual.name}/"
        raise InvalidInput(_NO_MANUAL)

    def _from_repository(self) -> tuple[Listing, str]:
        if not self.release.repository:
            raise InvalidInput("the package names none")
        imported = [files.root.name for files in self._installed_folders]
        checkout = checkout_once(self.origin, self.release, self.folder.with_name("repository"), self.guard, imported)
        whole = Files(checkout.root, checkout.browse_url)
        own = whole.inside(checkout.package_folder) if checkout.package_folder else None
        self._own_folders += filter(None, (own, whole if checkout.is_main else None))
        self._shared_folders += [whole] if checkout.shares_releases else []
        needs_proof = self._has_site()
        for files in filter(None, (own, whole)):
            for manual in candidates(files, self._open):
                if files is whole:
                    leave_out_neighbours(manual, self.origin.name, checkout.neighbours, is_main=checkout.is_main)
                if manual.is_manual(self._readme_text(), needs_proof=needs_proof):
                    name = Path(checkout.package_folder if files is own else "", manual.name).as_posix()
                    return self._list(manual), f"at the tag {checkout.tag}, in {name}/"
        raise InvalidInput("it has no manual for this package")

    def _from_site(self) -> tuple[Listing, str]:
        if not self._has_site():
            raise InvalidInput("the package names none")
        start = after_redirects(with_https(self.release.site), self.guard)
        start = start._replace(url=re.split(r"[#?]", start.url)[0])
        spec = self.spec.model_copy(update={"include": NOTES_PATTERNS}) if self.only_release_notes else self.spec
        listing = list_site(self.origin.name, start, spec, self.settings, self.open_until_loaded)
        listing.entries = [changed(entry, not_versioned) for entry in listing.entries]
        return listing, f"{start.url}, which is not versioned"

    def _has_site(self) -> bool:
        return bool(self.release.site) and not is_on_forge(self.release.site)

    @cached_property
    def _installed_folders(self) -> list[Files]:
        """The top folders of the installed code. A wheel has its documentation, if any, inside them."""
        code = Files(self.folder / CODE, self.origin.label)
        names = sorted(file.parent.name for file in code.root.glob("*/__init__.*"))
        return list(filter(None, map(code.inside, dict.fromkeys(names))))

    def _list(self, manual: PossibleManual) -> Listing:
        if self.only_release_notes:
            others = [file for file in manual.files if not may_be_release_notes(file.rpartition(".")[0])]
            manual.leave_out(others, "guide that is not asked for")
        self._manual = manual
        self.on_tree(manual.reader.tree)
        return manual.reader.list_pages()

    def _companions(self, guides: Listing) -> Iterator[tuple[str, Entry]]:
        """Each with what the report calls it. The README is often the best guide even beside others."""
        if readme := self._readme():
            yield from self._entries("README", readme, "README")
        if not self._manual or not self._manual.has_changelog(self.origin.version):
            yield from self._changelogs()
        origins = {Path(entry.origin).name for entry in guides.entries}
        for folder in self._with_unread_docs(self._own_folders):
            for file in companions.migration_guides(folder):
                if file.root.name not in origins:
                    origins.add(file.root.name)
                    yield from self._entries("migration guide", file, file.root.stem)
        is_installed_as_archive = not self._installed_folders  # an sdist's skills are for its own maintainers
        for folder in [self._archive] if is_installed_as_archive else self._installed_folders:
            for skill in companions.skills(folder):
                for entry in self._open(skill).list_pages().entries:
                    yield "page of its skills", _moved(entry, f"skills/{skill.root.name}/{entry.path}")

    def _changelogs(self) -> Iterator[tuple[str, Entry]]:
        if self.only_release_notes and not companions.changelog(self._archive) and len(self._own_folders) == 1:
            with suppress(RedisnavError):  # for an ingest, a changelog alone is not worth a download
                if "repository" in self.settings.package_guides:
                    self._from_repository()
        folders = self._with_unread_docs([*self._own_folders, *self._shared_folders])
        main = next(filter(None, map(companions.changelog, folders)), None)
        if main:
            yield from self._entries("changelog", main, "changelog")
        if self.only_release_notes or not main:
            further = (companions.further_changelogs(folder, self.origin.name) for folder in folders)
            for file in next(filter(None, map(list, further)), []):
                yield from self._entries("changelog", file, f"changelogs/{file.root.stem}")

    def _with_unread_docs(self, folders: list[Files]) -> list[Files]:
        """A `docs/` that is no manual may still hold release notes."""
        docs = [] if self._manual else [folder.inside("docs") for folder in folders]
        return list(dict.fromkeys(filter(None, [*folders, *docs])))

    def _readme(self) -> Files | None:
        shipped = companions.readme(self._archive)
        if not shipped and self.release.readme.strip():
            file = self.folder / f"README{self.release.readme_suffix}"
            file.write_text(self.release.readme, "utf-8")
            return Files(file, self._archive.url)
        return next(filter(None, map(companions.readme, self._own_folders)), None)

    def _readme_text(self) -> str:
        """The repository's README counts too, since a published one may be cut short."""
        files = filter(None, (self._readme(), *map(companions.readme, self._own_folders[1:])))
        return "".join(file.root.read_text("utf-8", "replace") for file in files)

    def _entries(self, title: str, file: Files, path: str) -> Iterator[tuple[str, Entry]]:
        reader = self._open(companions.readable(file, self.folder))
        self.on_tree(reader.tree)
        for entry in reader.list_pages().entries:
            yield title, _moved(replace(entry, origin=path), path)

    def _open(self, files: Files) -> Folder:
        reader = read_folder(files.root, self.spec, self.settings.limits.file_bytes, files.url, self.settings.rules)
        assert isinstance(reader, Folder)
        reader.tree.edition = f"{self.origin} {files.url}"
        return reader


def release_notes(
    origin: PackageOrigin, release: Release, folder: Path, settings: Settings, guard: AddressGuard = require_reachable
) -> list[Page]:
    """The changelog and the migration guides of the release in `folder`. Their tags say which is which."""
    pages = []
    with ExitStack() as stack:
        spec = SourceSpec(origin=str(origin))
        guides = Guides(origin, release, folder, spec, settings, guard, stack, lambda _: None, only_release_notes=True)
        for entry in guides.list_pages().entries:
            if may_be_release_notes(entry.path):
                with suppress(RedisnavError):
                    pages.append(entry.load())
    return [page for page in pages if CHANGELOG in page.tags or MIGRATION in page.tags]


def changed(entry: Entry, change: Callable[[Page], Page]) -> Entry:
    return replace(entry, load=lambda: change(entry.load()))


def _moved(entry: Entry, path: str) -> Entry:
    return changed(replace(entry, path=path), lambda page: page.model_copy(update={"path": path}))


def _keep_one_page_of_each_id(listing: Listing) -> None:
    """A package's user cannot rename a file. `guide/index.rst` wins: `guide.rst` often only points to it."""
    kept = {ids.page_id(entry.path): entry for entry in sorted(listing.entries, key=lambda entry: len(entry.origin))}
    for entry in listing.entries:
        if kept[ids.page_id(entry.path)] is not entry:
            listing.skipped[entry.origin] = "guide with another's id"
    listing.entries = [entry for entry in listing.entries if entry.origin not in listing.skipped]

"""Downloading a published release into the user's home, with its types and what it borrows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from redisnav.ecosystems import archives
from redisnav.ecosystems.downloads import TooLarge
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.lookup import Found, Lookup, downloaded
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.release import (
    ARCHIVE,
    BORROWED,
    CODE,
    MAX_BORROWED,
    Fetched,
    building,
    record_release,
    release_folder,
)
from redisnav.errors import InvalidInput, NotFound

FindCompanion = Callable[[str, str], tuple[Lookup, Found]]
"""Finds another package of the ecosystem by its name and a range."""


def download_release(origin: PackageOrigin, lookup: Lookup, found: Found, find: FindCompanion, home: Path) -> Fetched:
    folder = release_folder(origin, home)
    with building(folder) as draft:
        download = _Download(origin, found, find, draft)
        download.add_own(lookup)
        download.add_types()
        download.add_borrowed()
        known = {"notes": tuple(download.notes), "is_private": download.is_private}
        release = ECOSYSTEMS[origin.ecosystem].read_metadata(draft).model_copy(update=known)
        record_release(release, draft)
    return Fetched(origin, release, folder)


@dataclass
class _Download:
    origin: PackageOrigin
    found: Found
    find: FindCompanion
    folder: Path
    notes: list[str] = field(default_factory=list)
    is_private: bool = False

    def add_own(self, lookup: Lookup) -> None:
        for name, archive in lookup.to_read(self.found.archives).items():
            try:
                with downloaded(self.found.index, archive) as file:
                    archives.unpack(file, self.folder / name)
            except TooLarge as error:
                self.notes.append(f"{archive.filename} left out: {error}")
            if not archive.digests:
                self.notes.append(f"{archive.filename} is unchecked, since no hash is given for it")
        if not any(self.folder.iterdir()):
            raise InvalidInput(f"{self.origin.label} has no archive that can be read. {' '.join(self.notes)}".strip())
        self.is_private = self.found.index.needs_credential

    def add_types(self) -> None:
        wanted = ECOSYSTEMS[self.origin.ecosystem].types_wanted(self.origin.name, self.origin.version, self.folder)
        if wanted and (added := self._add_companion(*wanted, self.folder / CODE)):
            self.notes.append(f"package of types used, since it has none of its own: {added}")

    def add_borrowed(self) -> None:
        """Some packages pass on what their dependencies declare, and those may do so in turn."""
        ecosystem = ECOSYSTEMS[self.origin.ecosystem]
        tried: set[str] = set()
        while len(tried) < MAX_BORROWED and (names := sorted(ecosystem.borrowed(self.folder) - tried)):
            for name in names[: MAX_BORROWED - len(tried)]:
                tried.add(name)
                wanted = ecosystem.requirement_for(name, self.folder)
                if wanted and (added := self._add_companion(*wanted, self.folder / BORROWED / name)):
                    self.notes.append(f"dependency whose declarations it passes on: {added}")

    def _add_companion(self, name: str, versions: str, target: Path) -> str:
        """Returns its name and version. Empty if it is not to be had from where the package itself comes."""
        with suppress(NotFound, TooLarge):
            lookup, found = self.find(name, versions)
            if self.found.index.needs_credential and found.index.name != self.found.index.name:
                return ""  # it would be a namesake's
            to_read = lookup.to_read(found.archives)
            if archive := to_read.get(CODE) or to_read.get(ARCHIVE):
                with downloaded(found.index, archive) as file:
                    archives.unpack(file, target.parent if CODE in to_read else target)
                self.is_private |= found.index.needs_credential
                return f"{name}@{found.version}"
        return ""

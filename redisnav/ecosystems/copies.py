"""Keeping an installed copy in the user's home, under a fingerprint of its files."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from redisnav import ids
from redisnav.ecosystems import archives
from redisnav.ecosystems.dependency import Installed
from redisnav.ecosystems.ecosystem import Ecosystem
from redisnav.ecosystems.origin import INSTALLED, PackageOrigin
from redisnav.ecosystems.reach import Reach
from redisnav.ecosystems.release import (
    ARCHIVE,
    BORROWED,
    CODE,
    MAX_BORROWED,
    Fetched,
    building,
    record_release,
    release_folder,
    stored_release,
)
from redisnav.ecosystems.stamps import deep_stamp, package_files
from redisnav.errors import InvalidInput

_NEVER_INDEXED = re.compile(r"/(tests|__tests__)/|\.(h|hpp|cuh|cmake|lib|bin|onnx|np[yz]|pkl|parquet|dat|pem|key)$")


@dataclass
class Part:
    """The files that one installed package gives to a release: its own, its types, or what it borrows."""

    copy: Installed
    places: dict[str, Path]
    files: dict[str, str] = field(default_factory=dict)
    """Where each is, by its path in the release's folder."""
    digests: dict[str, str] = field(default_factory=dict)

    def read(self, reach: Reach) -> "Part":
        size = 0
        for name, file in _files(self.places, reach):
            try:
                file_size = os.stat(file).st_size  # noqa: PTH116  a package may have 10,000 files
                if archives.is_worth_keeping(name, file_size) and not _NEVER_INDEXED.search(name):
                    with open(file, "rb") as content:  # noqa: PTH123
                        self.files[name], self.digests[name] = file, hashlib.sha256(content.read()).hexdigest()
                    size += file_size
            except OSError as error:
                raise InvalidInput(f"{file} cannot be read: {error.strerror}.") from None
            if len(self.files) > archives.MAX_FILES or size > archives.MAX_UNPACKED_BYTES:
                raise InvalidInput(f"{self.copy.folder} is over the limit of {archives.LIMITS}.")
        return self

    def copy_to(self, folder: Path) -> None:
        for parent in {name.rpartition("/")[0] for name in self.files}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for name, file in self.files.items():
            shutil.copyfile(file, f"{folder}/{name}")


def keep_copy(ecosystem: Ecosystem, copy: Installed, reach: Reach, home: Path) -> tuple[Fetched, list[Part]]:
    """It is private until it has been compared with a public release."""
    if reach.is_users_own(copy.folder.resolve()):
        reach = Reach(reach.root, allows_all=True)
    parts = [Part(copy, ecosystem.places(copy, reach)).read(reach)]
    if types := ecosystem.types_beside(copy, reach):
        parts.append(Part(types, {CODE: types.folder}).read(reach))
    notes = [f"package of types used, since it has none of its own: {types.name}@{types.version}"] if types else []
    (home / "packages").mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=home / "packages") as temporary:
        draft = _Draft(Path(temporary, "draft"), home)
        parts += _borrowed_parts(ecosystem, parts, draft, reach)
        named = PackageOrigin.parse(f"{ecosystem.name}:{copy.name}@{copy.version}")
        origin = PackageOrigin(named.registry, named.name, named.version, INSTALLED + _fingerprint(parts)[:16])
        fetched = stored_release(origin, home)
        if not fetched:
            folder = release_folder(origin, home)
            with building(folder) as final:
                draft.filled_with(parts).replace(final)
                # Its repository and its site are the public package's, which it is not yet shown to be.
                unproven = {"repository": "", "site": "", "is_private": True, "is_compared": not copy.is_from_index}
                release = ecosystem.read_metadata(final).model_copy(update={**unproven, "notes": tuple(notes)})
                record_release(release, final)
            fetched = Fetched(origin, release, folder)
    installed_at = tuple(path for part in parts for path in part.places.values())
    return fetched._replace(installed_at=installed_at, stamp=deep_stamp(installed_at)), parts


class _Draft:
    """A release's folder, filled only when it is needed, since most copies are already kept."""

    def __init__(self, folder: Path, home: Path) -> None:
        self._folder, self._home, self._copied = folder, home, 0

    def filled_with(self, parts: list[Part]) -> Path:
        self._folder.mkdir(exist_ok=True)
        for part in parts[self._copied :]:
            part.copy_to(self._folder)
        self._copied = len(parts)
        return self._folder

    def borrowed(self, ecosystem: Ecosystem, parts: list[Part]) -> list[str]:
        """The names that these files pass on from other packages."""
        note = self._home / "packages" / "borrowed" / _fingerprint(parts)
        if not note.is_file():
            names = sorted(ecosystem.borrowed(self.filled_with(parts)))
            note.parent.mkdir(exist_ok=True)
            unfinished = self._folder.with_name("note")
            unfinished.write_text("\n".join(names), encoding="utf-8")
            unfinished.replace(note)
        return note.read_text(encoding="utf-8").split()


def _borrowed_parts(ecosystem: Ecosystem, own: list[Part], draft: _Draft, reach: Reach) -> list[Part]:
    borrowed: list[Part] = []
    tried: set[str] = set()
    while names := [name for name in draft.borrowed(ecosystem, own + borrowed) if name not in tried]:
        tried.update(names)
        for name in names:
            lenders = (ecosystem.lender(name, part.copy, reach) for part in own + borrowed)
            lender = next(filter(None, lenders), None) if len(borrowed) < MAX_BORROWED else None
            if lender and lender.folder not in [part.copy.folder for part in own + borrowed]:
                borrowed.append(Part(lender, _as_borrowed(name, ecosystem.places(lender, reach))).read(reach))
    return borrowed


def _as_borrowed(name: str, places: dict[str, Path]) -> dict[str, Path]:
    """A lender's code, under the name by which it is imported."""
    if ARCHIVE in places:
        return {f"{BORROWED}/{name}": places[ARCHIVE]}
    module = re.compile(rf"{CODE}/{re.escape(name)}(/|\.|$)")
    return {BORROWED + place.removeprefix(CODE): path for place, path in places.items() if module.match(place)}


def _files(places: dict[str, Path], reach: Reach) -> Iterator[tuple[str, str]]:
    """A link is followed only to a file that is within reach."""
    for name, place in places.items():
        target = reach.follow(place)
        if target.is_file():
            yield name, str(target)
        for entry in package_files(target):
            if entry.is_file():
                file = str(reach.follow(Path(entry.path))) if entry.is_symlink() else entry.path
                yield name + entry.path.removeprefix(str(target)).replace(os.sep, "/"), file


def _fingerprint(parts: list[Part]) -> str:
    return ids.digest(*sorted(f"{name} {digest}" for part in parts for name, digest in part.digests.items()))

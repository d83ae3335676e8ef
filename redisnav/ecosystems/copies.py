"""Keeping an installed copy in the user's home, under a fingerprint of its files."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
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
from redisnav.ecosystems.stamps import file_stamps, joined_stamp, package_files
from redisnav.errors import InvalidInput

_NEVER_INDEXED = re.compile(r"/(tests|__tests__)/|\.(h|hpp|cuh|cmake|lib|bin|onnx|np[yz]|pkl|parquet|dat|pem|key)$")


@dataclass
class CopyPart:
    """The files that one installed package gives to a release: its own, its types, or what it borrows."""

    copy: Installed
    places: dict[str, Path]
    files: dict[str, str] = field(default_factory=dict)
    """Where each is, by its path in the release's folder."""
    digests: dict[str, str] = field(default_factory=dict)
    stamps: list[str] = field(default_factory=list)
    """From before the files were read, so that a change meanwhile is noticed."""

    def read(self, reach: Reach) -> "CopyPart":
        self.stamps = list(file_stamps(map(reach.follow, self.places.values())))
        total = 0
        for name, file in _files(self.places, reach):
            size = os.stat(file).st_size  # noqa: PTH116  a package may have 10,000 files
            if not archives.is_worth_keeping(name, size) or _NEVER_INDEXED.search(name):
                continue
            self.files[name] = file
            self.digests[name] = _digest_of(_content_of(file))
            total += size
            if len(self.files) > archives.MAX_FILES or total > archives.MAX_UNPACKED_BYTES:
                raise InvalidInput(f"{self.copy.folder} is over the limit of {archives.LIMITS}.")
        return self

    def copy_to(self, folder: Path) -> None:
        """The folder is shared under the digests, so it may get no other text."""
        for parent in {name.rpartition("/")[0] for name in self.files}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for name, file in self.files.items():
            content = _content_of(file)
            if _digest_of(content) != self.digests[name]:
                raise InvalidInput(f"{file} changed while it was read. Try again.")
            (folder / name).write_bytes(content)


def keep_copy(ecosystem: Ecosystem, copy: Installed, reach: Reach, home: Path) -> tuple[Fetched, list[CopyPart]]:
    """It is private until it has been compared with a public release."""
    try:
        return _keep_copy(ecosystem, copy, _reach_for(copy, reach), home)
    except OSError as error:
        raise InvalidInput(f"The installed copy of {copy.name} cannot be read and kept: {error}.") from None


def _reach_for(copy: Installed, reach: Reach) -> Reach:
    """No clone brought an environment of the user's own. But a clone's may link to a package's metadata in one."""
    is_users_own = all(reach.is_users_own(folder.resolve()) for folder in (copy.folder, copy.folder.parent))
    return Reach(reach.root, allows_all=True) if is_users_own else reach


def _keep_copy(ecosystem: Ecosystem, copy: Installed, reach: Reach, home: Path) -> tuple[Fetched, list[CopyPart]]:
    parts = [CopyPart(copy, ecosystem.places(copy, reach)).read(reach)]
    notes = []
    if types := ecosystem.types_beside(copy, reach):
        parts.append(CopyPart(types, {CODE: types.folder}).read(reach))
        notes.append(f"package of types used, since it has none of its own: {types.name}@{types.version}")
    (home / "packages").mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=home / "packages") as temporary:
        draft = _Draft(Path(temporary, "draft"), home)
        parts += _borrowed_parts(ecosystem, parts, draft, reach)
        named = PackageOrigin.parse(f"{ecosystem.name}:{copy.name}@{copy.version}")
        origin = replace(named, place=INSTALLED + _fingerprint(parts)[:16])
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
    stamp = joined_stamp(stamp for part in parts for stamp in part.stamps)
    return fetched._replace(installed_at=installed_at, stamp=stamp), parts


class _Draft:
    """A release's folder, filled only when it is needed, since most copies are already kept."""

    def __init__(self, folder: Path, home: Path) -> None:
        self._folder = folder
        self._home = home
        self._copied = 0

    def filled_with(self, parts: list[CopyPart]) -> Path:
        self._folder.mkdir(exist_ok=True)
        for part in parts[self._copied :]:
            part.copy_to(self._folder)
        self._copied = len(parts)
        return self._folder

    def borrowed(self, ecosystem: Ecosystem, parts: list[CopyPart]) -> list[str]:
        """The names that these files pass on from other packages."""
        note = self._home / "packages" / "borrowed" / _fingerprint(parts)
        if not note.is_file():
            names = sorted(ecosystem.borrowed(self.filled_with(parts)))
            note.parent.mkdir(exist_ok=True)
            unfinished = self._folder.with_name("note")
            unfinished.write_text("\n".join(names), encoding="utf-8")
            unfinished.replace(note)
        return note.read_text(encoding="utf-8").split()


def _borrowed_parts(ecosystem: Ecosystem, own: list[CopyPart], draft: _Draft, reach: Reach) -> list[CopyPart]:
    borrowed: list[CopyPart] = []
    tried: set[str] = set()
    while names := [name for name in draft.borrowed(ecosystem, own + borrowed) if name not in tried]:
        tried.update(names)
        for name in names:
            if len(borrowed) == MAX_BORROWED:
                return borrowed
            copies = [part.copy for part in own + borrowed]
            lender = next(filter(None, (ecosystem.lender(name, copy, reach) for copy in copies)), None)
            if lender and all(lender.folder != copy.folder for copy in copies):
                borrowed.append(CopyPart(lender, _as_borrowed(name, ecosystem.places(lender, reach))).read(reach))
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


def _content_of(file: str) -> bytes:
    with open(file, "rb", buffering=0) as opened:  # noqa: PTH123
        return opened.read()


def _digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _fingerprint(parts: list[CopyPart]) -> str:
    return ids.digest(*sorted(f"{name} {digest}" for part in parts for name, digest in part.digests.items()))

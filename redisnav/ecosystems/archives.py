"""Checking and unpacking a stranger's archive."""

import hashlib
import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from redisnav.errors import InvalidInput

MAX_ARCHIVE_BYTES = 300_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_FILES = 100_000
MAX_FILE_BYTES = 20_000_000
LIMITS = f"{MAX_FILES:,} files or {MAX_UNPACKED_BYTES:,} bytes unpacked"
_MAX_DEPTH = 50
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, RuntimeError)
_STRONGEST_FIRST = ("sha512", "sha384", "sha256", "sha224", "sha1", "md5")
_NEVER_READ = re.compile(
    r"(^|/)\.git(ignore|/)|\.(png|jpe?g|gif|svg|webp|avif|ico|pdf|mp[34]|webm|woff2?|ttf|zip|gz|whl|jar|map|wasm|node"
    r"|so(\.\d+)*|dll|dylib|pyd|pyc|exe|a|mo)$",
    re.IGNORECASE,
)


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None] | None
    """None for a folder, a link or a device."""


def check_hash(archive: Path, digests: Mapping[str, str]) -> bool:
    """False if no hash is given."""
    if not (algorithm := next(filter(digests.get, _STRONGEST_FIRST), None)):
        return False
    with archive.open("rb") as content:
        if hashlib.file_digest(content, algorithm).hexdigest() != digests[algorithm].lower():
            raise InvalidInput(
                f"{archive.name} does not have the {algorithm} hash that is given for it, so it is refused."
            )
    return True


def is_worth_keeping(name: str, size: int) -> bool:
    return size <= MAX_FILE_BYTES and not _NEVER_READ.search(name)


def unpack(archive: Path, folder: Path) -> None:
    """Only plain files are written, and no link, so no later member can lead out of `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    written: set[str] = set()
    with _naming_damage(archive):
        for parts, content in _kept_files(archive):
            name = "/".join(parts)
            file = folder / name
            # A Mac ignores letter case, so there `BUILD` has the name of `build/`. The first of the two is kept.
            with suppress(FileExistsError, NotADirectoryError):
                file.parent.mkdir(parents=True, exist_ok=True)
                with file.open("wb" if name in written else "xb") as copy:
                    shutil.copyfileobj(content, copy)
                written.add(name)


def content_digests(archive: Path) -> set[str]:
    """The SHA-256 of each file that `unpack` would write."""
    with _naming_damage(archive):
        return {hashlib.sha256(content.read()).hexdigest() for _, content in _kept_files(archive)}


@contextmanager
def _naming_damage(archive: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, *_DAMAGE) as error:
        raise InvalidInput(f"{archive.name} cannot be unpacked: {error}.") from None


def _kept_files(archive: Path) -> Iterator[tuple[list[str], IO[bytes]]]:
    """Each with the parts of its path. Every archive but a wheel has one top folder, which is left off."""
    top_folders = 0 if archive.suffix == ".whl" else 1
    total = 0
    for count, member in enumerate(_members(archive), start=1):
        total += member.size
        if count > MAX_FILES or total > MAX_UNPACKED_BYTES:
            raise InvalidInput(f"{archive.name} is over the limit of {LIMITS}.")
        if re.search(r"^[/\\]|(^|[/\\])([a-zA-Z]:|\.\.([/\\]|$))", member.name):
            raise InvalidInput(f"{archive.name} has a file outside its folder, {member.name!r}, so it is refused.")
        parts = [part for part in re.split(r"[/\\]", member.name) if part not in ("", ".")][top_folders:]
        is_kept = 0 < len(parts) <= _MAX_DEPTH and is_worth_keeping(member.name, member.size)
        if is_kept and member.open and (content := member.open()):
            with content:
                yield parts, content


def _members(archive: Path) -> Iterator[_Member]:
    """Both libraries read no more than a member's stated size."""
    if archive.suffix in (".whl", ".zip"):
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                yield _Member(info.filename, info.file_size, None if info.is_dir() else partial(zipped.open, info))
    else:
        with tarfile.open(archive) as tar:
            for entry in tar:
                yield _Member(entry.name, entry.size, partial(tar.extractfile, entry) if entry.isreg() else None)

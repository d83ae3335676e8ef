"""The files of a folder that a source may read."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from redisnav import ids
from redisnav.errors import InvalidInput
from redisnav.files import read_text
from redisnav.records import SourceSpec
from redisnav.sources.base import Listing

_Ignores = list[tuple[Path, GitIgnoreSpec]]


class FileTree:
    """Files are named by their POSIX path from the root, and nothing outside the root is ever read."""

    def __init__(self, root: Path, spec: SourceSpec, max_file_bytes: int) -> None:
        self.root = root.resolve()
        self._max_file_bytes = max_file_bytes
        self._include = GitIgnoreSpec.from_lines(spec.include or ["*"])
        self._exclude = GitIgnoreSpec.from_lines(spec.exclude)

    @cached_property
    def files(self) -> list[str]:
        """Every file that is neither hidden nor ignored by git, sorted."""
        return sorted(path.relative_to(self.root).as_posix() for path in self._walk(self.root, []))

    @cached_property
    def fingerprint(self) -> str:
        """Changes when any file does."""
        states = ((file, (self.root / file).stat()) for file in self.files if (self.root / file).exists())
        return ids.digest(*(f"{file} {state.st_size} {state.st_ctime_ns}" for file, state in states))

    def select(self, folder: str, suffixes: tuple[str, ...], listing: Listing) -> Iterator[str]:
        """The files under `folder` that can be pages. The others are entered in `listing`, with the reason."""
        for file in self.files:
            if not folder or file.startswith(f"{folder}/"):
                if reason := self._reason_to_skip(file, suffixes):
                    listing.skipped[file] = reason
                else:
                    yield file

    def has(self, file: str) -> bool:
        return "\0" not in file and self._is_inside(file) and os.path.isfile(self.root / file)  # noqa: PTH113

    def read(self, file: str) -> str:
        if not self._is_inside(file):
            raise InvalidInput(f"{file} is outside the source's folder")
        return read_text(self.root / file, self._max_file_bytes)

    def _reason_to_skip(self, file: str, suffixes: tuple[str, ...]) -> str | None:
        path, suffix = self.root / file, PurePosixPath(file).suffix.lower()
        if not self._include.match_file(file) or self._exclude.match_file(file):
            return "excluded"
        if path.is_symlink() and not self.has(file):
            return "symbolic link to a folder or out of the source"
        if suffix not in suffixes or not path.is_file():
            return f"{suffix or 'extensionless'} file"
        if path.stat().st_size > self._max_file_bytes:
            return f"over the size limit of {self._max_file_bytes:,} bytes"
        return None

    def _is_inside(self, file: str) -> bool:
        return os.path.realpath(self.root / file).startswith(os.path.join(self.root, ""))  # noqa: PTH118

    def _walk(self, folder: Path, ignores: _Ignores) -> Iterator[Path]:
        try:
            children = list(folder.iterdir())
            if (gitignore := folder / ".gitignore") in children:
                ignores = [*ignores, (folder, GitIgnoreSpec.from_lines(read_text(gitignore).splitlines()))]
        except (OSError, ValueError, InvalidInput) as error:
            raise InvalidInput(f"The folder {folder} or its .gitignore cannot be read: {error}") from None
        for child in children:
            is_folder = child.is_dir() and not child.is_symlink()
            if child.name.startswith(".") or child.name == "node_modules" or _is_ignored(child, is_folder, ignores):
                continue
            yield from self._walk(child, ignores) if is_folder else [child]


def _is_ignored(path: Path, is_folder: bool, ignores: _Ignores) -> bool:
    for folder, patterns in reversed(ignores):
        verdict = patterns.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False

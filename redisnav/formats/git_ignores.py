"""Which files of a folder git ignores. git is never run in the folder, whose configuration can name programs."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pathspec import RegexPattern
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from redisnav.errors import InvalidInput
from redisnav.text.files import read_text

_ANY_NAME = "\x01"


class _Pattern(NamedTuple):
    base: Path | None
    """The folder from which it matches. With None, it matches a name at any depth."""
    parsed: RegexPattern

    def matches(self, path: Path, is_folder: bool) -> bool:
        name = path.relative_to(self.base).as_posix() if self.base else path.name
        return self.parsed.match_file(name + "/" * is_folder) is not None


class GitIgnores:
    """The .gitignore files in `root`. With `look_outside`, also those above it and the user's lists of exclusions."""

    def __init__(self, root: Path, *, look_outside: bool) -> None:
        self._root = root
        self._inner: dict[Path, list[_Pattern]] = {}
        self._ignored_folders: dict[Path, bool] = {}
        tops = (folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git"))
        self._top = next(tops, None) if look_outside else None

    def has(self, path: Path, *, is_folder: bool = False) -> bool:
        """Whether a path inside the root is ignored, if its folder is not."""
        inner = _verdict(self._inside(path.parent), path, is_folder)
        if inner is not None:
            return inner
        return self._is_ignored_outside(path, is_folder) and path not in self._tracked

    def hides(self, file: Path) -> bool:
        """Whether a file inside the root, or one of its folders, is ignored."""
        return any(self.has(folder, is_folder=True) for folder in self._folders_of(file)) or self.has(file)

    def _is_ignored_outside(self, path: Path, is_folder: bool) -> bool:
        """An ignored folder is still entered for its committed files, so its other files must inherit the verdict."""
        if not self._outside:
            return False
        if path.parent not in self._ignored_folders:
            is_ignored = path.parent != self._root and self._is_ignored_outside(path.parent, True)
            self._ignored_folders[path.parent] = is_ignored
        return self._ignored_folders[path.parent] or bool(_verdict(self._outside, path, is_folder))

    def _folders_of(self, path: Path) -> list[Path]:
        return [folder for folder in path.parents if folder != self._root and folder.is_relative_to(self._root)]

    def _inside(self, folder: Path) -> list[_Pattern]:
        if folder not in self._inner:
            above = [] if folder == self._root else self._inside(folder.parent)
            self._inner[folder] = [*_read_patterns(folder, folder / ".gitignore"), *above]
        return self._inner[folder]

    @cached_property
    def _outside(self) -> list[_Pattern]:
        """The user named the root, so patterns that would leave nothing of it do not count."""
        every = [pattern for base, file in self._outer_files() for pattern in _read_patterns(base, file)]
        children = (child for child in self._root.iterdir() if not child.name.startswith("."))
        is_ignored = self._root != self._top and _verdict(every, self._root, True)
        if not is_ignored and not all(_verdict(every, child, child.is_dir()) for child in children):
            return every
        return [pattern for pattern in every if not pattern.matches(self._root / _ANY_NAME, False)]

    def _outer_files(self) -> Iterator[tuple[Path, Path]]:
        """Each file of patterns with its base, in git's order of precedence."""
        if not self._top:
            return
        for folder in self._root.parents:
            if folder.is_relative_to(self._top):
                yield folder, folder / ".gitignore"
        git_folder = _git_folder(self._top)
        shared = git_folder / "".join(_lines(git_folder / "commondir"))  # a worktree shares its repository's list
        yield self._top, shared / "info" / "exclude"
        named = _git(["config", "--global", "--includes", "--path", "core.excludesFile"]).strip()
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
        yield self._top, Path(named or usual)

    @cached_property
    def _tracked(self) -> set[Path]:
        """The committed files and their folders, which git does not ignore whatever the patterns say."""
        if not self._top:
            return set()
        names = _git(["ls-files", "-z"], index=_git_folder(self._top) / "index").split("\0")
        files = (self._top / name for name in names if name)
        return {path for file in files if file.is_relative_to(self._root) for path in (file, *file.parents)}


def _verdict(patterns: Iterable[_Pattern], path: Path, is_folder: bool) -> bool | None:
    return next((pattern.parsed.include for pattern in patterns if pattern.matches(path, is_folder)), None)


def _lines(file: Path) -> list[str]:
    try:
        return read_text(file).splitlines() if file.is_file() else []
    except (OSError, InvalidInput) as error:
        raise InvalidInput(f"{file}: {error}") from None


def _read_patterns(base: Path, file: Path) -> Iterator[_Pattern]:
    """The last first, since it decides. Like git, this skips a line that is no pattern."""
    for line in reversed(_lines(file)):
        with suppress(ValueError, re.error):
            parsed = GitIgnoreSpecPattern(line)
            if parsed.include is not None:
                yield _Pattern(base if "/" in line.strip().rstrip("/") else None, parsed)


def _git_folder(top: Path) -> Path:
    """In a worktree or a submodule, `.git` is a file that names it."""
    return top / ("".join(_lines(top / ".git")).removeprefix("gitdir:").strip() or ".git")


def _git(arguments: list[str], index: Path | None = None) -> str:
    """Run git in an empty repository, perhaps on another's index. Empty if git is missing or fails."""
    environment = {name: value for name, value in os.environ.items() if not re.match(r"GIT_(?!CONFIG)", name)}
    with TemporaryDirectory(prefix="redisnav-") as empty, suppress(OSError, subprocess.SubprocessError):
        if index:
            subprocess.run(["git", "init", "--quiet", "--template="], cwd=empty, env=environment, capture_output=True)
            environment["GIT_INDEX_FILE"] = str(index)
        done = subprocess.run(["git", *arguments], cwd=empty, env=environment, capture_output=True, timeout=30)
        return os.fsdecode(done.stdout)
    return ""

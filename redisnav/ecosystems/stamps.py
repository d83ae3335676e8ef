"""Telling that files have changed, without reading them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from redisnav import ids

_NOT_PART_OF_A_PACKAGE = ("__pycache__", "node_modules")


def stamp_of(path: str | Path) -> str:
    """The time of a file's last change, and its size. Empty if there is no such file."""
    try:
        facts = os.stat(path)  # noqa: PTH116  every request looks at many, and a Path would double the cost
    except (OSError, ValueError):
        return ""
    return f"{facts.st_mtime_ns}:{facts.st_size}"


def are_unchanged(root: Path, stamps: Mapping[str, str]) -> bool:
    """Each path is absolute, or starts at `root`."""
    return all(stamp_of(os.path.join(root, path)) == stamp for path, stamp in stamps.items())  # noqa: PTH118


def from_root(root: Path, path: Path) -> str:
    """A path that stays right when the project is moved."""
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def deep_stamp(paths: Iterable[Path]) -> str:
    """Changes with any file of the package that is at these paths."""
    return joined_stamp(file_stamps(paths))


def file_stamps(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        if path.is_dir():
            yield from (f"{file.name} {stamp_of(file.path)}" for file in package_files(path))
        elif path.is_file():
            yield stamp_of(path)


def joined_stamp(stamps: Iterable[str]) -> str:
    return ids.digest(*sorted(stamps))


def package_files(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    """The files below a folder, without hidden ones, caches and other packages. A link counts as a file."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            is_hidden = entry.name.startswith(".") and entry.name != ".agents"  # where packages ship guides for agents
            if is_hidden or entry.name in _NOT_PART_OF_A_PACKAGE:
                continue
            if not entry.is_dir(follow_symlinks=False):
                yield entry
            elif not Path(entry.path, "pyvenv.cfg").exists():
                yield from package_files(entry.path)

"""The lock files of uv, Poetry, PDM and Pipenv, and the standard pylock.toml."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from redisnav.ecosystems.dependency import Installed, Locked, holds
from redisnav.ecosystems.index import Archive
from redisnav.ecosystems.project_files import ProjectFiles, parse_json, strings, table, tables
from redisnav.ecosystems.python.requirements import canonical_version, fits
from redisnav.ecosystems.versions import numbers
from redisnav.errors import InvalidInput

Entries = Iterator[tuple[Locked, list[str]]]
"""Each package with its markers, of which one must hold."""


@dataclass(frozen=True)
class PythonLock:
    file: Path
    packages: dict[str, list[tuple[Locked, list[str]]]]
    """A lock may hold a version for each Python or platform."""

    def choose(self, name: str, copy: Installed | None, python: Mapping[str, str]) -> Locked | None:
        """The version that is installed, or else the newest whose marker fits."""

        def merit(entry: tuple[Locked, list[str]]) -> tuple[bool, bool, list[int]]:
            locked, markers = entry
            does_fit = not markers or any(fits(marker, python) for marker in markers)
            return bool(copy and holds(locked, copy)), does_fit, numbers(locked.version)

        entries = self.packages.get(name, [])
        if len(entries) > 1:
            return max(entries, key=merit)[0]
        return entries[0][0] if entries else None


def read_lock(folder: Path, files: ProjectFiles) -> PythonLock | None:
    """Of several, the one that was written last."""
    names = [*_READERS, *sorted(file.name for file in folder.glob("pylock.*.toml"))]
    present = [folder / name for name in names if files.exists(folder / name)]
    if not present:
        return None
    file = max(present, key=lambda file: int(file.stat().st_mtime))
    data = files.data(file, parse_json if file.name == "Pipfile.lock" else None)
    if not data:
        raise InvalidInput(f"{file} is empty, so it may be half written.")
    packages = defaultdict(list)
    for locked, markers in _READERS.get(file.name, _of_pylock)(data, file):
        if not locked.version and not locked.is_elsewhere and not locked.archives:
            raise InvalidInput(f"{file} has no version for {locked.name}, so it may be half written.")
        packages[locked.name].append((locked, markers))
    return PythonLock(file, dict(packages))


def _of_uv(data: dict[str, Any], file: Path) -> Entries:
    for package in tables(data.get("package")):
        source = table(package, "source")
        listed = [*tables(package.get("sdist")), *tables(package.get("wheels"))]
        archives = [_archive(one.get("url") or source.get("url"), one.get("path"), one.get("hash")) for one in listed]
        is_elsewhere = bool(source.keys() & {"git", "path", "directory", "editable", "virtual"})
        commit = str(source.get("git", "")).partition("#")[2]
        locked = _locked(package, file, source.get("registry"), archives, is_elsewhere, commit)
        yield locked, strings(package.get("resolution-markers"))


def _of_poetry(data: dict[str, Any], file: Path) -> Entries:
    files_apart = table(data, "metadata", "files")  # where the first format has them
    for package in tables(data.get("package")):
        source = table(package, "source")
        url = source.get("url") if source.get("type") == "url" else ""
        index = source.get("url") if source.get("type") == "legacy" else ""
        listed = tables(package.get("files") or files_apart.get(str(package.get("name"))))
        archives = [_archive(url, one.get("file"), one.get("hash")) for one in listed]
        is_elsewhere = source.get("type") in ("git", "directory", "file")
        locked = _locked(package, file, index, archives, is_elsewhere, source.get("resolved_reference"))
        markers = package.get("markers")
        yield locked, strings(markers) or strings(list(table(markers).values()))


def _of_pdm(data: dict[str, Any], file: Path) -> Entries:
    for package in tables(data.get("package")):
        listed = tables(package.get("files"))
        archives = [_archive(one.get("url") or package.get("url"), one.get("file"), one.get("hash")) for one in listed]
        is_elsewhere = bool(package.keys() & {"git", "path"})
        locked = _locked(package, file, "", archives, is_elsewhere, package.get("revision"))
        yield locked, strings(package.get("marker"))


def _of_pipenv(data: dict[str, Any], file: Path) -> Entries:
    indexes = {one.get("name"): one.get("url") for one in tables(table(data, "_meta").get("sources"))}
    for group in (group for name, group in data.items() if name != "_meta"):
        for name, details in table(group).items():
            package = {**table(details), "name": name, "version": str(table(details).get("version", "")).lstrip("=")}
            archives = [_archive("", "", digest) for digest in strings(package.get("hashes"))]
            is_elsewhere = bool(package.keys() & {"git", "path", "file"})
            index = indexes.get(str(package.get("index")))
            yield _locked(package, file, index, archives, is_elsewhere, package.get("ref")), []


def _of_pylock(data: dict[str, Any], file: Path) -> Entries:
    for package in tables(data.get("packages")):
        listed = [one for key in ("sdist", "wheels", "archive") for one in tables(package.get(key))]
        archives = [
            _archive(one.get("url"), one.get("name") or one.get("path"), f"sha256:{table(one, 'hashes').get('sha256')}")
            for one in listed
        ]
        is_elsewhere = bool(package.keys() & {"vcs", "directory"})
        commit = table(package, "vcs").get("commit-id")
        locked = _locked(package, file, package.get("index"), archives, is_elsewhere, commit)
        yield locked, strings(package.get("marker"))


def _locked(
    package: dict[str, Any], file: Path, index: Any, archives: list[Archive], is_elsewhere: bool, commit: Any
) -> Locked:
    name = canonicalize_name(str(package.get("name")))
    version = canonical_version(str(package.get("version", "")))
    return Locked(name, version, file, str(index or ""), tuple(archives), is_elsewhere, str(commit or ""))


def _archive(url: Any, name: Any, digest: Any) -> Archive:
    """`digest` is as in `sha256:…`."""
    algorithm, _, value = str(digest).partition(":")
    filename = unquote(str(name or url or "").partition("#")[0].partition("?")[0].rpartition("/")[2])
    return Archive(filename, str(url or ""), {algorithm: value.lower()} if len(value) >= 32 else {})


_READERS: dict[str, Callable[[dict[str, Any], Path], Entries]] = {
    "uv.lock": _of_uv,
    "poetry.lock": _of_poetry,
    "pdm.lock": _of_pdm,
    "Pipfile.lock": _of_pipenv,
    "pylock.toml": _of_pylock,
}

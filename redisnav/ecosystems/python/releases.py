"""Packages of a Python index: which version, from which index, and which of its files."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version
from pypi_simple import DistributionPackage

from redisnav.ecosystems import archives
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.python.index_client import IndexClient, Releases, TooLarge, index_clients
from redisnav.ecosystems.python.index_setup import index_setup, pip_options
from redisnav.ecosystems.python.metadata import read_metadata
from redisnav.ecosystems.release import ARCHIVE, CODE, Release
from redisnav.ecosystems.versions import no_such_version
from redisnav.errors import InvalidInput, NotFound, RedisnavError


class PyPi:
    def __init__(self, folder: Path, public_only: bool) -> None:
        self._folder, self._public_only = folder, public_only
        self._pip_options = cache(pip_options)  # pip takes half a second to start

    def pin(self, wanted: PackageOrigin) -> PackageOrigin:
        clients = self._clients(wanted.name)
        if not (found := dict(_indexes_with(wanted, clients))):
            raise NotFound(f"No package is named {wanted.name} in {' or '.join(client.name for client in clients)}.")
        chosen = {index: version for index, releases in found.items() if (version := _choose(wanted, releases))}
        if not chosen:
            raise no_such_version(wanted, {str(version) for releases in found.values() for version in releases})
        index = max(chosen, key=lambda index: (chosen[index], _has_sdist(found[index][chosen[index]])))
        return replace(wanted, version=str(chosen[index]), index=index)

    def fetch(self, origin: PackageOrigin, folder: Path) -> Release:
        """The sdist has the guides, and the wheel has the code as it is installed."""
        client = next((client for client in self._clients(origin.name) if client.name == origin.index), None)
        if not client:
            raise InvalidInput(f"{origin.label} is from {origin.index}, which neither uv nor pip is set up with here.")
        releases = client.releases(origin.name)
        if not (version := _choose(origin, releases)):
            raise no_such_version(origin, map(str, releases))
        notes = []
        for kind, name in (("sdist", ARCHIVE), ("wheel", CODE)):
            if file := min((one for one in releases[version] if one.package_type == kind), key=_cost, default=None):
                try:
                    notes += _unpack(client, file, folder / name)
                except TooLarge as error:
                    notes.append(f"{kind} left out: {error}")
        if not any(folder.iterdir()):
            raise InvalidInput(f"{origin.label} has no sdist or wheel that can be read. {' '.join(notes)}".strip())
        return read_metadata(folder).model_copy(update={"notes": tuple(notes)})

    def _clients(self, package: str) -> list[IndexClient]:
        setup = index_setup(package, self._folder, self._pip_options())
        return index_clients(setup.only_public(package) if self._public_only else setup)


def _indexes_with(wanted: PackageOrigin, clients: list[IndexClient]) -> Iterator[tuple[str, Releases]]:
    """The first that has the name, and later ones that have the same package, as a file in common shows.

    A namesake counts only as it does for pip: if it alone has the exact version that was asked for.
    """
    first: Releases = {}
    for client in clients:
        try:
            releases = client.releases(wanted.name)
        except RedisnavError:
            if not _choose(wanted, first):
                raise
            continue
        is_only_hope = re.fullmatch(r"\d[\w.!+]*", wanted.version) and not _choose(wanted, first)
        if releases and (not first or is_only_hope or _hashes(first) & _hashes(releases)):
            yield client.name, releases
            first = releases if not first or is_only_hope else first
        if releases and (client.index.is_final or _is_enough(wanted, first)):
            return


def _is_enough(wanted: PackageOrigin, releases: Releases) -> bool:
    version = _choose(wanted, releases)
    return bool(version and str(version) == wanted.version and _has_sdist(releases[version]))


def _has_sdist(files: list[DistributionPackage]) -> bool:
    return any(file.package_type == "sdist" for file in files)


def _hashes(releases: Releases) -> set[str]:
    return {file.digests["sha256"] for files in releases.values() for file in files if "sha256" in file.digests}


def _choose(wanted: PackageOrigin, releases: Releases) -> Version | None:
    """The newest that fits. One that was withdrawn is taken only if it is asked for exactly."""
    text = "" if wanted.version == "latest" else wanted.version
    with suppress(InvalidVersion):
        if Version(text) in releases:
            return next(version for version in releases if version == Version(text))
    try:
        allowed = SpecifierSet(f"=={text}" if text[:1].isalnum() else text)
    except InvalidSpecifier:
        return None
    current = (version for version, files in releases.items() if not all(file.is_yanked for file in files))
    return max(allowed.filter(current), default=None)


def _cost(file: DistributionPackage) -> tuple[bool, float, bool]:
    """Every wheel of a version has nearly the same Python code. Those for macOS tend to be the smallest."""
    return not file.filename.endswith("-none-any.whl"), file.size or math.inf, "macosx" not in file.filename


def _unpack(client: IndexClient, file: DistributionPackage, folder: Path) -> list[str]:
    """Returns notes."""
    with TemporaryDirectory(prefix="redisnav-") as downloads:
        archive = Path(downloads, re.sub(r"[^\w.+!-]", "_", file.filename))
        client.download(file.url, archive)
        is_checked = archives.check_hash(archive, file.digests)
        archives.unpack(archive, folder, strip_top=file.package_type == "sdist")
    return [] if is_checked else [f"{file.package_type} that is unchecked, since its index gives no hash"]

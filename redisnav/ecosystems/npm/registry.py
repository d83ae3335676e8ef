"""Packages of npm. The user's own npm makes the requests, so its credentials never pass through redisnav."""

import base64
import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from redisnav.ecosystems import archives
from redisnav.ecosystems.npm.api.borrowing import borrowed_packages
from redisnav.ecosystems.npm.program import run_npm, run_npm_anonymously
from redisnav.ecosystems.origin import PackageOrigin, PrivateIndex, index_name
from redisnav.ecosystems.project_files import ProjectFiles, strings, table, tables
from redisnav.ecosystems.release import ARCHIVE, CODE, Release, code_folder
from redisnav.ecosystems.release_files import BORROWED
from redisnav.ecosystems.versions import no_such_version, numbers
from redisnav.errors import InvalidInput, NotFound, Unavailable

MAX_BORROWED = 12
_VERSION = re.compile(r"\d+\.\d+\.\d+(?:[-+][\w.+-]+)?")
_FORGES = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}


class Npm:
    def __init__(self, folder: Path, public_only: bool) -> None:
        self._folder, self._public_only = folder, public_only
        self._npm = run_npm_anonymously if public_only else partial(run_npm, folder)

    @cached_property
    def _config(self) -> dict[str, Any]:
        return table(run_npm(self._folder, "config", "list"))

    def pin(self, wanted: PackageOrigin) -> PackageOrigin:
        if self._public_only:
            public = table(run_npm_anonymously("config", "list")).get("registry")
            if self._registry(wanted.name) != index_name(str(public)):
                raise PrivateIndex(f"npm:{wanted.name}")
        return replace(wanted, version=self._version(wanted), index=self._registry(wanted.name))

    def fetch(self, origin: PackageOrigin, folder: Path) -> Release:
        if (registry := self._registry(origin.name)) != origin.index:
            raise InvalidInput(f"{origin.label} is from {origin.index}, but npm is set up here with {registry}.")
        manifest = self._manifest(origin)
        notes = self._unpack(origin, manifest, folder / ARCHIVE)
        if not any((folder / ARCHIVE).rglob("*.d.*ts")):
            notes += self._fetch_types(origin, folder / CODE)
        notes += self._fetch_borrowed(origin, code_folder(folder))
        manifest = ProjectFiles().data(folder / ARCHIVE / "package.json") | manifest
        repository = manifest.get("repository")
        return Release(
            repository=_repository_url(str(table(repository).get("url", repository) or "")),
            repository_folder=str(table(repository).get("directory", "")),
            site=str(manifest.get("homepage", "")),
            notes=tuple(notes),
        )

    def _registry(self, name: str) -> str:
        scoped = self._config.get(f"{name.partition('/')[0]}:registry") if name.startswith("@") else None
        return index_name(str(scoped or self._config.get("registry")))

    def _version(self, wanted: PackageOrigin) -> str:
        """The newest that fits."""
        found = self._npm("view", f"{wanted.name}@{wanted.version or 'latest'}", "version")
        if fitting := list(filter(_VERSION.fullmatch, _listed(found))):
            return max(fitting, key=lambda version: (numbers(version), "-" not in version))
        raise self._absence(wanted)

    def _manifest(self, origin: PackageOrigin) -> dict[str, Any]:
        found = self._npm("view", f"{origin.name}@{origin.version}") if _VERSION.fullmatch(origin.version) else None
        if not tables(found):
            raise self._absence(origin)
        return tables(found)[0]

    def _absence(self, wanted: PackageOrigin) -> NotFound:
        if versions := self._versions(wanted.name):
            return no_such_version(wanted, versions)
        return NotFound(f"{self._registry(wanted.name)} has no package {wanted.name}, or none that you may read.")

    def _versions(self, name: str) -> list[str]:
        return _listed(self._npm("view", f"{name}@latest", "versions"))

    def _unpack(self, origin: PackageOrigin, manifest: dict[str, Any], folder: Path) -> list[str]:
        """Returns notes."""
        dist = table(manifest, "dist")
        if isinstance(size := dist.get("unpackedSize"), int) and size > archives.MAX_UNPACKED_BYTES:
            raise InvalidInput(f"{origin.label} is over the limit of {archives.LIMITS}.")
        with TemporaryDirectory(prefix="redisnav-") as downloads:
            self._npm("pack", f"{origin.name}@{origin.version}", f"--pack-destination={downloads}", "--dry-run=false")
            if not (archive := next(Path(downloads).iterdir(), None)):
                raise Unavailable(f"The archive of {origin.label} is missing from its registry.")
            is_checked = archives.check_hash(archive, _digests(dist))
            archives.unpack(archive, folder, strip_top=True)
        return [] if is_checked else ["archive that is unchecked, since its registry gives no hash"]

    def _fetch_types(self, origin: PackageOrigin, folder: Path) -> list[str]:
        """The first two numbers of an @types package are those of the version that it describes."""
        name = "@types/" + origin.name.removeprefix("@").replace("/", "__")
        if self._registry(name) != origin.index:
            return []  # they would be the types of a namesake
        own = numbers(origin.version)[:2]
        fitting = [one for one in self._versions(name) if own[:1] <= numbers(one)[:2] <= own]
        if not fitting:
            return []
        types = replace(origin, name=name, version=max(fitting, key=numbers))
        notes = self._unpack(types, self._manifest(types), folder)
        return [*notes, f"package of types used, since it has none of its own: {name}@{types.version}"]

    def _fetch_borrowed(self, origin: PackageOrigin, code: Path) -> list[str]:
        """Some packages, such as vue, only pass on what their dependencies declare."""
        notes: list[str] = []
        folders = [code]
        for folder in folders:
            for name, versions in _passed_on(folder).items():
                target = code.parent / BORROWED / name
                if target not in folders and len(folders) <= MAX_BORROWED and self._registry(name) == origin.index:
                    with suppress(NotFound):
                        wanted = replace(origin, name=name, version=versions)
                        found = wanted if _VERSION.fullmatch(versions) else self.pin(wanted)
                        notes += self._unpack(found, self._manifest(found), target)
                        notes.append(f"dependency whose declarations it passes on: {name}@{found.version}")
                        folders.append(target)
        return notes


def _passed_on(folder: Path) -> dict[str, str]:
    found = {}
    for name, versions in borrowed_packages(folder).items():
        with suppress(InvalidInput):  # which leaves out files, URLs and git
            wanted = PackageOrigin.parse(f"npm:{name}@{versions}")
            found[wanted.name] = wanted.version
    return found


def _listed(answer: Any) -> list[str]:
    """npm gives a single value without its list."""
    return strings(answer if isinstance(answer, list) else [answer])


def _digests(dist: dict[str, Any]) -> dict[str, str]:
    listed = re.findall(r"(sha\d+)-((?:[\w+/]{4})+(?:[\w+/=]{4})?)", str(dist.get("integrity", "")))
    return {"sha1": str(dist.get("shasum", ""))} | {name: base64.b64decode(value).hex() for name, value in listed}


def _repository_url(url: str) -> str:
    """npm's short forms, and those for git and SSH, as https."""
    if short := re.fullmatch(r"(?:(github|gitlab|bitbucket):)?([\w.-]+/[\w.-]+)", url):
        return f"https://{_FORGES[short[1] or 'github']}/{short[2]}"
    return re.sub(r"^(?:git\+)?(?:(?:https|git|ssh)://(?:git@)?|git@)([^/:]+)(?::(?!\d+/)|/)", r"https://\1/", url)

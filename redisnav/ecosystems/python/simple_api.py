"""What a Python index offers, by its Simple API, and which of that is read."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from pypi_simple import ACCEPT_JSON_PREFERRED, DistributionPackage, ProjectPage, UnsupportedRepoVersionError

from redisnav.ecosystems import downloads
from redisnav.ecosystems.dependency import Installed
from redisnav.ecosystems.index import Archive, Index, Offer
from redisnav.ecosystems.project_files import users_text
from redisnav.ecosystems.release import ARCHIVE, CODE
from redisnav.errors import Unavailable

_SDIST_SUFFIXES = (".tar.gz", ".tgz", ".tar.bz2", ".zip")


def offer(index: Index, package: str, wanted: str) -> Offer:
    """Empty if the index has no such package. Any other failure is an error, or a namesake might be taken."""
    versions = defaultdict(list)
    for file in _files(index, package, wanted):
        with suppress(InvalidVersion):
            if not index.is_flat or canonicalize_name(file.project or "") == package:
                archive = Archive(file.filename, file.url, file.digests, file.size, file.is_yanked)
                versions[str(Version(file.version or ""))].append(archive)
    return Offer(dict(versions))


def choose(wanted: str, offered: Offer) -> str | None:
    """The newest that fits. One that was withdrawn is taken only if it is asked for exactly."""
    text = "" if wanted == "latest" else wanted
    versions = {Version(version): version for version in offered.versions}
    with suppress(InvalidVersion):
        if Version(text) in versions:
            return versions[Version(text)]
    try:
        allowed = SpecifierSet(f"=={text}" if text[:1].isalnum() else text)
    except InvalidSpecifier:
        return None
    current = [one for one, name in versions.items() if not all(file.is_yanked for file in offered.versions[name])]
    newest = max(allowed.filter(current), default=None)
    return versions[newest] if newest else None


def archives_to_read(archives: Sequence[Archive], like: Installed | None) -> dict[str, Archive]:
    """The sdist has the guides, and the wheel has the code as it is installed."""
    tags = re.findall(r"(?m)^Tag: *(\S+)", users_text(like.folder / "WHEEL")) if like else []

    def cost(wheel: Archive) -> tuple[bool, bool, float, bool]:
        """Every wheel of a version has nearly the same Python code. Those for macOS tend to be the smallest."""
        parts = set(re.split(r"[-.]", wheel.filename))
        is_installed = any(parts.issuperset(tag.split("-")) for tag in tags)
        return not is_installed, "any" not in parts, wheel.size or math.inf, "macosx" not in wheel.filename

    sdists = [one for one in archives if one.filename.endswith(_SDIST_SUFFIXES)]
    wheels = sorted((one for one in archives if one.filename.endswith(".whl")), key=cost)
    return {folder: found[0] for folder, found in ((ARCHIVE, sdists), (CODE, wheels)) if found}


def _files(index: Index, package: str, wanted: str) -> list[DistributionPackage]:
    is_folder = index.is_flat and index.url.startswith("file:") and not index.refusal
    if is_folder and downloads.local_path(index.url).is_dir():
        links = "".join(f'<a href="{one.as_uri()}">{one.name}</a>' for one in downloads.local_path(index.url).iterdir())
        return _parse(downloads.IndexPage(links.encode(), index.url, "text/html"), "", wanted)
    try:
        page = downloads.get(index, index.url if index.is_flat else f"{index.url}/{package}/", ACCEPT_JSON_PREFERRED)
    except downloads.WrongCredentials:
        if downloads.get(index, f"{index.url}/", ACCEPT_JSON_PREFERRED):
            return []  # the index lets us in, and says "forbidden" for a name that it lacks, as object stores do
        raise
    if not page:
        return []
    try:
        files = _parse(page, "" if index.is_flat else package, wanted)
    except (ValueError, KeyError, TypeError, UnsupportedRepoVersionError):
        files = []
    is_empty_list = b"Links for" in page.content or b'"files"' in page.content
    if not any(file.version for file in files) and not is_empty_list:
        raise Unavailable(f"{index.name} did not answer as a package index does. It may want you to sign in.")
    return files


def _parse(page: downloads.IndexPage, package: str, wanted: str) -> list[DistributionPackage]:
    if "json" in page.content_type:
        listing = json.loads(page.content)
        listing["files"] = _without_other_wheels(listing["files"], wanted)
        return ProjectPage.from_json_data(listing, page.url).packages
    return ProjectPage.from_html(package, page.content, page.url).packages


def _without_other_wheels(files: list[dict[str, Any]], version: str) -> list[dict[str, Any]]:
    """If the version has wheels. A compiled package lists thousands, and they take a second to parse."""
    wheels = {file["filename"] for file in files if str(file["filename"]).endswith(".whl")}
    others = {name for name in wheels if name.split("-")[1:2] != [version]}
    return files if others == wheels else [file for file in files if file["filename"] not in others]

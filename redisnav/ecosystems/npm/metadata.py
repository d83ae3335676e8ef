"""What an npm package says of itself: its addresses, and what it depends on."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from redisnav.ecosystems.npm.manifests import PACKAGE_JSON, types_of
from redisnav.ecosystems.project_files import table, users_data
from redisnav.ecosystems.release import ARCHIVE, BORROWED, CODE, Release
from redisnav.errors import InvalidInput

_FORGES = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}


def read_metadata(folder: Path) -> Release:
    manifest = manifest_of(folder / ARCHIVE)
    repository = manifest.get("repository")
    return Release(
        repository=_repository_url(str(table(repository).get("url", repository) or "")),
        repository_folder=str(table(repository).get("directory", "")),
        site=str(manifest.get("homepage", "")),
    )


def requirement_for(name: str, folder: Path) -> tuple[str, str] | None:
    """The name and versions of a dependency of the release, or of a package that it borrows from."""
    lenders = [*folder.glob(f"{BORROWED}/*/{PACKAGE_JSON}"), *folder.glob(f"{BORROWED}/@*/*/{PACKAGE_JSON}")]
    for package in (folder / CODE, folder / ARCHIVE, *(file.parent for file in lenders)):
        ranges = table(manifest_of(package), "dependencies")
        if name in ranges and not re.search("[:/]", str(ranges[name])):
            return name, str(ranges[name])
    return None


def types_wanted(name: str, version: str, folder: Path) -> tuple[str, str] | None:
    """The first two numbers of an @types package are those of the version that it describes."""
    if name.startswith("@types/") or any((folder / ARCHIVE).rglob("*.d.*ts")):
        return None
    major, minor, _ = version.split(".", 2)
    return types_of(name), f">={major}.0.0 <{major}.{int(minor) + 1}.0"


def manifest_of(package: Path) -> dict[str, Any]:
    with suppress(InvalidInput):
        return users_data(package / PACKAGE_JSON)
    return {}


def _repository_url(url: str) -> str:
    """npm's short forms, and those for git and SSH, as https."""
    if short := re.fullmatch(r"(?:(github|gitlab|bitbucket):)?([\w.-]+/[\w.-]+)", url):
        return f"https://{_FORGES[short[1] or 'github']}/{short[2]}"
    return re.sub(r"^(?:git\+)?(?:(?:https|git|ssh)://(?:git@)?|git@)([^/:]+)(?::(?!\d+/)|/)", r"https://\1/", url)

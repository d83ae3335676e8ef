"""A package's repository at the tag of one version."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from redisnav.addresses import AddressGuard
from redisnav.ecosystems import archives
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.release import Release, building, is_on_forge
from redisnav.errors import InvalidInput, Unavailable
from redisnav.sources.folder import git
from redisnav.sources.packages.redirects import after_redirects

# git would follow a redirect to any address.
_OPTIONS = ("-c", "http.followRedirects=false", "-c", "credential.interactive=false")
_REFS = "/info/refs?service=git-upload-pack"
_VIEW = re.compile(r"(?:/-)?/(?:tree|blob|src)/[^/]+/?|/(?:-/)?(?:issues|releases|pulls|wiki|discussions|actions)\b.*")
_TAG = re.compile(r"(?:(?P<prefix>.*?)[-_@/=]+)??[vV]?\.?(?P<version>\d+[._].*|\d+)")


class Checkout(NamedTuple):
    root: Path
    package_folder: str
    """The package's own, in a repository that holds several."""
    tag: str
    browse_url: str


def checkout_once(origin: PackageOrigin, release: Release, folder: Path, guard: AddressGuard) -> Checkout:
    """It is kept in `folder`, so the guides stay when the repository cannot be reached."""
    url, package_folder = _split(release.repository)
    if not folder.is_dir():
        guard(url)
        try:
            tags = git.tags(url, _OPTIONS)
        except Unavailable as error:
            if not re.search(r"error: 30\d", str(error)):
                raise
            url = after_redirects(url + _REFS, guard).removesuffix(_REFS)  # it was renamed
            tags = git.tags(url, _OPTIONS)
        if not (tag := tag_of(origin, tags)):
            raise InvalidInput(f"{url} has no tag for {origin.version}")
        with git.checkout(url, f"refs/tags/{tag}", _OPTIONS) as files, building(folder) as draft:
            _copy(files, draft / "files")
            (draft / "tag").write_text(f"{tag}\n{git.browse_url(url, tag)}", encoding="utf-8")
    tag, browse_url = (folder / "tag").read_text(encoding="utf-8").split("\n")
    return Checkout(folder / "files", release.repository_folder or package_folder, tag, browse_url)


def tag_of(origin: PackageOrigin, tags: list[str]) -> str | None:
    """`pkg@1.2` before `v1.2`, `1.2` or `rel_1_2`. A tag with another package's name is never taken."""
    names = [_plain(origin.name), _plain(origin.name.rpartition("/")[2]), "", "release", "rel", "version"]
    fitting = []
    for tag in filter(None, map(_TAG.fullmatch, tags)):
        prefix = tag["prefix"] or ""
        prefix = _plain(prefix if prefix.startswith("@") else prefix.rpartition("/")[2])
        if prefix in names and _is_same(tag["version"].replace("_", "."), origin.version):
            fitting.append((names.index(prefix), tag[0]))
    return min(fitting)[1] if fitting else None


def _split(address: str) -> tuple[str, str]:
    """A repository and a folder in it, from the address of any of its pages."""
    address = re.split(r"[#?]", address.removeprefix("git+"))[0].rstrip("/")
    start = re.match(r"\w+://[^/]+/[^/]+/[^/]+", address)
    view = start and _VIEW.search(address, start.end())
    url, folder = (address[: view.start()], address[view.end() :]) if view else (address, "")
    return re.sub(r"^http:", "https:", url) if is_on_forge(url) else url, folder


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name).strip("-").lower()


def _is_same(tagged: str, version: str) -> bool:
    with suppress(InvalidVersion):
        return Version(tagged) == Version(version.partition("+")[0])
    return tagged == version


def _copy(source: Path, target: Path) -> None:
    """Links stay links: whoever reads the copy refuses those that lead out of it."""
    files = size = 0

    def left_out(folder: str, names: list[str]) -> list[str]:
        nonlocal files, size
        sizes = {name: os.lstat(Path(folder, name)).st_size for name in names}
        files, size = files + len(names), size + sum(sizes.values())
        if files > archives.MAX_FILES or size > archives.MAX_UNPACKED_BYTES:
            raise InvalidInput(f"it is over the limit of {archives.LIMITS}")
        return [name for name in names if not archives.is_worth_keeping(name, sizes[name])]

    shutil.copytree(source, target, symlinks=True, ignore=left_out)

"""A package's repository at the tag of one version."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from redisnav.addresses import AddressGuard
from redisnav.ecosystems import archives
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.release import Release, building
from redisnav.errors import InvalidInput, Unavailable
from redisnav.sources.folder import git
from redisnav.sources.packages.neighbours import members, name_words, plain_name
from redisnav.sources.packages.reaching import after_redirects, with_https

# git would follow a redirect to any address.
_OPTIONS = ("-c", "http.followRedirects=false", "-c", "credential.interactive=false")
_WANTED = (
    *("/*", "!/*/", "*.md", "*.mdx", "*.rst", "CHANGES", "NEWS", "mkdocs.y*ml", "*.py", "*.pyi"),
    *(f"**/{folder}/**" for folder in ("doc*", "website", "site", "guide*", "example*", "*snippets")),
    *(f"!**/{folder}/**" for folder in ("fixtures", "__fixtures__", "__tests__", "baselines", "testdata")),
    *(f"!*.{suffix}" for suffix in ("png", "jpg", "jpeg", "gif", "svg", "webp", "mp4", "webm", "pdf", "zip", "woff2")),
)
"""What guides are made of or include. The rest of a repository, often nearly all of it, is not downloaded."""
_REFS = "/info/refs?service=git-upload-pack"
_VIEW = re.compile(r"(?:/-)?/(?:tree|blob|src)/[^/]+/?|/(?:-/)?(?:issues|releases|pulls|wiki|discussions|actions)\b.*")
_TAG = re.compile(r"(?:(?P<prefix>.*?)[-_@/=]+)??[vV]?\.?(?P<version>\d+[._].*|\d+)")


class Checkout(NamedTuple):
    root: Path
    package_folder: str
    """The package's own, unless that is the root or it has none."""
    is_main: bool
    """Whether the repository is the package's: it lies at the root, or the repository is named for it."""
    shares_releases: bool
    """Whether the changelog at the root speaks of it."""
    neighbours: set[str]
    """The plain names of the repository's other packages."""
    tag: str
    browse_url: str


def checkout_once(
    origin: PackageOrigin, release: Release, folder: Path, guard: AddressGuard, imported: Sequence[str] = ()
) -> Checkout:
    """It is kept in `folder`, so the guides stay when the repository cannot be reached.

    `imported` are the names that the package's code is imported by, which the repository may be named for too.
    """
    url, named_folder = _split(release.repository)
    manifests = ECOSYSTEMS[origin.ecosystem].manifests
    if not folder.is_dir():
        guard(url)
        try:
            tags = git.tags(url, _OPTIONS)
        except Unavailable as error:
            if not re.search(r"error: 30\d", str(error)):
                raise
            url = after_redirects(url + _REFS, guard).url.removesuffix(_REFS)  # it was renamed
            tags = git.tags(url, _OPTIONS)
        if not (tag := tag_of(origin, tags)):
            raise InvalidInput(f"{url} has no tag for {origin.version}")
        with (
            git.checkout(url, f"refs/tags/{tag}", _OPTIONS, (*_WANTED, *manifests)) as files,
            building(folder) as draft,
        ):
            _copy(files, draft / "files")
            (draft / "tag").write_text(f"{tag}\n{git.browse_url(url, tag)}", encoding="utf-8")
    tag, browse_url = (folder / "tag").read_text(encoding="utf-8").split("\n")
    packages = members(folder / "files", manifests)
    member = packages.pop(plain_name(origin.name), None)
    named_folder = release.repository_folder or named_folder
    own_folder = named_folder or (member.folder if member else "")
    repository_name = url.removesuffix(".git").rpartition("/")[2]
    names = [origin.name] if member else [origin.name, *imported]
    is_taken = bool(member) and plain_name(repository_name) in packages
    is_main = own_folder == "." or (name_words(repository_name) in map(name_words, names) and not is_taken)
    if member and member.version and not is_main and not is_same_version(member.version, origin.version):
        raise InvalidInput(f"its tag {tag} is another package's")
    is_common_tag = plain_name(origin.name.rpartition("/")[2]) not in plain_name(tag)
    shares_releases = is_main or bool(own_folder and is_common_tag)
    own_folder = "" if own_folder == "." else own_folder
    return Checkout(folder / "files", own_folder, is_main, shares_releases, set(packages), tag, browse_url)


def tag_of(origin: PackageOrigin, tags: list[str]) -> str | None:
    """`pkg@1.2` before `v1.2`, `1.2` or `rel_1_2`. A tag with another package's name is never taken."""
    names = [plain_name(origin.name), plain_name(origin.name.rpartition("/")[2]), "", "release", "rel", "version"]
    fitting = []
    for tag in filter(None, map(_TAG.fullmatch, tags)):
        prefix = tag["prefix"] or ""
        prefix = plain_name(prefix if prefix.startswith("@") else prefix.rpartition("/")[2])
        if prefix in names and is_same_version(tag["version"].replace("_", "."), origin.version):
            fitting.append((names.index(prefix), tag[0]))
    return min(fitting)[1] if fitting else None


def _split(address: str) -> tuple[str, str]:
    """A repository and a folder in it, from the address of any of its pages."""
    address = re.split(r"[#?]", address.removeprefix("git+"))[0].rstrip("/")
    start = re.match(r"\w+://[^/]+/[^/]+/[^/]+", address)
    view = start and _VIEW.search(address, start.end())
    url, folder = (address[: view.start()], address[view.end() :]) if view else (address, "")
    return with_https(url), folder


def is_same_version(tagged: str, version: str) -> bool:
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

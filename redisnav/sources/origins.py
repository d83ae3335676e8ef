"""From what the user typed to the source that reads it. Readers are imported on use, since some are slow to load."""

import re
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from redisnav.config.settings import Settings
from redisnav.ecosystems.origin import is_package, package_of
from redisnav.ecosystems.release import DOCS_FOLDERS
from redisnav.errors import InvalidInput, RedisnavError
from redisnav.listing import Listing, Source
from redisnav.records import SourceSpec
from redisnav.sources.folder import git
from redisnav.text.files import MAX_DATA_BYTES

_CONFLUENCE = "confluence:"
_SCHEMES = ("http", "https", "ssh", "git", "file")
_OPENAPI_SUFFIXES = (".json", ".yaml", ".yml")


def canonical_origin(origin: str, folder: Path = Path()) -> str:
    """The form in which an origin is recorded, so that it means the same from any working directory."""
    if not origin.strip() or "\0" in origin:
        raise InvalidInput("Name a source: a folder, a file, a URL, pypi:NAME, npm:NAME or confluence:SPACE.")
    if package := package_of(origin):
        return str(package)
    if re.match(r"[a-zA-Z][\w+.-]*://", origin):
        return _checked_url(origin)
    if origin.startswith(_CONFLUENCE) or git.is_git_url(origin):
        return origin
    return str((folder / Path(origin).expanduser()).resolve())


@contextmanager
def open_source(spec: SourceSpec, settings: Settings) -> Iterator[Source]:
    """Entries can be loaded until the block ends."""
    spec = spec.model_copy(update={"origin": canonical_origin(spec.origin)})
    with _choose(spec, settings) as source:
        yield source


def has_credential(origin: str, settings: Settings) -> bool:
    """Whether the settings give a header for this address."""
    if not settings.site_authorization or not origin.startswith(("http://", "https://")):
        return False
    from redisnav.sources.web.client import authorization_for

    return authorization_for(origin, settings) is not None


def is_site(spec: SourceSpec) -> bool:
    """Whether it is read from the web, page by page, and not by git."""
    if not spec.origin.startswith(("http://", "https://")):
        return False
    return spec.format == "website" or not (git.is_git_url(spec.origin) or spec.ref is not None or spec.subfolder)


def _choose(spec: SourceSpec, settings: Settings) -> AbstractContextManager[Source]:
    if is_package(spec.origin):
        from redisnav.sources.packages.source import open_package

        return open_package(spec, settings)
    if spec.origin.startswith(_CONFLUENCE):
        from redisnav.sources.confluence.space import open_confluence

        return open_confluence(spec, settings)
    if is_site(spec):
        return _open_url(spec, settings)
    if git.is_git_url(spec.origin) or spec.ref is not None or spec.origin.startswith(("http://", "https://")):
        return _open_repository(spec, settings)
    return nullcontext(_read_path(Path(spec.origin), spec, settings))


def _checked_url(url: str) -> str:
    """An origin is recorded and printed, so one that may hold a secret is refused, and never quoted."""
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme == "file" or (re.fullmatch(r"[\w:][\w.:-]*", parts.hostname or "") and parts.port != 0)
    except ValueError:
        is_valid = False
    if not is_valid or parts.scheme not in _SCHEMES or not url.isprintable():
        raise InvalidInput(f"The URL is not valid. It needs a host, and one of the schemes {', '.join(_SCHEMES)}.")
    if parts.password is not None or (parts.username and parts.scheme != "ssh"):
        raise InvalidInput(
            "The URL holds credentials, which would be recorded. Remove them; for git, use a credential helper or SSH."
        )
    if parts.query:
        raise InvalidInput("The URL has a query, which may hold a secret and would be recorded. Remove the ?… part.")
    return parts._replace(fragment="").geturl()


@contextmanager
def _open_repository(spec: SourceSpec, settings: Settings) -> Iterator[Source]:
    with git.checkout(spec.origin, spec.ref) as folder:
        source = _read_path(folder, spec, settings, git.browse_url(spec.origin, spec.ref))
        yield source if git.is_public(spec.origin) else _Private(source)


class _Private(NamedTuple):
    source: Source

    def list_pages(self) -> Listing:
        listing = self.source.list_pages()
        listing.owner_only = True
        return listing


@contextmanager
def _open_url(spec: SourceSpec, settings: Settings) -> Iterator[Source]:
    from httpx2 import URL, InvalidURL

    from redisnav.sources.openapi.source import OpenApi
    from redisnav.sources.web.client import connect
    from redisnav.sources.web.website import Website

    if spec.format not in (None, "website", "html", "openapi"):
        raise InvalidInput(f"A website cannot be read as {spec.format}. If this is a git URL, give a --ref.")
    try:
        url, _ = URL(spec.origin), URL(spec.base_url or "")
    except InvalidURL as error:
        raise InvalidInput(f"The URL is not valid: {error}") from None
    with connect(spec, settings) as client:
        if not _is_openapi(spec.origin, spec):
            yield Website(client, spec, settings.limits)
            return
        try:
            content = client.get(url, MAX_DATA_BYTES).text()
        except RedisnavError as error:
            raise type(error)(f"{url} cannot be read: {error}.") from None
        yield OpenApi(content, spec.origin, spec)


def _read_path(root: Path, spec: SourceSpec, settings: Settings, root_url: str = "") -> Source:
    from redisnav.sources.folder.pages import Folder
    from redisnav.sources.sites.readers import read_folder, read_openapi

    path = (root / (spec.subfolder or "").strip("/")).resolve()
    name = f"{spec.subfolder} in {spec.origin}" if spec.subfolder else spec.origin
    if not path.is_relative_to(root.resolve()):
        raise InvalidInput(f"The subfolder {spec.subfolder} leads out of {spec.origin}.")
    if not path.is_dir() and not path.is_file():
        raise InvalidInput(f"{name} is not a folder or a file.")
    url = f"{root_url}/{quote(path.relative_to(root.resolve()).as_posix())}".removesuffix("/.") if root_url else ""
    if path.is_file() and _is_openapi(path.name, spec):
        return read_openapi(path, spec, url or path.as_uri())
    folder_url = url if path.is_dir() else url.rpartition("/")[0]
    reader = read_folder(path, spec, settings.limits.file_bytes, folder_url, settings.rules)
    is_repository = bool(root_url) or (path / ".git").exists()
    is_whole_repository = is_repository and not (spec.subfolder or spec.include or spec.format)
    if is_whole_repository and type(reader) is Folder and (folder := _docs_folder(reader.tree.files, reader.suffixes)):
        reader.notices.append(f"folder of documentation in this repository: `--subfolder {folder}` reads it alone")
    return reader


def _docs_folder(files: Collection[str], suffixes: Collection[str]) -> str | None:
    """The first of the usual folders that holds several documents."""
    documents = [file for file in files if file.lower().endswith(tuple(suffixes))]
    return next((name for name in DOCS_FOLDERS if sum(file.startswith(f"{name}/") for file in documents) > 1), None)


def _is_openapi(name: str, spec: SourceSpec) -> bool:
    return spec.format == "openapi" or (not spec.format and name.lower().endswith(_OPENAPI_SUFFIXES))

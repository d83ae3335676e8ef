"""Requests to a package index. Its credential goes to its own host alone."""

import io
import shutil
import ssl
import threading
from functools import cache, partial
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx2

from redisnav.addresses import require_public
from redisnav.ecosystems import archives
from redisnav.ecosystems.index import Archive, Index, without_credentials
from redisnav.ecosystems.reach import TO_ALLOW
from redisnav.errors import InvalidInput, Unavailable
from redisnav.retrying import TryAgain, with_retries

MAX_PAGE_BYTES = 100_000_000
_TIMEOUT = httpx2.Timeout(60, connect=5)
_MAX_TRIES = 3
_LOADING_CERTIFICATES = threading.Lock()  # it is slow, and the first requests all come at once


class TooLarge(InvalidInput):
    """A download is over its limit."""


class WrongCredentials(InvalidInput):
    """An index wants other credentials."""


class Unreachable(Unavailable):
    """No connection can be made, as when the network is off."""


class IndexPage(NamedTuple):
    content: bytes
    url: str
    """After redirects."""
    content_type: str


def get(index: Index, url: str, accept: str) -> IndexPage | None:
    """None if there is no such thing."""
    _require_allowed(index, url)
    if url.startswith("file:"):
        page = local_path(url) / "index.html" if url.endswith("/") else local_path(url)
        return IndexPage(page.read_bytes(), url, "text/html") if page.is_file() else None
    content = io.BytesIO()
    response = _request(index, url, content, MAX_PAGE_BYTES, {"Accept": accept})
    if not response:
        return None
    return IndexPage(content.getvalue(), str(response.url), response.headers.get("content-type", ""))


def download(index: Index, archive: Archive, file: Path) -> None:
    _require_allowed(index, archive.url)
    if archive.url.startswith("file:"):
        is_there = local_path(archive.url).is_file()
        if is_there:
            shutil.copyfile(local_path(archive.url), file)
    else:
        # Some servers would add gzip to a .tar.gz, or claim to, and its hash would then differ.
        with file.open("wb") as copy:
            headers = {"Accept-Encoding": "identity"}
            is_there = bool(_request(index, archive.url, copy, archives.MAX_ARCHIVE_BYTES, headers))
    if not is_there:
        raise Unavailable(f"{index.name} lists {file.name}, but does not have it.")


def local_path(url: str) -> Path:
    return Path(url2pathname(urlsplit(url).path))


def _require_allowed(index: Index, url: str) -> None:
    if index.refusal:
        raise InvalidInput(index.refusal)
    if url.startswith("file:") and not index.url.startswith("file:"):
        raise InvalidInput(f"{index.name} names a file on this machine, so it is refused.")
    _guard(index, url)


def _guard(index: Index, url: str) -> None:
    try:
        if index.is_strangers:
            require_public(without_credentials(url))
    except InvalidInput as error:
        raise InvalidInput(f"The project names {index.name}, but {error}. {TO_ALLOW}") from None


def _request(
    index: Index, url: str, target: IO[bytes], max_bytes: int, headers: dict[str, str]
) -> httpx2.Response | None:
    """Writes the content to `target`. None if there is no such thing."""

    def prepare(request: httpx2.Request) -> None:
        """Called for each redirect too."""
        _guard(index, str(request.url))
        if index.authorization and index.holds(str(request.url)):
            request.headers["Authorization"] = index.authorization

    with _LOADING_CERTIFICATES:
        tls = _tls(index.certificates, index.client_certificate)
    hooks = {"request": [prepare]}
    with httpx2.Client(verify=tls, timeout=_TIMEOUT, headers=headers, follow_redirects=True, event_hooks=hooks) as http:
        attempt = partial(_attempt, index, http, url, target, max_bytes)
        return with_retries(attempt, tries=_MAX_TRIES, first_pause=0.2, within=60)


def _attempt(index: Index, http: httpx2.Client, url: str, target: IO[bytes], max_bytes: int) -> httpx2.Response | None:
    target.seek(0)
    target.truncate()
    try:
        with http.stream("GET", url) as response:
            if response.status_code == 404:
                return None
            _check(index, response)
            stated = response.headers.get("content-length", "")
            for part in response.iter_bytes():
                if max(target.tell() + len(part), int(stated) if stated.isdigit() else 0) > max_bytes:
                    raise TooLarge(f"it is over the limit of {max_bytes:,} bytes")
                target.write(part)
            return response
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        kind = Unreachable if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout) else TryAgain
        raise kind(f"{index.name} cannot be reached ({str(error) or type(error).__name__}).") from None


def _check(index: Index, response: httpx2.Response) -> None:
    answer = f"{index.name} answered {response.status_code} {response.reason_phrase}."
    if response.status_code in (401, 403) and index.is_strangers:
        raise WrongCredentials(f"{answer} It got none of your credentials, since only the project names it. {TO_ALLOW}")
    if response.status_code in (401, 403):
        raise WrongCredentials(f"{answer} Check the credentials that your package manager has for it.")
    if response.status_code == 429 or response.is_server_error:
        raise TryAgain(answer, response)
    if not response.is_success:
        raise Unavailable(answer)


@cache
def _tls(certificates: str, client_certificate: tuple[str, ...]) -> ssl.SSLContext:
    tls = httpx2.create_ssl_context()
    try:
        if certificates:
            tls.load_verify_locations(certificates)
        if client_certificate:
            tls.load_cert_chain(*client_certificate)
    except OSError as error:
        raise InvalidInput(
            f"The certificate that your package manager is set up with cannot be read: {error}."
        ) from None
    return tls

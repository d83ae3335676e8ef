"""Requests to one Python index, by its Simple API."""

import io
import json
import netrc
import os
import shutil
import ssl
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx
from packaging.version import InvalidVersion, Version
from pypi_simple import ACCEPT_JSON_PREFERRED, DistributionPackage, ProjectPage, UnsupportedRepoVersionError

from redisnav.ecosystems import archives
from redisnav.ecosystems.origin import index_name
from redisnav.ecosystems.python.index_setup import Index, IndexSetup
from redisnav.errors import InvalidInput, Unavailable
from redisnav.retrying import TryAgain, with_retries
from redisnav.text.files import MAX_DATA_BYTES

TIMEOUT_SECONDS = 60
MAX_TRIES = 3
Releases = dict[Version, list[DistributionPackage]]


class TooLarge(InvalidInput):
    """A download is over its limit."""


class IndexClient:
    def __init__(self, index: Index, tls: ssl.SSLContext) -> None:
        self.index, self.name, self._tls = index, index_name(index.url), tls

    def releases(self, package: str) -> Releases:
        """Empty if the index has no such package. Any other failure is an error, or a namesake might be taken."""
        releases = defaultdict(list)
        for file in self._files(package):
            with suppress(InvalidVersion):
                releases[Version(file.version or "")].append(file)
        return releases

    def download(self, url: str, file: Path) -> None:
        if url.startswith("file:") and self.index.url.startswith("file:"):
            if _local(url).is_file():
                shutil.copyfile(_local(url), file)
                return
        else:
            with file.open("wb") as copy:
                if self._get(url, copy, archives.MAX_ARCHIVE_BYTES):
                    return
        raise Unavailable(f"{self.name} lists {file.name}, but does not have it.")

    def _files(self, package: str) -> list[DistributionPackage]:
        url, content = f"{self.index.url}/{package}/", io.BytesIO()
        try:
            if url.startswith("file:"):
                page = _local(url) / "index.html"
                return ProjectPage.from_html(package, page.read_bytes(), url).packages if page.is_file() else []
            if not (response := self._get(url, content, MAX_DATA_BYTES, ACCEPT_JSON_PREFERRED)):
                return []
            if "json" in response.headers.get("content-type", ""):
                return ProjectPage.from_json_data(json.loads(content.getvalue()), str(response.url)).packages
            return ProjectPage.from_html(package, content.getvalue(), str(response.url)).packages
        except (ValueError, OSError, UnsupportedRepoVersionError):
            raise Unavailable(f"{self.name} did not answer as a package index does.") from None

    def _get(self, url: str, target: IO[bytes], max_bytes: int, accept: str = "*/*") -> httpx.Response | None:
        """Writes the content to `target`. None if there is no such thing."""
        # Some servers would add gzip to a .tar.gz, or claim to, and its hash would then differ.
        headers = {"Accept": accept} | ({"Accept-Encoding": "identity"} if accept == "*/*" else {})
        with httpx.Client(verify=self._tls, timeout=TIMEOUT_SECONDS, headers=headers, follow_redirects=True) as http:
            attempt = partial(self._attempt, http, url, target, max_bytes)
            return with_retries(attempt, tries=MAX_TRIES, first_pause=0.2, within=TIMEOUT_SECONDS)

    def _attempt(self, http: httpx.Client, url: str, target: IO[bytes], max_bytes: int) -> httpx.Response | None:
        target.seek(0)
        target.truncate()
        try:
            with http.stream("GET", url, auth=self._credentials(url)) as response:
                if response.status_code == 404:
                    return None
                self._check(response)
                stated = response.headers.get("content-length", "")
                for part in response.iter_bytes():
                    if max(target.tell() + len(part), int(stated) if stated.isdigit() else 0) > max_bytes:
                        raise TooLarge(f"it is over the limit of {max_bytes:,} bytes")
                    target.write(part)
                return response
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise TryAgain(f"{self.name} cannot be reached ({str(error) or type(error).__name__}).") from None

    def _check(self, response: httpx.Response) -> None:
        answer = f"{self.name} answered {response.status_code} {response.reason_phrase}."
        if response.status_code in (401, 403):
            raise InvalidInput(f"{answer} Check the credentials that uv or pip has for it.")
        if response.status_code == 429 or response.is_server_error:
            raise TryAgain(answer, response)
        if not response.is_success:
            raise Unavailable(answer)

    def _credentials(self, url: str) -> tuple[str, str] | None:
        """The index's own go to no other host."""
        if self.index.credentials and urlsplit(url)[:2] == urlsplit(self.index.url)[:2]:
            return self.index.credentials
        with suppress(OSError, netrc.NetrcParseError):
            if entry := netrc.netrc(os.environ.get("NETRC")).hosts.get(urlsplit(url).hostname or ""):
                return entry[0], entry[2]
        return None


def index_clients(setup: IndexSetup) -> list[IndexClient]:
    """A client for each index, in the order in which the user's tools would ask them."""
    tls = httpx.create_ssl_context()
    try:
        if setup.certificates:
            tls.load_verify_locations(setup.certificates)
        if setup.client_certificate:
            tls.load_cert_chain(setup.client_certificate)
    except OSError as error:
        raise InvalidInput(f"The certificate that pip is set up with cannot be read: {error}.") from None
    return [IndexClient(index, tls) for index in setup.indexes]


def _local(url: str) -> Path:
    return Path(url2pathname(urlsplit(url).path))

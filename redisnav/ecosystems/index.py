"""A package index, and what it offers."""

import base64
import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

from redisnav import ids
from redisnav.errors import InvalidInput

_VARIABLE = re.compile(r"\$\{(\w+)(?:\?|:?-([^}]*))?\}")
_TOKEN_IN_PATH = re.compile(r"/(?=[\w-]*\d)(?=[\w-]*[a-zA-Z])[\w-]{16,}")


@dataclass(frozen=True)
class Archive:
    """One file of a release. A lock file may give only its hash."""

    filename: str = ""
    url: str = ""
    digests: Mapping[str, str] = field(default_factory=dict)
    """In hexadecimal, by the algorithm's name."""
    size: int | None = None
    is_yanked: bool = False


@dataclass(frozen=True)
class Offer:
    """What an index has under one name."""

    versions: dict[str, list[Archive]] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    """Names for versions, such as `latest`."""

    @property
    def digests(self) -> set[str]:
        return {digest for files in self.versions.values() for file in files for digest in file.digests.values()}


@dataclass(frozen=True)
class Index:
    url: str
    """Without credentials."""
    authorization: str = field(default="", repr=False)
    is_public: bool = False
    """It is the ecosystem's own registry."""
    is_asked: bool = True
    """False if it is set up only for other packages."""
    is_final: bool = True
    """If it has a name, no other index is asked for it."""
    is_flat: bool = False
    """It is one page or folder with the archives of all its packages."""
    is_strangers: bool = False
    """Only a clone's untrusted file names it, so it must be at a public https address."""
    refusal: str = ""
    """Why it may not be asked."""
    certificates: str = ""
    client_certificate: tuple[str, ...] = ()
    """The files of a certificate and its key, or one file with both."""

    @property
    def name(self) -> str:
        return index_name(self.url)

    @property
    def needs_credential(self) -> bool:
        """Some indexes take their token in the path."""
        return bool(self.authorization or self.client_certificate or _TOKEN_IN_PATH.search(urlsplit(self.url).path))

    def holds(self, url: str) -> bool:
        """Whether an address is on its host, or for an index on this machine in its folder."""
        own, other = urlsplit(self.url), url_parts(url)
        is_inside = posixpath.normpath(unquote(other.path)).startswith(f"{unquote(own.path)}/")
        return own[:2] == other[:2] and (own.scheme != "file" or is_inside)


def index_at(address: str, folder: Path = Path()) -> Index:
    """The address may hold credentials, or be a path from `folder`."""
    if "://" not in address:
        return Index((folder / os.path.expanduser(address)).absolute().as_uri())  # noqa: PTH111  `~nobody` may stay
    parts = url_parts(address)
    index = Index(without_credentials(parts._replace(query="", fragment="").geturl()).rstrip("/"))
    return replace(index, authorization=basic(unquote(parts.username or ""), unquote(parts.password or "")))


def url_parts(address: str) -> SplitResult:
    try:
        return urlsplit(address)
    except ValueError:
        raise InvalidInput("The address of a package or of its index is not valid.") from None


def index_name(url: str) -> str:
    """Its host, and a fingerprint in place of the rest, since some indexes put a token into their path."""
    parts = urlsplit(url)
    host = re.sub(r"[^a-z0-9.]+", "-", parts.netloc.rpartition("@")[2].lower())[-60:].strip("-.") or "local"
    path = parts.path.rstrip("/")
    return host if path in ("", "/simple") else f"{host}/{ids.digest(path)[:8]}"


def basic(user: str, password: str) -> str:
    """The value of an Authorization header. Empty if there is neither user nor password."""
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}" if user or password else ""


def variables_in(text: str) -> list[str]:
    return [f"${variable[1]}" for variable in _VARIABLE.finditer(text)]


def expanded(text: str) -> str:
    """With the value of each `${VARIABLE}`. Only for the user's own files, and those that the user trusts."""
    return _VARIABLE.sub(lambda variable: os.environ.get(variable[1], variable[2] or ""), text)


def without_credentials(text: str) -> str:
    """For an address, or a message that may quote one."""
    return re.sub(r"://[^/\s]*@", "://", text)

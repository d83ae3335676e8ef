"""One version of a package, as it lies unpacked in the user's home."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pydantic import ValidationError

from redisnav import ids
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.errors import Unavailable
from redisnav.records import Record

ARCHIVE = "archive"
"""The folder of the sdist or the npm tarball."""
CODE = "code"
"""The folder of the wheel or the @types package, if the code is not the archive's."""
BORROWED = "borrowed"
"""The folder of the other packages whose names it passes on."""
MAX_BORROWED = 12
_RECORD = "release.json"
DOCS_FOLDERS = (
    *("docs/en", "docs", "doc", "documentation", "website", "site"),
    *("packages/docs", "apps/docs", "guides", "guide"),
)
"""Where repositories and archives keep their documentation, the likeliest first."""


class Release(Record):
    repository: str = ""
    repository_folder: str = ""
    """The package's, in a repository that holds several."""
    site: str = ""
    readme: str = ""
    """The description in the metadata, for an archive without a README."""
    readme_suffix: str = ".md"
    notes: tuple[str, ...] = ()
    is_private: bool = False
    """It needed a credential, or it is an installed copy that is not shown to be a public release."""
    is_compared: bool = True
    """False for an installed copy that is yet to be compared with its index's release."""
    published_share: float = 0
    """The share of an installed copy's files that its index's release has too."""


class Fetched(NamedTuple):
    """A release that is in the user's home."""

    origin: PackageOrigin
    release: Release
    folder: Path
    installed_at: tuple[Path, ...] = ()
    """The files and folders that it was copied from."""
    stamp: str = ""
    """Their `deep_stamp`."""


def release_folder(origin: PackageOrigin, home: Path) -> Path:
    return home / "packages" / ids.digest(str(origin)) / "files"


def stored_release(origin: PackageOrigin, home: Path) -> Fetched | None:
    folder = release_folder(origin, home)
    with suppress(OSError, ValidationError):
        return Fetched(origin, Release.model_validate_json((folder / _RECORD).read_bytes()), folder)
    return None


def record_release(release: Release, folder: Path) -> None:
    draft = folder / f"{_RECORD}.{secrets.token_hex(4)}"
    draft.write_text(release.model_dump_json(), encoding="utf-8")
    draft.replace(folder / _RECORD)


def code_folder(folder: Path) -> Path:
    return folder / (CODE if (folder / CODE).is_dir() else ARCHIVE)


def is_on_forge(url: str) -> bool:
    return bool(re.match(r"\w+://(www\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)/", url))


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `folder` whole or not at all, whatever fails or runs at the same time."""
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as drafts:
            (draft := Path(drafts, "draft")).mkdir()
            yield draft
            draft.rename(folder)
    except OSError as error:
        if not folder.is_dir():
            raise Unavailable(f"{folder} cannot be written: {error.strerror or error}.") from None

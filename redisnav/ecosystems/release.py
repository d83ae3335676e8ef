"""One version of a package, as it lies unpacked in the user's home."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from redisnav.errors import Unavailable
from redisnav.records import Record

ARCHIVE = "archive"
"""The folder of the sdist or the npm tarball."""
CODE = "code"
"""The folder of the wheel or the @types package, if the code is not the archive's."""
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

"""Which converter reads a file, by its suffix. A converter is imported on use, since some are slow to load."""

from importlib import import_module
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from redisnav.formats.document import Converted, Document
    from redisnav.formats.includes import Includes


class FileFormat(NamedTuple):
    name: str
    """The name of the module in this folder that has the format's `convert(document, includes)`."""
    max_bytes: int | None = None
    """Set for a format that is read as bytes. A text file's limit is `limits.file_bytes`."""
    keeps_suffix: bool = False
    """Whether the suffix is part of the page's id, as it is of its URL."""

    def convert(self, document: "Document", includes: "Includes") -> "Converted":
        converted: Converted = import_module(f"{__package__}.{self.name}").convert(document, includes)
        return converted


FORMATS = {
    ".md": FileFormat("markdown"),
    ".markdown": FileFormat("markdown"),
    ".mdx": FileFormat("mdx"),
    ".txt": FileFormat("text"),
    ".html": FileFormat("html_page"),
    ".htm": FileFormat("html_page"),
    ".rst": FileFormat("rst"),
    ".ipynb": FileFormat("notebook", max_bytes=50_000_000),
    ".pdf": FileFormat("pdf", max_bytes=100_000_000, keeps_suffix=True),
    ".docx": FileFormat("word", max_bytes=100_000_000, keeps_suffix=True),
}


def suffix_of(file: str) -> str:
    return PurePosixPath(file).suffix.lower()

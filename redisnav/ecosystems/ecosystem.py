"""All that redisnav needs to know of one language's packages."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from redisnav.ecosystems.code import CodeFiles
    from redisnav.formats.tree import FileTree
    from redisnav.reference.objects import Api


class Ecosystem(ABC):
    """Every command loads each ecosystem, so its methods import their parsers and HTTP clients only when called."""

    name: str
    """What a package's name starts with, as in `pypi:flask`."""

    def api(self, package: str, folder: Path) -> "Api":
        """The API of the release in `folder`, where it is stored at its first reading."""
        from redisnav.reference.stored import stored_api

        return stored_api(package, folder, self.read_api)

    @abstractmethod
    def read_api(self, package: str, folder: Path) -> "Api":
        """From the code, which is never run."""

    @abstractmethod
    def code_files(self, package: str, folder: Path) -> "CodeFiles":
        """The files of the release in `folder` that are worth searching: no tests, and each piece of code once."""

    def borrowed(self, folder: Path) -> set[str]:
        """What the release's API passes on or inherits from, as the folders that `borrowed/` in it should have."""
        return set()

    def doc_reader(self, folder: Path) -> Callable[[str], str]:
        """What turns the comments in that code into Markdown."""
        return str

    def share_api(self, api: "Api", folder: Path, guides: "FileTree") -> None:  # noqa: B027
        """Let guides that take text from the code, when their site is built, refer to the reference instead."""

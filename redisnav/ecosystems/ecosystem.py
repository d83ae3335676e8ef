"""All that redisnav needs to know of one language's packages."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from redisnav.formats.tree import FileTree
    from redisnav.reference.objects import Api


class Ecosystem(ABC):
    """Every command loads each ecosystem, so its methods import their parsers and HTTP clients only when called."""

    name: str
    """What a package's name starts with, as in `pypi:flask`."""

    @abstractmethod
    def read_api(self, package: str, folder: Path) -> tuple["Api", Callable[["FileTree"], None]]:
        """The API of the release in `folder`, with what lets the guides in a tree refer to it."""

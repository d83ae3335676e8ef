"""The parts of this folder, behind the interface that all ecosystems have."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from redisnav.ecosystems.ecosystem import Ecosystem

if TYPE_CHECKING:
    from redisnav.formats.tree import FileTree
    from redisnav.reference.objects import Api


class Python(Ecosystem):
    name = "pypi"

    def read_api(self, package: str, folder: Path) -> tuple["Api", Callable[["FileTree"], None]]:
        from redisnav.ecosystems.python.api.reading import read_api

        return read_api(package, folder)

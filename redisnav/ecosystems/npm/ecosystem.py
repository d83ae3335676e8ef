"""The parts of this folder, behind the interface that all ecosystems have."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from redisnav.ecosystems.ecosystem import Ecosystem

if TYPE_CHECKING:
    from redisnav.ecosystems.code import CodeFiles
    from redisnav.reference.objects import Api


class Npm(Ecosystem):
    name = "npm"

    def read_api(self, package: str, folder: Path) -> "Api":
        from redisnav.ecosystems.npm.api.reading import read_api

        return read_api(package, folder)

    def code_files(self, package: str, folder: Path) -> "CodeFiles":
        from redisnav.ecosystems.npm.code import code_files

        return code_files(package, folder)

    def borrowed(self, folder: Path) -> set[str]:
        from redisnav.ecosystems.npm.api.reading import borrowed

        return borrowed(folder)

    def doc_reader(self, folder: Path) -> Callable[[str], str]:
        from redisnav.ecosystems.npm.api.jsdoc import jsdoc_markdown

        return jsdoc_markdown

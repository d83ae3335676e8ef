"""The parts of this folder, behind the interface that all ecosystems have."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from redisnav.ecosystems.ecosystem import Ecosystem

if TYPE_CHECKING:
    from redisnav.ecosystems.code import CodeFiles
    from redisnav.formats.tree import FileTree
    from redisnav.reference.objects import Api


class Python(Ecosystem):
    name = "pypi"

    def read_api(self, package: str, folder: Path) -> "Api":
        from redisnav.ecosystems.python.api.reading import read_api

        return read_api(package, folder)

    def code_files(self, package: str, folder: Path) -> "CodeFiles":
        from redisnav.ecosystems.python.code import code_files

        return code_files(package, folder)

    def borrowed(self, folder: Path) -> set[str]:
        from redisnav.ecosystems.python.api.reading import borrowed

        return borrowed(folder)

    def doc_reader(self, folder: Path) -> Callable[[str], str]:
        from redisnav.ecosystems.python.api.python_docstrings import docstring_markdown
        from redisnav.ecosystems.python.api.reading import code_tree

        return partial(docstring_markdown, tree=code_tree(folder))

    def share_api(self, api: "Api", folder: Path, guides: "FileTree") -> None:
        from redisnav.ecosystems.python.api.autodoc import Autodoc
        from redisnav.ecosystems.python.api.reading import code_of

        guides.api_objects = Autodoc(guides, (code_of(folder), api))

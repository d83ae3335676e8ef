"""The parts of this folder, behind the interface that all ecosystems have."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from redisnav.ecosystems.ecosystem import Ecosystem

if TYPE_CHECKING:
    from redisnav.ecosystems.checker import CodeChecker, Installation
    from redisnav.ecosystems.code import CodeFiles
    from redisnav.ecosystems.dependency import Dependency, Installed
    from redisnav.ecosystems.index import Archive, Index, Offer
    from redisnav.ecosystems.project_files import ProjectFiles
    from redisnav.ecosystems.reach import Reach
    from redisnav.ecosystems.release import Release
    from redisnav.formats.tree import FileTree
    from redisnav.reference.objects import Api


class Python(Ecosystem):
    name = "pypi"
    manifests = (
        *("pyproject.toml", "Pipfile", "setup.py", "environment.yml", "environment.yaml"),
        *("requirements.txt", "*requirements*.txt", "requirements*.in", "requirements/*.txt"),
    )

    def canonical(self, name: str) -> str:
        return re.sub(r"[-_.]+", "-", name).lower() if name[0].isalnum() else ""

    def dependencies(self, folder: Path, files: "ProjectFiles") -> list["Dependency"]:
        from redisnav.ecosystems.python.dependencies import dependencies

        return dependencies(folder, files)

    def members(self, folder: Path, files: "ProjectFiles") -> list[Path]:
        from redisnav.ecosystems.python.manifests import members

        return members(folder, files)

    def places(self, copy: "Installed", reach: "Reach") -> dict[str, Path]:
        from redisnav.ecosystems.python.installed import places

        return places(copy, reach)

    def lender(self, name: str, borrower: "Installed", reach: "Reach") -> "Installed | None":
        from redisnav.ecosystems.python.installed import lender

        return lender(name, borrower, reach)

    def indexes(self, package: str, folder: Path, files: "ProjectFiles") -> list["Index"]:
        from redisnav.ecosystems.python.index_setup import indexes

        return indexes(package, folder, files)

    def offer(self, index: "Index", package: str, wanted: str) -> "Offer":
        from redisnav.ecosystems.python.simple_api import offer

        return offer(index, package, wanted)

    def choose(self, wanted: str, offered: "Offer") -> str | None:
        from redisnav.ecosystems.python.simple_api import choose

        return choose(wanted, offered)

    def requirement_for(self, name: str, folder: Path) -> tuple[str, str] | None:
        from redisnav.ecosystems.python.metadata import requirement_for

        return requirement_for(name, folder)

    def read_metadata(self, folder: Path) -> "Release":
        from redisnav.ecosystems.python.metadata import read_metadata

        return read_metadata(folder)

    def archives_to_read(self, archives: Sequence["Archive"], like: "Installed | None") -> dict[str, "Archive"]:
        from redisnav.ecosystems.python.simple_api import archives_to_read

        return archives_to_read(archives, like)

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

    def checker(self, project: "FileTree", installed: "Installation", home: Path) -> "CodeChecker":
        from redisnav.ecosystems.python.uses.checker import PythonChecker

        return PythonChecker(project, installed, home)

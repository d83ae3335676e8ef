"""The parts of this folder, behind the interface that all ecosystems have."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from redisnav.ecosystems.ecosystem import Ecosystem

if TYPE_CHECKING:
    from redisnav.ecosystems.checker import CodeChecker, Installation
    from redisnav.ecosystems.code import CodeFiles
    from redisnav.ecosystems.dependency import Dependency, Installed
    from redisnav.ecosystems.index import Index, Offer
    from redisnav.ecosystems.project_files import ProjectFiles
    from redisnav.ecosystems.reach import Reach
    from redisnav.ecosystems.release import Release
    from redisnav.formats.tree import FileTree
    from redisnav.reference.objects import Api


class Npm(Ecosystem):
    name = "npm"
    manifests = ("package.json",)

    def dependencies(self, folder: Path, files: "ProjectFiles") -> list["Dependency"]:
        from redisnav.ecosystems.npm.dependencies import dependencies

        return dependencies(folder, files)

    def members(self, folder: Path, files: "ProjectFiles") -> list[Path]:
        from redisnav.ecosystems.npm.manifests import members

        return members(folder, files)

    def places(self, copy: "Installed", reach: "Reach") -> dict[str, Path]:
        from redisnav.ecosystems.npm.installed import places

        return places(copy, reach)

    def lender(self, name: str, borrower: "Installed", reach: "Reach") -> "Installed | None":
        from redisnav.ecosystems.npm.installed import lender

        return lender(name, borrower, reach)

    def indexes(self, package: str, folder: Path, files: "ProjectFiles") -> list["Index"]:
        from redisnav.ecosystems.npm.index_setup import indexes

        return indexes(package, folder, files)

    def offer(self, index: "Index", package: str, wanted: str) -> "Offer":
        from redisnav.ecosystems.npm.registry import offer

        return offer(index, package, wanted)

    def choose(self, wanted: str, offered: "Offer") -> str | None:
        from redisnav.ecosystems.npm.registry import choose

        return choose(wanted, offered)

    def requirement_for(self, name: str, folder: Path) -> tuple[str, str] | None:
        from redisnav.ecosystems.npm.metadata import requirement_for

        return requirement_for(name, folder)

    def read_metadata(self, folder: Path) -> "Release":
        from redisnav.ecosystems.npm.metadata import read_metadata

        return read_metadata(folder)

    def types_beside(self, copy: "Installed", reach: "Reach") -> "Installed | None":
        from redisnav.ecosystems.npm.installed import types_beside

        return types_beside(copy, reach)

    def types_wanted(self, package: str, version: str, folder: Path) -> tuple[str, str] | None:
        from redisnav.ecosystems.npm.metadata import types_wanted

        return types_wanted(package, version, folder)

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

    def checker(self, project: "FileTree", installed: "Installation", home: Path) -> "CodeChecker":
        from redisnav.ecosystems.npm.uses.checker import TypeScriptChecker

        return TypeScriptChecker(project, installed, home)

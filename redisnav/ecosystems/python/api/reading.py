"""From a release's folder to its API."""

import re
from collections.abc import Collection
from pathlib import Path

from redisnav.ecosystems.python.api.borrowing import borrowed_modules
from redisnav.ecosystems.python.api.python_api import read_python_api
from redisnav.ecosystems.python.api.python_code import PythonCode
from redisnav.ecosystems.release import BORROWED, CODE, code_folder
from redisnav.ecosystems.release_files import ReleaseFiles
from redisnav.formats.tree import FileTree
from redisnav.records import SourceSpec
from redisnav.reference.legacy import mark_legacy
from redisnav.reference.objects import Api

_NOT_INSTALLED = re.compile(r"setup|docs?|examples?|scripts?|tools|bench\w*|src|lib|noxfile|versioneer|testing")


def read_api(package: str, folder: Path) -> Api:
    code = code_of(folder)
    api = read_python_api(code, installed_packages(package, _top_level(code), folder))
    mark_legacy(api, _version(code_folder(folder)))
    return api


def borrowed(folder: Path) -> set[str]:
    code = code_of(folder)
    return borrowed_modules(code, installed_packages("", _top_level(code), folder))


def code_of(folder: Path) -> PythonCode:
    own = code_folder(folder).name
    is_sdist = (folder / own / "PKG-INFO").exists()
    roots = [f"{own}/src", f"{own}/lib", own] if is_sdist else [own]
    return PythonCode(ReleaseFiles(folder, dict.fromkeys([*roots, BORROWED], ""), (".py", ".pyi")), roots, BORROWED)


def code_tree(folder: Path) -> FileTree:
    return FileTree(code_folder(folder), SourceSpec(origin=str(folder)), 0)


def installed_packages(name: str, found: Collection[str], folder: Path) -> list[str]:
    """Of the top-level names that were `found` in the code, those that an installation would have."""
    if (folder / CODE).is_dir():
        return [top for top in found if top == name or not re.fullmatch("docs?|examples?", top)]
    lists = code_folder(folder).rglob("top_level.txt")
    listed = {top for file in lists for top in file.read_text(errors="replace").split()}
    own = listed.intersection(found) or [top for top in found if top.lower() == name.replace("-", "_")]
    return sorted(own or (top for top in found if not _NOT_INSTALLED.fullmatch(top)))


def _top_level(code: PythonCode) -> list[str]:
    return [name for name in code.own if "." not in name]


def _version(code: Path) -> str:
    for file in (*code.glob("*.dist-info/METADATA"), *code.glob("PKG-INFO")):
        if stated := re.search(r"(?m)^Version: *(\S+)", file.read_text(errors="replace")):
            return stated[1]
    return ""

"""From a release's folder to its API."""

import re
from collections.abc import Collection
from pathlib import Path

from redisnav.ecosystems.archives import MAX_FILE_BYTES
from redisnav.ecosystems.python.api.python_api import read_python_api
from redisnav.ecosystems.python.api.python_code import PythonCode
from redisnav.ecosystems.release import CODE, code_folder
from redisnav.formats.tree import FileTree
from redisnav.records import SourceSpec
from redisnav.reference.objects import Api

_NOT_INSTALLED = re.compile(r"setup|docs?|examples?|scripts?|tools|bench\w*|src|lib|noxfile|versioneer|testing")


def read_api(package: str, folder: Path) -> Api:
    code = code_of(folder)
    return read_python_api(code, installed_packages(package, [top for top in code.files if "." not in top], folder))


def code_of(folder: Path) -> PythonCode:
    tree = code_tree(folder)
    return PythonCode(tree, ["src", "lib", ""] if (tree.root / "PKG-INFO").exists() else [""])


def code_tree(folder: Path) -> FileTree:
    return FileTree(code_folder(folder), SourceSpec(origin=str(folder)), MAX_FILE_BYTES)


def installed_packages(name: str, found: Collection[str], folder: Path) -> list[str]:
    """Of the top-level names that were `found` in the code, those that an installation would have."""
    if (folder / CODE).is_dir():
        return [top for top in found if top == name or not re.fullmatch("docs?|examples?", top)]
    listed = {top for file in folder.rglob("top_level.txt") for top in file.read_text(errors="replace").split()}
    own = listed.intersection(found) or [top for top in found if top.lower() == name.replace("-", "_")]
    return sorted(own or (top for top in found if not _NOT_INSTALLED.fullmatch(top)))

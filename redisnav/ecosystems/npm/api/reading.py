"""From a release's folder to its API."""

from pathlib import Path

from redisnav.ecosystems.archives import MAX_FILE_BYTES
from redisnav.ecosystems.npm.api.typescript_api import read_typescript_api
from redisnav.ecosystems.release import code_folder
from redisnav.formats.tree import FileTree
from redisnav.records import SourceSpec
from redisnav.reference.objects import Api


def read_api(package: str, folder: Path) -> Api:
    tree = FileTree(code_folder(folder), SourceSpec(origin=package), MAX_FILE_BYTES)
    return read_typescript_api(tree, package)

"""From a release's folder to its API."""

from pathlib import Path
from typing import Any

from redisnav.ecosystems.npm.api.borrowing import borrowed_packages
from redisnav.ecosystems.npm.api.typescript_api import read_typescript_api
from redisnav.ecosystems.npm.api.typescript_code import TypeScriptCode
from redisnav.ecosystems.npm.api.typescript_entries import DECLARATION, entry_points, imported_name
from redisnav.ecosystems.npm.grammar import GRAMMARS
from redisnav.ecosystems.npm.metadata import manifest_of
from redisnav.ecosystems.release import ARCHIVE, BORROWED, CODE, code_folder
from redisnav.ecosystems.release_files import ReleaseFiles
from redisnav.reference.legacy import mark_legacy
from redisnav.reference.objects import Api


def read_api(package: str, folder: Path) -> Api:
    """From its declarations, or else from its scripts."""
    name = imported_name(package)
    types = _manifest(folder / CODE).get("name", package)
    files = ReleaseFiles(folder, {ARCHIVE: f"{package}/", CODE: f"{types}/", BORROWED: ""}, tuple(GRAMMARS))
    declarations = {file for file in files.files if DECLARATION.search(file)}
    declared = _code(name, code_folder(folder).name, files, declarations)
    scripts = _code(name, ARCHIVE, files, set(files.files) - declarations)
    api = read_typescript_api(name, *((declared, scripts) if declared.own_entry_points else (scripts, None)))
    mark_legacy(api, str(_manifest(folder / ARCHIVE).get("version", "")))
    return api


def borrowed(folder: Path) -> set[str]:
    """With what those that are in the release already borrow in turn."""
    packages = [code_folder(folder), *(folder / place for place in _borrowed_folders(folder))]
    return {name for package in packages for name in borrowed_packages(package)}


def _code(name: str, place: str, files: ReleaseFiles, readable: set[str]) -> TypeScriptCode:
    others: dict[str, str] = {}
    for other in _borrowed_folders(files.release):
        other_name = imported_name(other.removeprefix(f"{BORROWED}/"))
        others |= entry_points(other_name, _manifest(files.release / other), other, readable)
    return TypeScriptCode(
        files, readable, entry_points(name, _manifest(files.release / place), place, readable), others
    )


def _borrowed_folders(folder: Path) -> list[str]:
    manifests = (*folder.glob(f"{BORROWED}/*/package.json"), *folder.glob(f"{BORROWED}/@*/*/package.json"))
    return sorted(manifest.parent.relative_to(folder).as_posix() for manifest in manifests)


def _manifest(package: Path) -> dict[str, Any]:
    return manifest_of(package)

"""The packages in node_modules, found as Node finds them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from redisnav.ecosystems.dependency import Installed
from redisnav.ecosystems.npm.manifests import NAME, PACKAGE_JSON, types_of
from redisnav.ecosystems.project_files import table, users_data
from redisnav.ecosystems.reach import Reach
from redisnav.ecosystems.release import ARCHIVE
from redisnav.ecosystems.stamps import package_files
from redisnav.errors import InvalidInput

NODE_MODULES = "node_modules"
STATE_FILES = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
"""What each package manager rewrites when it installs."""


def find(name: str, folder: Path, workspace: Path, reach: Reach) -> Installed | None:
    """The copy that code in `folder` gets when it imports `name`."""
    for parent in (folder, *folder.parents):
        candidate = parent / NODE_MODULES / name
        if (candidate / PACKAGE_JSON).is_file():
            reach.follow(parent / NODE_MODULES)  # so that trust is asked once, if all of it lies elsewhere
            return replace(copy_at(reach.follow(candidate), workspace, reach), link=candidate)
        if parent == workspace:
            break
    return None


def copy_at(folder: Path, workspace: Path, reach: Reach) -> Installed:
    manifest = _manifest(folder, reach)
    is_from_index = NODE_MODULES in folder.parts and not manifest.get("private")
    name = str(manifest.get("name") or folder.name)
    version = str(manifest.get("version") or "0.0.0")
    return Installed(name, version, folder, workspace / NODE_MODULES, is_from_index)


def needed_by(copies: Iterable[Installed], workspace: Path, reach: Reach) -> Iterator[Installed]:
    """What these depend on, at any depth. One that cannot be read is passed over."""
    waiting = list(copies)
    seen = {copy.folder for copy in waiting}
    for copy in waiting:
        for name in _needs(_manifest(copy.folder, reach)):
            try:
                found = find(name, copy.folder, workspace, reach)
            except InvalidInput:
                continue
            if found and found.folder not in seen:
                seen.add(found.folder)
                waiting.append(found)
                yield found


def types_beside(copy: Installed, reach: Reach) -> Installed | None:
    """The installed package that describes a copy which has no declarations of its own."""
    if any(file.name.endswith((".d.ts", ".d.mts", ".d.cts")) for file in package_files(copy.folder)):
        return None
    return lender(types_of(copy.name), copy, reach)


def places(copy: Installed, reach: Reach) -> dict[str, Path]:
    return {ARCHIVE: copy.link or copy.folder}


def lender(name: str, copy: Installed, reach: Reach) -> Installed | None:
    workspace = copy.environment.parent
    if not NAME.fullmatch(name):
        return None
    return find(name, copy.folder, workspace, reach) or find(name, workspace, workspace, reach)


def _needs(manifest: dict[str, Any]) -> Iterator[str]:
    for group in ("dependencies", "optionalDependencies", "peerDependencies"):
        yield from filter(NAME.fullmatch, table(manifest, group))


def _manifest(folder: Path, reach: Reach) -> dict[str, Any]:
    file = folder / PACKAGE_JSON
    return users_data(reach.follow(file) if file.is_symlink() else file)

"""The distributions in a Python environment, and the files of each."""

import ast
import csv
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.utils import canonicalize_name

from redisnav.ecosystems.dependency import Installed
from redisnav.ecosystems.project_files import parse_json, table, users_data, users_text
from redisnav.ecosystems.python.environments import Environment
from redisnav.ecosystems.python.metadata import requirements_in
from redisnav.ecosystems.reach import Reach
from redisnav.ecosystems.release import ARCHIVE, CODE

STANDARD_LIBRARY = "python"
_METADATA_FOLDER = re.compile(r"(?P<name>.+?)-(?P<version>\d[^-]*)(-py[\d.]+)?\.(dist|egg)-info")
_NOT_THE_LIBRARY = {"site-packages", "dist-packages", "test", "idlelib", "turtledemo", "lib2to3", "pydoc_data"}
_NOT_THE_PACKAGE = {"tests", "test", "docs", "examples", "scripts", "build", "setup.py", "conftest.py", "noxfile.py"}


def distributions(site_packages: Path, environment: Path, reach: Reach) -> dict[str, Installed]:
    found: dict[str, Installed] = {}
    for folder in sorted(site_packages.glob("*-info")):
        if named := _METADATA_FOLDER.fullmatch(folder.name):
            name, source = canonicalize_name(named["name"]), _direct_url(folder, reach)
            commit = str(table(source, "vcs_info").get("commit_id", ""))
            # conda builds each package in a folder, which pip notes as if the user had installed it from there.
            is_from_index = not source or users_text(folder / "INSTALLER").strip() == "conda"
            found[name] = Installed(name, named["version"], folder, environment, is_from_index, commit)
    return found


def standard_library(environment: Environment) -> Installed | None:
    folder = environment.standard_library
    if not folder:
        return None
    return Installed(STANDARD_LIBRARY, environment.python_version, folder, environment.folder, is_from_index=False)


def source_folder(copy: Installed, reach: Reach) -> Path | None:
    """The folder that it was installed from, if any."""
    url = str(_direct_url(copy.folder, reach).get("url", ""))
    return Path(url2pathname(urlsplit(url).path)) if url.startswith("file:") else None


def lender(module: str, borrower: Installed, reach: Reach) -> Installed | None:
    """The one among the dependencies of `borrower` that installs this top-level module."""
    required = requirements_in(reach.follow(borrower.folder / "METADATA"))
    beside = distributions(borrower.folder.parent, borrower.environment, reach) if required else {}
    for copy in (beside[name] for name in required if name in beside):
        if any(re.match(rf"{re.escape(module)}[/.]", name) for name in _recorded(copy, reach)):
            return copy
    return None


def places(copy: Installed, reach: Reach) -> dict[str, Path]:
    """Where each of its files and folders is, by the path that it gets in a release's folder."""
    if copy.name == STANDARD_LIBRARY:
        reach.open(copy.folder)
        modules = (one for one in copy.folder.iterdir() if one.suffix == ".py" or (one / "__init__.py").is_file())
        return {f"{CODE}/{one.name}": one for one in modules if one.name not in _NOT_THE_LIBRARY}
    site_packages, recorded = copy.folder.parent, _recorded(copy, reach)
    found = {f"{CODE}/{name}": site_packages / name for name in _owned(site_packages, recorded)}
    for name in ("METADATA", "PKG-INFO", "top_level.txt"):
        found[f"{CODE}/{copy.folder.name}/{name}"] = copy.folder / name
    if table(_direct_url(copy.folder, reach), "dir_info").get("editable"):
        found = {name: path for name, path in found.items() if "editable" not in name and path.suffix != ".pth"}
        found |= {f"{CODE}/{name}": path for name, path in _editable(site_packages, recorded, reach)}
        if folder := source_folder(copy, reach):
            guides = (one for one in reach.follow(folder).glob("*") if re.match("(?i)docs?$|readme|change", one.name))
            found |= {f"{ARCHIVE}/{one.name}": one for one in guides}
    return found


def _recorded(copy: Installed, reach: Reach) -> list[str]:
    """Its files inside site-packages. Without a RECORD, as from some system packages, its top-level names."""
    rows = csv.reader(users_text(reach.follow(copy.folder / "RECORD")).splitlines())
    with suppress(csv.Error):
        names = [row[0].replace("\\", "/") for row in rows if row]
        if names:
            return [name for name in names if not re.search(r"^/|^\w:|(^|/)\.|__pycache__|-info/|\0", name)]
    modules = users_text(reach.follow(copy.folder / "top_level.txt")).split() or [copy.name.replace("-", "_")]
    return [name for module in modules if module.isidentifier() for name in (f"{module}/__init__.py", f"{module}.py")]


def _owned(site_packages: Path, recorded: list[str]) -> set[str]:
    """Its packages whole, so that a file which a patch adds is seen. It may share a namespace's folder with others."""
    packages = {str(PurePosixPath(name).parent) for name in recorded if re.search(r"/__init__\.pyi?$", name)}
    owned = set()
    for name in recorded:
        outer_first = map(str, reversed(PurePosixPath(name).parents))
        owned.add(next((folder for folder in outer_first if folder in packages), name))
    return {name for name in owned if os.path.lexists(site_packages / name)}


def _editable(site_packages: Path, recorded: list[str], reach: Reach) -> Iterator[tuple[str, Path]]:
    """An editable copy is a .pth file that names a folder, or a module that maps names to paths."""
    for name in recorded:
        if name.endswith(".pth"):
            for line in users_text(reach.follow(site_packages / name)).splitlines():
                if line.strip() and not line.startswith(("#", "import")):
                    yield from _modules_in(reach.follow(site_packages / line.strip()))
        elif name.startswith("__editable__") and name.endswith(".py"):
            mapping = re.search(r"(?m)^MAPPING\b.*?= (\{.*\})$", users_text(reach.follow(site_packages / name)))
            with suppress(SyntaxError, ValueError):
                for module, place in table(ast.literal_eval(mapping[1]) if mapping else {}).items():
                    suffix = "" if Path(str(place)).is_dir() else ".py"
                    if all(part.isidentifier() for part in str(module).split(".")):
                        yield module.replace(".", "/") + suffix, Path(f"{place}{suffix}")


def _modules_in(folder: Path) -> Iterator[tuple[str, Path]]:
    for one in folder.glob("[!.]*"):
        is_module = one.suffix == ".py" or (one / "__init__.py").is_file() or (folder.name == "src" and one.is_dir())
        if is_module and one.stem.isidentifier() and one.name not in _NOT_THE_PACKAGE and one.suffix in ("", ".py"):
            yield one.name, one


def _direct_url(folder: Path, reach: Reach) -> dict[str, Any]:
    file = folder / "direct_url.json"
    return users_data(reach.follow(file), parse_json) if file.is_file() else {}

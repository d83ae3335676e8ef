"""The distributions in a Python environment, and the files of each."""

import csv
import os
import re
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.request import url2pathname

from packaging.utils import canonicalize_name

from redisnav.ecosystems.dependency import Installed
from redisnav.ecosystems.index import url_parts, without_credentials
from redisnav.ecosystems.project_files import parse_json, table, users_data, users_text
from redisnav.ecosystems.python import editable
from redisnav.ecosystems.python.environments import Environment
from redisnav.ecosystems.python.metadata import requirements_in
from redisnav.ecosystems.reach import Reach
from redisnav.ecosystems.release import ARCHIVE, CODE
from redisnav.errors import InvalidInput

STANDARD_LIBRARY = "python"
_METADATA_FOLDER = re.compile(r"(?P<name>.+?)-(?P<version>\d[^-]*)(-py[\d.]+)?\.(dist|egg)-info")
_NOT_THE_LIBRARY = {"site-packages", "dist-packages", "test", "idlelib", "turtledemo", "lib2to3", "pydoc_data"}
_NOT_A_MODULE = re.compile(r"^/|^\w:|(^|/)\.|__pycache__|-info/|\0")


def distributions(site_packages: Path, environment: Path, reach: Reach) -> dict[str, Installed]:
    """An upgrade that went wrong may leave the former version's metadata, so of two the later one counts."""
    found: dict[str, Installed] = {}
    for folder in sorted(site_packages.glob("*-info"), key=lambda folder: (folder.lstat().st_mtime_ns, folder)):
        if named := _METADATA_FOLDER.fullmatch(folder.name):
            name = canonicalize_name(named["name"])
            source = _direct_url(folder, reach)
            commit = str(table(source, "vcs_info").get("commit_id", ""))
            # conda builds each package in a folder, which pip notes as if the user had installed it from there.
            is_from_index = not source or users_text(folder / "INSTALLER").strip() == "conda"
            found[name] = Installed(name, named["version"], folder, environment, is_from_index, commit)
    for link in sorted(site_packages.glob("*.egg-link")):
        name = canonicalize_name(link.stem)
        found[name] = Installed(name, _developed_version(link, reach), link, environment, is_from_index=False)
    return found


def standard_library(environment: Environment) -> Installed | None:
    folder = environment.standard_library
    if not folder:
        return None
    return Installed(STANDARD_LIBRARY, environment.python_version, folder, environment.folder, is_from_index=False)


def source_place(copy: Installed, reach: Reach) -> str:
    """The full path or the address that it was installed from, if any."""
    if _is_developed(copy):
        return os.path.normpath(Path(*_linked_folders(copy.folder, reach)))
    url = str(_direct_url(copy.folder, reach).get("url", ""))
    return url2pathname(url_parts(url).path) if url.startswith("file:") else without_credentials(url)


def source_folder(copy: Installed, reach: Reach) -> Path | None:
    place = Path("" if copy.is_from_index else source_place(copy, reach))
    return place if place.is_absolute() else None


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
    site_packages = copy.folder.parent
    recorded = _recorded(copy, reach)
    code = {name: site_packages / name for name in _owned(copy, recorded, reach)}
    guides: dict[str, Path] = {}
    if _is_developed(copy) or table(_direct_url(copy.folder, reach), "dir_info").get("editable"):
        source = source_folder(copy, reach)
        code = {name: path for name, path in code.items() if not editable.is_pointer(name)}
        code |= editable.modules(copy, recorded, source, reach)
        guides = editable.guides(source, reach) if source else {}
    for name in ("METADATA", "PKG-INFO", "top_level.txt"):
        code[f"{copy.folder.name}/{name}"] = copy.folder / name
    return {
        **{f"{CODE}/{name}": path for name, path in code.items()},
        **{f"{ARCHIVE}/{name}": path for name, path in guides.items()},
    }


def _recorded(copy: Installed, reach: Reach) -> list[str]:
    """Its files inside site-packages. Without a RECORD, as from some system packages, its top-level names."""
    rows = csv.reader(users_text(reach.follow(copy.folder / "RECORD")).splitlines())
    with suppress(csv.Error):
        names = [row[0].replace("\\", "/") for row in rows if row]
        if names:
            return [name for name in names if not _NOT_A_MODULE.search(name)]
    modules = users_text(reach.follow(copy.folder / "top_level.txt")).split() or [copy.name.replace("-", "_")]
    return [name for module in modules if module.isidentifier() for name in (f"{module}/__init__.py", f"{module}.py")]


def _owned(copy: Installed, recorded: list[str], reach: Reach) -> set[str]:
    """Its packages whole, so that a file which a patch adds is seen, but for those that others install into too."""
    packages = {name.rpartition("/")[0] for name in recorded if name.endswith(("/__init__.py", "/__init__.pyi"))}
    whole = packages - _shared(copy, packages, recorded, reach)
    owned = {next((folder for folder in _folders_of(name) if folder in whole), name) for name in recorded}
    return {name for name in owned if os.path.lexists(copy.folder.parent / name)}


def _shared(copy: Installed, packages: set[str], recorded: list[str], reach: Reach) -> set[str]:
    """The folders with another distribution's files. Others' records are read only if there are folders to explain."""
    site_packages = copy.folder.parent
    own_folders = {folder for name in recorded for folder in _folders_of(name)}
    unexplained = set()
    for package in packages:
        with suppress(OSError), os.scandir(site_packages / package) as entries:
            unexplained |= {f"{package}/{one.name}" for one in entries if one.is_dir()}
    unexplained = {folder for folder in unexplained - own_folders if not _NOT_A_MODULE.search(folder)}
    if not unexplained:
        return set()
    prefixes = tuple(f"{folder}/" for folder in unexplained)
    others = (one for one in distributions(site_packages, copy.environment, reach).values() if one.name != copy.name)
    theirs = [name for other in others for name in _recorded(other, reach) if name.startswith(prefixes)]
    return {folder for name in theirs for folder in _folders_of(name)}


def _folders_of(name: str) -> list[str]:
    """The outermost first."""
    return list(accumulate(name.split("/")[:-1], "{}/{}".format))


def _is_developed(copy: Installed) -> bool:
    """`setup.py develop` leaves the metadata in the source, and only a link to that in the environment."""
    return copy.folder.suffix == ".egg-link"


def _linked_folders(link: Path, reach: Reach) -> list[str]:
    """The folder of its modules, and the way from there to its setup.py."""
    return users_text(reach.follow(link)).splitlines()[:2]


def _developed_version(link: Path, reach: Reach) -> str:
    """The folder may need trust, which is asked for when the copy is read."""
    with suppress(InvalidInput):
        for folder in _linked_folders(link, reach)[:1]:
            for file in reach.follow(link.parent / folder).glob("*.egg-info/PKG-INFO"):
                if version := re.search(r"(?m)^Version: *(\d\S*)", users_text(reach.follow(file))):
                    return version[1]
    return "0"


def _direct_url(folder: Path, reach: Reach) -> dict[str, Any]:
    file = folder / "direct_url.json"
    return users_data(reach.follow(file), parse_json) if file.is_file() else {}

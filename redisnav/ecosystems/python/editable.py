"""The files of an editable copy, which stay in its source folder. Each build backend points to them in its own way."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from redisnav.ecosystems.dependency import Installed
from redisnav.ecosystems.project_files import table, users_text
from redisnav.ecosystems.reach import Reach

_NOT_THE_PACKAGE = {"tests", "test", "docs", "examples", "scripts", "build", "setup.py", "conftest.py", "noxfile.py"}
_GUIDES = re.compile("docs?$|readme|change", re.IGNORECASE)


def is_pointer(name: str) -> bool:
    """Whether a file in site-packages only leads to the source."""
    return name.endswith(".pth") or "editable" in name.partition("/")[0]


def modules(copy: Installed, recorded: list[str], source: Path | None, reach: Reach) -> dict[str, Path]:
    """Each by its path as it is imported. If no pointer can be read without running it, those in `source`."""
    site_packages = copy.folder.parent
    found: dict[str, Path] = {}
    for name in filter(is_pointer, recorded):
        if name.endswith(".pth"):
            for folder in _folders_in(users_text(reach.follow(site_packages / name))):
                found |= _modules_in(reach.follow(site_packages / folder), copy.name)
        elif name.endswith(".py"):
            found |= _mapped_modules(users_text(reach.follow(site_packages / name)))
    if found or not source:
        return found
    source = reach.follow(source)
    return _modules_in(reach.follow(source / "src"), copy.name) or _modules_in(source, copy.name)


def guides(source: Path, reach: Reach) -> dict[str, Path]:
    return {one.name: one for one in reach.follow(source).glob("*") if _GUIDES.match(one.name)}


def _folders_in(pth: str) -> list[str]:
    return [line.strip() for line in pth.splitlines() if line.strip() and not line.startswith(("#", "import"))]


def _modules_in(folder: Path, package: str) -> dict[str, Path]:
    return {one.name: one for one in folder.glob("[!.]*") if _is_module(one, package)}


def _is_module(path: Path, package: str) -> bool:
    if not path.name.removesuffix(".py").removesuffix("-stubs").isidentifier() or path.name in _NOT_THE_PACKAGE:
        return False
    if path.suffix == ".py" or any((path / name).is_file() for name in ("__init__.py", "__init__.pyi")):
        return True
    # A namespace has no __init__.py. Beside other folders it is told by its name, as `acme` is for acme-cart.
    is_named_alike = f"{package}-".startswith(f"{path.name.replace('_', '-').lower()}-")
    return path.is_dir() and (path.parent.name == "src" or is_named_alike)


def _mapped_modules(finder: str) -> Iterator[tuple[str, Path]]:
    """setuptools writes a module with a table of names and paths."""
    written = re.search(r"(?m)^MAPPING\b.*?= (\{.*\})$", finder)
    try:
        mapping = table(ast.literal_eval(written[1])) if written else {}
    except (SyntaxError, ValueError, TypeError, RecursionError):
        return
    for module, place in mapping.items():
        if all(part.isidentifier() for part in str(module).split(".")):
            suffix = "" if Path(str(place)).is_dir() else ".py"
            yield module.replace(".", "/") + suffix, Path(f"{place}{suffix}")

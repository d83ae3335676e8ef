"""What a Python project's manifests ask for."""

import ast
import configparser
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from redisnav.ecosystems.project_files import ProjectFiles, strings, table, tables, workspace_members
from redisnav.ecosystems.python.requirements import Requirements, fits, is_compiled, requirements_files
from redisnav.errors import InvalidInput

PYPROJECT = "pyproject.toml"
_ELSEWHERE = {"git", "path", "url", "file", "workspace"}


def members(root: Path, files: ProjectFiles) -> list[Path]:
    """The folders of a uv workspace."""
    workspace = table(files.data(root / PYPROJECT), "tool", "uv", "workspace")
    patterns = [*strings(workspace.get("members")), *(f"!{pattern}" for pattern in strings(workspace.get("exclude")))]
    return workspace_members(root, patterns, PYPROJECT)


def own_name(folder: Path, files: ProjectFiles) -> str:
    data = files.data(folder / PYPROJECT)
    return canonicalize_name(str(table(data, "project").get("name") or table(data, "tool", "poetry").get("name", "")))


def taken_from_elsewhere(folder: Path, files: ProjectFiles) -> set[str]:
    """The names for which uv has a folder, a URL or git as the source. A workspace's hold for its members."""
    sources = table(files.data(folder / PYPROJECT), "tool", "uv", "sources")
    return {canonicalize_name(name) for name, source in sources.items() if _is_elsewhere(source)}


def read_manifests(folder: Path, files: ProjectFiles, python: Mapping[str, str]) -> Requirements:
    found = Requirements(python)
    _add_pyproject(found, folder / PYPROJECT, files)
    _add_setuptools(found, folder, files)
    for name, group in files.data(folder / "Pipfile").items():
        if name not in ("source", "requires", "scripts", "pipenv"):
            _add_table(found, table(group), folder / "Pipfile")
    for step in tables(conda_manifest(folder, files).get("dependencies")):
        for text in strings(step.get("pip")):
            found.add_line(text, folder / "environment.yml")
    listed = requirements_files(folder)
    compiled = [file for file in listed if is_compiled(file, files)]
    for file in listed:
        if file not in compiled:
            found.add_file(file, files)
    names_the_direct_ones = bool(found.declared)
    for file in compiled:
        found.add_file(file, files, is_direct=not names_the_direct_ones)
    name = own_name(folder, files)
    found.declared = [one for one in found.declared if one.name != name]
    return found


def conda_manifest(folder: Path, files: ProjectFiles) -> dict[str, Any]:
    return files.data(folder / "environment.yml") or files.data(folder / "environment.yaml")


def conda_names(folder: Path, files: ProjectFiles) -> list[str]:
    """They are conda's, so they count only where an installed distribution has the same name."""
    specs = strings(conda_manifest(folder, files).get("dependencies"))
    return [canonicalize_name(re.split(r"[ =<>!\[]", spec.rpartition("::")[2])[0]) for spec in specs]


def _add_pyproject(found: Requirements, manifest: Path, files: ProjectFiles) -> None:
    data = files.data(manifest)
    for text in strings(table(data, "project").get("dependencies")):
        found.add(text, manifest)
    groups = [
        *table(data, "project", "optional-dependencies").values(),
        *table(data, "dependency-groups").values(),
        *table(data, "tool", "pdm", "dev-dependencies").values(),
        table(data, "tool", "uv").get("dev-dependencies"),
    ]
    for text in (text for group in groups for text in strings(group)):
        found.add_line(text, manifest)  # PDM writes an editable one as pip does
    elsewhere = taken_from_elsewhere(manifest.parent, files)
    found.declared = [replace(one, is_elsewhere=True) if one.name in elsewhere else one for one in found.declared]
    poetry = table(data, "tool", "poetry")
    for group in (poetry, *table(poetry, "group").values()):
        _add_table(found, table(group, "dependencies"), manifest)
    _add_table(found, table(poetry, "dev-dependencies"), manifest)
    dynamic = table(data, "tool", "setuptools", "dynamic")
    for directive in (table(dynamic, "dependencies"), *table(dynamic, "optional-dependencies").values()):
        for name in strings(table(directive).get("file")):
            found.add_file(manifest.parent / name, files)


def _add_table(found: Requirements, group: dict[str, Any], manifest: Path) -> None:
    """A table of Poetry or Pipenv, with a range or a table of details for each name."""
    for name, choices in group.items():
        fitting = [one for one in tables(choices) if fits(str(one.get("markers", "")), found.python)]
        if name == "python" or (tables(choices) and not fitting):
            continue
        details = fitting[-1] if fitting else {"version": choices}
        is_conditional = details.keys() - {"version", "extras", "source", "index"}
        found.add(name + _standard_range(str(details.get("version", ""))), manifest, is_optional=bool(is_conditional))
        found.declared[-1] = replace(found.declared[-1], is_elsewhere=_is_elsewhere(details))


def _add_setuptools(found: Requirements, folder: Path, files: ProjectFiles) -> None:
    """Of setup.py, which is never run, only a literal list is read."""
    config = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        config.read_string(files.text(folder / "setup.cfg"))
    except configparser.Error as error:
        raise InvalidInput(f"{folder / 'setup.cfg'} is not valid: {error.message.splitlines()[0]}") from None
    for line in config.get("options", "install_requires", fallback="").splitlines():
        if line.strip() and not line.startswith("file:"):
            found.add(line.partition(" #")[0], folder / "setup.cfg", is_optional=True)
    with suppress(SyntaxError, ValueError, TypeError, RecursionError):
        for node in ast.walk(ast.parse(files.text(folder / "setup.py"))):
            if isinstance(node, ast.keyword) and node.arg == "install_requires":
                for text in strings(ast.literal_eval(node.value)):
                    found.add(text, folder / "setup.py", is_optional=True)


def _standard_range(wanted: str) -> str:
    """Poetry's `1.2`, `^1.2` and `~1.2` in the standard notation. Empty for what has no such form."""
    if short := re.fullmatch(r"([~^])\s*(\d{1,18}(?:\.\d{1,18})*)", wanted):
        parts = short[2].split(".")
        fixed = 2 if short[1] == "~" else next((n for n, part in enumerate(parts, 1) if int(part)), len(parts))
        return f">={short[2]},=={'.'.join(parts[:fixed])}.*"
    if re.fullmatch(r"\d[\w.*]*", wanted):
        return f"=={wanted}"
    clauses = re.findall(r"([<>=!~]+)\s*([\w.*]+)", wanted) if re.fullmatch(r"[<>=!~][<>=!~\w.*, ]+", wanted) else []
    return ",".join(("==" if operator == "=" else operator) + version for operator, version in clauses)


def _is_elsewhere(source: Any) -> bool:
    return any(_ELSEWHERE & set(one) for one in tables(source))

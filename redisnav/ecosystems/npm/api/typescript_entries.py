"""The declaration file behind each name that an npm package can be imported by."""

import posixpath
import re
from collections.abc import Collection, Iterator
from typing import Any

from redisnav.ecosystems.project_files import ProjectFiles
from redisnav.formats.tree import FileTree

BORROWED = "__borrowed__"
"""The folder, in a package's own, of the packages whose declarations it passes on."""
_CONDITIONS = ("types", "import", "node", "default")
_DECLARATION = re.compile(r"\.d\.[cm]?ts$")


def imported_name(package: str) -> str:
    """`@types/scope__name` describes `@scope/name`."""
    described = package.removeprefix("@types/")
    return f"@{described.replace('__', '/')}" if described != package and "__" in described else described


def entry_points(name: str, tree: FileTree, folder: str) -> dict[str, str]:
    """Of the package in `folder`, by specifier, such as `zod` or `zod/mini`. Its own name comes first."""
    manifest = ProjectFiles().data(tree.root / folder / "package.json")
    inside = (file.removeprefix(f"{folder}/") for file in tree.files if not folder or file.startswith(f"{folder}/"))
    files = {file for file in inside if _DECLARATION.search(file) and not file.startswith(f"{BORROWED}/")}
    exports = manifest.get("exports")
    if not isinstance(exports, dict) or not any(key.startswith(".") for key in exports):
        exports = {".": exports}
    main = [exports.get("."), *(manifest.get(key) for key in ("types", "typings", "main")), "index"]
    found = {name: _first_declaration(_targets(main), files)}
    for subpath, target in exports.items():
        if "*" in subpath:
            found = _matching(name + subpath[1:], target, files) | found
        elif subpath != ".":
            found[name + subpath[1:]] = _first_declaration(_targets(target), files)
    return {
        specifier: posixpath.join(folder, file) for specifier in sorted(found, key=len) if (file := found[specifier])
    }


def declaration_for(path: str, files: Collection[str]) -> str | None:
    """The file that TypeScript reads for an import of `path`."""
    path = posixpath.normpath(path)
    if _DECLARATION.search(path):
        return path if path in files else None
    beside_script = re.sub(r"\.([cm]?)[jt]sx?$", r".d.\1ts", path)
    candidates = (beside_script, f"{path}.d.ts", posixpath.normpath(f"{path}/index.d.ts"))
    return next((file for file in candidates if file in files and _DECLARATION.search(file)), None)


def _targets(target: Any) -> Iterator[str]:
    """The paths in a value of `exports`, those that an `import` takes first."""
    if isinstance(target, str):
        yield target
    elif isinstance(target, list):
        for choice in target:
            yield from _targets(choice)
    elif isinstance(target, dict):
        for condition in sorted(target, key=lambda condition: condition not in _CONDITIONS):
            yield from _targets(target[condition])


def _first_declaration(paths: Iterator[str], files: Collection[str]) -> str | None:
    return next(filter(None, (declaration_for(path, files) for path in paths)), None)


def _matching(specifier: str, target: Any, files: Collection[str]) -> dict[str, str | None]:
    """For a subpath with a `*`."""
    for path in _targets(target):
        before, _, after = posixpath.normpath(path).partition("*")
        parts = {_DECLARATION.sub("", file)[len(before) :] for file in files if file.startswith(before)}
        stem = re.sub(r"(\.d)?\.[cm]?[jt]s$", "", after)
        choices = sorted(part.removesuffix(stem) for part in parts if not re.search(r"(^|/)_", part))
        found = {specifier.replace("*", part): declaration_for(before + part + after, files) for part in choices}
        if any(found.values()):
            return found
    return {}

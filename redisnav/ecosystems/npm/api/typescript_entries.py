"""The file behind each name that an npm package can be imported by."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

DECLARATION = re.compile(r"\.d\.[cm]?ts$")
_SUFFIX = re.compile(r"(?:\.d)?\.([cm]?)[jt]sx?$")
_MAX_TOP_FILES = 50  # more are the package's functions again, one to a file
_CONDITIONS = ("types", "import", "node", "default")


def imported_name(package: str) -> str:
    """`@types/scope__name` describes `@scope/name`."""
    described = package.removeprefix("@types/")
    return f"@{described.replace('__', '/')}" if described != package and "__" in described else described


def entry_points(name: str, manifest: Mapping[str, Any], folder: str, all_files: Collection[str]) -> dict[str, str]:
    """Of the package in `folder`, by specifier, such as `zod` or `zod/mini`. Its own name comes first."""
    files = {file.removeprefix(f"{folder}/") for file in all_files if file.startswith(f"{folder}/")}
    exports = manifest.get("exports") or _top_files(files)
    if not isinstance(exports, dict) or not any(key.startswith(".") for key in exports):
        exports = {".": exports}
    main = [exports.get("."), *(manifest.get(key) for key in ("types", "typings", "module", "main")), "index"]
    found = {".": _first_file(main, files)}
    for subpath, target in exports.items():
        if "*" in subpath:
            matching = _matching(subpath, target, files).items()
            found |= {path: file for path, file in matching if _deciding(path, exports) == subpath}
        elif subpath != ".":
            found[subpath] = _first_file(target, files)
    return {name + path[1:]: f"{folder}/{found[path]}" for path in sorted(found, key=len) if found[path]}


def file_for(path: str, files: Collection[str]) -> str | None:
    """The one of `files` that an import of `path` reads: its declarations, or else its source."""
    path = posixpath.normpath(path)
    suffix = _SUFFIX.search(path)
    stems = [(path[: suffix.start()], suffix[1])] if suffix else []
    for stem, kind in (*stems, (path, ""), (posixpath.normpath(f"{path}/index"), "")):
        for ending in (f".d.{kind}ts", f".{kind}ts", ".tsx", f".{kind}js", ".jsx"):
            if stem + ending in files:
                return stem + ending
    return None


def _top_files(files: Collection[str]) -> dict[str, str]:
    """Without `exports`, any file can be imported. A few at the top are meant to be, as `next/server` is."""
    stems = {_SUFFIX.sub("", file) for file in files if "/" not in file and DECLARATION.search(file)}
    public = sorted(stem for stem in stems if re.fullmatch(r"(?!index$)[a-z][\w-]*", stem))
    return {f"./{stem}": stem for stem in public} if len(public) <= _MAX_TOP_FILES else {}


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


def _first_file(target: Any, files: Collection[str]) -> str | None:
    return next(filter(None, (file_for(path, files) for path in _targets(target))), None)


def _deciding(subpath: str, exports: Mapping[str, Any]) -> str:
    """The key that Node takes for a subpath. Its target may be null, which closes what a wider pattern opens."""
    if subpath in exports:
        return subpath
    patterns = (key.partition("*") for key in exports if "*" in key)
    fitting = [parts for parts in patterns if subpath.startswith(parts[0]) and subpath.endswith(parts[2])]
    return "".join(max(fitting, key=lambda parts: (len(parts[0]), len(parts[2])), default=()))


def _matching(subpath: str, target: Any, files: Collection[str]) -> dict[str, str | None]:
    """For a subpath with a `*`."""
    for path in _targets(target):
        before, _, after = posixpath.normpath(path).partition("*")
        parts = {_SUFFIX.sub("", file)[len(before) :] for file in files if file.startswith(before)}
        stem = _SUFFIX.sub("", after)
        choices = sorted(part.removesuffix(stem) for part in parts if not re.search(r"(^|/)_", part))
        found = {subpath.replace("*", part): file_for(before + part + after, files) for part in choices}
        if any(found.values()):
            return found
    return {}

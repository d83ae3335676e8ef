"""A project's files as data, each read once, with a note of what was read."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from redisnav.ecosystems.reach import Reach
from redisnav.ecosystems.stamps import stamp_of
from redisnav.errors import InvalidInput
from redisnav.text.files import parse_toml, parse_yaml, read_text

Parser = Callable[[str], Any]
_ENVIRONMENTS = {"node_modules", ".venv"}
_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)


class ProjectFiles:
    """Its methods raise InvalidInput, with the file's name, for a file that is there and cannot be read."""

    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        self.stamps: dict[Path, str] = {}
        """Every file that was looked for, whether it exists or not."""
        self._texts: dict[Path, str] = {}
        self._tables: dict[Path, dict[str, Any]] = {}

    def watch(self, path: Path) -> None:
        """Note that what is read depends on this file, or on the names in this folder."""
        if path not in self.stamps:
            self.stamps[path] = stamp_of(path)

    def exists(self, file: Path) -> bool:
        self.watch(file)
        return file.is_file()

    def text(self, file: Path) -> str:
        """Empty if there is no such file."""
        if file not in self._texts:
            text = users_text(self.reach.follow(file)) if self.exists(file) else ""
            if _CONFLICT.search(text):
                raise InvalidInput(f"{file} has a merge conflict.")
            self._texts[file] = text
        return self._texts[file]

    def data(self, file: Path, parse: Parser | None = None) -> dict[str, Any]:
        """A JSON, YAML or TOML file. Empty if there is no such file."""
        if file not in self._tables:
            self._tables[file] = _parsed(file, self.text(file), parse)
        return self._tables[file]


def users_text(file: Path) -> str:
    """A file that no clone brought, such as a tool's settings. Empty if there is no such file."""
    try:
        return read_text(file) if file.is_file() else ""
    except InvalidInput as error:
        raise InvalidInput(f"{file}: {error}.") from None


def users_data(file: Path, parse: Parser | None = None) -> dict[str, Any]:
    return _parsed(file, users_text(file), parse)


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The table under these keys, or an empty one if something else is there."""
    for key in keys:
        value = table(value).get(key)
    return value if isinstance(value, dict) else {}


def tables(value: Any) -> list[dict[str, Any]]:
    """The tables in a list, or the one table that stands in place of a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def strings(value: Any) -> list[str]:
    """The strings in a list, or the one string that stands in place of a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def workspace_members(root: Path, patterns: Iterable[str], manifest: str) -> list[Path]:
    """The folders inside `root` that match the globs and have a manifest. A leading `!` excludes."""
    included: set[Path] = set()
    excluded: set[Path] = set()
    for pattern in patterns:
        matched = excluded if pattern.startswith("!") else included
        for glob in _without_braces(pattern.lstrip("!").rstrip("/")):
            with suppress(ValueError, NotImplementedError, RuntimeError):  # not a glob, an absolute one, or a loop
                matched.update(file.parent.resolve() for file in root.glob(f"{glob}/{manifest}"))
    inside = (member for member in included - excluded if root in member.parents)
    return sorted(member for member in inside if _ENVIRONMENTS.isdisjoint(member.relative_to(root).parts))


def _without_braces(pattern: str) -> list[str]:
    """`{apps,libs}/*` as two globs."""
    braces = re.fullmatch(r"([^{]*)\{([^}]*)\}(.*)", pattern)
    if not braces:
        return [pattern]
    return [braces[1] + choice + braces[3] for choice in braces[2].split(",")]


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"not valid JSON: {error}") from None


def _parse_last_yaml_document(text: str) -> Any:
    """pnpm may put a document about itself before the project's."""
    return parse_yaml(text.rpartition("\n---\n")[2])


_PARSERS: dict[str, Parser] = {".json": parse_json, ".yaml": _parse_last_yaml_document, ".yml": parse_yaml}


def _parsed(file: Path, text: str, parse: Parser | None) -> dict[str, Any]:
    parse = parse or _PARSERS.get(file.suffix, parse_toml)
    try:
        return table(parse(text)) if text.strip() else {}
    except InvalidInput as error:
        raise InvalidInput(f"{file}: {error}.") from None

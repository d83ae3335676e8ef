"""A project's files as data. One that cannot be read is noted, and does not stop the others."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from redisnav.errors import InvalidInput
from redisnav.text.files import parse_toml, parse_yaml, read_text

Stamps = dict[Path, tuple[int, int] | None]


class ProjectFiles:
    def __init__(self) -> None:
        self.failed: dict[Path, str] = {}
        self.stamps: Stamps = {}
        """Every file that was looked for, whether it exists or not."""
        self._texts: dict[Path, str] = {}
        self._tables: dict[Path, dict[str, Any]] = {}

    def watch(self, path: Path) -> None:
        """Note that what is read depends on this file, or on the names in this folder."""
        self.stamps.setdefault(path, stamp_of(path))

    def have_changed(self) -> bool:
        return any(stamp_of(path) != stamp for path, stamp in self.stamps.items())

    def text(self, file: Path) -> str:
        """Empty if there is no such file."""
        if file not in self._texts:
            self.watch(file)
            try:
                self._texts[file] = read_text(file) if file.is_file() else ""
            except InvalidInput as error:
                self._texts[file], self.failed[file] = "", str(error)
        return self._texts[file]

    def data(self, file: Path) -> dict[str, Any]:
        """A JSON, YAML or TOML file. Empty if there is no such file."""
        if file not in self._tables:
            text = self.text(file)
            parse: Callable[[str], Any] = _PARSERS.get(file.suffix, parse_toml)
            try:
                self._tables[file] = table(parse(text)) if text.strip() else {}
            except InvalidInput as error:
                self._tables[file], self.failed[file] = {}, str(error)
        return self._tables[file]


def stamp_of(path: Path) -> tuple[int, int] | None:
    """The time of a file's last change and its size, or None if there is no such file."""
    try:
        facts = path.stat()
    except (OSError, ValueError):
        return None
    return facts.st_mtime_ns, facts.st_size


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The table under these keys, or an empty one if something else is there."""
    for key in keys:
        value = table(value).get(key)
    return value if isinstance(value, dict) else {}


def tables(value: Any) -> list[dict[str, Any]]:
    """The tables in a list, or the one table that stands in place of a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def strings(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def workspace_members(root: Path, patterns: Iterable[str], manifest: str) -> list[Path]:
    """The folders inside `root` that match the globs and have a manifest. A leading `!` excludes."""
    members: set[Path] = set()
    for pattern in sorted(patterns, key=lambda pattern: pattern.startswith("!")):
        try:
            found = {file.parent.resolve() for file in root.glob(f"{pattern.lstrip('!').rstrip('/')}/{manifest}")}
        except (ValueError, NotImplementedError):  # not a glob, or an absolute one
            continue
        members = members - found if pattern.startswith("!") else members | found
    inside = (member for member in members if root in member.parents)
    return sorted(member for member in inside if not {"node_modules", ".venv"} & set(member.relative_to(root).parts))


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"not valid JSON: {error}") from None


def _parse_last_yaml_document(text: str) -> Any:
    """pnpm may put a document about itself before the project's."""
    return parse_yaml(text.rpartition("\n---\n")[2])


_PARSERS: dict[str, Callable[[str], Any]] = {".json": _parse_json, ".yaml": _parse_last_yaml_document}

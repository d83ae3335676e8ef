"""Changing a project's files, and keeping what is in them: comments, order, line ends and a byte order mark."""

import codecs
import secrets
import shutil
from collections.abc import Callable, Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from redisnav.errors import InvalidInput
from redisnav.text.files import parse_toml, read_text

_HEADING = """\
# The documentation that redisnav searches in this project. Check this file in, and run `redisnav sync` in a new clone.
# A package without @VERSION follows what is installed, or else the lock file.
"""


def set_tables(file: Path, tables: Mapping[str, Mapping[str, Any]]) -> None:
    """Set these values in each `[sources.NAME]` of a redisnav.toml, which is made if need be."""
    under_sources = {("sources", name): table for name, table in tables.items()}
    rewrite(file, file.parent, lambda text: with_toml_tables(text or _HEADING, under_sources))


def with_toml_tables(text: str, tables: Mapping[tuple[str, str], Mapping[str, Any]]) -> str:
    """TOML text in which each `[GROUP.NAME]` has the given values, beside those that it had."""
    parse_toml(text)
    try:
        document = tomlkit.parse(text)
        for (group, name), values in tables.items():
            outer = document.setdefault(group, tomlkit.table(is_super_table=True))
            if not isinstance(outer, MutableMapping) or not isinstance(outer.get(name, {}), MutableMapping):
                raise InvalidInput(f"`{group}.{name}` is not a table")
            if name not in outer:
                outer[name] = tomlkit.inline_table() if isinstance(outer, InlineTable) else tomlkit.table()
            outer[name].update(values)
    except TOMLKitError as error:
        raise InvalidInput(f"it cannot be edited: {error}") from None
    parse_toml(changed := tomlkit.dumps(document))
    return changed


def rewrite(file: Path, root: Path, change: Callable[[str], str]) -> None:
    """Replace a file's text in one step, or make the file. A link that leads out of `root` is refused."""
    target = file.resolve()
    try:
        if not target.is_relative_to(root.resolve()) or ".git" in target.relative_to(root.resolve()).parts:
            raise InvalidInput(f"it is a link to {target}, which is not one of the project's files")
        before = target.read_bytes() if target.is_file() else b""
        text = change(old := read_text(target) if target.exists() else "")
    except InvalidInput as error:
        raise InvalidInput(f"{file} is left as it is: {error}.") from None
    if text == old:
        return
    mark = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(mark + text.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

"""Users' files as text and data. An error names the cause; the caller adds the file's name."""

import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from redisnav.errors import InvalidInput

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_DATA_BYTES = 50_000_000
MAX_YAML_DEPTH = 100
MAX_YAML_ALIAS_NODES = 100_000
_OTHER_ALPHABET = re.compile(rb"[\xc0-\xff]{4}")  # no Western word has four accented letters in a row


def read_bytes(file: Path, max_bytes: int = MAX_DATA_BYTES) -> bytes:
    try:
        if (size := file.stat().st_size) > max_bytes:
            raise InvalidInput(f"{size:,} bytes is over the limit of {max_bytes:,}")
        return file.read_bytes()
    except OSError as error:
        raise InvalidInput(f"cannot be read: {error.strerror}") from None


def read_text(file: Path, max_bytes: int = MAX_DATA_BYTES) -> str:
    return decode_text(read_bytes(file, max_bytes))


def decode_text(data: bytes) -> str:
    """Text in UTF-8, or as Windows saves it: in UTF-16 with a byte-order mark, or in cp1252."""
    if data.isascii():  # spares most commands the import
        text = data.decode()
    else:
        from bs4 import UnicodeDammit

        decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
        encoding, text = decoded.original_encoding or "", decoded.unicode_markup or ""
        is_western = encoding == "cp1252" and not _OTHER_ALPHABET.search(data)
        if decoded.contains_replacement_characters or not (encoding.startswith("utf-") or is_western):
            raise InvalidInput("not UTF-8, UTF-16 or cp1252; save it as UTF-8")
    if "\0" in text:
        raise InvalidInput("not UTF-8 text (it holds NUL bytes); save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def folder_and_parents(folder: Path) -> Iterator[Path]:
    """The folder and its parents, up to the top of its git repository. What lies above is another project's."""
    for candidate in (folder, *folder.parents):
        yield candidate
        if (candidate / ".git").exists():
            return


def rule_matches(pattern: str, path: str) -> bool:
    """Whether a rule's pattern matches a page's path or a file's. Neither letter case nor a page's suffix counts."""
    name = _without_page_suffix(path)
    # As a folder too, so that `internal/**` also closes the section's own index page.
    return any(map(_rule_pattern(pattern).match_file, [name] if name == "index" else [name, f"{name}/index"]))


@lru_cache
def _rule_pattern(pattern: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines([re.sub(r"^\./", "/", _without_page_suffix(pattern.replace("\\", "/")))])


def _without_page_suffix(path: str) -> str:
    return re.sub(r"(?<![^/])_index$", "index", re.sub(r"\.(mdx?|markdown|html?|txt|rst|ipynb)$", "", path.lower()))


def parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"not valid TOML: {error}") from None


class _TextLoader(yaml.CSafeLoader):
    """Keeps numbers and dates as typed, so that version 1.10 and group 007 survive, and ignores custom tags."""


for _kind in ("int", "float", "timestamp", "value"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)
_TextLoader.add_constructor(
    "tag:yaml.org,2002:bool", lambda _, node: {"true": True, "false": False}.get(node.value.lower(), node.value)
)
_TextLoader.add_multi_constructor("", lambda *_: None)


def parse_yaml(text: str) -> Any:
    """YAML whose scalars are strings, booleans or None."""
    try:
        if "&" in text or sum(map(text.count, "[{-?:")) > MAX_YAML_DEPTH:  # or it can be neither deep nor a bomb
            _check_size(text)
        return yaml.load(text, _TextLoader)
    except (yaml.YAMLError, UnicodeError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        advice = "; put quotes around a value that has a colon" if "mapping values" in cause else ""
        raise InvalidInput(f"not valid YAML: {cause}{advice}") from None


def _check_size(text: str) -> None:
    """Refuse deep nesting and alias bombs before anything is built."""
    sizes: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    nodes = repeated = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        nodes += 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, nodes))
            sizes[event.anchor] = MAX_YAML_ALIAS_NODES + 1  # an alias inside its own anchor never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            sizes[anchor] = nodes - start
        elif isinstance(event, yaml.AliasEvent):
            nodes += sizes.get(event.anchor, 1)
            repeated += sizes.get(event.anchor, 1)
        if len(open_collections) > MAX_YAML_DEPTH:
            raise InvalidInput(f"YAML nests deeper than the limit of {MAX_YAML_DEPTH}")
        if repeated > MAX_YAML_ALIAS_NODES:
            raise InvalidInput(f"YAML aliases expand past the limit of {MAX_YAML_ALIAS_NODES:,} values")

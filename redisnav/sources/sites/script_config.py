"""A site's configuration that is a JavaScript program. It is never run, so only literal values are seen."""

import re
from collections.abc import Iterable

from redisnav.formats.tree import FileTree

_STRING = r"[\"'`]([^\"'`$\n]*)[\"'`]"


def read_script(tree: FileTree, candidates: Iterable[str]) -> str:
    """The first of these files that exists, without its comment lines."""
    return re.sub(r"(?m)^[ \t]*//.*", "", next((tree.read(file) for file in candidates if tree.has(file)), ""))


def literal(key: str, script: str, default: str = "") -> str:
    found = re.search(rf"\b{key}:\s*{_STRING}", script)
    return found[1] if found else default


def literals(key: str, script: str) -> list[str]:
    """The strings in a list or a table."""
    found = re.search(rf"\b{key}:\s*[\[{{]([^\]}}]*)", script)
    return re.findall(_STRING, found[1]) if found else []


def is_true(key: str, script: str) -> bool:
    return bool(re.search(rf"\b{key}:\s*true", script))

"""Which other packages a Python package passes on or inherits from. It only scans the text, to be quick."""

import re
import sys
from collections.abc import Iterator

from redisnav.ecosystems.python.api.python_code import PythonCode

_FROM_IMPORT = re.compile(r"\n[ \t]*from +(\w[\w.]*) +import +(\([^)]*\).*|.*)")
_IMPORT = re.compile(r"\n[ \t]*import +(\w+)[\w.]*(?: +as +(\w+))?")
_BASES = re.compile(r"\n[ \t]*class +\w+(?:\[.*?\])?\(([^)]*)")
_ALL = re.compile(r"\n__all__[^=\n]*=\s*[\[(]([^\])]*)")


def borrowed_modules(code: PythonCode, packages: list[str]) -> set[str]:
    """Top-level names. A borrowed module that the code has already is followed, since it may borrow in turn."""
    modules = [name for name in code.own if name.partition(".")[0] in packages and ".tests" not in name]
    seen, found = set(modules), set()
    for module in modules:
        for file in code.files[module]:
            for other in _in_module("\n" + code.text(file)):
                found.add(other.partition(".")[0])
                if other in code.files and other not in seen:
                    seen.add(other)
                    modules.append(other)
    return found - {*packages, *sys.stdlib_module_names, "typing_extensions", "_typeshed"}


def _in_module(text: str) -> Iterator[str]:
    bases = {name for listed in _BASES.findall(text) for name in re.findall(r"(?:^|,)\s*(\w+)\b(?!=)", listed)}
    wanted = bases | {name for listed in _ALL.findall(text) for name in re.findall(r"\w+", listed)}
    for module, names in _FROM_IMPORT.findall(text):
        bound = re.findall(r"\w+\b(?! +as\b)", names)
        if re.search(r"^\*|\b(\w+) as \1\b|noqa(?!:)|F401", names) or not wanted.isdisjoint(bound):
            yield module
    yield from (top for top, alias in _IMPORT.findall(text) if (alias or top) in bases)

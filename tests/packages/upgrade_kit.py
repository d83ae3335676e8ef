"""Two versions of a package, and programs whose comments say what the upgrade does to each line."""

import re

OLD = """
import warnings
from tide.boards import Board, Fin

class Beach:
    def __init__(self, name, proxies=None, verify=True, timeout=5): ...
    def post(self, path, json=None, data=None): ...
    def export(self, **options): ...
    def dump(self): ...
    def close(self): ...
    def on_start(self): ...
    config: dict

def surf(height, style=None, wax=False): ...
def paddle(speed, side="left"): ...
def dive(depth, mask=None): ...
def rest(minutes=1, follow=True): ...
def launch(name, app=None, **rest): return dict(**rest)
def relay(name, app=None, **rest): return _send(app=app, **rest)
def _send(**options): ...
def slow(amount, old_name=None): ...
def drift(): ...
def shape(size=1, wax_type=None): ...
def order(**details): return shape(**details)
def float_by(): ...
def sink(): ...
"""
NEW = """
import warnings
from typing_extensions import deprecated
from tide.boards import Board

class _Shore:
    def close(self): ...

class Beach(_Shore):
    def __init__(self, name, *, verify=True, timeout=5):
        if isinstance(verify, str):
            warnings.warn("A path for `verify` is deprecated.", DeprecationWarning)
    def post(self, path, json=None, data=None): ...
    def export(self, **options):
        indent = options.pop("indent", None)
        if indent is not None:
            raise TypeError("`indent` is no longer supported.")
    @deprecated("Use `export` instead.")
    def dump(self): ...
    config: dict

def surf(height, wax=False, style=None): ...
def paddle(pace, side="left"): ...
def dive(depth, mask): ...
def rest(minutes=1, follow=False): ...
def launch(name, **rest): return dict(**rest)
def relay(name, **rest): return _send(**rest)
def _send(**options): ...
def renamed_parameter(old, new): return lambda function: function
@renamed_parameter("old_name", "new_name")
def slow(amount, new_name=None): ...
def shape(size=1): ...
def order(**details): return shape(**details)

_LATE = {"float_by": "x"}
def __getattr__(name):
    if name == "drift":
        warnings.warn("`drift` is deprecated; use `paddle`.", DeprecationWarning)
        return paddle
    if name in _LATE:
        return _LATE[name]
    raise AttributeError(name)
"""
CHANGELOG = """
# Changelog

## 3.0

- `paddle` was removed.

## 2.0

### Removed

- The deprecated `proxies` argument has been removed. Thanks @octocat for #12 <img src=x>.
- `Beach.on_start` is removed.
- The `SORT_KEYS` config key is removed.
- Removed `sink()`.

### Changed

- JSON bodies are now compact.
- `surf()` can now be given a `style`.
- Calling `drift` with a `Board` is deprecated. Use `paddle()` instead.

### Added

- Added `data` to more methods.

## 1.5

- Importing `Fin` from `tide` is deprecated. Use `Board` instead.
- `Beach.dump` is deprecated.
- Deprecated `sink()`. Use `dive()` instead.

## 1.0

- `timeout` now counts seconds.
- The `proxies` argument is deprecated. Use `routes` instead.
"""


def add_tide(index, changelog=CHANGELOG):
    """Its second version needs the second of `reef`, which has lost a function."""
    guides = {"CHANGELOG.md": changelog} if changelog else {}
    boards = "class Board: ...\n"
    old = {"tide/__init__.py": OLD, "tide/boards.py": boards + "class Fin: ...\nLeash = 1", "tide/compat.py": ""}
    index.add_python("tide", "1.0", old, metadata="Requires-Dist: reef>=1")
    computed = "for name in ('Leash',):\n    globals()[name] = 1"
    new = {"tide/__init__.py": NEW, "tide/boards.py": boards + computed}
    index.add_python("tide", "2.0", new, guides, metadata="Requires-Dist: reef>=2")
    index.add_python("reef", "1.0", {"reef.py": "def quote(text): ...\ndef coral(): ..."})
    index.add_python("reef", "2.0", {"reef.py": "def coral(): ..."})


def expected(files):
    """From comments such as `# breaks` or `// unchecked`."""
    lines = ((file, number, line) for file, text in files.items() for number, line in enumerate(text.split("\n"), 1))
    marked = (
        (file, number, re.search(r"(?:#|//) (breaks|deprecated|behaviour|unchecked)$", line))
        for file, number, line in lines
    )
    return {(file, number, mark[1]) for file, number, mark in marked if mark}


def reported(reply):
    findings = {(one.file, one.line, one.kind) for one in reply.findings}
    return findings | {(one.file, one.line, "unchecked") for one in reply.unchecked}

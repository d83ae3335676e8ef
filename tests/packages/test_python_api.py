"""The API reference of Python code."""

from textwrap import dedent

import package_kit
import pytest
from package_kit import pages_of

from redisnav.reference import objects
from redisnav.reference.pages import ApiPages
from redisnav.reference.usage import Usage
from redisnav.text.markdown.sections import sections

CORE = '''
import typing as t
from dataclasses import dataclass, field
from typing_extensions import Annotated, Doc, deprecated, overload
from .bases import Base, _Hidden

class Pool(Base, _Hidden):
    """Holds connections."""

    #: How many at most.
    limit: int = 10
    wave_class = Base

    def __init__(self, size: int, /, *, lazy=False):
        self.size = size

    @overload
    def get(self, key: int) -> int: ...
    @overload
    def get(self, key: str) -> str: ...
    def get(self, key): ...

    @classmethod
    async def open(cls, *hosts, **options) -> "Pool": ...

    @property
    def is_full(self) -> bool:
        """Whether it is."""

    @deprecated("Use get instead.")
    def fetch(self, key): ...

    def _private(self): ...

@dataclass
class Options:
    host: str
    port: int = 1
    kind: t.ClassVar[str] = "tcp"
    tags: list = field(init=False)

def connect(url: Annotated[str, Doc("Where to.\\n\\nAt length.")]):
    """Connects.

    .. deprecated:: 1.2
        Use :class:`~tide.Pool`.
    """

pool = Pool(1)
"""The shared one."""
OldPool = Pool
'''
TIDE = {
    "tide/__init__.py": "import os\nfrom json import dumps\nfrom ._core import *\nfrom .surf import surf",
    "tide/_core.py": CORE,
    "tide/bases.py": "class Base:\n    def close(self, force=False): ...\nclass _Hidden:\n    def drain(self): ...",
    "tide/surf.py": "def surf(height): ...",
    "tide/listed.py": "from sand import Grain\n__all__ = ['a', 'Grain']\n__all__ += ['b']\na = b = c = 1",
    "tide/testing.py": "def fake(): ...",
    "tide/tests/helpers.py": "def helper(): ...",
    "tide/test_pool.py": "def test_it(): ...",
    "tide/fast.py": "def add(a, b):\n    'Adds.'",
    "tide/fast.pyi": "from typing import overload\ndef add(a: int, b: int) -> int: ...\n"
    "@overload\ndef neg(x: int) -> int: ...\n@overload\ndef neg(x: float) -> float: ...",
    "tide/broken.py": "def (:",
}


def api_of(folder, files, **more):
    return package_kit.api_of("pypi", folder, files, **more)


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    return api_of(tmp_path_factory.mktemp("tide"), TIDE)


@pytest.fixture(scope="module")
def tide(api):
    return pages_of(api)


def test_only_public_names_are_there_each_as_users_import_it(tide):
    members = ("drain", "fetch", "get", "is_full", "limit", "open", "size", "wave_class")
    assert {name.removeprefix("tide.") for name in tide.names} == {
        *("tide", "bases", "broken", "fast", "listed", "surf", "testing", "testing.fake", "fast.add", "fast.neg"),
        *("Pool", *(f"Pool.{member}" for member in members), "pool", "connect", "bases.Base", "bases.Base.close"),
        *("Options", "Options.host", "Options.port", "Options.kind", "Options.tags"),
        *("listed.a", "listed.b", "listed.Grain"),
    }
    assert "1 modules that could not be parsed, such as tide/broken.py" in tide.notes


@pytest.mark.parametrize(
    ("name", "syntax"),
    [
        ("Pool", "class Pool(size: int, /, *, lazy = False)"),
        ("OldPool", "class Pool(size: int, /, *, lazy = False)"),
        ("Pool.get", "def get(key)\ndef get(key: int) -> int\ndef get(key: str) -> str"),
        ("tide.Pool.open", "@classmethod async def open(*hosts, **options) -> Pool"),
        ("Pool.is_full", "is_full: bool"),
        ("Pool.wave_class", "wave_class = Base"),
        ("tide.Pool.close", "def close(force = False)"),
        ("Options", "class Options(host: str, port: int = 1)"),
        ("connect", "def connect(url: str)"),
        ("surf", "def surf(height)"),
        ("fast.add", "def add(a: int, b: int) -> int"),
        ("neg", "def neg(x: int) -> int\ndef neg(x: float) -> float"),
        ("Grain", "from sand import Grain"),
    ],
)
def test_signatures(tide, name, syntax):
    assert tide.command(name).syntax == syntax


def test_docstrings_parameters_and_deprecations(tide):
    summaries = [tide.command(name).summary for name in ("add", "Pool.limit", "Pool.fetch", "connect")]
    assert summaries == ["Adds.", "How many at most.", "Deprecated. Use get instead.", "Deprecated. Connects."]
    assert tide.command("connect").deprecated_since == "1.2"
    assert tide.command("connect").arguments == ({"name": "url", "type": "str", "description": "Where to."},)


def test_names_that_differ_in_case_have_two_pages_and_every_anchor_exists(tide):
    assert {"api-reference/tide.Pool", "api-reference/tide.pool-attribute"} <= set(tide.pages)
    for page in tide.pages.values():
        assert {command.anchor for command in page.commands} <= {one.anchor for one in sections(page.markdown)}


def test_a_guide_is_linked_with_what_its_code_uses(api):
    usage = Usage(api, ApiPages(api, "", str).paths)
    guide = (
        "Do not connect or surf. Use `Options`:\n\n```python\nsurf = 1\ntide.connect(url).close()\nmine.drain()\n```"
    )
    assert {name: path.rpartition("/")[2] for name, path in usage.links(guide).items()} == {
        "Options": "tide.Options",
        "tide.connect": "tide.connect",
        "mine.drain": "tide.Pool",
    }


@pytest.mark.parametrize(
    ("docstring", "markdown"),
    [
        ("Gets :func:`~a.b`.\n\n:param int n: How many.", "Gets `b()`.\n\n- `n` (int): How many."),
        ("Like so::\n\n    get(1)", "Like so:\n\n```python\nget(1)\n```"),
        ("Gets.\n\nArgs:\n    n (int): How\n        many.", "Gets.\n\n**Args:**\n\n- `n` (int): How\n  many."),
        ("Example:\n    ```py\n    get(1)\n    ```", "**Example:**\n\n```py\nget(1)\n```"),
        ("```py\nimport a\n\nb = a.get(1)\n\nb.end()\n```", "```py\nimport a\n\nb = a.get(1)\n\nb.end()\n```"),
        ("Gets.\n\n>>> get(1)\n2", "Gets.\n\n```pycon\n>>> get(1)\n2\n```"),
        ("Gets.\n\nNotes\n-----\nSlow.", "Gets.\n\n**Notes**\n\nSlow."),
        ("# Big\n\n```\nopen", "**Big**\n\n```\nopen\n```"),
        ("Gets.\n\n.. include:: secret.txt", "Gets."),
    ],
)
def test_each_style_of_docstring_becomes_markdown(tmp_path, docstring, markdown):
    files = {"tide.py": f"def get(n):\n    {chr(10) + docstring!r}", "secret.txt": "Secret."}
    page = pages_of(api_of(tmp_path, files)).pages["api-reference/tide.get"]
    assert page.markdown.partition("def get(n)\n```\n\n")[2] == markdown


def test_circles_and_depth_end(tmp_path):
    circles = """
        from .other import *
        from .other import a
        x = y
        y = x
        class A(B):
            class Inner(A): ...
        class B(A): ...
    """
    files = {"tide/__init__.py": dedent(circles), "tide/other.py": "from . import *\nfrom . import a"}
    tide = pages_of(api_of(tmp_path, files | {"tide/deep.py": f"x = {'1 + ' * 100_000}1"}))
    assert {"tide.A", "tide.A.Inner", "tide.B", "tide.x"} <= set(tide.names)
    assert "such as tide/deep.py" in tide.notes


def test_past_the_limit_the_deepest_names_are_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(objects, "MAX_OBJECTS", 3)
    tide = pages_of(api_of(tmp_path, {"tide/__init__.py": "a = 1", "tide/deep.py": "b = c = 1"}))
    assert (tide.names, tide.notes) == (["tide", "tide.a", "tide.deep"], "2 API objects left out, past the limit of 3")

"""Python code is shown as a caller writes it, however the package spells it."""

import inspect
import runpy
import sys
from textwrap import dedent

import pytest
from package_kit import api_of, pages_of

from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.reference.objects import Deprecation, Location, ParameterKind


def read(folder, files, **more):
    return api_of("pypi", folder, {name: dedent(text) for name, text in files.items()}, **more)


FIELDS = """
import typing
from dataclasses import KW_ONLY, InitVar, dataclass, field
from typing import Annotated, ClassVar, NamedTuple

import attr
import attrs
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

@attrs.define
class App:
    _name: str | None = attrs.field(default=None, alias="title")
    _help: str = "none"
    tags: list = attrs.field(factory=list, kw_only=True)
    size: int = attrs.field(kw_only=True)
    depth: int = attrs.field()
    _cache: dict = attrs.field(init=False)

    @depth.default
    def _depth(self): return 1

@attr.s
class Old:
    _host = attr.ib()
    port = attr.ib(default=attr.Factory(int))

@dataclass
class Base:
    _raw: bytes
    seed: InitVar[int] = 1

@dataclass
class Job(Base):
    queue: list = field(default_factory=lambda: ["a"])
    _: KW_ONLY
    tries: int = field(default=3, repr=False)

class Model(BaseModel):
    model_config = ConfigDict(frozen=True)
    kind: ClassVar[str] = "model"
    id: int = Field(..., description="Its number.")
    _secret: str = PrivateAttr("")

class User(Model):
    full_name: Annotated[str, Field(alias="fullName")] = ""
    age: int = Field(18, ge=0)

class Point(NamedTuple):
    x: int
    y: int = 0

class Style(typing.TypedDict):
    color: str
    width: typing.NotRequired[int]
"""


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fields")
    return read(folder, {"tide.py": FIELDS}).by_name(), runpy.run_path(folder / "code/tide.py")


@pytest.mark.parametrize("name", ["App", "Old", "Job", "Model", "User", "Point"])
def test_a_constructor_made_from_fields_is_the_one_that_python_has(fields, name):
    named, running = fields
    real = inspect.signature(running[name]).parameters.values()
    expected = [(one.name, one.kind is one.KEYWORD_ONLY, one.default is not one.empty) for one in real]
    found = named[f"tide.{name}"].parameters
    assert [(one.name, one.kind is ParameterKind.KEYWORD, one.optional) for one in found] == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Job", "class Job(_raw: bytes, seed: int = 1, queue: list = ['a'], *, tries: int = 3)"),
        ("User", "class User(*, id: int, fullName: str = '', age: int = 18)"),
        ("Style", "class Style(*, color: str, width: int = ...)"),
        ("User.age", "age: int = 18"),
    ],
)
def test_a_field_shows_its_default(fields, name, text):
    assert fields[0][f"tide.{name}"].signatures[0].text == text


def test_constants_and_the_attributes_of_instances_resolve(tmp_path):
    files = {
        "tide/_defaults.py": "_BASE = 5\nTIMEOUT = _BASE\nMISSING = object()\nAGENT, PORT = 'tide', 80",
        "tide/__init__.py": """
            from ._defaults import TIMEOUT as _TIMEOUT, MISSING as _MISSING
            class Request:
                args: dict
            class _Globals:
                def get(self, name, default=_MISSING): ...
            request: "Request" = Proxy()
            g = _Globals()
            def connect(timeout=_TIMEOUT): ...
        """,
    }
    tide = pages_of(read(tmp_path, files))
    assert tide.command("connect").syntax == "def connect(timeout = _TIMEOUT)\n# _TIMEOUT = 5"
    assert tide.command("AGENT").syntax == "AGENT = 'tide'"
    assert tide.command("request.args").name == "tide.Request.args"
    assert tide.command("g.get").syntax == "def get(name, default = _MISSING)"


def test_objects_of_another_package_that_it_passes_on_or_inherits(tmp_path):
    files = {
        "tide/__init__.py": "from sand.clients import Client as Client\nfrom sand import codes as codes\nimport salt",
        "tide/apps.py": "import shore.base as base\nfrom salt import helper\nclass App(base.Router): ...",
        "tide/models.py": "from shore.base import Model\nclass A(Model): ...\nclass B(Model): ...\nclass C(Model): ...",
    }
    borrowed = {
        "sand/clients.py": "from reef import Session\nclass Client(Session):\n    'Calls.'\n"
        "    def __init__(self, app): ...",
        "sand/codes.py": "OK = 200",
        "shore/base.py": "class Router:\n    def mount(self, at): ...\nclass Model:\n    def dump(self): ...",
    }
    assert read(tmp_path, files).by_name()["tide.Client"].kind == "import"
    assert ECOSYSTEMS["pypi"].borrowed(tmp_path) == {"sand", "shore"}
    api = read(tmp_path, files, borrowed=borrowed)
    assert ECOSYSTEMS["pypi"].borrowed(tmp_path) == {"sand", "shore", "reef"}
    tide = pages_of(api)
    assert (tide.command("tide.Client").syntax, tide.command("tide.Client").summary) == ("class Client(app)", "Calls.")
    assert api.by_name()["tide.Client"].location == Location("sand/clients.py", 2, 4, "borrowed/sand/clients.py")
    assert (tide.command("App.mount").name, tide.command("codes.OK").syntax) == ("tide.apps.App.mount", "OK = 200")
    assert [name for name in tide.names if name.endswith(".dump")] == [tide.command("B.dump").name]


LAZY = {
    "tide/_reel.py": "class Reel:\n    'Holds the line.'\n    def wind(self, turns: int) -> None: ...",
    "tide/flight.py": "def launch(height: int = 10) -> None:\n    'Send the kite up.'",
}


@pytest.mark.parametrize(
    "table",
    [
        '_WHERE = {"Reel": "._reel", "launch": ".flight"}\n__all__ = ["Reel", "launch"]',
        '_WHERE = {"Reel": ("tide._reel", "Reel"), "launch": "tide.flight:launch"}',
        '_WHERE = {"_reel": ["Reel"], "tide.flight": ["launch"]}',
        '__all__ = ["Reel", "launch"]',
    ],
)
def test_names_that_a_module_gives_when_asked(tmp_path, table):
    tide = pages_of(read(tmp_path, LAZY | {"tide/__init__.py": f"{table}\ndef __getattr__(name): ..."}))
    assert tide.command("tide.Reel").summary == "Holds the line."
    assert tide.command("Reel.wind").syntax == "def wind(turns: int) -> None"
    assert tide.command("tide.launch").syntax == "def launch(height: int = 10) -> None"
    assert tide.notes == ""


def test_a_lazy_name_with_two_definitions_is_not_guessed(tmp_path):
    files = {"tide/__init__.py": "__all__ = ['launch']\ndef __getattr__(name): ...", "tide/_b.py": "def launch(): ..."}
    tide = pages_of(read(tmp_path, LAZY | files))
    assert tide.notes.startswith("1 names without a signature") and tide.notes.endswith("tide.launch")


NEWER = '''
lazy import json
type Pair[T] = tuple[T, T]

class Bag[
    T: (int, list[str]) = int,  # or [none
](Base):
    """Holds things of one kind."""

    def put[U](self, thing: T) -> None:
        """Add one thing."""
        print(f"{thing["name"]:{"x"}} {
            thing}" "more", t"{thing}")
        try: ...
        except KeyError, ValueError: ...
        return [*part for part in thing]

def pack(count: int = 2) -> None:
    """Fold some kites away."""
'''


def test_syntax_that_is_newer_than_this_python(tmp_path):
    api = read(tmp_path, {"tide/__init__.py": "from ._bag import Bag, Pair, pack", "tide/_bag.py": NEWER})
    tide = pages_of(api)
    assert (tide.command("Bag").summary, tide.notes) == ("Holds things of one kind.", "")
    assert tide.command("Bag.put").syntax == "def put(thing: T) -> None"
    assert tide.command("Pair").syntax == "Pair = tuple[T, T]"
    assert api.by_name()["tide.pack"].location == Location("tide/_bag.py", 18, 19, "code/tide/_bag.py")


DEPRECATED = '''
import warnings

class Pool:
    @property
    @deprecated("Use the `size` property instead.")
    def length(self): ...

    def fetch(self):
        message = "Deprecated since 2.1: use Pool.get() now."
        warnings.warn(message, DeprecationWarning)

    def get(self, key, proxies=None, strict=False, raw=False):
        """Gets.

        .. deprecated:: 2.0
            The ``raw`` parameter does nothing.
        """
        if proxies is not None:
            warnings.warn("Use 'proxy' instead.", DeprecationWarning)
        if isinstance(key, int):
            warnings.warn("Numbers are deprecated.", DeprecationWarning)
        if strict:
            warnings.warn("This is slow.")

def __getattr__(name):
    if name == "OldPool":
        warnings.warn("Renamed to 'Pool'.", DeprecationWarning)
        return Pool
'''


def test_deprecations_with_what_to_use(tmp_path):
    named = read(tmp_path, {"tide.py": DEPRECATED}).by_name()
    assert {name: found.deprecation for name, found in named.items() if found.deprecation and "Pool." not in name} == {
        "tide.OldPool": Deprecation("", "Renamed to 'Pool'.", "Pool")
    }
    assert named["tide.Pool.length"].deprecation.replacement == "size"
    assert named["tide.Pool.fetch"].deprecation == Deprecation(
        "2.1", "Deprecated since 2.1: use Pool.get() now.", "Pool.get"
    )
    get = named["tide.Pool.get"]
    noted = {
        one.name: (one.deprecation.since, one.deprecation.replacement) for one in get.parameters if one.deprecation
    }
    assert (get.deprecation, noted) == (None, {"proxies": ("", "proxy"), "raw": ("2.0", "")})


@pytest.mark.parametrize(
    ("version", "old_names", "is_legacy"),
    [("2.0", "Model Field", True), ("1.5", "Model Field", False), ("2.0", "Charge Refund", False)],
)
def test_a_copy_for_old_callers_is_marked(tmp_path, version, old_names, is_legacy):
    files = {
        "tide-1.dist-info/METADATA": f"Name: tide\nVersion: {version}",
        "tide/__init__.py": "class Model: ...\nclass Field: ...",
        "tide/v1/__init__.py": "\n".join(f"class {name}:\n    size = 1" for name in old_names.split()),
    }
    api = read(tmp_path, files)
    assert {found.is_legacy for found in api.with_members() if ".v1" in found.name} == {is_legacy}
    assert not api.by_name()["tide.Model"].is_legacy
    assert ("legacy" in pages_of(api).pages["api-reference/tide.v1"].tags) == is_legacy


def test_plain_modules_are_read_and_never_run(tmp_path):
    files = {
        "tide.py": f"""
            open({str(tmp_path / "ran")!r}, "w")
            __all__ = ["path"]
            if name == 'nt':
                import winpath as path
            elif name:
                import unixpath as path
            else:
                import otherpath as path
        """,
        **{f"{system}path.py": "def join(a): ..." for system in ("win", "unix", "other")},
    }
    (tmp_path / "code").mkdir()
    (tmp_path / "code/latin.py").write_bytes(b"\xef\xbb\xbf# Andr\xe9\r\ndef greet(): ...\r\n")
    named = read(tmp_path, files).by_name()
    assert (named["tide.path.join"].name, named["latin.greet"].location.line) == ("unixpath.join", 2)
    assert "tide" not in sys.modules and not (tmp_path / "ran").exists()


def test_the_model_is_read_from_the_code_once(tmp_path):
    api = read(tmp_path, {"tide.py": "def surf(): ..."})
    (tmp_path / "code/tide.py").write_text("def dive(): ...")
    assert ECOSYSTEMS["pypi"].api("tide", tmp_path) == api
    (stored,) = tmp_path.glob("api-*.json")
    stored.write_bytes(stored.read_bytes()[:30])
    assert "tide.dive" in ECOSYSTEMS["pypi"].api("tide", tmp_path).by_name()

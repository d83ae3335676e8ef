"""The indexes that the user's uv, Poetry and pip are set up with."""

import ast
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name
from pypi_simple import PYPI_SIMPLE_ENDPOINT

from redisnav.ecosystems.origin import PrivateIndex
from redisnav.ecosystems.programs import run_tool, without_credentials
from redisnav.ecosystems.project import find_project
from redisnav.ecosystems.project_files import ProjectFiles, strings, table, tables
from redisnav.ecosystems.python.manifests import PYPROJECT, requirement_lines, requirements_files
from redisnav.errors import InvalidInput
from redisnav.text.files import folder_and_parents


@dataclass(frozen=True)
class Index:
    url: str
    """Without credentials."""
    credentials: tuple[str, str] | None = field(default=None, repr=False)
    name: str = ""
    is_default: bool = False
    """It takes the place of the public index."""
    is_explicit: bool = False
    """It is only for the packages that the project assigns to it."""
    is_final: bool = True
    """If it has a name, no other index is asked for it. Of the tools, only pip goes on."""


@dataclass(frozen=True)
class IndexSetup:
    indexes: list[Index]
    """In the order in which they are asked."""
    certificates: str | None
    client_certificate: str | None

    def only_public(self, package: str) -> "IndexSetup":
        """Refuses if any other index would be asked, since the public package of that name may be a stranger's."""
        public = _index(PYPI_SIMPLE_ENDPOINT)
        if any(index.url != public.url for index in self.indexes):
            raise PrivateIndex(f"pypi:{package}")
        return IndexSetup([public], self.certificates, None)


def index_setup(package: str, folder: Path, pip: dict[str, str] | None = None) -> IndexSetup:
    """The set-up that the tools would use for this package when run in `folder`."""
    files, pip = ProjectFiles(), pip_options() if pip is None else pip
    projects = [files.data(parent / PYPROJECT) for parent in folder_and_parents(folder)]
    known = [*_of_uv(folder, files), *_of_poetry(projects), *_of_requirements(folder, files), *_of_pip(pip)]
    for file, cause in files.failed.items():
        raise InvalidInput(f"{file}, which may name a package index: {cause}.")
    if assigned := _assigned_index(package, projects):
        if not (indexes := [index for index in known if index.name == assigned][:1]):
            raise InvalidInput(f"The project takes {package} from the index {assigned!r}, which is not set up.")
    else:
        general = [index for index in known if not index.is_explicit]
        default = next((index for index in general if index.is_default), _index(PYPI_SIMPLE_ENDPOINT))
        indexes = [*(index for index in general if not index.is_default), default]
    return IndexSetup(indexes, pip.get("cert"), pip.get("client-cert"))


def _index(url: Any, name: Any = "", variable: str = "", **options: bool) -> Index:
    """`variable` starts the names of the environment variables with its credentials."""
    address = str(url) if "://" in str(url) else Path(str(url)).expanduser().resolve().as_uri()
    try:
        parts = urlsplit(address)
    except ValueError:
        raise InvalidInput("The address of a package index in the set-up of uv, Poetry or pip is not valid.") from None
    prefix = variable + re.sub(r"\W", "_", str(name)).upper()
    user = os.environ.get(f"{prefix}_USERNAME", "") if name else ""
    password = os.environ.get(f"{prefix}_PASSWORD", "") if name else ""
    credentials = (user or unquote(parts.username or ""), password or unquote(parts.password or ""))
    public = without_credentials(parts._replace(query="", fragment="").geturl()).rstrip("/")
    return Index(public, credentials if any(credentials) else None, str(name), **options)


def _of_uv(folder: Path, files: ProjectFiles) -> Iterator[Index]:
    """uv has no command that prints its settings, so its variables and files are read."""
    for variable in ("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        for value in os.environ.get(variable, "").split():
            name, url = value.split("=", 1) if re.match(r"[\w.-]+=", value) else ("", value)
            yield _index(url, name, "UV_INDEX_", is_default=variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"))
    for settings in _uv_settings(folder, files):
        for index in tables(settings.get("index")):
            options = {"is_default": bool(index.get("default")), "is_explicit": bool(index.get("explicit"))}
            yield _index(index.get("url"), index.get("name", ""), "UV_INDEX_", **options)
        for older in (settings, table(settings, "pip")):
            yield from map(_index, strings(older.get("extra-index-url")))
            if "index-url" in older:
                yield _index(older["index-url"], is_default=True)


def _uv_settings(folder: Path, files: ProjectFiles) -> Iterator[dict[str, Any]]:
    if named := os.environ.get("UV_CONFIG_FILE"):
        yield files.data(Path(named))
        return
    for parent in folder_and_parents(folder):
        yield files.data(parent / "uv.toml") or table(files.data(parent / PYPROJECT), "tool", "uv")
    for folders in (os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "/etc"):
        yield files.data(Path(folders, "uv", "uv.toml"))


def _of_poetry(projects: list[dict[str, Any]]) -> Iterator[Index]:
    for source in (source for data in projects for source in tables(table(data, "tool", "poetry").get("source"))):
        url, is_explicit = source.get("url", PYPI_SIMPLE_ENDPOINT), source.get("priority") == "explicit"
        yield _index(url, source.get("name", ""), "POETRY_HTTP_BASIC_", is_explicit=is_explicit, is_final=False)


def _of_requirements(folder: Path, files: ProjectFiles) -> Iterator[Index]:
    for file in requirements_files(find_project(folder, "pypi") or folder):
        for line in requirement_lines(file, files):
            if option := re.match(r"(-i|--index-url|--extra-index-url)[ =]+(\S+)", line):
                url = re.sub(r"\$\{(\w+)\}", lambda name: os.environ.get(name[1], name[0]), option[2])
                yield _index(url, is_default="extra" not in option[1], is_final=False)


def _of_pip(options: dict[str, str]) -> Iterator[Index]:
    yield from (_index(url, is_final=False) for url in options.get("extra-index-url", "").split())
    if url := options.get("index-url"):
        yield _index(url, is_default=True)


def pip_options() -> dict[str, str]:
    """What holds for `pip install`. Without pip, only its variables count."""
    listed: dict[str, str] = {}
    if pip := next(filter(shutil.which, ("pip", "pip3")), None):
        for setting in re.finditer(r"(?m)^([^=\s]+)=(['\"].*['\"])$", run_tool([pip, "config", "list"]).stdout):
            listed[setting[1]] = ast.literal_eval(setting[2])
    options = {}
    for name in ("index-url", "extra-index-url", "cert", "client-cert"):
        variable = os.environ.get(f"PIP_{name.replace('-', '_').upper()}")
        if value := variable or listed.get(f"install.{name}") or listed.get(f"global.{name}"):
            options[name] = value
    return options


def _assigned_index(package: str, projects: list[dict[str, Any]]) -> str:
    for data in projects:
        poetry = table(data, "tool", "poetry")
        groups = [table(group, "dependencies") for group in (poetry, *table(poetry, "group").values())]
        for key, assignments in (("index", table(data, "tool", "uv", "sources")), *(("source", one) for one in groups)):
            for name, choices in assignments.items():
                for choice in tables(choices) if canonicalize_name(name) == package else ():
                    if key in choice:
                        return str(choice[key])
    return ""

"""The indexes that the user's tools and the project's files name."""

import configparser
import netrc
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from packaging.utils import canonicalize_name
from pypi_simple import PYPI_SIMPLE_ENDPOINT

from redisnav.ecosystems.index import Index, basic, index_at
from redisnav.ecosystems.project_files import ProjectFiles, strings, table, tables, users_data
from redisnav.ecosystems.python.manifests import PYPROJECT
from redisnav.ecosystems.python.requirements import index_options, requirements_files
from redisnav.errors import InvalidInput

PUBLIC_INDEX = PYPI_SIMPLE_ENDPOINT.rstrip("/")
_MACHINES_PIP_FILES = ("/etc/pip.conf", "/Library/Application Support/pip/pip.conf")

Role = Literal["first", "extra", "links", "default", "supplemental", "explicit"]
"""The order in which they are asked. Only one `default` is, and an `explicit` one only for its own packages."""
_ORDER: tuple[Role, ...] = ("first", "extra", "links", "default", "supplemental")
_ROLE_OF_OPTION: dict[str, Role] = {"--extra-index-url": "extra", "-f": "links", "--find-links": "links"}
_ROLE_OF_PRIORITY: dict[str, Role] = {
    "explicit": "explicit",
    "supplemental": "supplemental",
    "secondary": "supplemental",
}


@dataclass(frozen=True)
class _Named:
    address: str
    role: Role
    name: str = ""
    authorization: str = ""
    """What the user's tools keep under its name."""
    file: Path | None = None
    """The project's file that names it. None if the user's own settings do."""


def indexes(package: str, folder: Path, files: ProjectFiles) -> list[Index]:
    """Those to ask for this package, in order, and then the others that are set up."""
    pip = _pip_options()
    projects = files.reach.upwards_from(folder)
    variables = list(_of_uv_variables())
    settings = [*_of_uv(_users_uv_settings(), None), *_of_pip(pip), _Named(PUBLIC_INDEX, "default")]
    named = [*variables, *(one for project in projects for one in _of_project(project, files)), *settings]
    if assigned := _assigned_index(package, projects, files):
        asked = [one for one in named if one.name == assigned][:1]
        if not asked:
            raise InvalidInput(f"The project takes {package} from the index {assigned!r}, which is not set up.")
    else:
        default = next(one for one in named if one.role == "default")
        general = (one for one in named if one.role not in ("default", "explicit") or one is default)
        asked = sorted(general, key=lambda one: _ORDER.index(one.role))
    known = [_index(one, pip, [], files) for one in (*variables, *settings)]
    others = (replace(_index(one, pip, known, files), is_asked=False) for one in named if one not in asked)
    return [*(_index(one, pip, known, files) for one in asked), *others]


def _index(named: _Named, pip: dict[str, str], users: list[Index], files: ProjectFiles) -> Index:
    secret = f"your password for {named.name}" if named.authorization else ""
    if named.file:
        index = files.reach.index_named_in(named.file, named.address, users, secret)
    else:
        index = index_at(named.address)
    if not index.is_strangers:
        authorization = named.authorization or index.authorization or _from_netrc(index.url)
        client_certificate = tuple(filter(None, [pip.get("client-cert")]))
        index = replace(index, authorization=authorization, client_certificate=client_certificate)
    return replace(
        index,
        is_public=index.url == PUBLIC_INDEX,
        is_final=named.role in ("first", "default", "explicit"),
        is_flat=named.role == "links",
        certificates=pip.get("cert", ""),
    )


def _of_project(folder: Path, files: ProjectFiles) -> Iterator[_Named]:
    manifest = folder / PYPROJECT
    data = files.data(manifest)
    yield from _of_uv(files.data(folder / "uv.toml"), folder / "uv.toml")
    yield from _of_uv(table(data, "tool", "uv"), manifest)
    for source in tables(table(data, "tool", "poetry").get("source")):
        name = str(source.get("name", ""))
        role = _ROLE_OF_PRIORITY.get(str(source.get("priority")), "extra")
        yield _Named(str(source.get("url", PUBLIC_INDEX)), role, name, _poetry_credential(name), manifest)
    for source in tables(table(data, "tool", "pdm").get("source")):
        yield _Named(str(source.get("url")), _role_in_pdm(source), str(source.get("name", "")), file=manifest)
    for place, source in enumerate(tables(files.data(folder / "Pipfile").get("source"))):
        role = "explicit" if place else "default"
        yield _Named(str(source.get("url")), role, str(source.get("name", "")), file=folder / "Pipfile")
    for listed in requirements_files(folder):
        for option, address, file in index_options(listed, files):
            yield _Named(address, _ROLE_OF_OPTION.get(option, "default"), file=file)


def _of_uv(settings: dict[str, Any], file: Path | None) -> Iterator[_Named]:
    for index in tables(settings.get("index")):
        name = str(index.get("name", ""))
        yield _Named(str(index.get("url")), _role_in_uv(index), name, _from_variables("UV_INDEX", name), file)
    roles: dict[str, Role] = {"extra-index-url": "first", "index-url": "default", "find-links": "links"}
    for older in (settings, table(settings, "pip")):
        for key, role in roles.items():
            yield from (_Named(address, role, file=file) for address in strings(older.get(key)))


def _role_in_uv(index: dict[str, Any]) -> Role:
    if index.get("format") == "flat":
        return "links"
    if index.get("default"):
        return "default"
    return "explicit" if index.get("explicit") else "first"


def _role_in_pdm(source: dict[str, Any]) -> Role:
    if source.get("type") == "find_links":
        return "links"
    return "default" if source.get("name") == "pypi" else "extra"


def _of_uv_variables() -> Iterator[_Named]:
    for variable in ("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        for value in os.environ.get(variable, "").split():
            name, address = value.split("=", 1) if re.match(r"[\w.-]+=", value) else ("", value)
            role: Role = "default" if variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL") else "first"
            yield _Named(address, role, name, _from_variables("UV_INDEX", name))


def _users_uv_settings() -> dict[str, Any]:
    if named := os.environ.get("UV_CONFIG_FILE"):
        return users_data(Path(named))
    return users_data(_config_home() / "uv/uv.toml") or users_data(Path("/etc/uv/uv.toml"))


def _of_pip(options: dict[str, str]) -> Iterator[_Named]:
    roles: dict[str, Role] = {"extra-index-url": "extra", "find-links": "links", "index-url": "default"}
    for key, role in roles.items():
        yield from (_Named(address, role) for address in options.get(key, "").split())


def _pip_options() -> dict[str, str]:
    """What holds for `pip install`, from its files and variables."""
    system = [Path(folder, "pip/pip.conf") for folder in os.environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":")]
    users: list[str | Path] = [
        "~/.pip/pip.conf",
        "~/Library/Application Support/pip/pip.conf",
        _config_home() / "pip/pip.conf",
    ]
    named = os.environ.get("PIP_CONFIG_FILE", "")
    places: list[str | Path] = [] if named == os.devnull else [*system, *_MACHINES_PIP_FILES, *users, named]
    config = configparser.RawConfigParser(strict=False)
    try:
        config.read([Path(place).expanduser() for place in places], encoding="utf-8-sig")
    except (configparser.Error, UnicodeError):
        raise InvalidInput("A pip.conf cannot be read. `pip config debug` says which.") from None
    options: dict[str, str] = {}
    for section in filter(config.has_section, ("global", "install")):
        options |= {key.replace("_", "-"): value for key, value in config.items(section)}
    for key in ("index-url", "extra-index-url", "find-links", "cert", "client-cert"):
        if value := os.environ.get(f"PIP_{key.replace('-', '_').upper()}"):
            options[key] = value
    return options


def _assigned_index(package: str, projects: list[Path], files: ProjectFiles) -> str:
    for folder in projects:
        data = files.data(folder / PYPROJECT)
        poetry = table(data, "tool", "poetry")
        groups = [table(group, "dependencies") for group in (poetry, *table(poetry, "group").values())]
        groups += [table(data, "tool", "uv", "sources"), *map(table, files.data(folder / "Pipfile").values())]
        for group in groups:
            by_name = {str(canonicalize_name(name)): choices for name, choices in group.items()}
            for choice in tables(by_name.get(package)):
                if assigned := choice.get("index") or choice.get("source"):
                    return str(assigned)
    return ""


def _poetry_credential(name: str) -> str:
    folders = (
        os.environ.get("POETRY_CONFIG_DIR"),
        _config_home() / "pypoetry",
        "~/Library/Application Support/pypoetry",
    )
    stored = (table(users_data(Path(one, "auth.toml").expanduser()), "http-basic", name) for one in folders if one)
    entry = next(filter(None, stored), {})
    from_file = basic(str(entry.get("username", "")), str(entry.get("password", "")))
    return _from_variables("POETRY_HTTP_BASIC", name) or from_file


def _from_variables(prefix: str, name: str) -> str:
    start = prefix + "_" + re.sub(r"\W", "_", name).upper()
    return basic(os.environ.get(f"{start}_USERNAME", ""), os.environ.get(f"{start}_PASSWORD", ""))


def _from_netrc(url: str) -> str:
    with suppress(OSError, netrc.NetrcParseError):
        if entry := netrc.netrc(os.environ.get("NETRC")).hosts.get(urlsplit(url).hostname or ""):
            return basic(entry[0], entry[2])
    return ""


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")

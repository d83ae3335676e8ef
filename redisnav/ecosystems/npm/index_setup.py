"""The registries that the user's npm, pnpm, Yarn and Bun are set up with, and those that the project names."""

import base64
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from packageurl.contrib.purl2url import get_download_url

from redisnav.ecosystems.index import Index, basic, expanded, index_at, variables_in
from redisnav.ecosystems.project_files import ProjectFiles, table, users_data, users_text

PUBLIC_INDEX = str(get_download_url("pkg:npm/name@1")).partition("/name/")[0]
_CREDENTIALS = ("_authToken", "_auth", "username", "_password")


class _Setting(NamedTuple):
    value: str
    file: Path | None = None
    """The project's file that has it. None if the user's own settings do."""


_Settings = dict[str, _Setting]
"""By the names that .npmrc gives them."""


def indexes(package: str, folder: Path, files: ProjectFiles) -> list[Index]:
    """The one to ask for this package, and then the others that are set up."""
    variables = _of_variables()
    users = {"registry": _Setting(PUBLIC_INDEX)} | _of_user() | variables
    settings = dict(users)
    for project in reversed(files.reach.upwards_from(folder)):
        settings |= _of_project(project, files)
    settings |= variables
    addresses = [one.value for key, one in users.items() if key.endswith("registry")]
    addresses += (f"https:{key.rpartition(':')[0]}" for key in users if key.endswith(_CREDENTIALS) and "//" in key)
    known = [_index(_Setting(address), users, [], files) for address in (*addresses, PUBLIC_INDEX)]
    asked = settings.get(f"{package.partition('/')[0]}:registry") or settings["registry"]
    others = (_index(one, settings, known, files) for key, one in settings.items() if key.endswith("registry"))
    return [_index(asked, settings, known, files), *(replace(one, is_asked=False) for one in (*others, *known))]


def _index(named: _Setting, settings: _Settings, users: list[Index], files: ProjectFiles) -> Index:
    """npm keeps a credential under its registry's address, so it can go to no other."""
    address = named.value
    credential = _credential(index_at(address).url, settings)
    projects = [one for one in credential.values() if one.file]
    secret = ", ".join(variable for one in projects for variable in variables_in(one.value))
    if file := named.file or next((one.file for one in projects), None):
        index = files.reach.index_named_in(file, address, users, secret)
    else:
        index = index_at(address)
    if not (index.is_strangers and secret):
        credential = _credential(index.url, settings)
        index = replace(index, authorization=_header(credential) or index.authorization)
    cafile = settings.get("cafile")
    if cafile and not cafile.file:
        index = replace(index, certificates=cafile.value)
    if index.url == PUBLIC_INDEX:
        return replace(index, is_public=True, is_strangers=False)
    return index


def _credential(url: str, settings: _Settings) -> _Settings:
    """That of the longest start of the address that has one."""
    place = url.partition(":")[2]
    while len(place) > len("//"):
        found = {}
        for name in _CREDENTIALS:
            if setting := settings.get(f"{place}/:{name}") or settings.get(f"{place}:{name}"):
                found[name] = setting
        if found:
            return found
        place = place.rpartition("/")[0]
    return {}


def _header(credential: _Settings) -> str:
    values = {name: expanded(one.value) for name, one in credential.items()}
    if values.get("_authToken"):
        return f"Bearer {values['_authToken']}"
    if values.get("_auth"):
        return f"Basic {values['_auth']}"
    with suppress(ValueError):
        return basic(values.get("username", ""), base64.b64decode(values.get("_password", "")).decode())
    return ""


def _of_variables() -> _Settings:
    found = {}
    for name, value in os.environ.items():
        if value and name.lower().startswith("npm_config_"):
            key = name[len("npm_config_") :]
            found[key if key.startswith("//") else key.lower()] = _Setting(value)
    return found


def _of_user() -> _Settings:
    npmrc = Path(_of_variables().get("userconfig", _Setting("~/.npmrc")).value).expanduser()
    pairs = [
        *_of_bun(users_data(Path("~/.bunfig.toml").expanduser())),
        *_of_yarn(users_data(Path("~/.yarnrc.yml").expanduser())),
        *_of_npmrc(users_text(npmrc)),
    ]
    return {expanded(key): _Setting(expanded(value)) for key, value in pairs}


def _of_project(folder: Path, files: ProjectFiles) -> _Settings:
    bunfig, yarnrc, npmrc = folder / "bunfig.toml", folder / ".yarnrc.yml", folder / ".npmrc"
    return {
        **{key: _Setting(value, npmrc) for key, value in _of_npmrc(files.text(npmrc))},
        **{key: _Setting(value, yarnrc) for key, value in _of_yarn(files.data(yarnrc))},
        **{key: _Setting(value, bunfig) for key, value in _of_bun(files.data(bunfig))},
    }


def _of_npmrc(text: str) -> Iterator[tuple[str, str]]:
    for key, value in re.findall(r"(?m)^[ \t]*([^\s;#=]+)[ \t]*=[ \t]*(.*\S)", text):
        yield key, value.strip("\"'")


def _of_yarn(settings: dict[str, Any]) -> Iterator[tuple[str, str]]:
    scopes = {f"@{scope}:registry": table(values) for scope, values in table(settings, "npmScopes").items()}
    for key, values in {"registry": settings, **scopes}.items():
        yield from _registry(key, values.get("npmRegistryServer"), values.get("npmAuthToken"))
    for address, values in table(settings, "npmRegistries").items():
        yield from _token(address, table(values).get("npmAuthToken"))


def _of_bun(settings: dict[str, Any]) -> Iterator[tuple[str, str]]:
    install = table(settings, "install")
    scopes = {f"@{scope.lstrip('@')}:registry": value for scope, value in table(install, "scopes").items()}
    for key, value in {"registry": install.get("registry"), **scopes}.items():
        token = re.sub(r"^\$(\w+)$", r"${\1}", str(table(value).get("token", "")))
        yield from _registry(key, table(value).get("url", value), token)


def _registry(key: str, address: Any, token: Any) -> Iterator[tuple[str, str]]:
    if isinstance(address, str):
        yield key, address
        yield from _token(address, token)


def _token(address: str, token: Any) -> Iterator[tuple[str, str]]:
    if token:
        yield f"//{address.rpartition('//')[2].rstrip('/')}/:_authToken", str(token)

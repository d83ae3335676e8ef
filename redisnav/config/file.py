"""Finding redisnav.toml, and deciding which of its settings apply."""

import copy
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from redisnav.config import trust
from redisnav.errors import InvalidInput
from redisnav.text.files import folder_and_parents, parse_toml, read_text

FILE_NAME = "redisnav.toml"
ORIGIN_KEYS = (
    *("origin", "base_url", "format", "include", "exclude"),
    *("drafts", "archived", "ref", "subfolder", "owner_only"),
)


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    settings: dict[str, Any]
    origins: dict[str, dict[str, Any]]
    """For each `[sources.NAME]` that has an `origin`, the keys that say what to index."""

    @classmethod
    def read(cls, path: Path) -> "ConfigFile":
        try:
            settings = parse_toml(read_text(path))
            if "project" in settings:
                raise InvalidInput("`project` says where to find this file, so only a variable or a flag can set it")
        except InvalidInput as error:
            raise InvalidInput(f"{path}: {error}") from None
        origins = {}
        for name, table in list(_table(settings, "sources").items()):
            if isinstance(table, dict) and "origin" in table:
                origins[name] = {key: table.pop(key) for key in ORIGIN_KEYS if key in table}
                if not table:
                    del settings["sources"][name]
        if origins and not settings["sources"]:
            del settings["sources"]
        return cls(path.absolute().parent.resolve() / path.name, settings, origins)

    @property
    def checked_sources(self) -> list[str]:
        """The sources that it puts under a live check."""
        sources = _table(self.settings, "sources")
        return [name for name in sources if "checker" in _table(sources, name)]

    @property
    def closes_pages(self) -> bool:
        return bool(self.settings.get("rules") or self.checked_sources)


@dataclass(frozen=True)
class Config:
    """What the files give to `Settings`."""

    values: dict[str, Any] = field(default_factory=dict)
    rules_file: Path | None = None
    """The file that decides `rules`, whether it has any or not."""
    project_file: Path | None = None
    """The file whose origins count. With the setting `project`, it may have none yet, or not exist."""
    untrusted: ConfigFile | None = None
    """The nearest file, if its settings were left out."""
    untrusted_above: tuple[ConfigFile, ...] = ()
    """The files further up that close pages, and are not trusted."""
    is_named: bool = False
    """REDISNAV_CONFIG names the project's file, which makes it the user's own."""

    @property
    def untrusted_files(self) -> list[ConfigFile]:
        return [file for file in (self.untrusted, *self.untrusted_above) if file]


def find_config(project: str | os.PathLike[str] | None = None) -> Config:
    """Read the file that REDISNAV_CONFIG names, and that of the project or of the nearest folder that has one.

    The settings of the second need trust. Files further up add only what closes pages, so rules hold in any subfolder.
    """
    named = ConfigFile.read(Path(name)) if (name := os.environ.get("REDISNAV_CONFIG")) else None
    folder = _project_folder(project or os.environ.get("REDISNAV_PROJECT"))
    nearest = folder / FILE_NAME if folder else nearest_file(Path.cwd())
    config = _with_nearest_file(named, nearest, folder)
    for file in closing_files(folder or Path.cwd()):
        if named and file.path == named.path:
            continue
        if file.path != nearest or config.is_named:
            config = _with_rules_of(file, config)
    return config


def nearest_file(folder: Path) -> Path | None:
    return next((one / FILE_NAME for one in folder_and_parents(folder) if (one / FILE_NAME).is_file()), None)


def closing_files(folder: Path) -> list[ConfigFile]:
    """The files in this folder and above it that close pages. A nested repository does not end the search."""
    paths = (one / FILE_NAME for one in (folder, *folder.parents))
    files = (ConfigFile.read(path) for path in paths if os.access(path, os.F_OK) and path.is_file())
    return [file for file in files if file.closes_pages]


def _with_nearest_file(named: ConfigFile | None, path: Path | None, folder: Path | None) -> Config:
    own = Config(named.settings, named.path) if named else Config()
    if named and _is_project_file(named, folder):
        return replace(own, project_file=named.path, is_named=True)
    if not path or not path.is_file():
        return replace(own, project_file=path)
    file = ConfigFile.read(path)
    if folder or file.origins:
        return replace(_with_settings_of(file, own), project_file=file.path)
    if named:
        return _with_rules_of(file, own) if file.closes_pages and file.path != named.path else own
    return _with_settings_of(file, own)


def _is_project_file(named: ConfigFile, folder: Path | None) -> bool:
    if not folder:
        return bool(named.origins)
    return named.path.parent == folder and bool(named.origins or named.path.name == FILE_NAME)


def _project_folder(given: str | os.PathLike[str] | None) -> Path | None:
    if given and not Path(given).expanduser().is_dir():
        raise InvalidInput(f"The project {given} is not a folder.")
    return Path(given).expanduser().resolve() if given else None


def _with_settings_of(file: ConfigFile, own: Config) -> Config:
    """Add a found file's settings, if they are trusted, beneath the user's own. The rules of both hold."""
    if not trust.is_trusted(file.path, file.settings):
        return replace(own, untrusted=file if file.settings else None)
    values = _merged(_with_paths_from(file.path.parent, file.settings), own.values)
    return Config(values, own.rules_file if "rules" in own.values else file.path)


def _with_rules_of(file: ConfigFile, own: Config) -> Config:
    """Add only a file's rules and live checks, with the categories that they need."""
    if not trust.is_trusted(file.path, file.settings):
        return replace(own, untrusted_above=(*own.untrusted_above, file))
    closing = {name: file.settings[name] for name in ("rules", "sources", "categories") if file.settings.get(name)}
    return replace(own, values=_merged(closing, own.values), rules_file=own.rules_file or file.path)


def _merged(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    """The upper settings win, but the rules of both hold."""
    values = lower | upper
    if isinstance(lower.get("rules"), list) and isinstance(upper.get("rules"), list):
        values["rules"] = lower["rules"] + upper["rules"]
    for name in ("sources", "categories"):
        if _table(lower, name) and isinstance(upper.get(name), dict):
            values[name] = lower[name] | upper[name]
    return values


def _with_paths_from(folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """Make relative paths start at the file, so that they mean the same in every subfolder."""
    values = copy.deepcopy(settings)
    for table, key in ((values, "home"), (values, "audit_log"), (_table(values, "research"), "instructions")):
        if isinstance(table.get(key), str):
            table[key] = str(folder / table[key])
    return values


def _table(values: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := values.get(key), dict) else {}

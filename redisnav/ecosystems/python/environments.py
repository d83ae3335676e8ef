"""Finding a project's Python environment from files alone, wherever its package manager has put it."""

import base64
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from redisnav import ids
from redisnav.config.file import FILE_NAME
from redisnav.config.trust import default_home
from redisnav.ecosystems.project_files import ProjectFiles, users_text
from redisnav.ecosystems.python.manifests import conda_manifest, own_name
from redisnav.ecosystems.stamps import stamp_of
from redisnav.ecosystems.versions import numbers
from redisnav.errors import InvalidInput

_IN_PROJECT = (".venv", "venv", "env", ".env", ".conda", ".pixi/envs/default")
_POETRY_FOLDERS = ("~/.cache/pypoetry", "~/Library/Caches/pypoetry", "~/AppData/Local/pypoetry/Cache")
_PDM_STORES = ("~/.local/share/pdm/venvs", "~/Library/Application Support/pdm/venvs")
_OTHER_STORES = ("~/.virtualenvs", "~/.local/share/virtualenvs", "~/.pyenv/versions", *_PDM_STORES)
_VERSION = re.compile(r"\d+\.\d+(\.\d+)?")


@dataclass(frozen=True)
class Environment:
    folder: Path
    site_packages: Path
    python_version: str

    @property
    def standard_library(self) -> Path | None:
        """Only a Python installation is followed, since a clone may have brought the environment."""
        short = ".".join(self.python_version.split(".")[:2])
        home = Path(_settings(self.folder).get("home", self.folder))
        programs = (self.folder / "bin/python", home / f"python{short}")
        prefixes = [*(Path(os.path.realpath(program)).parent.parent for program in programs), home.parent]
        libraries = [
            *(prefix / lib / f"python{short}" for prefix in prefixes for lib in ("lib", "lib64")),
            home / "Lib",
        ]
        marks = ("os.py", "encodings/__init__.py", "importlib/__init__.py")
        for library in libraries:
            if library.resolve().name == library.name and all((library / mark).is_file() for mark in marks):
                return library.resolve()
        return None


def find_environment(folder: Path, files: ProjectFiles) -> Environment | None:
    """The one in the project or above it, or else the one that Poetry, Pipenv, PDM or conda keeps for it."""
    managed = list(_kept_by_tools(folder, files))
    for store in (*managed, *_stores()):
        files.reach.add_users_own(store)
    named = []
    if python := files.text(folder / ".pdm-python").strip():
        named.append((folder / python).parent.parent)
    if for_uv := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        named.append(folder / for_uv)
        if Path(for_uv).is_absolute():
            files.reach.add_users_own(Path(for_uv))
    usual = [folder / name for name in _IN_PROJECT]
    above = [one / ".venv" for one in files.reach.upwards_from(folder)[1:]]
    for candidate in (*named, *usual, *managed, *above):
        if environment := _environment_at(candidate, files):
            return environment
    return None


def active_environment(files: ProjectFiles) -> Environment | None:
    """The one that the shell has activated, or else the last that it had: an editor starts servers without it."""
    named = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX") or users_text(_note_of(files.reach.root))
    if not named:
        return None
    files.reach.add_users_own(Path(named))
    return _environment_at(Path(named), files)


def other_environments(folder: Path, files: ProjectFiles) -> Iterator[Environment]:
    """Those of any name in the project or above it in its repository. They may be for something else."""
    for parent in files.reach.upwards_from(folder):
        for child in sorted(parent.iterdir()):
            is_environment = stamp_of(child / "pyvenv.cfg") or stamp_of(child / "conda-meta")
            if is_environment and (environment := _environment_at(child, files)):
                yield environment


def remember(environment: Environment, files: ProjectFiles) -> None:
    note = _note_of(files.reach.root)
    with suppress(OSError):
        if (files.reach.root / FILE_NAME).exists() and users_text(note) != str(environment.folder):
            note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            note.write_text(str(environment.folder), encoding="utf-8")


def python_markers(folder: Path, environment: Environment | None, files: ProjectFiles) -> dict[str, str]:
    """The markers that tell the project's Python. Empty if nothing does."""
    named = environment.python_version if environment else files.text(folder / ".python-version")
    if not (version := _VERSION.search(named)):
        return {}
    major, minor, *patch = version[0].split(".")
    return {"python_version": f"{major}.{minor}", "python_full_version": ".".join([major, minor, *(patch or ["0"])])}


def _environment_at(candidate: Path, files: ProjectFiles) -> Environment | None:
    files.watch(candidate / "pyvenv.cfg")
    found = [*candidate.glob("lib/python*/site-packages"), *candidate.glob("Lib/site-packages")]
    if not found:
        return None
    stated = _stated_version(candidate)
    # One that was made again with another Python still has the former's folder.
    current = next((one for one in found if numbers(one.parent.name) == numbers(stated)[:2]), max(found))
    try:
        site_packages = files.reach.follow(current)
    except InvalidInput as refusal:
        files.reach.refused.append(str(refusal))
        return None
    files.watch(current)
    return Environment(candidate, site_packages, stated or _version_in(current.parent.name))


def _stated_version(environment: Path) -> str:
    settings = _settings(environment)
    from_conda = " ".join(file.name for file in environment.glob("conda-meta/python-[0-9]*.json"))
    return _version_in(settings.get("version") or settings.get("version_info") or from_conda)


def _version_in(text: str) -> str:
    version = _VERSION.search(text)
    return version[0] if version else ""


def _kept_by_tools(folder: Path, files: ProjectFiles) -> Iterator[Path]:
    """Poetry puts a digest of the project's path into the name, and Pipenv the path into a file."""
    if (folder / "poetry.lock").exists() and own_name(folder, files):
        path_digest = hashlib.sha256(os.path.normcase(folder).encode()).digest()
        mark = base64.urlsafe_b64encode(path_digest).decode()[:8]
        found = [one for store in _poetry_stores() for one in store.glob(f"*-{mark}-py*")]
        yield from sorted(found, key=lambda one: one.stat().st_mtime, reverse=True)
        for store in _poetry_stores():
            files.watch(store)
    if (folder / "Pipfile").exists():
        for store in _stores():
            files.watch(store)
            yield from (file.parent for file in store.glob("*/.project") if users_text(file).strip() == str(folder))
    if name := conda_manifest(folder, files).get("name"):
        listed = map(Path, users_text(Path("~/.conda/environments.txt").expanduser()).splitlines())
        yield from (one for one in listed if one.name == name)


def _poetry_stores() -> list[Path]:
    cache = os.environ.get("XDG_CACHE_HOME")
    caches = filter(None, (os.environ.get("POETRY_CACHE_DIR"), cache and f"{cache}/pypoetry", *_POETRY_FOLDERS))
    stores = (os.environ.get("POETRY_VIRTUALENVS_PATH"), *(f"{one}/virtualenvs" for one in caches))
    return [Path(store).expanduser() for store in stores if store]


def _stores() -> list[Path]:
    """Where tools keep environments outside projects."""
    data = os.environ.get("XDG_DATA_HOME")
    named = (os.environ.get("WORKON_HOME"), data and f"{data}/virtualenvs", data and f"{data}/pdm/venvs")
    return [Path(store).expanduser() for store in (*named, *_OTHER_STORES) if store]


def _settings(environment: Path) -> dict[str, str]:
    return dict(re.findall(r"(?m)^([\w-]+) *= *(.*\S)", users_text(environment / "pyvenv.cfg")))


def _note_of(root: Path) -> Path:
    return Path(os.environ.get("REDISNAV_HOME") or default_home(), "environments", ids.digest(str(root)))

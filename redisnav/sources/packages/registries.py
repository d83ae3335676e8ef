"""From a package's name to its exact version, and from that to its files."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from redisnav import ids
from redisnav.sources.packages.npm import Npm
from redisnav.sources.packages.origin import PackageOrigin
from redisnav.sources.packages.pypi import PyPi
from redisnav.sources.packages.release import Release, building

_RECORD = "release.json"


def pin(wanted: PackageOrigin) -> PackageOrigin:
    """With an exact version and the index that has it, so that it means the same from any working directory."""
    return wanted if wanted.index else _registry(wanted).pin(wanted)


def fetch_once(origin: PackageOrigin, home: Path) -> tuple[Release, Path]:
    """A release never changes, so it is kept: a sync then needs neither its index nor credentials."""
    folder = home / "packages" / ids.digest(str(origin)) / "release"
    with suppress(OSError, ValidationError):
        return Release.model_validate_json((folder / _RECORD).read_bytes()), folder
    with building(folder) as draft:
        release = _registry(origin).fetch(origin, draft)
        (draft / _RECORD).write_text(release.model_dump_json(), encoding="utf-8")
    return release, folder


def _registry(origin: PackageOrigin) -> Npm | PyPi:
    return Npm() if origin.registry == "npm" else PyPi()

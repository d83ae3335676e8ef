"""From a package's name to its exact version, and from that to its files."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from redisnav import ids
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.release import Release, building

_RECORD = "release.json"


class Registries:
    """PyPI and npm, as the user's tools would reach them in `folder`.

    With `public_only`, it asks only the public registries, and sends no credential that npm has.
    """

    def __init__(self, folder: Path, *, public_only: bool = False) -> None:
        # Imported here, since they would add a fifth of a second to the start of every command.
        from redisnav.ecosystems.npm.registry import Npm
        from redisnav.ecosystems.python.releases import PyPi

        self._clients: dict[str, PyPi | Npm] = {"pypi": PyPi(folder, public_only), "npm": Npm(folder, public_only)}

    def pin(self, wanted: PackageOrigin) -> PackageOrigin:
        """Add the exact version and the index that has it, so that the origin means the same in any folder."""
        return wanted if wanted.index else self._clients[wanted.registry].pin(wanted)

    def fetch_once(self, origin: PackageOrigin, home: Path) -> tuple[Release, Path]:
        """Download a release unless it is in `home` already. A later sync needs neither index nor credentials."""
        folder = download_folder(origin, home) / "release"
        with suppress(OSError, ValidationError):
            return Release.model_validate_json((folder / _RECORD).read_bytes()), folder
        with building(folder) as draft:
            release = self._clients[origin.registry].fetch(origin, draft)
            (draft / _RECORD).write_text(release.model_dump_json(), encoding="utf-8")
        return release, folder


def pin(wanted: PackageOrigin) -> PackageOrigin:
    return Registries(Path.cwd()).pin(wanted)


def download_folder(origin: PackageOrigin, home: Path) -> Path:
    return home / "packages" / ids.digest(str(origin))

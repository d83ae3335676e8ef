"""The type checkers, downloaded at first need. A project's own copy of one is a stranger's program."""

import platform
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from redisnav.ecosystems.lookup import Lookup, downloaded
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.reach import Reach
from redisnav.ecosystems.release import building
from redisnav.errors import NotFound, RedisnavError, Unavailable

_PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}


class Build(NamedTuple):
    sha256: str
    ending: str = ""
    """Of the archive's name, where a version has several."""


@dataclass(frozen=True)
class Program:
    name: str
    package: str
    """An origin with its version. `{system}` stands for a key of `builds`."""
    folder: str
    """In the archive: the one that holds the program and what it needs."""
    builds: Mapping[str, Build]

    def path(self, home: Path) -> Path:
        """It comes from the user's own index. The hash decides, so any index will do."""
        processor = platform.machine().lower()
        system = f"{sys.platform}-{_PROCESSORS.get(processor, processor)}"
        if system not in self.builds:
            raise Unavailable(f"redisnav knows no build of the type checker {self.name} for {system}.")
        origin = PackageOrigin.parse(self.package.format(system=system))
        folder = home / "programs" / f"{self.name}-{origin.version}-{system}"
        try:
            if not folder.is_dir():
                self._download(origin, self.builds[system], folder)
        except RedisnavError as error:
            raise Unavailable(f"The type checker, {origin.label}, cannot be downloaded. {error}") from None
        return folder / self.name

    def _download(self, origin: PackageOrigin, build: Build, folder: Path) -> None:
        with building(folder) as draft:
            found = Lookup(origin, draft, Reach(draft)).best(origin.version)
            archive = next((one for one in found.archives if one.filename.endswith(build.ending)), None)
            if not archive:
                raise NotFound(f"{found.index.name} lacks its build for this machine.")
            with downloaded(found.index, replace(archive, digests={"sha256": build.sha256})) as file:
                shutil.unpack_archive(file, file.parent, "zip" if file.suffix == ".whl" else "gztar")
                shutil.copytree(file.parent / self.folder, draft, dirs_exist_ok=True)
            (draft / self.name).chmod(0o700)

"""The files of a release that its API is read from."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from redisnav.ecosystems.code import read_code, walk
from redisnav.reference.objects import Location


class ReleaseFiles:
    """Files are named from the release's folder, such as `code/flask/app.py`."""

    def __init__(self, release: Path, installed_as: Mapping[str, str], suffixes: tuple[str, ...]) -> None:
        """`installed_as` has the folders to read, each with what its files' names start with once installed."""
        self.release, self._installed_as, self._suffixes = release, installed_as, suffixes

    @cached_property
    def files(self) -> list[str]:
        found = (f"{top}/{file}" for top in self._installed_as for file in walk(self.release / top, self._suffixes))
        return sorted({file for file in found if "/node_modules/" not in file})

    def read(self, file: str) -> str:
        return read_code(self.release / file)

    def location(self, file: str, line: int, last_line: int) -> Location:
        folder = next(folder for folder in self._installed_as if file.startswith(f"{folder}/"))
        return Location(self._installed_as[folder] + file.removeprefix(f"{folder}/"), line, last_line, file)

"""How a package is named: by the user, in the record of its source, and as a source."""

import re
from dataclasses import dataclass
from typing import Self

from redisnav.ecosystems.dependency import Dependency
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.errors import InvalidInput

INSTALLED = "installed/"
LOCKED = "locked/"
_ORIGIN = re.compile(
    r"(?P<ecosystem>[a-z]+):(?P<name>(?:@\w[\w.-]{0,49}/)?\w[\w.-]{0,99})(?:\[[\w,.-]*\])?"
    r"(?:(?:@|==|(?=[<>~!]))(?P<version>[\w^~<>=!*][\w.+!^~<>=*,| -]{0,99}?))?"
    r"(?: from (?P<place>[a-z0-9][a-z0-9._/-]{0,79}))?",
    re.ASCII,
)


@dataclass(frozen=True)
class PackageOrigin:
    ecosystem: str
    name: str
    version: str = ""
    """A version or a range. Empty stands for the project's, or outside a project for the latest."""
    place: str = ""
    """What tells its files from a namesake's: an index's name, or a fingerprint after INSTALLED or LOCKED.

    With it, `version` is exact.
    """

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _ORIGIN.fullmatch(text.strip())
        ecosystem = ECOSYSTEMS.get(found["ecosystem"]) if found else None
        name = ecosystem.canonical(found["name"]) if found and ecosystem else ""
        if not found or not name or (found["place"] and not found["version"]):
            raise InvalidInput("That is not a package. Name one as in pypi:flask, pypi:flask@3.0.3 or npm:@scope/name.")
        return cls(found["ecosystem"], name, found["version"] or "", found["place"] or "")

    def __str__(self) -> str:
        return f"{self.label} from {self.place}" if self.place else self.label

    @property
    def label(self) -> str:
        return f"{self.ecosystem}:{self.name}@{self.version}".removesuffix("@")

    @property
    def unversioned(self) -> "PackageOrigin":
        return PackageOrigin(self.ecosystem, self.name)

    @property
    def is_on_index(self) -> bool:
        return not self.place.startswith((INSTALLED, LOCKED))

    def source_names(self, name: str = "") -> list[str]:
        """The names that its source may have, best first: plain, then with its ecosystem, then with its place."""
        plain = f"{name or self.name}@{self.version}".lower()
        return [plain, f"{self.ecosystem}/{plain}", f"{self.place}/{plain}"]


def is_package(origin: str) -> bool:
    ecosystem, colon, _ = origin.partition(":")
    return bool(colon) and ecosystem in ECOSYSTEMS


def package_of(origin: str) -> PackageOrigin | None:
    """None for the origin of a folder, a site or anything else."""
    return PackageOrigin.parse(origin) if is_package(origin) else None


def origin_of(dependency: Dependency) -> PackageOrigin:
    """With the version that a project has of it, or else the range that the project allows."""
    versions = dependency.version or dependency.requirement.strip()
    return PackageOrigin.parse(f"{dependency.ecosystem}:{dependency.name}@{versions}".removesuffix("@"))

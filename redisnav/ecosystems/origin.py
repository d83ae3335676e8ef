"""How a package is named: by the user, in the record of its source, and as a source."""

import re
from dataclasses import dataclass, replace
from typing import Self, cast
from urllib.parse import urlsplit

from redisnav import ids
from redisnav.ecosystems.dependency import Dependency, PackageRegistry
from redisnav.errors import Forbidden, InvalidInput

PREFIXES = ("pypi:", "npm:")
_ORIGIN = re.compile(
    r"(?:pypi:(?P<pypi>[A-Za-z0-9][\w.-]{0,99})(?:\[[\w,.-]*\])?|npm:(?P<npm>(?:@\w[\w.-]{0,49}/)?\w[\w.-]{0,99}))"
    r"(?:(?:@|==|(?=[<>~!]))(?P<version>[\w^~<>=!*][\w.+!^~<>=*,| -]{0,99}?))?"
    r"(?: from (?P<index>[a-z0-9][a-z0-9._/-]{0,79}))?",
    re.ASCII,
)


class PrivateIndex(Forbidden):
    """Only the public registry may be used, and the user's tools are set up with another."""

    def __init__(self, package: str) -> None:
        super().__init__(
            f"{package} may come from a private index, which this tool does not use. "
            f"Run `redisnav add {package}`, or set `add_source_uses_private_indexes`."
        )


@dataclass(frozen=True)
class PackageOrigin:
    registry: PackageRegistry
    name: str
    version: str = ""
    """A version or a range. Empty stands for the latest."""
    index: str = ""
    """The index that has it, as `index_name` gives it. With it, `version` is exact."""

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _ORIGIN.fullmatch(text.strip())) or (found["index"] and not found["version"]):
            raise InvalidInput("That is not a package. Name one as in pypi:flask, pypi:flask@3.0.3 or npm:@scope/name.")
        name = found["npm"] or re.sub(r"[-_.]+", "-", found["pypi"]).lower()
        registry = cast(PackageRegistry, text.strip().partition(":")[0])
        return cls(registry, name, found["version"] or "", found["index"] or "")

    def __str__(self) -> str:
        return f"{self.label} from {self.index}" if self.index else self.label

    @property
    def label(self) -> str:
        return f"{self.registry}:{self.name}@{self.version}".removesuffix("@")

    def as_used(self, dependency: Dependency) -> Self:
        """With the version that a project has of it, or else the range that the project allows."""
        if not dependency.in_registry:
            raise InvalidInput(
                f"This project takes {self.name} from a folder, a URL or git, so {self.label} may be another package. "
                f"Add that folder or repository, or give a version, as in {self.label}@1.2.3."
            )
        versions = dependency.version or dependency.requirement.strip()
        return replace(self, version=self.parse(f"{self.label}@{versions}").version) if versions else self

    def source_names(self, name: str = "") -> list[str]:
        """The names that its source may have, best first: plain, then with its registry, then with its index."""
        plain = f"{name or self.name}@{self.version}".lower()
        return [plain, f"{self.registry}/{plain}", f"{self.index}/{plain}"]


def package_of(origin: str) -> PackageOrigin | None:
    """None for the origin of a folder, a site or anything else."""
    return PackageOrigin.parse(origin) if origin.startswith(PREFIXES) else None


def index_name(url: str) -> str:
    """Its host, and a fingerprint in place of the rest, since some indexes put a token into their path."""
    parts = urlsplit(url)
    host = re.sub(r"[^a-z0-9.]+", "-", parts.netloc.rpartition("@")[2].lower())[-60:].strip("-.") or "local"
    path = parts.path.rstrip("/")
    return host if path in ("", "/simple") else f"{host}/{ids.digest(path)[:8]}"

"""How a package is named: by the user, in the record of its source, and as a source."""

import re
from dataclasses import dataclass
from typing import Self, cast
from urllib.parse import urlsplit

from redisnav import ids
from redisnav.errors import InvalidInput
from redisnav.project.dependency import PackageRegistry

PREFIXES = ("pypi:", "npm:")
_ORIGIN = re.compile(
    r"(?:pypi:(?P<pypi>[A-Za-z0-9][\w.-]{0,99})(?:\[[\w,.-]*\])?|npm:(?P<npm>(?:@\w[\w.-]{0,49}/)?\w[\w.-]{0,99}))"
    r"(?:(?:@|==|(?=[<>~!]))(?P<version>[\w^~<>=!*][\w.+!^~<>=*,| -]{0,99}?))?"
    r"(?: from (?P<index>[a-z0-9][a-z0-9._/-]{0,79}))?",
    re.ASCII,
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

    def source_names(self) -> list[str]:
        """The first that no other source has is this package's: then with its registry, then with its index."""
        plain = f"{self.name}@{self.version}".lower()
        return [plain, f"{self.registry}/{plain}", f"{self.index}/{plain}"]


def index_name(url: str) -> str:
    """Its host, and a fingerprint in place of the rest, since some indexes put a token into their path."""
    parts = urlsplit(url)
    host = re.sub(r"[^a-z0-9.]+", "-", parts.netloc.rpartition("@")[2].lower())[-60:].strip("-.") or "local"
    path = parts.path.rstrip("/")
    return host if path in ("", "/simple") else f"{host}/{ids.digest(path)[:8]}"

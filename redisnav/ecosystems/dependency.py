"""A package that a project uses."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

PackageRegistry = Literal["pypi", "npm"]


@dataclass(frozen=True)
class Dependency:
    registry: PackageRegistry
    name: str
    """As its registry knows it."""
    manifest: Path
    requirement: str = ""
    """The versions that the manifest allows, in its registry's notation."""
    version: str = ""
    """Empty if neither a lock file, a pin nor the project's environment tells."""
    version_from: Path | None = None
    in_registry: bool = True
    """False if it comes from a folder, a URL or git, so that a package of this name may be a stranger's."""
    alias: str = ""
    """The name under which an npm project installs it, if that is another."""

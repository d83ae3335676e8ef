"""What a clone may supply before it is trusted, and what it needs trust for."""

from contextlib import suppress
from pathlib import Path

from redisnav.addresses import AddressGuard, require_public
from redisnav.config.settings import Settings
from redisnav.ecosystems.copies import CopyPart
from redisnav.ecosystems.dependency import Dependency
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.locked import at_locked_address
from redisnav.ecosystems.lookup import Lookup
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.project import read_project
from redisnav.ecosystems.reach import Reach
from redisnav.ecosystems.release import is_on_forge
from redisnav.errors import InvalidInput
from redisnav.sources.folder.git import is_git_url
from redisnav.sources.wanted import WantedSource
from redisnav.sources.web.client import authorization_for


def require_harmless(
    wanted: WantedSource, root: Path, settings: Settings, guard: AddressGuard = require_public
) -> None:
    """Allow packages, public addresses and folders inside the project. Raise InvalidInput for anything else."""
    try:
        if not wanted.package:
            _check(wanted, root, settings, guard)
    except InvalidInput as error:
        raise InvalidInput(f"{error}. To allow that, read redisnav.toml and run `redisnav trust` beside it") from None


def what_needs_trust(root: Path) -> list[str]:
    """The indexes and the outside paths that the project's lock files, index settings and environments lead to."""
    reach = Reach(root, allows_all=True)
    for dependency in read_project(root, reach).dependencies:
        with suppress(InvalidInput, OSError):
            _follow(dependency, reach)
    return list(reach.asked)


def _follow(dependency: Dependency, reach: Reach) -> None:
    """Go where indexing it would, but make no request."""
    copy, lock = dependency.copy, dependency.lock
    if copy and not copy.is_from_index:
        CopyPart(copy, ECOSYSTEMS[dependency.ecosystem].places(copy, reach)).read(reach)
    elif dependency.is_direct or not copy:
        lookup = Lookup(PackageOrigin(dependency.ecosystem, dependency.name), dependency.folder, reach, lock)
        if lookup.asked and lock:
            at_locked_address(lookup, lock)


def _check(wanted: WantedSource, root: Path, settings: Settings, guard: AddressGuard) -> None:
    origin, has_ref = wanted.origin, "ref" in wanted.table
    if Path(origin).is_absolute():
        if not Path(origin).is_relative_to(root):
            raise InvalidInput("it lies outside the project")
        if has_ref:
            raise InvalidInput("git would run on a local repository")
        return
    # git follows redirects, which could lead from a public host to a private one.
    if (is_git_url(origin) or has_ref or "subfolder" in wanted.table) and not is_on_forge(origin):
        raise InvalidInput("it is a repository that is not on a well-known public host")
    if authorization_for(origin, settings):
        raise InvalidInput("it would be read with your authorisation")
    guard(origin)

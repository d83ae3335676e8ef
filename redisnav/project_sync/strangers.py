"""The origins that a redisnav.toml may supply before it is trusted."""

from pathlib import Path

from redisnav.addresses import AddressGuard, require_public
from redisnav.config.settings import Settings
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

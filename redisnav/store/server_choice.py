"""Choosing the embedded server: a packaged one that redisnav installs, or else one that the machine has."""

import os
import shutil
import sys
from pathlib import Path

from redisnav.errors import Unavailable
from redisnav.store import server_packages
from redisnav.store.redis_errors import DOCKER_HINT
from redisnav.store.server_builds import ServerBuild, builds_of, can_search

# An editor starts its MCP servers without a login shell, so their PATH often lacks these.
HOMEBREW_PREFIXES = ("/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew")
_INSTALL_LINES = {
    "darwin": "Install one with `brew install redis`.",
    "linux": "Add Redis's own package repository (see redis.io/downloads), then run `sudo apt-get install redis` or "
    "`sudo dnf install redis`.",
}


def find_build(home: Path, *, has_data: bool) -> ServerBuild:
    if build := server_packages.installed_build(home):
        return build
    # Data stays with the server that wrote it, since an older one could not read what a newer one adds.
    if has_data and server_packages.was_installed(home):
        return server_packages.install(home)
    if has_data and (build := _machines_build()):
        return build
    try:
        return server_packages.install(home)
    except Unavailable as error:
        if build := _machines_build():
            return build
        programs = _machines_programs()
        cause = f"{programs[0]} has no search module" if programs else "This machine has no redis-server"
        advice = f"{_INSTALL_LINES[sys.platform]} Or: {DOCKER_HINT}" if sys.platform in _INSTALL_LINES else DOCKER_HINT
        raise Unavailable(f"{error} {cause}. {advice}") from error


def _machines_build() -> ServerBuild | None:
    builds = (build for program in _machines_programs() for build in builds_of(program))
    return next(filter(can_search, builds), None)


def _machines_programs() -> list[Path]:
    """Each redis-server on the PATH, then Homebrew's, linked or not."""
    prefixes = (os.environ.get("HOMEBREW_PREFIX"), *HOMEBREW_PREFIXES)
    of_homebrew = [f"{prefix}/{folder}" for prefix in prefixes if prefix for folder in ("bin", "opt/redis/bin")]
    folders = [folder for folder in (*os.get_exec_path(), *of_homebrew) if Path(folder).is_absolute()]
    found = (shutil.which("redis-server", path=folder) for folder in folders)
    return list(dict.fromkeys(Path(program) for program in found if program))

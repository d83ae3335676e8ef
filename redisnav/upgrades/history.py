"""What a project depended on at an earlier commit."""

import re
import subprocess
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from redisnav.ecosystems.dependency import Dependency
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.project import ProjectDependencies, read_project
from redisnav.errors import InvalidInput, Unavailable

_REF = re.compile(r"\w[\w./@{}^~+-]*")
_PLAIN_FILE = re.compile(r"100\d+ blob (\w+)\t(.+)", re.DOTALL)
_RARE_LOCKS = ("pylock.*.toml", "bun.lockb")
"""Reading a project looks for all other lock files by name, so today's reading has their names."""


def dependencies_at(ref: str, project: ProjectDependencies) -> list[Dependency]:
    """By the manifests and lock files of that commit, which are read from git's store. Each has today's folder."""
    root, top = project.files.reach.root, project.files.reach.top
    if not (top / ".git").exists():
        raise InvalidInput(f"{root} is not in a git repository. Name a package, as in `redisnav changes httpx`.")
    if not _REF.fullmatch(ref):
        raise InvalidInput(f"{ref!r} is not the name of a branch, a tag or a commit.")
    names = {file.name for file in project.files.stamps}
    patterns = [*_RARE_LOCKS, *(pattern for ecosystem in ECOSYSTEMS.values() for pattern in ecosystem.manifests)]
    with TemporaryDirectory(prefix="redisnav-") as folder:
        copy = Path(folder).resolve()
        (copy / ".git").mkdir()
        (copy / root.relative_to(top)).mkdir(parents=True, exist_ok=True)
        for entry in _git(top, "ls-tree", "-r", "-z", ref).decode(errors="replace").split("\0"):
            if not (listed := _PLAIN_FILE.fullmatch(entry)):
                continue
            path = PurePosixPath(listed[2])
            is_read = path.name in names or any(map(path.match, patterns))
            if is_read and {"..", "/", "node_modules"}.isdisjoint(path.parts):
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                (copy / path).write_bytes(_git(top, "cat-file", "blob", listed[1]))
        then = read_project(copy / root.relative_to(top))
    for _, error in then.unreadable:
        raise InvalidInput(f"At {ref}: {error.replace(f'{copy}/', '')}")
    return [replace(one, folder=top / one.folder.relative_to(copy)) for one in (*then.dependencies, *then.types)]


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        raise Unavailable("Comparing with a commit needs the git program; install it.") from None
    if done.returncode:
        cause = " ".join(done.stderr.decode(errors="replace").split())
        raise InvalidInput(f"git cannot read that commit ({cause}). In a shallow clone, fetch it first.")
    return done.stdout

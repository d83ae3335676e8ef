"""One commit of a git repository, checked out into a temporary folder."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from redisnav.errors import InvalidInput, Unavailable

TIMEOUT_SECONDS = 600
LISTING_SECONDS = 30

_GIT_URL = re.compile(
    r"(?:git|ssh|file)://.+|\w[\w.-]*@\w[\w.-]*:.+"
    r"|https?://(?:.+\.git|(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)/[^/]+/[^/]+)/?"
)
_REF = re.compile(r"(?!.*\.\.)\w[\w./@+-]*")
# A hook that runs redisnav sets these to its own repository.
_OUTER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_FETCH = ["fetch", "--quiet", "--depth=1", "--no-tags"]
_PERSONAL = re.compile(r"GIT_CONFIG|GIT_SSL_(CERT|KEY)|(GIT|SSH)_ASKPASS|XDG_CONFIG_HOME|NETRC")
_ENVIRONMENT = {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1", "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}


def is_git_url(origin: str) -> bool:
    return bool(_GIT_URL.fullmatch(origin))


@contextmanager
def checkout(url: str, ref: str | None, options: Sequence[str] = (), only: Sequence[str] = ()) -> Iterator[Path]:
    """The repository's own files lie beside the checkout, not in it, where an include could name them.

    With `only`, which is in .gitignore syntax, other files are not checked out, nor downloaded if the server allows.
    """
    if ref is not None and not _REF.fullmatch(ref):
        raise InvalidInput(f"{ref!r} is not the name of a branch, a tag or a commit.")
    with TemporaryDirectory(prefix="redisnav-") as folder:
        repository, files = Path(folder, "repository"), Path(folder, "files")
        files.mkdir()
        git = [*options, f"--git-dir={repository}"]
        _run([*git, "init", "--bare", "--quiet", "--template="], url)
        fetch = list(_FETCH)
        if only:
            (repository / "info").mkdir(exist_ok=True)
            (repository / "info/sparse-checkout").write_text("\n".join(only), encoding="utf-8")
            git += ["-c", "core.sparseCheckout=true", "-c", "core.sparseCheckoutCone=false"]
            fetch.append("--filter=blob:none")
        _run([*git, *fetch, "--", url, ref or "HEAD"], url)
        _run([*git, f"--work-tree={files}", "checkout", "--quiet", "--force", "FETCH_HEAD", "--"], url)
        yield files


def tags(url: str, options: Sequence[str] = ()) -> list[str]:
    listed = _run([*options, "ls-remote", "--tags", "--refs", "--", url], url, LISTING_SECONDS)
    return [line.partition("refs/tags/")[2] for line in listed.splitlines()]


def browse_url(url: str, ref: str | None) -> str:
    """Where a forge shows the repository's files, in the form that GitHub and GitLab share."""
    if url.startswith("/"):
        return Path(url).as_uri()
    if url.startswith("file://"):
        return url
    page = re.sub(r"^(?:(?:ssh|git)://(?:[^/@]+@)?([^/:]+)(?::\d+)?/|[^/@]+@([^/:]+):/?)", r"https://\1\2/", url)
    return f"{page.rstrip('/').removesuffix('.git')}/blob/{quote(ref or 'HEAD')}"


def is_public(url: str) -> bool:
    """Whether a repository can be read with none of the user's keys, helpers, headers or .netrc."""
    if url.startswith(("/", "file://", "git://")) or Path(url).is_absolute():
        return True
    if not url.startswith(("http://", "https://")):
        return False
    with suppress(Unavailable):
        _run(["ls-remote", "--", url, "HEAD"], url, LISTING_SECONDS, as_stranger=True)
        return True
    return False


def _run(arguments: list[str], url: str, seconds: int = TIMEOUT_SECONDS, *, as_stranger: bool = False) -> str:
    inherited = {name: value for name, value in os.environ.items() if name not in _OUTER_REPOSITORY}
    try:
        # In an empty folder, since git would obey the configuration of a repository around the working one.
        with TemporaryDirectory(prefix="redisnav-") as empty:
            if as_stranger:
                inherited = {name: value for name, value in inherited.items() if not _PERSONAL.match(name)}
                inherited |= {"HOME": empty, "GIT_CONFIG_NOSYSTEM": "1"}
            return subprocess.run(
                ["git", *arguments],
                cwd=empty,
                env=inherited | _ENVIRONMENT | {"GIT_CEILING_DIRECTORIES": str(Path(empty).parent)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=seconds,
                check=True,
            ).stdout
    except FileNotFoundError:
        raise Unavailable("A git source needs the git program; install it.") from None
    except subprocess.TimeoutExpired:
        raise Unavailable(f"git did not fetch {url} within {seconds} seconds.") from None
    except subprocess.CalledProcessError as error:
        # git's own configuration may have put credentials into the URL that it quotes.
        cause = re.sub(r"://[^/\s]*@", "://", " ".join(error.stderr.split()))
        raise Unavailable(f"git cannot fetch {url}: {cause}") from None

"""The files of a folder that a source may read."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from pathspec import GitIgnoreSpec

from redisnav.config.settings import Rule
from redisnav.errors import InvalidInput
from redisnav.formats.by_suffix import FORMATS, suffix_of
from redisnav.formats.front_matter import FrontMatter
from redisnav.formats.git_ignores import GitIgnores
from redisnav.listing import Listing
from redisnav.records import SourceSpec
from redisnav.text.files import parse_toml, parse_yaml, read_bytes, read_text

_SECRET_FILE = re.compile(r"(^|/)(\.git/|\.env(\.(?!example|sample|template)[^/]*)?$|\.(npmrc|netrc|pypirc)$)")

if TYPE_CHECKING:
    from redisnav.formats.api_objects import ApiRequest
    from redisnav.formats.document import Converted
    from redisnav.formats.includes import Includes


class Selection:
    """The paths that `--include` and `--exclude` let through."""

    def __init__(self, spec: SourceSpec) -> None:
        self._include = patterns(spec.include or ["*"])
        self._exclude = patterns(spec.exclude)

    def __contains__(self, path: str) -> bool:
        return self._include.match_file(path) and not self.excludes(path)

    def excludes(self, path: str) -> bool:
        return self._exclude.match_file(path)


def patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error) as error:
        raise InvalidInput(f"A pattern is not in .gitignore syntax: {error}") from None


class FileTree:
    """Files are named by their POSIX path from the root, and nothing outside the root is ever read."""

    def __init__(
        self,
        root: Path,
        spec: SourceSpec,
        max_file_bytes: int,
        root_url: str = "",
        rules: Sequence[Rule] = (),
        *,
        is_users: bool = False,
    ) -> None:
        """`root` may be a file, which is then the only page; what it includes may lie beside it.

        In the user's own folder, unlike a download or an installed package, the repository around it has a say.
        """
        root = root.resolve()
        self.root, self._only_file = (root, "") if root.is_dir() else (root.parent, root.name)
        self._root_url = root_url or self.root.as_uri()
        self.max_file_bytes = max_file_bytes
        self.rules = [rule for rule in rules if rule.covers(spec.name)]
        self._selection = Selection(spec)
        self.api_objects: Callable[[ApiRequest, Includes], Converted | None] | None = None
        """What gives a page the reference of an object in the source's code."""
        self.left_out: dict[str, str] = {}
        """Files that are no pages, each with the reason. Pages may still include them."""
        self.edition = ""
        """Names the files if they can never change, as a release's cannot. A sync then need not convert them to see."""
        self._ignores = GitIgnores(self.root, look_outside=is_users)

    @cached_property
    def files(self) -> list[str]:
        """Every file that is neither hidden nor ignored by git, sorted."""
        if self._only_file:
            return [self._only_file]
        return sorted(path.relative_to(self.root).as_posix() for path in self._walk(self.root))

    def select(self, folder: str, suffixes: tuple[str, ...], listing: Listing) -> Iterator[str]:
        """The files under `folder` that can be pages. The others are entered in `listing`, with the reason."""
        for file in self.files:
            if not folder or file.startswith(f"{folder}/"):
                if reason := self._reason_to_skip(file, suffixes):
                    listing.skipped[file] = reason
                else:
                    yield file

    def has(self, file: str) -> bool:
        return "\0" not in file and self._is_inside(file) and os.path.isfile(self.root / file)  # noqa: PTH113

    def is_private(self, file: str) -> bool:
        """Whether git ignores the file or the one that it links to, or it is of a kind that holds secrets."""
        names = {self.name_of(file), self.real_name_of(file)} - {self._only_file}
        return any(_SECRET_FILE.search(name) or self._ignores.hides(self.root / name) for name in names)

    def read(self, file: str) -> str:
        return read_text(self._path(file), self.max_file_bytes)

    def read_bytes(self, file: str, max_bytes: int) -> bytes:
        return read_bytes(self._path(file), max_bytes)

    def name_of(self, file: str) -> str:
        """The file's path from the root, also if it was named by an absolute path or by a detour."""
        name = Path(os.path.relpath(self.root / file, self.root)).as_posix()
        return self.real_name_of(file) if name.startswith("../") else name

    def real_name_of(self, file: str) -> str:
        """As `name_of`, with symbolic links followed."""
        return self._path(file).resolve().relative_to(self.root).as_posix()

    def ascii_start(self, file: str) -> str:
        """The ASCII characters near the start of a file that may be in any encoding."""
        with suppress(OSError), (self.root / file).open("rb") as opened:
            return opened.read(40_000).replace(b"\0", b"").decode("ascii", "ignore")
        return ""

    def read_config(self, candidates: tuple[str, ...]) -> FrontMatter:
        """The first of these TOML, YAML or JSON files that exists."""
        file = next(filter(self.has, candidates), None)
        parse = parse_toml if file and file.endswith(".toml") else parse_yaml
        try:
            return FrontMatter.of(file and parse(self.read(file)))
        except InvalidInput as error:
            raise InvalidInput(f"{file}: {error}") from None

    def folder(self, name: str) -> str:
        """`name` in the form that `select` takes, or the root if the source has no such folder."""
        folder = posixpath.normpath(name).strip("/")
        if not self._only_file and not self._is_inside(f"{folder}/page"):
            raise InvalidInput(f"The site keeps its pages in {name}, outside the source's folder.")
        return folder if folder != "." and not self._only_file and (self.root / folder).is_dir() else ""

    def url(self, file: str) -> str:
        return f"{self._root_url.rstrip('/')}/{quote(file, errors='replace')}"

    def _reason_to_skip(self, file: str, suffixes: tuple[str, ...]) -> str | None:
        path, suffix = self.root / file, suffix_of(file)
        if file not in self._selection:
            return "excluded"
        if file in self.left_out:
            return self.left_out[file]
        if path.is_symlink() and not self.has(file):
            return "symbolic link to a folder or out of the source"
        if path.is_symlink() and (self.is_private(file) or self._selection.excludes(self.real_name_of(file))):
            return "symbolic link to a file that is ignored or excluded"
        if suffix not in suffixes or not path.is_file():
            return f"{suffix or 'extensionless'} file"
        if path.stat().st_size > (limit := FORMATS[suffix].max_bytes or self.max_file_bytes):
            return f"over the size limit of {limit:,} bytes"
        return "Word's lock file" if path.name.startswith("~$") else None

    def _path(self, file: str) -> Path:
        if not self._is_inside(file):
            raise InvalidInput(f"{file} is outside the source's folder")
        return self.root / file

    def _is_inside(self, file: str) -> bool:
        return os.path.realpath(self.root / file).startswith(os.path.join(self.root, ""))  # noqa: PTH118

    def _walk(self, folder: Path) -> Iterator[Path]:
        try:
            children = list(folder.iterdir())
        except OSError as error:
            raise InvalidInput(f"The folder {folder} cannot be read: {error.strerror}") from None
        for child in children:
            if child.name.startswith(".") or child.name == "node_modules":
                continue
            is_folder = child.is_dir() and not child.is_symlink()
            if not self._ignores.has(child, is_folder=is_folder):
                yield from self._walk(child) if is_folder else [child]

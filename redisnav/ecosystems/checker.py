"""A type checker at work on a copy of the project, with one version of each package of an upgrade.

The copy has only source files and a configuration of redisnav's, so nothing of the project is run or changed.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from redisnav.ecosystems.dependency import Installed
from redisnav.ecosystems.language_server import LanguageServer, Message
from redisnav.ecosystems.reach import Reach
from redisnav.ecosystems.uses import (
    Complaint,
    Forwarding,
    Invocation,
    Outline,
    Place,
    Position,
    Problem,
    Reaction,
    Site,
)
from redisnav.errors import InvalidInput, Unavailable
from redisnav.formats.tree import FileTree
from redisnav.reference.diff import Change


class UnreadableCode(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class Installation(NamedTuple):
    """What a project has installed in one ecosystem."""

    copies: Sequence[Installed]
    reach: Reach

    def link(self, new: Path, entry: Path) -> None:
        """Unless the entry is a clone's link to somewhere that it may not lead."""
        with suppress(InvalidInput):
            link(new, self.reach.follow(entry))


class Requirement(NamedTuple):
    text: str
    """The versions, as an origin names them."""
    allows: Callable[[str], bool]


class Setup(NamedTuple):
    server: LanguageServer
    project: Path
    """The folder of the copy."""
    code_folders: Mapping[Path, str]
    """Where the server finds a package's code, with the package's name."""


class CodeChecker(ABC):
    """One language's part in checking a project."""

    suffixes: tuple[str, ...]
    constructors: tuple[str, ...]
    """The names of what runs when a class is called."""
    resolvers: tuple[str, ...] = ("definition",)
    """The requests that lead from a name to its definition. A later one is tried for a full name that is not found."""
    catch_alls: tuple[str, ...] = ()
    """The names of what is asked for a name that has no definition."""
    suffixes_not_read: tuple[str, ...] = ()
    """Of files that hold this language inside another."""

    def __init__(self, project: FileTree, installed: Installation, home: Path) -> None:
        self.project, self.installed, self.home = project, installed, home

    def read(self, file: str) -> str:
        return self.project.read(file)

    @abstractmethod
    def outline(self, file: str, text: str) -> Outline:
        """Raises UnreadableCode for a syntax error."""

    @abstractmethod
    def set_up(self, folder: Path, texts: Mapping[str, str], releases: Mapping[str, Path]) -> Setup:
        """Copy the project into an empty folder, with these releases in place of the installed ones."""

    @abstractmethod
    def language_of(self, file: str) -> str:
        """As the protocol names it."""

    @abstractmethod
    def classify(self, file: str, code: str, message: str) -> tuple[Problem, str] | None:
        """A diagnostic's problem and subject. None if it is nothing that an upgrade can be blamed for."""

    @abstractmethod
    def packaging_changes(self, old: Path, new: Path) -> list[Change]:
        """How two releases differ in what they need in order to be imported."""

    def requirements(self, release: Path) -> dict[str, Requirement]:
        """The packages that a release shares with the project, so that its upgrade may force theirs."""
        return {}

    def reaction(self, file: Path, line: int, call: Invocation) -> Reaction | None:
        """What the function that starts at this line is sure to do about the call, if its code shows that."""
        return None

    def forwarding(self, file: Path, line: int) -> Forwarding:
        return Forwarding()

    def without_types(self, release: Path) -> Path:
        """The release without the package of types that came with it, if one did."""
        return release

    def alike(self, old: Path, new: Path) -> tuple[Path, Path]:
        """The two releases in a form in which they can be compared."""
        return old, new

    def late_name(self, release: Path, path: str) -> Reaction | None:
        """What a module that decides its names at run time does about this full name, unless it simply gives it."""
        return None

    def may_define(self, release: Path, path: str) -> bool:
        """Whether a module may give itself this full name as it runs, where no type checker sees it."""
        return False

    @contextmanager
    def open(self, texts: Mapping[str, str], releases: Mapping[str, Path]) -> Iterator["Session"]:
        with TemporaryDirectory(prefix="redisnav-") as folder:
            setup = self.set_up(Path(folder).resolve(), texts, releases)
            with setup.server:
                yield Session(self, setup, texts)


class Session:
    def __init__(self, checker: CodeChecker, setup: Setup, texts: Mapping[str, str]) -> None:
        self._checker, self._setup, self._texts = checker, setup, texts
        self._documents: dict[str, Message] = {}
        self._lines = cache(_lines_of)
        self._place = cache(self._place_at)

    def complaints(self, files: Iterable[str]) -> list[Complaint]:
        files = list(files)
        questions = [{"textDocument": self._document(file)} for file in files]
        complaints = []
        for file, result in zip(files, self._ask("textDocument/diagnostic", questions), strict=True):
            for item in result["items"]:
                if known := self._checker.classify(file, str(item.get("code")), item["message"]):
                    start, end = (_position(item["range"][side]) for side in ("start", "end"))
                    message = item["message"].replace(f"{self._setup.project}/", "")
                    complaints.append(Complaint(file, start, end, known[0], message, known[1]))
        return complaints

    def definitions(self, sites: Sequence[Site]) -> dict[Site, Place | None]:
        """None where the checker cannot tell. A full name is asked about once, however often it is used."""
        asked = list({_question(site): site for site in reversed(sites)}.values())
        places: dict[object, Place | None] = {}
        for resolver in self._checker.resolvers:
            results = self._ask(f"textDocument/{resolver}", list(map(self._position_of, asked)))
            for site, place in zip(asked, map(self._best_place, results), strict=True):
                if _question(site) not in places or (place and place.package):
                    places[_question(site)] = place
            asked = [site for site in asked if site.path and not places[_question(site)]]
        return {site: places[_question(site)] for site in sites}

    def _position_of(self, site: Site) -> Message:
        line, column = site.base or site.start
        return {"textDocument": self._document(site.file), "position": {"line": line - 1, "character": column}}

    def _ask(self, method: str, questions: list[Message]) -> list[Message]:
        responses = self._setup.server.ask(method, questions)
        for response in responses:
            if "error" in response:
                raise Unavailable(f"The type checker failed: {str(response['error'].get('message'))[:300]}")
        return [response["result"] for response in responses]

    def _document(self, file: str) -> Message:
        if file not in self._documents:
            self._documents[file] = {"uri": (self._setup.project / file).as_uri()}
            content = {"languageId": self._checker.language_of(file), "version": 1, "text": self._texts[file]}
            self._setup.server.tell("textDocument/didOpen", {"textDocument": self._documents[file] | content})
        return self._documents[file]

    def _best_place(self, result: Message | list[Message] | None) -> Place | None:
        places = []
        for one in [result] if isinstance(result, dict) else result or []:
            places.append(self._place(one["uri"], _position(one["range"]["start"]), _position(one["range"]["end"])))
        places = [place for place in places if place.name not in self._checker.catch_alls]
        return min(places, key=lambda place: not place.package, default=None)

    def _place_at(self, uri: str, start: Position, end: Position) -> Place:
        file = Path(url2pathname(urlsplit(uri).path))
        for folder, package in self._setup.code_folders.items():
            if file.is_relative_to(folder):
                line = "".join(self._lines(file)[start.line - 1 : start.line])
                name = line[start.column : end.column if end.line == start.line else None]
                return Place(package, file.relative_to(folder).as_posix(), start.line, name)
        return Place("", "", 0, "")


def write_files(folder: Path, texts: Mapping[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in texts.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(text.encode())


def link(new: Path, target: Path) -> None:
    """The first link of a name stands."""
    if not new.is_symlink() and not new.exists():
        new.parent.mkdir(parents=True, exist_ok=True)
        new.symlink_to(target, target.is_dir())


def _question(site: Site) -> object:
    return (site.path or site.chain, site.call is None) if site.path or site.chain else site


def _position(given: Message) -> Position:
    return Position(given["line"] + 1, given["character"])


def _lines_of(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8-sig", errors="replace").split("\n") if file.is_file() else []

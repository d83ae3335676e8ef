"""The files that one page pulls into itself. Every generator's way of including a file comes through here."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from redisnav.errors import InvalidInput, MalformedAccess
from redisnav.formats.by_suffix import FORMATS, suffix_of
from redisnav.formats.front_matter import split_front_matter
from redisnav.formats.tree import FileTree
from redisnav.records import Command, Policy

MAX_INCLUDES = 200
MAX_DEPTH = 20


class Includes:
    """A page's text may come only from files that are at least as open as the page."""

    def __init__(self, tree: FileTree, file: str, policy: Policy, policy_of: Callable[[str], Policy]) -> None:
        """`file` and `policy` are the page's. `policy_of` gives any other file's."""
        self.tree = tree
        self.file = file
        self.notes: Counter[str] = Counter()
        self.commands: list[Command] = []
        """Those of the API objects that the page pulls in."""
        self.shown: dict[str, Policy] = {}
        """The files whose text the page has, with their rights."""
        self.closed: set[str] = set()
        """The files whose text was left out, since they are more restricted than the page."""
        self._policy = policy
        self._policy_of = policy_of
        self._chain = [file]
        self._count = 0
        self._characters = 0

    @property
    def folder(self) -> str:
        """The folder of the file that is being expanded."""
        return posixpath.dirname(self._chain[-1])

    def read(self, candidates: list[str], expand: Callable[[str], str] = str) -> str:
        """The first of `candidates` that the source has. `expand` reads its own includes, so that cycles are seen."""
        file = next((file for file in map(posixpath.normpath, candidates) if self.tree.has(file)), None)
        if file is None:
            self.notes["includes that name no file of the source, left out"] += 1
            return ""
        file = self.tree.name_of(file)
        if file in self._chain:
            raise InvalidInput(f"its includes form a cycle: {' → '.join([*self._chain, file])}")
        self._count += 1
        if self._count > MAX_INCLUDES or len(self._chain) > MAX_DEPTH:
            raise InvalidInput(f"it is over the limit of {MAX_INCLUDES} includes, {MAX_DEPTH} deep")
        if not self.may_show(file):
            self.closed.add(file)
            return ""
        self._chain.append(file)
        text = expand(self._body(file)).strip("\n")
        self._chain.pop()
        self._characters += len(text)
        if self._characters > self.tree.max_file_bytes:
            raise InvalidInput(f"its includes are over the limit of {self.tree.max_file_bytes:,} characters")
        return text

    def may_show(self, file: str) -> bool:
        """Whether the page may have text from `file`, be it only a title. If so, that is recorded."""
        if file != self.file and file not in self.shown:
            try:
                policy = self._policy_of(file)
            except MalformedAccess:
                return False
            if not policy.is_as_open_as(self._policy):
                return False
            self.shown[file] = policy
        return True

    def take_over(self, earlier: "Includes") -> None:
        """Go on from what an earlier reading of the same page pulled in."""
        self.notes, self.commands = earlier.notes.copy(), earlier.commands.copy()
        self.shown, self.closed = earlier.shown.copy(), earlier.closed.copy()

    @contextmanager
    def failing_closed(self) -> Iterator[None]:
        """If the page fails after an include was left out, its old copy, which may have that text, must go."""
        try:
            yield
        except InvalidInput as error:
            raise (MalformedAccess(str(error)) if self.closed else error) from None

    def _body(self, file: str) -> str:
        try:
            text = self.tree.read(file)
            return split_front_matter(text, file)[1] if suffix_of(file) in FORMATS else text
        except InvalidInput as error:
            raise InvalidInput(f"it includes {file}: {error}") from None

"""The files that one page pulls into itself."""

import posixpath
from collections import Counter
from collections.abc import Callable

from redisnav.errors import InvalidInput
from redisnav.sources.folder.front_matter import split_front_matter
from redisnav.sources.folder.tree import FileTree

MAX_INCLUDES = 200
MAX_DEPTH = 20
_MARKDOWN = (".md", ".mdx", ".markdown")


class Includes:
    def __init__(self, tree: FileTree, file: str, notes: Counter[str]) -> None:
        self.notes = notes
        self._tree = tree
        self._chain = [file]
        self._count = 0
        self._characters = 0

    @property
    def folder(self) -> str:
        """The folder of the file that is being expanded."""
        return posixpath.dirname(self._chain[-1])

    def read(self, candidates: list[str], expand: Callable[[str], str] = str) -> str:
        """The first of `candidates` that the source has. `expand` reads its own includes, so that cycles are seen."""
        file = next((posixpath.normpath(file) for file in candidates if self._tree.has(file)), None)
        if file is None:
            self.notes["includes that name no file of the source, left out"] += 1
            return ""
        if file in self._chain:
            raise InvalidInput(f"its includes form a cycle: {' → '.join([*self._chain, file])}")
        self._count += 1
        if self._count > MAX_INCLUDES or len(self._chain) > MAX_DEPTH:
            raise InvalidInput(f"it is over the limit of {MAX_INCLUDES} includes, {MAX_DEPTH} deep")
        self._chain.append(file)
        text = expand(self._body(file)).strip("\n")
        self._chain.pop()
        self._characters += len(text)
        if self._characters > self._tree.max_file_bytes:
            raise InvalidInput(f"its includes are over the limit of {self._tree.max_file_bytes:,} characters")
        return text

    def _body(self, file: str) -> str:
        try:
            text = self._tree.read(file)
            if not file.lower().endswith(_MARKDOWN):
                return text
            front, body = split_front_matter(text)
        except InvalidInput as error:
            raise InvalidInput(f"it includes {file}: {error}") from None
        if "access" in front:
            raise InvalidInput(f"it includes {file}, which has rights of its own")
        return body

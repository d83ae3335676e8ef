"""What a reader of code finds, in one form for every language."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

MAX_OBJECTS = 30_000
MAX_VALUE_CHARACTERS = 80


@dataclass
class ApiObject:
    name: str
    """In full, as users import it."""
    kind: str
    module: str = ""
    """The name of the module that offers it. Empty for a member of a class, and for the top module."""
    aliases: list[str] = field(default_factory=list)
    signatures: list[str] = field(default_factory=list)
    parameters: list[dict[str, Any]] = field(default_factory=list)
    """Of the implementation, or else of the overload that has the most."""
    doc: str = ""
    """As the code has it."""
    deprecated: bool = False
    deprecated_since: str = ""
    deprecation: str = ""
    """What to do instead, if the code says so outside `doc`."""
    bases: list[str] = field(default_factory=list)
    members: list["ApiObject"] = field(default_factory=list)

    def with_members(self) -> Iterator["ApiObject"]:
        yield self
        for member in self.members:
            yield from member.with_members()


@dataclass
class Api:
    language: str
    """As a code fence names it."""
    doc_to_markdown: Callable[[str], str]
    objects: list[ApiObject] = field(default_factory=list)
    """The modules and what they offer, those with the shortest names first."""
    notes: Counter[str] = field(default_factory=Counter)
    size: int = 0
    """Members included."""

    def has_room(self) -> bool:
        """If not, one more object is noted as left out."""
        if self.size >= MAX_OBJECTS:
            self.notes[f"API objects left out, past the limit of {MAX_OBJECTS:,}"] += 1
        return self.size < MAX_OBJECTS

    def add(self, found: ApiObject) -> None:
        self.objects.append(found)
        self.size += sum(1 for _ in found.with_members())


def short_names(name: str) -> list[str]:
    """`Session` and `orm.Session` for `sqlalchemy.orm.Session`."""
    parts = name.split(".")
    return [".".join(parts[-length:]) for length in (1, 2) if length < len(parts)]

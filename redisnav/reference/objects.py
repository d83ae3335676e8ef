"""What a reader of code finds, in one form for every language. It is plain data, to be stored and compared."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

MAX_OBJECTS = 30_000


class ParameterKind(StrEnum):
    POSITIONAL = "positional-only"
    EITHER = "positional or keyword"
    KEYWORD = "keyword-only"
    MORE_POSITIONAL = "variadic positional"
    MORE_KEYWORDS = "variadic keyword"


@dataclass(frozen=True, slots=True)
class Location:
    file: str
    """As under site-packages or node_modules, such as `flask/app.py`."""
    line: int
    last_line: int
    stored_as: str
    """The file's path from the release's folder."""

    def path(self, release: Path) -> Path:
        return release / self.stored_as


@dataclass(frozen=True, slots=True)
class Deprecation:
    since: str = ""
    message: str = ""
    """In the maintainers' words."""
    replacement: str = ""
    """The name that the message says to use."""


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    """Without `*` or `...`."""
    kind: ParameterKind
    type: str = ""
    optional: bool = False
    default: str = ""
    """As it is written."""
    default_value: str = ""
    """That of the constant which `default` names."""
    description: str = ""
    """What the code says of it outside the object's `doc`."""
    deprecation: Deprecation | None = None


@dataclass(frozen=True, slots=True)
class Signature:
    text: str
    parameters: tuple[Parameter, ...] | None = None
    """Without `self`. None if this cannot be called, or if the code does not show how."""
    returns: str = ""
    is_overload: bool = False
    deprecation: Deprecation | None = None
    """Of this overload alone."""


@dataclass(slots=True)
class ApiObject:
    name: str
    """In full, as users import it."""
    kind: str
    module: str = ""
    """The name of the module that offers it. Empty for a member of a class, and for the top module."""
    aliases: list[str] = field(default_factory=list)
    """The other full names that import it. A member has none: see `Api.by_name`."""
    short_names: list[str] = field(default_factory=list)
    """What people call it besides, such as `Session` and `orm.Session`."""
    signatures: list[Signature] = field(default_factory=list)
    type: str = ""
    """Of an attribute or a constant."""
    value: str = ""
    doc: str = ""
    """As the code has it."""
    deprecation: Deprecation | None = None
    location: Location | None = None
    is_legacy: bool = False
    """In a copy of an older API that the package keeps for old callers, such as `pydantic.v1`."""
    bases: list[str] = field(default_factory=list)
    members: list["ApiObject"] = field(default_factory=list)
    inherited: dict[str, str] = field(default_factory=dict)
    """For each member that is described under another object, its full name there."""

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """Of the implementation, or else of the overload that has the most."""
        implementations = [one for one in self.signatures if not one.is_overload and one.parameters is not None]
        return max((one.parameters or () for one in implementations or self.signatures), key=len, default=())

    def with_members(self) -> Iterator["ApiObject"]:
        yield self
        for member in self.members:
            yield from member.with_members()


@dataclass(slots=True)
class Api:
    language: str
    """As a code fence names it."""
    objects: list[ApiObject] = field(default_factory=list)
    """The modules and what they offer, those with the shortest names first."""
    notes: dict[str, int] = field(default_factory=dict)
    """What could not be read, and how often."""
    size: int = 0
    """Members included."""

    def has_room(self) -> bool:
        """If not, one more object is noted as left out."""
        if self.size >= MAX_OBJECTS:
            note = f"API objects left out, past the limit of {MAX_OBJECTS:,}"
            self.notes[note] = self.notes.get(note, 0) + 1
        return self.size < MAX_OBJECTS

    def add(self, found: ApiObject) -> None:
        self.objects.append(found)
        self.size += sum(1 for _ in found.with_members())

    def with_members(self) -> Iterator[ApiObject]:
        for found in self.objects:
            yield from found.with_members()

    def by_name(self) -> dict[str, ApiObject]:
        """Each object under every full name that reaches it, such as `flask.app.Flask.route`."""
        named: dict[str, ApiObject] = {}
        for name, found in self.names(short=False):
            named.setdefault(name, found)
        return named | {found.name: found for found in self.with_members()}

    def names(self, short: bool) -> Iterator[tuple[str, ApiObject]]:
        """Every name with its object. A member has a name under each name of its class, and of the class's heirs."""
        described = {found.name: found for found in self.with_members()}

        def with_members(found: ApiObject, names: list[str]) -> Iterator[tuple[str, ApiObject]]:
            yield from ((name, found) for name in names)
            for member in found.members:
                yield from with_members(member, [f"{name}.{member.own_name}" for name in names])
            for own_name, full_name in found.inherited.items():
                yield from ((f"{name}.{own_name}", described[full_name]) for name in names)

        for found in self.objects:
            yield from with_members(found, [found.name, *found.aliases, *(found.short_names if short else ())])


def short_names(name: str) -> list[str]:
    """`Session` and `orm.Session` for `sqlalchemy.orm.Session`."""
    parts = name.split(".")
    return [".".join(parts[-length:]) for length in (1, 2) if length < len(parts)]

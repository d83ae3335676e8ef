"""How a project's code uses a package, in one form for every language."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple


class Position(NamedTuple):
    line: int
    """From 1."""
    column: int
    """From 0, in UTF-16 units, as language servers count."""


class Role(Enum):
    READ = auto()
    WRITE = auto()
    IMPORT = auto()
    REQUIRE = auto()
    """An import that needs a CommonJS module."""
    OVERRIDE = auto()


class Argument(NamedTuple):
    line: int
    literal: str = ""
    """As it is written, if it is a constant."""


@dataclass(frozen=True, slots=True)
class Invocation:
    start: Position
    end: Position
    """With `start`, the span of its arguments."""
    positional: tuple[Argument, ...] = ()
    keywords: Mapping[str, Argument] = field(default_factory=dict)
    options: frozenset[str] = frozenset()
    """The keys of the object literals among its arguments."""
    unpacked: str = ""
    """Such as `**options`, whose contents the code does not show."""


@dataclass(eq=False)
class Site:
    """One place where the project's code names something."""

    file: str
    name: str
    start: Position
    end: Position
    role: Role = Role.READ
    path: str = ""
    """The full name, if the file's imports tell it, such as `httpx.Client` for `hx.Client`."""
    chain: str = ""
    """The way from an import to it, without arguments, such as `zod:z.string().min`. Equal ones mean the same."""
    is_member: bool = False
    call: Invocation | None = None
    strings: tuple[str, ...] = ()
    """Those that it is called or indexed with."""
    base: Position | None = None
    """For an override, where its class names the base."""
    is_guarded: bool = False
    """In a `try` that expects the name to be missing."""

    @cached_property
    def shape(self) -> str:
        """Equal for uses that differ only in their place and their name."""
        if not (call := self.call):
            return repr((self.role.name, self.strings))
        keywords = [(name, argument.literal) for name, argument in call.keywords.items()]
        positional = [argument.literal for argument in call.positional]
        return repr((self.role.name, self.strings, positional, keywords, sorted(call.options), call.unpacked))


@dataclass
class Outline:
    """What a file's syntax shows."""

    sites: list[Site] = field(default_factory=list)
    renamed: list[tuple[str, str]] = field(default_factory=list)
    """Names that may stand for another, each with that other: aliases, and subclasses with their bases."""


class Place(NamedTuple):
    """Where a name is defined."""

    package: str
    """Empty if that is in no package of the upgrade."""
    file: str
    """From the release's folder of code."""
    line: int
    name: str


class Problem(Enum):
    MISSING = auto()
    """No such module, name or member."""
    BAD_CALL = auto()
    FAILS = auto()
    """Anything else that raises, or that the compiler refuses."""
    ARGUMENT_TYPE = auto()
    OVERRIDE = auto()
    OPERATION = auto()
    """An operator or an index that a value does not take."""
    OTHER_TYPE = auto()
    """The types disagree, though the code may run."""
    DEPRECATED = auto()
    SYNTAX = auto()


class Complaint(NamedTuple):
    """What the type checker says of a line."""

    file: str
    start: Position
    end: Position
    problem: Problem
    message: str
    subject: str = ""
    """The parameter, option or member that the message is about."""


class Reaction(NamedTuple):
    """What a function's own code does about the arguments of one call."""

    raises: bool
    """Otherwise it warns of a deprecation."""
    message: str
    parameter: str = ""


class Forwarding(NamedTuple):
    """What a function does with the keywords that are no parameters of its own."""

    callees: frozenset[str] = frozenset()
    """The last names of the functions that it hands them all to."""
    keywords: frozenset[str] = frozenset()
    """Those that its code spells out."""


def position(lines: list[str], line: int, byte: int) -> Position:
    """Parsers count a line's UTF-8 bytes."""
    text = lines[line - 1]
    if text.isascii():
        return Position(line, byte)
    return Position(line, len(text.encode()[:byte].decode(errors="ignore").encode("utf-16-le")) // 2)

"""The names that a file of TypeScript or JavaScript declares, imports and exports."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

WHOLE = "*"


class Import(NamedTuple):
    specifier: str
    name: str
    file: str
    """The one that imports."""


@dataclass(eq=False)
class SymbolTable:
    """A module or a namespace."""

    file: str
    parent: "SymbolTable | None" = None
    symbols: dict[str, "Symbol"] = field(default_factory=dict)
    imports: dict[str, Import | str] = field(default_factory=dict)
    exports: dict[str, Import | str] = field(default_factory=dict)
    """A string is a name in this scope."""
    stars: list[Import] = field(default_factory=list)
    assigned: str = ""
    """The name after `export =` or `module.exports =`."""
    lists_exports: bool = False
    """Until a declaration file does, it exports all that it declares."""
    retired: dict[str, "Symbol"] = field(default_factory=dict)
    """The exported names that are deprecated, though what they stand for may not be."""


class Declaration(NamedTuple):
    node: Node
    scope: SymbolTable


@dataclass(eq=False)
class Symbol:
    """A name with all its declarations, which TypeScript merges."""

    name: str
    declarations: list[Declaration] = field(default_factory=list)
    inner: SymbolTable | None = None
    """If it is a namespace or a module."""
    added_members: list[Declaration] = field(default_factory=list)
    """Assignments such as `Pool.prototype.get = …`."""
    comment: str = ""
    """That of its export, which counts before those of its declarations."""


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def unquoted(node: Node | None) -> str:
    return text_of(node).strip("\"'")

"""The members that a type has, with those of the types that it is made of."""

from collections.abc import Iterator
from typing import NamedTuple

from redisnav.ecosystems.npm.api.typescript_code import TypeScriptCode
from redisnav.ecosystems.npm.api.typescript_members import TypePart, member_name, members_in, parts_of
from redisnav.ecosystems.npm.api.typescript_symbols import Declaration, Symbol


class TypeMember(NamedTuple):
    owner: Symbol
    declarations: list[Declaration]


class Types:
    def __init__(self, code: TypeScriptCode) -> None:
        self._code = code
        self._lineages: dict[Symbol, list[Symbol]] = {}
        self._members: dict[Symbol, dict[str, TypeMember]] = {}

    def base_names(self, symbol: Symbol) -> list[str]:
        """Of the types of which it has every member."""
        parts = (part for node, _ in symbol.declarations for part in parts_of(node))
        return [part.name for part in parts if part.name and not part.omitted and part.picked is None]

    def lineage(self, symbol: Symbol) -> list[Symbol]:
        """The symbol, then the types that it has members from."""
        if symbol not in self._lineages:
            self._lineages[symbol] = [symbol]
            ancestors = [ancestor for _, base in self._bases(symbol) for ancestor in self.lineage(base)]
            self._lineages[symbol] = list(dict.fromkeys([symbol, *ancestors]))
        return self._lineages[symbol]

    def members(self, symbol: Symbol) -> dict[str, TypeMember]:
        """The public ones, by name."""
        if symbol not in self._members:
            found = self._members[symbol] = {}
            for name, declaration in _own_members(symbol):
                found.setdefault(name, TypeMember(symbol, [])).declarations.append(declaration)
            for part, base in self._bases(symbol):
                inherited = self.members(base).items()
                found |= {name: member for name, member in inherited if name not in found and part.gives(name)}
        return self._members[symbol]

    def _bases(self, symbol: Symbol) -> Iterator[tuple[TypePart, Symbol]]:
        for node, scope in symbol.declarations:
            for part in parts_of(node):
                base = self._code.lookup(scope, part.name) if part.name else None
                if isinstance(base, Symbol):
                    yield part, base


def _own_members(symbol: Symbol) -> Iterator[tuple[str, Declaration]]:
    for node, scope in symbol.declarations:
        for part in parts_of(node):
            for member in members_in(part.node) if not part.name else ():
                if (name := member_name(member)) and part.gives(name):
                    yield name, Declaration(member, scope)
    for added in symbol.added_members:
        if name := member_name(added.node):
            yield name, added

"""One module as griffe parses it, with what griffe leaves out."""

import ast
import re
from pathlib import Path
from typing import Any

import griffe
from griffe import Alias, Attribute, Class, Module, Object

from redisnav.ecosystems.python.api.python_deprecations import NoteDeprecations


def visit(name: str, file: str, text: str, parent: Module | None) -> Module:
    extensions = griffe.Extensions(_PreferFirstImport(), _UnpackTuples())
    if "eprecat" in text:
        extensions.add(NoteDeprecations())
    module = griffe.visit(name, Path(file), text, parent=parent, extensions=extensions)
    _keep_bare_overloads(module)
    return module


def complete_stubs(stubs: Object, source: Object) -> None:
    """The stubs' signatures stay, and the source gives the docstrings and whatever the stubs leave out."""
    stubs.extra[__name__]["source"] = source
    stubs.docstring = source.docstring or stubs.docstring
    stubs.exports = stubs.exports or source.exports
    for name, member in source.members.items():
        stub = stubs.members.setdefault(name, member)
        if stub is not member and isinstance(stub, Object) and isinstance(member, Object):
            complete_stubs(stub, member)


def implementation_of(found: Object) -> Object:
    """The definition in the source, for one in stubs."""
    source: Object = found.extra.get(__name__, {}).get("source", found)
    return source


class _PreferFirstImport(griffe.Extension):
    """Of `if …: import a as x` and `else: import b as x`, griffe keeps the last, which is mostly the fallback."""

    def __init__(self) -> None:
        self._first: dict[str, Alias] = {}

    def on_alias_instance(self, *, node: Any, alias: Alias, **_: Any) -> None:
        branch = node.parent
        if isinstance(branch, ast.If) and alias.parent and alias.parent.is_module:
            is_for_windows = node in branch.body and re.search(
                r"== 'win32'|'nt'|(?<!not )WIN", ast.unparse(branch.test)
            )
            if not is_for_windows or alias.name in self._first:
                alias.parent.members[alias.name] = self._first.setdefault(alias.name, alias)


class _UnpackTuples(griffe.Extension):
    """Of `LOW, HIGH = 1, 2`, griffe makes no members."""

    def on_attribute_node(self, *, node: Any, agent: Any, **_: Any) -> None:
        if not isinstance(node, ast.Assign) or agent.current.is_function:
            return
        for target in node.targets:
            names = target.elts if isinstance(target, ast.Tuple) else []
            values = node.value.elts if isinstance(node.value, ast.Tuple) else []
            for position, name in enumerate(names):
                if isinstance(name, ast.Name):
                    value = ast.unparse(values[position]) if len(values) == len(names) else None
                    attribute = Attribute(name.id, value=value, lineno=node.lineno, endlineno=node.end_lineno)
                    agent.current.set_member(name.id, attribute)


def _keep_bare_overloads(owner: Module | Class) -> None:
    """In stubs, no implementation follows the overloads, and griffe then makes no member of them."""
    for name, overloads in owner.overloads.items():
        if overloads and name not in owner.members:
            owner.set_member(name, overloads[0])
            overloads[0].overloads = overloads[1:]
    for member in owner.members.values():
        if isinstance(member, Class):
            _keep_bare_overloads(member)

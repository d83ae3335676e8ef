"""The places where a TypeScript or JavaScript file names something that may be a package's."""

import re
from collections.abc import Iterator
from functools import cache

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from redisnav.ecosystems.uses import Argument, Invocation, Outline, Position, Role, Site, position

_QUERY = """
(member_expression property: (property_identifier) @member)
(nested_type_identifier name: (type_identifier) @member)
(object_pattern (shorthand_property_identifier_pattern) @member)
(pair_pattern key: (property_identifier) @member)
(call_expression function: (identifier) @name)
(new_expression constructor: (identifier) @name)
(extends_clause value: (identifier) @name)
(import_specifier name: (identifier) @import)
(import_clause (identifier) @import)
(export_statement (export_clause (export_specifier name: (identifier) @import)) source: (_))
(import_statement source: (string (string_fragment) @module))
(export_statement source: (string (string_fragment) @module))
(call_expression function: (import) arguments: (arguments . (string (string_fragment) @module)))
(call_expression function: (identifier) @_callee arguments: (arguments . (string (string_fragment) @require))
  (#eq? @_callee "require"))
(variable_declarator name: (identifier) @declared)
(required_parameter pattern: (identifier) @declared)
(arrow_function parameter: (identifier) @declared)
(class_heritage (extends_clause value: (_) @base))
(import_specifier alias: (identifier)) @renamed
(pair_pattern value: (identifier)) @renamed
(variable_declarator name: (identifier) value: [(identifier) (member_expression)]) @renamed
"""
_JSX_QUERY = """
(jsx_opening_element name: (identifier) @name)
(jsx_self_closing_element name: (identifier) @name)
"""
_ROLES = {"member": Role.READ, "name": Role.READ, "import": Role.IMPORT, "module": Role.IMPORT, "require": Role.REQUIRE}
_PACKAGE = re.compile(r"(?:@[^/]+/)?\w[^/]*")
_ELEMENTS = ("jsx_opening_element", "jsx_self_closing_element")


@cache
def _grammar(has_jsx: bool) -> tuple[Language, Query]:
    language = Language(
        tree_sitter_typescript.language_tsx() if has_jsx else tree_sitter_typescript.language_typescript()
    )
    return language, Query(language, _QUERY + _JSX_QUERY * has_jsx)


def outline(file: str, text: str) -> Outline:
    """The parser reads on past a syntax error, which the compiler reports."""
    language, query = _grammar(not file.endswith((".ts", ".mts", ".cts")))
    captured = QueryCursor(query).captures(Parser(language).parse(text.encode()).root_node)
    reader = _Reader(file, text.split("\n"), captured)
    found = Outline()
    for capture, role in _ROLES.items():
        found.sites += (reader.site(node, role, capture) for node in captured.get(capture, ()))
    for base in captured.get("base", ()):
        reader.add_class(base, found)
    for node in captured.get("renamed", ()):
        first, last = (_text(_last_name(one)) for one in (node.named_children[0], node.named_children[-1]))
        found.renamed.append((first, last) if node.type == "variable_declarator" else (last, first))
    return found


class _Reader:
    def __init__(self, file: str, lines: list[str], captured: dict[str, list[Node]]) -> None:
        self._file, self._lines = file, lines
        self._required = dict(pair for specifier in captured.get("require", ()) for pair in _spellings(specifier))
        declared = set(map(_text, captured.get("declared", ())))
        imported = (pair for specifier in captured.get("module", ()) for pair in _imported(specifier))
        self._imported = {name: origin for name, origin in imported if name not in declared}

    def site(self, node: Node, role: Role, capture: str) -> Site:
        site = Site(self._file, _text(node), self._start(node), self._end(node), role, is_member=capture == "member")
        if capture in ("module", "require"):
            site.path = site.name
        whole = node.parent if site.is_member else node
        if not whole or not (outer := whole.parent) or role != Role.READ:
            return site
        if site.is_member and self._required and (module := self._required.get(_text(_owner(whole)))):
            site.path = f"{module}.{site.name}"
            site.role = Role.IMPORT if whole.type == "object_pattern" else role
        site.chain = self._chain(whole)
        if outer.type in _ELEMENTS:
            attributes = (one.named_children[0] for one in outer.named_children if one.type == "jsx_attribute")
            site.call = Invocation(
                site.end, self._end(outer), options=frozenset(map(_text, attributes)), unpacked="props"
            )
        elif outer.type == "assignment_expression" and outer.named_children[0] == whole:
            site.role = Role.WRITE
        elif (arguments := outer.child_by_field_name("arguments")) and arguments.type == "arguments":
            given = [one for one in arguments.named_children if one.type != "comment"]
            site.call = self._call(arguments, given)
            site.strings = tuple(_text(one)[1:-1] for one in given if one.type == "string")
        return site

    def add_class(self, base: Node, found: Outline) -> None:
        declaration = base.parent and base.parent.parent and base.parent.parent.parent
        if not declaration or not (body := declaration.child_by_field_name("body")):
            return
        named = _last_name(base)
        found.renamed.append((_text(declaration.child_by_field_name("name")), _text(named)))
        for member in body.named_children:
            if (name := member.child_by_field_name("name")) and _text(name) != "constructor":
                start, end = self._start(name), self._end(name)
                found.sites.append(Site(self._file, _text(name), start, end, Role.OVERRIDE, base=self._start(named)))

    def _chain(self, node: Node | None) -> str:
        steps = []
        while node and node.type in ("member_expression", "nested_type_identifier", "call_expression"):
            steps.append("()" if node.type == "call_expression" else f".{_text(_last_name(node))}")
            node = node.child(0)
        origin = self._imported.get(_text(node)) if node and node.type == "identifier" else None
        return origin + "".join(reversed(steps)) if origin else ""

    def _call(self, arguments: Node, given: list[Node]) -> Invocation:
        spread = [one for one in given if one.type == "spread_element"]
        positional = given[: given.index(spread[0])] if spread else given
        return Invocation(
            start=self._start(arguments),
            end=self._end(arguments),
            positional=tuple(Argument(one.start_point[0] + 1) for one in positional),
            options=frozenset(key for one in given for key in _keys(one)),
            unpacked=_text(spread[0])[:40] if spread else "",
        )

    def _start(self, node: Node) -> Position:
        row, byte = node.start_point
        return position(self._lines, row + 1, byte)

    def _end(self, node: Node) -> Position:
        row, byte = node.end_point
        return position(self._lines, row + 1, byte)


def _imported(specifier: Node) -> Iterator[tuple[str, str]]:
    """Each name that an import from a package gives to the file, with what it is."""
    statement = specifier.parent and specifier.parent.parent
    if not statement or statement.type != "import_statement" or _text(specifier).startswith("."):
        return
    for clause in (part for one in statement.named_children if one.type == "import_clause" for part in one.children):
        for one in clause.named_children if clause.type == "named_imports" else [clause]:
            yield _text(one).rpartition(" ")[2], f"{_text(specifier)}:{clause.type}:{_text(one)}"


def _spellings(specifier: Node) -> Iterator[tuple[str, str]]:
    """How the file writes what the `require` of a whole package gives: as that call, and as its variable."""
    if not _PACKAGE.fullmatch(_text(specifier)):
        return
    call = specifier.parent and specifier.parent.parent and specifier.parent.parent.parent
    yield _text(call), _text(specifier)
    if call and call.parent and call.parent.type == "variable_declarator":
        yield _text(call.parent.child_by_field_name("name")), _text(specifier)


def _owner(member: Node) -> Node | None:
    """Of `owner.name`, or of the pattern in `const { name } = owner`."""
    if member.type == "object_pattern" and member.parent:
        return member.parent.child_by_field_name("value")
    return member.child_by_field_name("object")


def _keys(node: Node) -> Iterator[str]:
    for entry in node.named_children if node.type == "object" else ():
        key = entry.child_by_field_name("key") or entry.child_by_field_name("name") or entry
        if key.type != "comment":
            yield _text(key).strip("\"'")


def _last_name(node: Node) -> Node:
    return node.child_by_field_name("property") or node


def _text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""

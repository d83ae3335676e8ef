"""What a script declares and exports by assignment, as CommonJS has it."""

import re

from tree_sitter import Node

from redisnav.ecosystems.npm.api.typescript_symbols import (
    WHOLE,
    Declaration,
    Import,
    Symbol,
    SymbolTable,
    text_of,
    unquoted,
)

_EXPORTED = re.compile(r"(?:module\.)?exports(?:\.([\w$]+))?")
_MEMBER = re.compile(r"([\w$]+)(?:\.prototype)?\.[\w$]+")
_REQUIRE = re.compile(r"""(?:[\w$.]*(?:interop|__import)\w*\()?require\(['"]([^'"]+)['"]\)\)?(?:\.([\w$]+))?""")
_STAR = re.compile(r"""[\w$.]*__exportStar\(require\(['"]([^'"]+)['"]\), exports\)""")
_GETTER = re.compile(r"""Object\.defineProperty\(exports, ['"]([\w$]+)['"], \{[^}]*?return ([\w$.]+);""")
_NAME = re.compile(r"[\w$]+(\.[\w$]+)*")
_ASSIGNED = "module$exports"


def bind_commonjs(statement: Node, scope: SymbolTable) -> None:
    """Call it once the statement's own declarations are in `scope`."""
    for node in statement.named_children:
        if node.type == "variable_declarator":
            _bind_variable(node, scope)
        elif node.type == "assignment_expression":
            _bind_assignment(node, scope)
        elif node.type == "call_expression" and (star := _STAR.match(text_of(node))):
            scope.stars.append(Import(star[1], WHOLE, scope.file))
        elif node.type == "call_expression" and (getter := _GETTER.match(text_of(node))):
            scope.exports[getter[1]] = getter[2]


def _bind_variable(declarator: Node, scope: SymbolTable) -> None:
    name, value = declarator.child_by_field_name("name"), declarator.child_by_field_name("value")
    if not name or not value:
        return
    if required := _required(value, scope):
        scope.symbols.pop(text_of(name), None)
        if name.type == "identifier":
            scope.imports[text_of(name)] = required
        for part in name.named_children:
            key, local = part.child_by_field_name("key") or part, part.child_by_field_name("value") or part
            scope.imports[text_of(local)] = required._replace(name=text_of(key))
    for target in _chain(value)[0]:  # as in `var app = module.exports = {}`
        if exported := _EXPORTED.fullmatch(target):
            _export_name(exported[1], text_of(name), scope)


def _bind_assignment(assignment: Node, scope: SymbolTable) -> None:
    targets, value = _chain(assignment)
    for target in targets:
        exported, member = _EXPORTED.fullmatch(target), _MEMBER.fullmatch(target)
        if exported and not exported[1] and value.type == "object":
            _export_properties(value, scope)
        elif exported and text_of(value) not in ("void 0", "undefined") and not _EXPORTED.fullmatch(text_of(value)):
            _export(exported[1], assignment, value, scope)
        elif member and member[1] in scope.symbols:
            scope.symbols[member[1]].added_members.append(Declaration(assignment, scope))


def _export_properties(literal: Node, scope: SymbolTable) -> None:
    for part in literal.named_children:
        key = part.child_by_field_name("key") or part.child_by_field_name("name") or part
        if part.type == "spread_element" and (required := _required(part.named_children[0], scope)):
            scope.stars.append(required)
        elif _NAME.fullmatch(unquoted(key)):
            _export(unquoted(key), part, part.child_by_field_name("value") or part, scope)


def _export(name: str | None, declaration: Node, value: Node, scope: SymbolTable) -> None:
    """Without a name, `value` is the whole module."""
    local = f"exports${name}" if name else _ASSIGNED
    if required := _required(value, scope):
        scope.imports[local] = required
        scope.stars += [required] if not name and required.name == WHOLE else []
    elif value.type in ("identifier", "shorthand_property_identifier", "member_expression"):
        local = text_of(value)
    else:
        own_name = name or text_of(value.child_by_field_name("name")) or "default"
        scope.symbols[local] = Symbol(own_name, [Declaration(value if value.type == "class" else declaration, scope)])
    _export_name(name, local, scope)


def _export_name(name: str | None, local: str, scope: SymbolTable) -> None:
    if name:
        scope.exports[name] = local
    else:
        scope.assigned = local


def _required(value: Node, scope: SymbolTable) -> Import | None:
    is_call = value.type in ("call_expression", "member_expression")
    required = _REQUIRE.fullmatch(text_of(value)) if is_call else None
    return Import(required[1], required[2] or WHOLE, scope.file) if required else None


def _chain(node: Node) -> tuple[list[str], Node]:
    """The targets and the value of `a = b = value`."""
    targets = []
    while node.type == "assignment_expression" and (value := node.child_by_field_name("right")):
        targets.append(text_of(node.child_by_field_name("left")))
        node = value
    return targets, node

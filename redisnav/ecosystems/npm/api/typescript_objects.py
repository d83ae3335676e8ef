"""Declarations as an API object: their signatures, their comments, and whether they are deprecated."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from tree_sitter import Node

from redisnav.ecosystems.npm.api.jsdoc import comment_of, deprecation_in, parameter_types
from redisnav.ecosystems.npm.api.typescript_members import is_call, members_in, parts_of, type_of
from redisnav.ecosystems.npm.api.typescript_symbols import text_of
from redisnav.reference.objects import ApiObject, Parameter, ParameterKind, Signature

_MAX_SIGNATURE_CHARACTERS = 1000
_SLACK = re.compile(r"(?<=[(<]) |,? (?=[)>])|;(?= \})")
_FUNCTIONS = ("function_expression", "generator_function", "arrow_function")
_KINDS = {
    **dict.fromkeys(("class", "class_declaration", "abstract_class_declaration"), "class"),
    **dict.fromkeys(("function_signature", "function_declaration", "generator_function_declaration"), "function"),
    **dict.fromkeys(("method_signature", "abstract_method_signature", "method_definition"), "method"),
    **dict.fromkeys(("internal_module", "module"), "namespace"),
    "variable_declarator": "variable",
    "interface_declaration": "interface",
    "type_alias_declaration": "type",
    "enum_declaration": "enum",
}


def describe(declarations: Sequence[Node], name: str, *, is_member: bool, comment: str = "") -> ApiObject:
    """Without its members. `name` replaces the declared one, since an export may rename it."""
    found = ApiObject(name, "module")
    if not declarations:
        return found
    # A namespace beside a function or a class only holds its types.
    declarations = [node for node in declarations if _KINDS.get(node.type) != "namespace"] or declarations[:1]
    calls = [call for node in declarations for call in calls_of(node)]
    found.kind = _kind(declarations[0], is_member)
    signatures = [*(_signature(node, found.own_name, is_member) for node in declarations), *map(call_signature, calls)]
    found.signatures = _with_overloads(list(dict.fromkeys(signatures)))
    if found.kind in ("variable", "property"):
        found.type = _one_line(type_of(declarations[0]))
        found.value = _clipped(_one_line(declarations[0].child_by_field_name("value")))
    # Overloads mostly repeat one comment, and one that is deprecated says nothing of the others.
    own = [comment] if comment else list(map(comment_of, declarations))
    is_deprecated = all("@deprecated" in doc for doc in own)
    docs = dict.fromkeys(filter(None, [*own, *map(comment_of, calls)]))
    found.doc = "\n\n".join([doc for doc in docs if is_deprecated or "@deprecated" not in doc][: 2 if calls else 1])
    found.deprecation = deprecation_in(found.doc)
    return found


def calls_of(declaration: Node) -> list[Node]:
    """The constructors and call signatures in its braces."""
    braces = (part.node for part in parts_of(declaration) if not part.name)
    return [member for node in braces for member in members_in(node) if is_call(member)]


def call_signature(call: Node) -> Signature:
    return _signature(call, "", is_member=True)


def _with_overloads(signatures: list[Signature]) -> list[Signature]:
    if sum(signature.parameters is not None for signature in signatures) < 2:
        return [replace(signature, deprecation=None) for signature in signatures]
    return [replace(signature, is_overload=signature.parameters is not None) for signature in signatures]


def _kind(node: Node, is_member: bool) -> str:
    if any(child.type in ("get", "set") for child in node.children):
        return "property"
    if _function(node) and node.type != "type_alias_declaration":
        return "method" if is_member else "function"
    return _KINDS.get(node.type, "property" if is_member else "variable")


def _function(node: Node) -> Node | None:
    """The node that has its parameters: itself, its type or its value."""
    if node.child_by_field_name("parameters") or node.type in _FUNCTIONS:
        return node
    value: Node | None = type_of(node) or node
    while value and value.type not in (*_FUNCTIONS, "function_type"):
        is_holder = value is node or value.type == "assignment_expression"
        value = value.child_by_field_name("value") or value.child_by_field_name("right") if is_holder else None
    return value


def _signature(node: Node, name: str, is_member: bool) -> Signature:
    function, comment = _function(node), comment_of(node)
    if not function or _kind(node, is_member) == "property":
        return Signature(_clipped(_head(node, name)))
    returns = _one_line(function.child_by_field_name("return_type")).lstrip(": ")
    is_value = function.type in _FUNCTIONS or (node.type == "method_definition" and not is_member)
    text = _function_head(function, name, is_member) if is_value else _head(node, name)
    return Signature(_clipped(text), _parameters(function, comment), returns, deprecation=deprecation_in(comment))


def _head(node: Node, name: str) -> str:
    """On one line, without comments, and without a body or members."""
    edits = dict.fromkeys(_braces(node), "{ … }")
    declared = node.child_by_field_name("name")
    if declared and name not in ("", text_of(declared)) and node.type in _KINDS:
        edits[declared] = name
    keyword = text_of(node.parent.children[0]) + " " if node.parent and node.type == "variable_declarator" else ""
    line = _one_line(node, edits).rstrip(";")
    return keyword + (line if line.endswith("& { … }") else line.removesuffix("{ … }").rstrip("=: "))


def _braces(node: Node) -> list[Node]:
    """Those of a union stay, since they show which members go together."""
    if body := node.child_by_field_name("body"):
        return [body]
    is_union = (declared := type_of(node)) and declared.type == "union_type"
    return [] if is_union else [part.node for part in parts_of(node) if not part.name]


def _function_head(function: Node, name: str, is_member: bool) -> str:
    """`function name(a)` for a function that is assigned to the name."""
    is_async = any(child.type == "async" for child in function.children)
    fields = ("type_parameters", "parameters", "return_type")
    generic, parameters, returns = (_one_line(function.child_by_field_name(field)) for field in fields)
    parameters = parameters or f"({text_of(function.child_by_field_name('parameter'))})"
    return f"{'async ' * is_async}{'' if is_member else 'function '}{name}{generic}{parameters}{returns}"


def _parameters(function: Node, comment: str) -> tuple[Parameter, ...]:
    listed, documented = function.child_by_field_name("parameters"), parameter_types(comment)
    if single := text_of(function.child_by_field_name("parameter")):
        return (Parameter(single, ParameterKind.POSITIONAL, documented.get(single, "")),)
    found = []
    for parameter in listed.named_children if listed else ():
        written = _one_line(parameter.child_by_field_name("pattern"))
        if written in ("", "this"):
            continue
        name, default = written.removeprefix("..."), _one_line(parameter.child_by_field_name("value"))
        kind = ParameterKind.POSITIONAL if name == written else ParameterKind.MORE_POSITIONAL
        declared = _one_line(type_of(parameter)) or documented.get(name, "")
        is_optional = bool(default) or parameter.type == "optional_parameter" or f"[{name}" in comment
        found.append(Parameter(name, kind, declared, is_optional, default))
    return tuple(found)


def _one_line(node: Node | None, edits: Mapping[Node, str] = {}) -> str:
    if not node:
        return ""
    text = " ".join(b"".join(_pieces(node, edits)).decode().split())
    return _SLACK.sub("", text)


def _pieces(node: Node, edits: Mapping[Node, str]) -> Iterator[bytes]:
    """Its text without comments, and with a `;` wherever only a line break parts two members."""
    text = node.text or b""
    if node in edits or node.type == "comment":
        yield edits.get(node, " ").encode()
        return
    is_plain = b"/*" not in text and b"//" not in text and not (b"\n" in text and b"{" in text)
    if is_plain and not (edits and any(node.start_byte <= edited.start_byte < node.end_byte for edited in edits)):
        yield text
        return
    position = 0
    children = [child for child in node.children if child.type != "comment"]
    unparted = {child for child, after in pairwise(children) if child.is_named and after.is_named}
    for child in node.children:
        yield text[position : child.start_byte - node.start_byte]
        yield from _pieces(child, edits)
        yield b";" if node.type == "object_type" and child in unparted else b""
        position = child.end_byte - node.start_byte
    yield text[position:]


def _clipped(line: str) -> str:
    return line if len(line) <= _MAX_SIGNATURE_CHARACTERS else line[:_MAX_SIGNATURE_CHARACTERS] + " …"

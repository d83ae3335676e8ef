"""TypeScript declarations as an API object: their signatures, their comments, and whether they are deprecated."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redisnav.ecosystems.npm.api.typescript_code import text_of
from redisnav.reference.deprecations import deprecation
from redisnav.reference.objects import ApiObject, Parameter, ParameterKind, Signature

_MAX_SIGNATURE_CHARACTERS = 1000
_WRAPPERS = ("ambient_declaration", "export_statement", "expression_statement", "lexical_declaration")
_KINDS = {
    "class": "class",
    "class_declaration": "class",
    "abstract_class_declaration": "class",
    "function_signature": "function",
    "function_declaration": "function",
    "variable_declarator": "variable",
    "interface_declaration": "interface",
    "type_alias_declaration": "type",
    "enum_declaration": "enum",
    "method_signature": "method",
    "abstract_method_signature": "method",
    "method_definition": "method",
    "internal_module": "namespace",
    "module": "namespace",
}
_CALLS = ("call_signature", "construct_signature")


def describe(declarations: list[Node], name: str, own_name: str) -> ApiObject:
    """Without its members. `own_name` replaces the declared one, since an export may rename it."""
    declarations = sorted(declarations, key=lambda node: _kind(node) == "namespace")
    calls = [member for node in declarations for member in body_of(node) if _is_call(member)]
    docs = list(dict.fromkeys(filter(None, map(_comment, (*declarations, *calls)))))
    signatures = [Signature(_signature(node, own_name), _parameters(node)) for node in declarations]
    signatures += [Signature(_signature(node, ""), _parameters(node)) for node in calls]
    # Overloads mostly repeat one comment, and one that is deprecated says nothing of the others.
    current = [doc for doc in docs if "@deprecated" not in doc]
    is_deprecated = bool(docs) and all("@deprecated" in _comment(node) for node in declarations)
    doc = "\n\n".join((docs if is_deprecated else current)[: 2 if calls else 1])
    noted = re.search(r"(?s)@deprecated\b(.*?)(?:\n\s*@\w|$)", doc)
    return ApiObject(
        name,
        _kind(declarations[0]) if declarations else "module",
        signatures=list(dict.fromkeys(signatures)),
        doc=doc,
        deprecation=deprecation(noted[1]) if noted and is_deprecated else None,
    )


def body_of(declaration: Node) -> list[Node]:
    """What stands in the braces of a class, an interface, an enum, an object type, or a variable of such a type."""
    return (
        [member for member in body.named_children if member.type != "comment"] if (body := _body(declaration)) else []
    )


def member_name(member: Node) -> str:
    """Empty if it is private, or has no plain name."""
    name = text_of(member if member.type == "property_identifier" else member.child_by_field_name("name")).strip("\"'")
    is_private = any(child.type == "accessibility_modifier" and child.text == b"private" for child in member.children)
    is_hidden = is_private or _is_call(member) or re.search(r"@(internal|private)\b", _comment(member))
    return name if re.fullmatch(r"(?!_)[\w$~-]+", name) and not is_hidden else ""


def base_names(declaration: Node) -> Iterator[str]:
    """The types whose members it has too: those that it extends, a variable's type, the parts of `A & B`."""
    waiting = [child for child in declaration.named_children if child.type in ("class_heritage", "extends_type_clause")]
    if declaration.type in ("variable_declarator", "type_alias_declaration") and (declared := _type(declaration)):
        waiting.append(declared)
    for node in waiting:
        if node.type in ("identifier", "type_identifier", "nested_type_identifier", "member_expression"):
            yield text_of(node)
        elif node.type in ("class_heritage", "extends_clause", "extends_type_clause", "intersection_type"):
            waiting += node.named_children
        elif node.type == "generic_type":
            waiting.append(node.named_children[0])


def _kind(node: Node) -> str:
    is_callable = (declared := _type(node)) and declared.type == "function_type"
    if is_callable and node.type != "type_alias_declaration":
        return "function" if node.type == "variable_declarator" else "method"
    is_accessor = any(child.type in ("get", "set") for child in node.children)
    return "property" if is_accessor else _KINDS.get(node.type, "property")


def _type(node: Node) -> Node | None:
    if node.type == "type_alias_declaration":
        return node.child_by_field_name("value")
    annotation = node.child_by_field_name("type")
    return annotation.named_children[-1] if annotation and annotation.type == "type_annotation" else None


def _body(node: Node) -> Node | None:
    if _KINDS.get(node.type) in ("class", "interface", "enum"):
        return node.child_by_field_name("body")
    declared = _type(node) if node.type in ("variable_declarator", "type_alias_declaration") else None
    return declared if declared and declared.type == "object_type" and b" in " not in _first_line(declared) else None


def _first_line(body: Node) -> bytes:
    """Where a mapped type shows itself, which has no members to list."""
    first = next((member for member in body.named_children if member.type != "comment"), None)
    return (first.text or b"").partition(b"\n")[0] if first and first.type == "index_signature" else b""


def _is_call(member: Node) -> bool:
    return member.type in _CALLS or text_of(member.child_by_field_name("name")) == "constructor"


def _signature(node: Node, own_name: str) -> str:
    """On one line, without comments, and without the members."""
    text, name = node.text or b"", node.child_by_field_name("name")
    if body := _body(node) or node.child_by_field_name("body"):
        text = text[: body.start_byte - node.start_byte]
    if name and own_name and node.type in _KINDS:
        text = text[: name.start_byte - node.start_byte] + own_name.encode() + text[name.end_byte - node.start_byte :]
    keyword = text_of(node.parent.children[0]) + " " if node.parent and node.type == "variable_declarator" else ""
    line = keyword + _one_line(text.decode()).rstrip(";=: ")
    return line if len(line) <= _MAX_SIGNATURE_CHARACTERS else line[:_MAX_SIGNATURE_CHARACTERS] + " …"


def _one_line(code: str) -> str:
    bare = re.sub(r"(?s)(?<![\"'`*])/\*[*\s].*?\*/|(?<!\S)//[^\n]*", " ", code)
    return re.sub(r"(?<=[(<]) |,? (?=[)>])", "", " ".join(bare.split()))


def _parameters(node: Node) -> tuple[Parameter, ...] | None:
    listed = node.child_by_field_name("parameters") or (_type(node) or node).child_by_field_name("parameters")
    found = []
    for parameter in listed.named_children if listed else ():
        if (name := _one_line(text_of(parameter.child_by_field_name("pattern")))) not in ("", "this"):
            kind = ParameterKind.MORE_POSITIONAL if name.startswith("...") else ParameterKind.POSITIONAL
            declared = _one_line(text_of(_type(parameter)))
            found.append(Parameter(name.removeprefix("..."), kind, declared, parameter.type == "optional_parameter"))
    return tuple(found) if listed else None


def _comment(node: Node) -> str:
    """The text of the `/** … */` before it."""
    while node.parent and node.parent.type in (*_WRAPPERS, "variable_declaration"):
        node = node.parent
    before = node.prev_named_sibling
    while before and before.type == "comment" and not text_of(before).startswith("/**"):
        before = before.prev_named_sibling
    if not before or before.type != "comment":
        return ""
    return re.sub(r"(?m)^[ \t]*\* ?", "", text_of(before)[3:-2]).strip()

"""Where a declaration's members are: in its braces, and in the types that it is made of."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from redisnav.ecosystems.npm.api.jsdoc import comment_of
from redisnav.ecosystems.npm.api.typescript_symbols import text_of, unquoted

WITH_BODY = ("class", "class_declaration", "abstract_class_declaration", "interface_declaration", "enum_declaration")
_TYPED = ("variable_declarator", "type_alias_declaration")
_HERITAGE = ("class_heritage", "extends_clause", "extends_type_clause")
_NAMES = ("identifier", "type_identifier", "nested_type_identifier", "member_expression")
_KEEPING_MEMBERS = re.compile("Partial|Required|Readonly|NonNullable|Prettify|Simplify")
_KEYS = re.compile(r"""(\s*\|?\s*(['"])[^'"]*\2)+""")


class TypePart(NamedTuple):
    """A type whose members another has: its name, or its braces."""

    node: Node
    omitted: frozenset[str] = frozenset()
    picked: frozenset[str] | None = None

    @property
    def name(self) -> str:
        return text_of(self.node) if self.node.type in _NAMES else ""

    def gives(self, member: str) -> bool:
        return member not in self.omitted and (self.picked is None or member in self.picked)


def parts_of(declaration: Node) -> list[TypePart]:
    """Its own braces, what it extends, a variable's type, each side of `A & B`."""
    if declaration.type in WITH_BODY:
        body = declaration.child_by_field_name("body")
        bases = (child for child in declaration.named_children if child.type in _HERITAGE)
        return [*([TypePart(body)] if body else []), *(part for base in bases for part in _parts(TypePart(base)))]
    declared = type_of(declaration) or declaration.child_by_field_name("value")
    return list(_parts(TypePart(declared))) if declared and declaration.type in _TYPED else []


def members_in(braces: Node) -> list[Node]:
    return [member for member in braces.named_children if member.type != "comment"]


def member_name(member: Node) -> str:
    """Empty if it is private, or has no plain name."""
    fields = (member.child_by_field_name(field) for field in ("name", "key", "left"))
    named = member if member.type.endswith("property_identifier") else next(filter(None, fields), None)
    name = unquoted(named.child_by_field_name("property") or named) if named else ""
    if not re.fullmatch(r"(?!_)[\w$~-]+", name) or is_call(member) or member.type == "index_signature":
        return ""
    is_private = any(child.type == "accessibility_modifier" and child.text == b"private" for child in member.children)
    return "" if is_private or re.search(r"@(internal|private|api private)\b", comment_of(member)) else name


def is_call(member: Node) -> bool:
    is_signature = member.type in ("call_signature", "construct_signature")
    return is_signature or text_of(member.child_by_field_name("name")) == "constructor"


def type_of(node: Node) -> Node | None:
    if node.type == "type_alias_declaration":
        return node.child_by_field_name("value")
    annotation = node.child_by_field_name("type")
    return annotation.named_children[-1] if annotation and annotation.type == "type_annotation" else None


def _parts(part: TypePart) -> Iterator[TypePart]:
    node = part.node
    if node.type in (*_NAMES, "object") or (node.type == "object_type" and not _is_mapped(node)):
        yield part
    elif node.type in (*_HERITAGE, "intersection_type", "parenthesized_type"):
        for child in node.named_children:
            yield from _parts(part._replace(node=child))
    elif node.type == "union_type":  # each choice that is written out has comments which nothing else would show
        for child in node.named_children:
            yield from (inner for inner in _parts(part._replace(node=child)) if not inner.name)
    elif node.type == "generic_type":
        yield from _generic_parts(part)


def _generic_parts(part: TypePart) -> Iterator[TypePart]:
    generic, arguments = part.node.named_children[0], members_in(part.node.named_children[-1])
    name = text_of(generic)
    if _KEEPING_MEMBERS.fullmatch(name) and arguments:
        yield from _parts(part._replace(node=arguments[0]))
    elif not re.search("Omit|Pick", name):
        yield part._replace(node=generic)
    elif len(arguments) > 1 and _KEYS.fullmatch(text_of(arguments[1])):
        keys = frozenset(re.findall(r"""['"]([^'"]*)['"]""", text_of(arguments[1])))
        if "Omit" in name:
            yield from _parts(part._replace(node=arguments[0], omitted=part.omitted | keys))
        else:
            yield from _parts(TypePart(arguments[0], picked=frozenset(filter(part.gives, keys))))


def _is_mapped(braces: Node) -> bool:
    """Such a type has no members to list."""
    signatures = (member for member in braces.named_children if member.type == "index_signature")
    return any(child.type == "mapped_type_clause" for member in signatures for child in member.named_children)

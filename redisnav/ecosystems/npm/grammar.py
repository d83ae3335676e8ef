"""What a statement or a member defines, in JavaScript and TypeScript."""

import re

import tree_sitter_typescript
from tree_sitter import Language, Node

from redisnav.ecosystems.code import Definition, Grammar

_CLASSES = {"class", "class_declaration", "abstract_class_declaration", "interface_declaration", "internal_module"}
_FUNCTIONS = {
    *("function_declaration", "generator_function_declaration", "function_signature", "method_definition"),
    *("function_expression", "generator_function", "arrow_function"),
}
_OTHERS = {"type_alias_declaration", "enum_declaration", "method_signature", "property_signature"}
_NAME_AND_VALUE = {
    "variable_declarator": ("name", "value"),
    "public_field_definition": ("name", "value"),
    "pair": ("key", "value"),
    "assignment_expression": ("left", "right"),
}
_WRAPPERS = {"ambient_declaration", "expression_statement", "lexical_declaration", "variable_declaration"}
_NOT_PART_OF_A_NAME = re.compile(r"^(this|(module\.)?exports)(\.|$)|(?<=\.)prototype\.")
_NAME = re.compile(r"[#\w$]+(\.[\w$]+)*")


def _definition(node: Node) -> Definition | None:
    if node.type == "export_statement":
        node = node.child_by_field_name("declaration") or node.child_by_field_name("value") or node
    while node.type in _WRAPPERS and node.named_child_count == 1:
        node = node.named_children[0]
    if node.type in _NAME_AND_VALUE:
        name_field, value_field = _NAME_AND_VALUE[node.type]
        name = _NOT_PART_OF_A_NAME.sub("", _text(node, name_field))
        node = node.child_by_field_name(value_field) or node
        if _is_import(node):
            return None
        name = name or _text(node, "name")  # module.exports = function parse() {}
    elif node.type in _CLASSES or node.type in _FUNCTIONS or node.type in _OTHERS:
        name = _text(node, "name")
    else:
        return None
    if not _NAME.fullmatch(name):
        return None
    return Definition(name, node, node.type in _CLASSES, node.type in _FUNCTIONS)


def _is_import(value: Node) -> bool:
    return value.type == "call_expression" and _text(value, "function") == "require"


def _text(node: Node, field: str) -> str:
    child = node.child_by_field_name(field)
    return child.text.decode() if child and child.text and len(child.text) < 200 else ""


_WITH_JSX = Language(tree_sitter_typescript.language_tsx())
_JAVASCRIPT = Grammar("js", _WITH_JSX, _definition)
_TYPESCRIPT = Grammar("ts", Language(tree_sitter_typescript.language_typescript()), _definition)
GRAMMARS = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), _JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), _TYPESCRIPT),
    ".tsx": Grammar("tsx", _WITH_JSX, _definition),
}
"""By a file's suffix."""

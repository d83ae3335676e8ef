"""Code for a newer Python, respelled for the one that runs redisnav. Every line stays where it was."""

import ast
import re
from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Language, Node, Parser, Query, QueryCursor

_LANGUAGE = Language(tree_sitter_python.language())
_TEMPLATES = Query(_LANGUAGE, '(string (string_start) @start (#match? @start "[fFtT]")) @string')
_GENERIC = re.compile(r"(?m)^[ \t]*(?:(?:async +)?def|class|type) +\w+ *(?=\[)")
_RESPELLED = (
    (re.compile(r"(?m)^([ \t]*)type +(?=\w+[ \\\n]*=)"), r"\1"),
    (re.compile(r"(?m)^([ \t]*)lazy +(?=import |from )"), r"\1"),
    (re.compile(r"(?m)^([ \t]*except\*? +)([\w.]+(?:, *[\w.]+)+):"), r"\1(\2):"),
)
_DEFINITIONS = ("function_definition", "class_definition", "decorated_definition", "ERROR")
_MAX_DROPPED = 20


def respelled(code: str) -> str:
    """Raises SyntaxError if a definition itself cannot be read. Other statements are then dropped."""
    code = _without_type_parameters(code)
    for pattern, spelling in _RESPELLED:
        code = pattern.sub(spelling, code)
    code = _without_templates(code)
    for _ in range(_MAX_DROPPED):
        try:
            ast.parse(code)
            break
        except SyntaxError as error:
            code = _without_statement(code, error)
    return code


def _without_type_parameters(code: str) -> str:
    """`class Bag[T]:` as `class Bag:`. A caller never writes them."""
    for generic in reversed(list(_GENERIC.finditer(code))):
        start, depth = generic.end(), 0
        for bracket in re.compile(r"#.*|[\[\]]").finditer(code, start):
            depth += {"[": 1, "]": -1}.get(bracket[0], 0)
            if not depth:
                code = code[:start] + " \\\n" * code.count("\n", start, bracket.end()) + code[bracket.end() :]
                break
    return code


def _without_templates(code: str) -> str:
    """F-strings and t-strings as empty ones, since what may stand in their braces grows with each Python."""
    root = Parser(_LANGUAGE).parse(code.encode()).root_node
    strings = QueryCursor(_TEMPLATES).captures(root).get("string", [])
    return _replaced(code, strings, b'f"""%s""" ')


def _without_statement(code: str, error: SyntaxError) -> str:
    root = Parser(_LANGUAGE).parse(code.encode()).root_node
    statements = list(_statements_at(root, (error.lineno or 1) - 1))
    if not statements or statements[-1].type in _DEFINITIONS:
        raise error
    return _replaced(code, statements[-1:], b"(%s)")


def _statements_at(node: Node, row: int) -> Iterator[Node]:
    """The outermost first."""
    for child in node.named_children:
        if child.start_point.row <= row <= child.end_point.row and child.type != "comment":
            if node.type in ("module", "block"):
                yield child
            yield from _statements_at(child, row)


def _replaced(code: str, nodes: list[Node], template: bytes) -> str:
    """`template` takes the line breaks that a node had."""
    source, parts, position = code.encode(), [], 0
    for node in sorted(nodes, key=lambda node: node.start_byte):
        if node.start_byte >= position:
            parts += [source[position : node.start_byte], template % (b"\n" * (node.text or b"").count(b"\n"))]
            position = node.end_byte
    return b"".join([*parts, source[position:]]).decode()

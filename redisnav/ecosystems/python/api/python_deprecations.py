"""How Python code says that something is deprecated: by a decorator, by a warning, or in its docstring."""

import ast
import re
from collections.abc import Iterable, Sequence
from typing import Any

from griffe import Extension, Object

from redisnav.reference.deprecations import deprecation
from redisnav.reference.objects import Deprecation

WHOLE = ""
"""Stands for the object itself, among the names of its parameters."""
_NOTE = re.compile(
    r"(?m)^(?:\.\. deprecated:: *(?P<since>\d[\w.]*\w)?\S*|Deprecated(?:[.:]|(?= since| in ))|!!! \w+ \"Deprecated.*)"
)
_VERSION = re.compile(r"\d+(\.\w+)+")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class NoteDeprecations(Extension):
    """Keeps what decorators and bodies say, while griffe still has their syntax trees."""

    def on_instance(self, *, node: Any, obj: Object, **_: Any) -> None:
        if isinstance(node, _Function | ast.ClassDef) and (noted := _in_definition(node)):
            obj.extra[__name__] = noted


def deprecations(found: Object, parameters: Sequence[str] = ()) -> dict[str, Deprecation]:
    """By parameter, or under WHOLE. The code's own word counts before its docstring's."""
    in_code: dict[str, Deprecation] = found.extra.get(__name__, {})
    doc = found.docstring.value if found.docstring else ""
    noted: dict[str, Deprecation] = {}
    for note in _NOTE.finditer(doc) if "eprecated" in doc else ():
        message = doc[note.end() :].strip().partition("\n\n")[0]
        noted.setdefault(_subject(message, parameters), deprecation(message, note["since"] or ""))
    for subject, said in in_code.items():
        noted[subject] = deprecation(said.message, said.since or noted.get(subject, said).since)
    return noted


def warned(block: Sequence[ast.stmt]) -> Deprecation | None:
    """Of the warning that a block always gives."""
    assigned: dict[str, ast.expr] = {}
    for statement in block:
        match statement:
            case ast.Assign(targets=[ast.Name(name)], value=value):
                assigned[name] = value
            case ast.Expr(ast.Call() as call) if re.search("warn|deprecat", _last_name(call.func)):
                named = [assigned[one.id] for one in call.args if isinstance(one, ast.Name) and one.id in assigned]
                if any("deprecat" in ast.unparse(part).lower() for part in (call, *named)):
                    return said_by([call, *named])
            case ast.If(body=[*_, ast.Return()]):
                return None
    return None


def said_by(nodes: Iterable[ast.AST]) -> Deprecation:
    """From the texts in a call such as `deprecated("1.4", "Use get instead.")`."""
    texts = [text for node in nodes for text in _texts(node)]
    since = next(filter(_VERSION.fullmatch, texts), "")
    return deprecation(next((text for text in texts if " " in text), ""), since)


def _in_definition(node: _Function | ast.ClassDef) -> dict[str, Deprecation]:
    for decorator in node.decorator_list:
        if re.fullmatch(r"_?deprecated?(_function|_method|_class)?", _last_name(decorator)):
            return {WHOLE: said_by([decorator])}
    if isinstance(node, ast.ClassDef):
        return {}
    if always := warned(node.body):
        return {WHOLE: always}
    noted = {}
    for statement in node.body:
        if isinstance(statement, ast.If) and (name := _given(statement.test)) and (said := warned(statement.body)):
            noted[name] = said
    return noted


def _given(test: ast.expr) -> str:
    """The name, if the test only asks whether an argument was given."""
    match test:
        case ast.Name(name) | ast.Compare(ast.Name(name), [ast.IsNot()]):
            return name
    return ""


def _subject(message: str, parameters: Sequence[str]) -> str:
    """A docstring's note may be about one parameter only."""
    opening = re.split(r"\.\s|[Uu]se ", message)[0]
    if not re.search(r"\b(parameter|argument|option|flag|[Pp]assing)s?\b", opening):
        return WHOLE
    return next((word for word in re.findall(r"\w+", opening) if word in parameters), WHOLE)


def _last_name(node: ast.expr) -> str:
    match node:
        case ast.Call(func=function):
            return _last_name(function)
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
    return ""


def _texts(node: ast.AST) -> list[str]:
    match node:
        case ast.Constant(str(text)):
            return [text.encode(errors="replace").decode()]
        case ast.JoinedStr(parts):
            return ["".join(_texts(part)[0] if isinstance(part, ast.Constant) else ast.unparse(part) for part in parts)]
    return [text for child in ast.iter_child_nodes(node) for text in _texts(child)]

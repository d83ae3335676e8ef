"""Python's parameters in the model's form, and as a signature writes them."""

import ast
from collections.abc import Mapping, Sequence
from contextlib import suppress
from inspect import cleandoc

import griffe
from griffe import Attribute, Class, Expr, ExprAttribute, ExprCall, ExprName, ExprSubscript, ExprTuple, Function, Object

from redisnav.ecosystems.python.api.python_code import PythonCode
from redisnav.reference.deprecations import deprecation
from redisnav.reference.objects import Deprecation, Parameter, ParameterKind

Written = str | Expr | None
_MAX_DEFAULT_CHARACTERS = 80
_STARS = {ParameterKind.MORE_POSITIONAL: "*", ParameterKind.MORE_KEYWORDS: "**"}


def parameters_of(function: Function, deprecated: Mapping[str, Deprecation], code: PythonCode) -> list[Parameter]:
    """Without `self` or `cls`."""
    found = []
    for one in function.parameters:
        kind = ParameterKind((one.kind or griffe.ParameterKind.positional_or_keyword).value)
        default = None if kind in _STARS else one.default
        scope = function.parent or function
        found.append(parameter(one.name, kind, one.annotation, default, scope, code, deprecated.get(one.name)))
    is_bound = isinstance(function.parent, Class) and "staticmethod" not in function.labels
    return found[1:] if is_bound and found and found[0].kind not in _STARS else found


def parameter(
    name: str,
    kind: ParameterKind,
    annotation: Written,
    default: Written,
    scope: Object,
    code: PythonCode,
    deprecated: Deprecation | None = None,
) -> Parameter:
    bare, extras = unannotated(annotation)
    calls = {one.canonical_name: literal(one.arguments[0]) for one in extras if one.arguments}
    if "deprecated" in calls:
        deprecated = deprecation(calls["deprecated"])
    description = " ".join(cleandoc(calls["Doc"]).partition("\n\n")[0].split()) if "Doc" in calls else ""
    return Parameter(
        name=name,
        kind=kind,
        type=str(bare or ""),
        optional=default is not None,
        default=_clipped(default),
        default_value=_constant(default, scope, code),
        description=description,
        deprecation=deprecated,
    )


def listed(parameters: Sequence[Parameter]) -> str:
    parts: list[str] = []
    kinds = [None, *(one.kind for one in parameters), None]
    for before, one, after in zip(kinds, parameters, kinds[2:], strict=False):
        if one.kind is ParameterKind.KEYWORD and before not in (ParameterKind.KEYWORD, ParameterKind.MORE_POSITIONAL):
            parts.append("*")
        parts.append(declaration(_STARS.get(one.kind, "") + one.name, one.type, one.default or "..." * one.optional))
        if one.kind is ParameterKind.POSITIONAL and after is not ParameterKind.POSITIONAL:
            parts.append("/")
    return ", ".join(parts)


def declaration(name: str, annotation: str, value: str) -> str:
    typed = f"{name}: {annotation}" if annotation else name
    return f"{typed} = {value}" if value else typed


def unannotated(annotation: Written) -> tuple[Written, list[ExprCall]]:
    """`Annotated[int, Doc("…")]` as its type and the calls after it."""
    if not isinstance(annotation, ExprSubscript) or not isinstance(annotation.slice, ExprTuple):
        return annotation, []
    if not str(annotation.left).endswith("Annotated"):
        return annotation, []
    bare, *extras = annotation.slice.elements
    return bare, [extra for extra in extras if isinstance(extra, ExprCall)]


def literal(written: Written) -> str:
    """The text that a string literal spells. Empty for anything else."""
    with suppress(SyntaxError, ValueError, TypeError):
        value = ast.literal_eval(str(written))
        return value.encode(errors="replace").decode() if isinstance(value, str) else ""
    return ""


def _constant(default: Written, scope: Object, code: PythonCode) -> str:
    """The value of the constant that a default names. A sentinel has none that would help."""
    seen = set()
    while isinstance(default, ExprName | ExprAttribute):
        found = code.lookup(scope, str(default))
        if not isinstance(found, Attribute) or not found.parent or found in seen or not found.name.isupper():
            return ""
        seen.add(found)
        default, scope = found.value, found.parent
    is_sentinel = isinstance(default, ExprCall) and not default.arguments
    is_choice = isinstance(scope, Class) and any(str(base).endswith(("Enum", "Flag")) for base in scope.bases)
    return _clipped(default).removeprefix("...") if seen and not is_sentinel and not is_choice else ""


def _clipped(value: Written) -> str:
    text = str(value or "")
    return text if len(text) <= _MAX_DEFAULT_CHARACTERS else "..."

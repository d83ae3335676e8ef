"""One Python definition as an API object: its signatures, its docstring, and whether it is deprecated."""

import ast
import re
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from inspect import cleandoc
from itertools import takewhile
from pathlib import Path
from typing import Any

from griffe import Attribute, Class, Expr, ExprSubscript, ExprTuple, Function, Object, Parameter, TypeAlias
from griffe import ParameterKind as Kind

from redisnav.ecosystems.python.api.python_code import PythonCode
from redisnav.reference import objects
from redisnav.reference.deprecations import deprecation
from redisnav.reference.objects import ApiObject, Location, ParameterKind, Signature

MAX_VALUE_CHARACTERS = 80
_STARS = {Kind.var_positional: "*", Kind.var_keyword: "**"}
_PROPERTY = re.compile(r"(property|memoized_attribute)$", re.IGNORECASE)
_DATACLASS = re.compile(r"\b(dataclass|define|frozen)$")
_DEPRECATED = re.compile(r"(?m)^(?:\.\. deprecated:: *(?P<since>\d[\w.]*)?|Deprecated[.:]|!!! warning \"Deprecated)")


def describe(found: Object, name: str, code: PythonCode) -> ApiObject:
    """Without its members."""
    described = ApiObject(name, found.kind.value, doc=found.docstring.value if found.docstring else "")
    own_name = name.rpartition(".")[2]
    if isinstance(found, Class):
        _add_constructor(described, found, code)
    elif isinstance(found, Function) and not _decorated_by(_PROPERTY, found):
        _add_calls(described, found)
    elif isinstance(found, Function):
        described.kind, described.signatures = "attribute", [Signature(_declaration(own_name, found.returns, None))]
    elif isinstance(found, Attribute):
        is_set_in_init = found.labels == {"instance-attribute"} and bool(found.value)
        described.signatures = [
            Signature(_declaration(own_name, found.annotation, None if is_set_in_init else found.value))
        ]
        described.doc = described.doc or _comment(found, code)
    elif isinstance(found, TypeAlias):
        described.signatures = [Signature(f"type {own_name} = {found.value}")]
    _add_deprecation(described, found)
    described.doc = described.doc.encode(errors="replace").decode()  # a docstring may spell a lone surrogate
    if isinstance(found.filepath, Path):
        last_line = found.endlineno or len(code.lines(found))
        described.location = Location(code.tree.root.name, found.filepath.as_posix(), found.lineno or 1, last_line)
    return described


def _add_calls(described: ApiObject, function: Function) -> None:
    name = described.name.rpartition(".")[2]
    marks = "".join(f"@{label} " for label in ("classmethod", "staticmethod") if label in function.labels)
    for variant in (function, *(function.overloads or ())):
        keyword = "async def" if "async" in variant.labels else "def"
        returns = f" -> {variant.returns}" if variant.returns else ""
        text = f"{marks}{keyword} {name}({_listed(_parameters(variant))}){returns}"
        parameters = tuple(map(_typed, _parameters(variant)))
        described.signatures.append(Signature(text, parameters, str(variant.returns or ""), variant is not function))
    described.kind = "method" if isinstance(function.parent, Class) else "function"


def _add_constructor(described: ApiObject, cls: Class, code: PythonCode) -> None:
    name = described.name.rpartition(".")[2]
    described.bases = [str(base) for base in cls.bases if str(base) != "object"]
    variants: list[list[Parameter]] = []
    for ancestor in code.lineage(cls):
        method = next(filter(ancestor.members.__contains__, ("__init__", "__new__")), None)
        if isinstance(function := method and code.member(ancestor, method), Function):
            variants = [_parameters(variant) for variant in (function, *(function.overloads or ()))]
            if function.docstring and ancestor is cls:
                described.doc = f"{described.doc}\n\n{function.docstring.value}".strip()
            break
        if _decorated_by(_DATACLASS, ancestor) or any(str(base).endswith("NamedTuple") for base in ancestor.bases):
            variants = [_fields(ancestor, code)]
            break
    described.signatures = [
        Signature(
            f"class {name}({_listed(variant)})", tuple(map(_typed, variant)), is_overload=variant is not variants[0]
        )
        for variant in variants
    ] or [Signature(f"class {name}")]


def _typed(parameter: Parameter) -> objects.Parameter:
    facts = _argument(parameter) | {"name": parameter.name}
    kind = ParameterKind((parameter.kind or Kind.positional_or_keyword).value)
    return objects.Parameter(kind=kind, optional="default" in facts, **facts)


def _fields(cls: Class, code: PythonCode) -> list[Parameter]:
    """The parameters of the constructor that Python makes for a dataclass or a named tuple."""
    fields: dict[str, Parameter] = {}
    for owner in reversed([cls, *(base for base in code.lineage(cls)[1:] if _decorated_by(_DATACLASS, base))]):
        by_keyword = any("kw_only=True" in str(decorator.value) for decorator in owner.decorators)
        for name, field in owner.members.items():
            if not isinstance(field, Attribute) or not field.annotation or "instance-attribute" not in field.labels:
                continue
            value = str(field.value or "")
            if str(field.annotation).endswith("KW_ONLY"):
                by_keyword = True
            elif "init=False" not in value:
                is_required = re.match(r"(\w+\.)?field\((?!.*\b(default|default_factory|factory)=)", value)
                kind = Kind.keyword_only if by_keyword or "kw_only=True" in value else Kind.positional_or_keyword
                default = None if is_required else field.value
                fields[name] = Parameter(name, annotation=field.annotation, kind=kind, default=default)
    return sorted(fields.values(), key=lambda parameter: parameter.kind is Kind.keyword_only)


def _parameters(function: Function) -> list[Parameter]:
    """Without `self` or `cls`."""
    parameters = list(function.parameters)
    is_bound = isinstance(function.parent, Class) and "staticmethod" not in function.labels
    return parameters[1:] if is_bound and parameters and parameters[0].kind not in _STARS else parameters


def _listed(parameters: list[Parameter]) -> str:
    parts: list[str] = []
    kinds = [None, *(parameter.kind for parameter in parameters), None]
    for before, parameter, after in zip(kinds, parameters, kinds[2:], strict=False):
        if parameter.kind is Kind.keyword_only and before not in (Kind.keyword_only, Kind.var_positional):
            parts.append("*")
        argument = _argument(parameter)
        parts.append(_declaration(argument["name"], argument.get("type"), argument.get("default")))
        if parameter.kind is Kind.positional_only and after is not Kind.positional_only:
            parts.append("/")
    return ", ".join(parts)


def _argument(parameter: Parameter) -> dict[str, Any]:
    stars = _STARS.get(parameter.kind, "") if parameter.kind else ""
    annotation, description = _unannotated(parameter.annotation)
    facts = {
        "name": stars + parameter.name,
        "type": annotation,
        "default": "" if stars else _clipped(parameter.default),
        "description": description,
    }
    return {name: value for name, value in facts.items() if value}


def _unannotated(annotation: str | Expr | None) -> tuple[str, str]:
    """`Annotated[int, Doc("…")]` as its type and the first paragraph of its text."""
    if not isinstance(annotation, ExprSubscript) or not str(annotation.left).endswith("Annotated"):
        return str(annotation or ""), ""
    bare, *extras = annotation.slice.elements if isinstance(annotation.slice, ExprTuple) else [annotation.slice]
    texts = (text for extra in map(str, extras) if extra.startswith("Doc(") for text in _literals(extra))
    return str(bare), " ".join(cleandoc(next(texts, "")).partition("\n\n")[0].split())


def _declaration(name: str, annotation: str | Expr | None, value: str | Expr | None) -> str:
    typed = f"{name}: {_unannotated(annotation)[0]}" if annotation else name
    return f"{typed} = {_clipped(value)}" if value else typed


def _clipped(value: str | Expr | None) -> str:
    text = str(value or "")
    return text if len(text) <= MAX_VALUE_CHARACTERS else "..."


def _comment(attribute: Attribute, code: PythonCode) -> str:
    """The `#:` lines above an attribute, which Sphinx takes for its docstring."""
    lines, above = code.lines(attribute), range((attribute.lineno or 1) - 2, -1, -1)
    marked = takewhile(lambda line: line.startswith("#:"), (lines[number].strip() for number in above))
    return textwrap.dedent("\n".join(reversed([line[2:] for line in marked]))).strip()


def _add_deprecation(described: ApiObject, found: Object) -> None:
    if noted := _DEPRECATED.search(described.doc):
        message = described.doc[noted.end() :].strip().partition("\n\n")[0]
        described.deprecation = deprecation(message, (noted["since"] or "").rstrip("."))
    for call in _decorated_by(re.compile(r"\bdeprecated$"), found):
        texts = _literals(call)
        versions = (text for text in texts if re.fullmatch(r"\d+(\.\w+)+", text))
        described.deprecation = deprecation(next((text for text in texts if " " in text), ""), next(versions, ""))


def _decorated_by(name: re.Pattern[str], found: Object) -> list[str]:
    decorators: Iterable[Any] = getattr(found, "decorators", ())
    return [text for text in (str(one.value) for one in decorators) if name.search(text.partition("(")[0])]


def _literals(call: str) -> list[str]:
    with suppress(SyntaxError):
        constants = (node.value for node in ast.walk(ast.parse(call)) if isinstance(node, ast.Constant))
        return [value for value in constants if isinstance(value, str)]
    return []

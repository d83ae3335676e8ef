"""The constructors that dataclasses, attrs, pydantic and their like make from a class's fields."""

import re
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from griffe import Attribute, Class, Expr, ExprCall, ExprKeyword, ExprName, ExprSubscript, Function, Object

from redisnav.ecosystems.python.api.python_code import PythonCode
from redisnav.ecosystems.python.api.python_parameters import Written, literal, parameter, unannotated
from redisnav.reference.deprecations import deprecation
from redisnav.reference.objects import Parameter, ParameterKind

_FIELD_CALLS = ("field", "Field", "ib", "attrib", "PrivateAttr")
_PYDANTIC_BASE = re.compile(r"(pydantic|sqlmodel)[\w.]*\.(BaseModel|BaseSettings|GenericModel|SQLModel)")
_ATTRS_DECORATOR = re.compile(r"(^|\.)(define|frozen|mutable)$|^attrs?\.(\w+\.)?(s|attrs|attributes|dataclass)$")
_EMPTY = {"list": "[]", "dict": "{}"}


class Maker(Enum):
    DATACLASS = auto()
    ATTRS = auto()
    PYDANTIC = auto()
    TYPED_DICT = auto()


def maker_of(cls: Class, code: PythonCode) -> Maker | None:
    """What writes a constructor for this very class."""
    for decorator in cls.decorators:
        is_attrs = _ATTRS_DECORATOR.search(decorator.callable_path)
        if (
            is_attrs
            or decorator.callable_path.endswith("dataclass")
            or _transforms(code.resolve(decorator.callable_path))
        ):
            has_init = str(_keywords(decorator.value).get("init")) != "False"
            return (Maker.ATTRS if is_attrs else Maker.DATACLASS) if has_init else None
    lineage = code.lineage(cls)
    bases = [_path(base) for ancestor in lineage for base in ancestor.bases]
    if any(map(_PYDANTIC_BASE.fullmatch, [*bases, *(ancestor.path for ancestor in lineage[1:])])):
        return Maker.PYDANTIC
    if any(base.endswith(".TypedDict") for base in bases):
        return Maker.TYPED_DICT
    is_tuple = any(_path(base).endswith(".NamedTuple") for base in cls.bases)
    return Maker.DATACLASS if is_tuple or "msgspec.Struct" in bases or any(map(_transforms, lineage[1:])) else None


def fields_of(cls: Class, code: PythonCode) -> list[Parameter]:
    """As parameters, under the names that a caller writes."""
    fields: dict[str, Parameter | None] = {}
    for owner in reversed(code.lineage(cls)):
        if (maker := maker_of(owner, code)) and not _PYDANTIC_BASE.fullmatch(owner.path):
            fields |= _own_fields(owner, maker, code)
    return sorted(filter(None, fields.values()), key=lambda field: field.kind is ParameterKind.KEYWORD)


def field_call(attribute: Attribute) -> ExprCall | None:
    """Such as `field(default=1)`, as its value or in its annotation."""
    calls = (attribute.value, *unannotated(attribute.annotation)[1])
    return next((one for one in calls if isinstance(one, ExprCall) and one.canonical_name in _FIELD_CALLS), None)


def default_of(attribute: Attribute) -> Written:
    """A factory is shown as its call."""
    call = field_call(attribute)
    if not call or (call is not attribute.value and attribute.value is not None):
        return attribute.value
    options = _keywords(call)
    first = next((argument for argument in call.arguments if not isinstance(argument, ExprKeyword)), None)
    default = options.get("default", first)
    factory = options.get("default_factory") or options.get("factory")
    if isinstance(default, ExprCall) and default.canonical_name == "Factory" and default.arguments:
        factory = default.arguments[0]
    if not factory:
        return None if str(default) == "..." else default
    made = str(factory)
    return made.removeprefix("lambda: ") if made.startswith("lambda") else _EMPTY.get(made, f"{made}()")


def description_of(attribute: Attribute) -> str:
    return _text(attribute, "description")


def _own_fields(cls: Class, maker: Maker, code: PythonCode) -> Iterator[tuple[str, Parameter | None]]:
    """None for a field that the constructor does not take."""
    settings = {name: value for one in cls.decorators for name, value in _keywords(one.value).items()} | cls.keywords
    by_keyword = maker in (Maker.PYDANTIC, Maker.TYPED_DICT) or str(settings.get("kw_only")) == "True"
    for name, attribute in cls.members.items():
        if not isinstance(attribute, Attribute) or "instance-attribute" not in attribute.labels:
            continue
        options = _keywords(field_call(attribute))
        if not attribute.annotation and not field_call(attribute):
            continue
        if str(attribute.annotation).endswith("KW_ONLY"):
            by_keyword = True
        elif str(options.get("init")) == "False" or (maker is Maker.PYDANTIC and re.match("_|model_config$", name)):
            yield name, None
        else:
            is_keyword = str(options.get("kw_only", by_keyword)) == "True"
            kind = ParameterKind.KEYWORD if is_keyword else ParameterKind.EITHER
            field = _field(attribute, kind, cls, code)
            alias = _text(attribute, "validation_alias") or _text(attribute, "alias")
            field = replace(field, name=alias or (name.lstrip("_") if maker is Maker.ATTRS else name))
            if maker is Maker.TYPED_DICT:
                field = replace(field, optional=_may_be_absent(attribute, str(settings.get("total")) != "False"))
            yield name, field


def _field(attribute: Attribute, kind: ParameterKind, cls: Class, code: PythonCode) -> Parameter:
    annotation, default = attribute.annotation, default_of(attribute)
    if isinstance(annotation, ExprSubscript) and str(annotation.left).endswith(("InitVar", "Required")):
        annotation = annotation.slice
    methods = (member for member in cls.members.values() if isinstance(member, Function))
    if any(str(one.value) == f"{attribute.name}.default" for method in methods for one in method.decorators):
        default = "..."
    retired = _keywords(field_call(attribute)).get("deprecated")
    noted = deprecation(literal(retired)) if str(retired) not in ("None", "False") else None
    return parameter(attribute.name, kind, annotation, default, cls, code, noted)


def _text(attribute: Attribute, option: str) -> str:
    """In an annotation, griffe takes a text of one word for the name of a type."""
    call = field_call(attribute)
    value = _keywords(call).get(option)
    return value.name if isinstance(value, ExprName) and call is not attribute.value else literal(value)


def _may_be_absent(attribute: Attribute, is_total: bool) -> bool:
    marked = re.search(r"\b(Not)?Required\[", str(attribute.annotation))
    return bool(marked[1]) if marked else not is_total


def _transforms(found: Object | None) -> bool:
    """Whether it tells type checkers that it acts as `dataclass` does."""
    decorators = found.decorators if isinstance(found, Class | Function) else ()
    return any(one.callable_path.endswith("dataclass_transform") for one in decorators)


def _keywords(call: Written) -> dict[str, str | Expr]:
    arguments = call.arguments if isinstance(call, ExprCall) else ()
    return {argument.name: argument.value for argument in arguments if isinstance(argument, ExprKeyword)}


def _path(base: str | Expr) -> str:
    return base if isinstance(base, str) else base.canonical_path

"""One Python definition as an API object: its signatures, its docstring, its place, and whether it is deprecated."""

import re
import textwrap
from dataclasses import replace
from itertools import takewhile

from griffe import Attribute, Class, Function, Object, TypeAlias

from redisnav.ecosystems.python.api.python_code import PythonCode
from redisnav.ecosystems.python.api.python_deprecations import WHOLE, deprecations
from redisnav.ecosystems.python.api.python_fields import default_of, description_of, fields_of, maker_of
from redisnav.ecosystems.python.api.python_module import implementation_of
from redisnav.ecosystems.python.api.python_parameters import Written, declaration, listed, parameters_of, unannotated
from redisnav.reference.objects import ApiObject, Deprecation, Signature

_MAX_VALUE_CHARACTERS = 300
_PROPERTY = re.compile(r"(property|memoized_attribute)$", re.IGNORECASE)


def describe(found: Object, name: str, code: PythonCode) -> ApiObject:
    """Without its members."""
    described = ApiObject(name, found.kind.value, doc=found.docstring.value if found.docstring else "")
    described.location = code.location(found)
    described.deprecation = _deprecations(found).get(WHOLE)
    if isinstance(found, Class):
        _add_constructor(described, found, code)
    elif isinstance(found, Function) and any(_PROPERTY.search(one.callable_path) for one in found.decorators):
        _add_declaration(described, found.returns, None)
    elif isinstance(found, Function):
        described.kind = "method" if isinstance(found.parent, Class) else "function"
        described.signatures = [_with_def(one, variant, described.own_name) for variant, one in _calls(found, code)]
    elif isinstance(found, Attribute):
        is_set_in_init = found.labels == {"instance-attribute"} and bool(found.value)
        _add_declaration(described, found.annotation, None if is_set_in_init else default_of(found))
        described.doc = described.doc or _comment(found, code) or description_of(found)
    elif isinstance(found, TypeAlias):
        _add_declaration(described, None, found.value)
    described.doc = described.doc.encode(errors="replace").decode()  # a docstring may spell a lone surrogate
    return described


def _calls(function: Function, code: PythonCode) -> list[tuple[Function, Signature]]:
    """It and its overloads. A signature's text is still only the list of parameters."""
    found = []
    for variant in (function, *(function.overloads or ())):
        noted = _deprecations(function) | _deprecations(variant)
        parameters = tuple(parameters_of(variant, noted, code))
        is_overload = any(one.callable_path.endswith(".overload") for one in variant.decorators)
        own_note = _deprecations(variant).get(WHOLE) if is_overload else None
        signature = Signature(listed(parameters), parameters, str(variant.returns or ""), is_overload, own_note)
        found.append((variant, signature))
    return found


def _with_def(signature: Signature, function: Function, name: str) -> Signature:
    marks = "".join(f"@{label} " for label in ("classmethod", "staticmethod") if label in function.labels)
    keyword = "async def" if "async" in function.labels else "def"
    returns = f" -> {signature.returns}" if signature.returns else ""
    return replace(signature, text=f"{marks}{keyword} {name}({signature.text}){returns}")


def _add_constructor(described: ApiObject, cls: Class, code: PythonCode) -> None:
    described.bases = [str(base) for base in cls.bases if str(base) != "object"]
    calls: list[Signature] = []
    for ancestor in code.lineage(cls):
        method = next(filter(ancestor.members.__contains__, ("__init__", "__new__")), None)
        function = code.member(ancestor, method) if method else None
        if isinstance(function, Function):
            calls = [signature for _, signature in _calls(function, code)]
        if isinstance(function, Function) and ancestor is cls:
            described.doc = f"{described.doc}\n\n{function.docstring.value if function.docstring else ''}".strip()
            described.deprecation = described.deprecation or _deprecations(function).get(WHOLE)
        if (not calls or _takes_anything(calls)) and maker_of(ancestor, code):
            fields = tuple(fields_of(ancestor, code))
            calls = [Signature(listed(fields), fields)] if fields or not calls else calls
        if calls:
            break
    start = f"class {described.own_name}"
    described.signatures = [replace(one, text=f"{start}({one.text})", returns="") for one in calls] or [
        Signature(start)
    ]


def _takes_anything(calls: list[Signature]) -> bool:
    """As the `__init__` of a model does that only hands its fields on."""
    return len(calls) == 1 and bool(re.fullmatch(r"(\*\w+[^,]*, )?\*\*\w+[^,]*", calls[0].text))


def _add_declaration(described: ApiObject, annotation: Written, value: Written) -> None:
    text = str(value or "")
    described.kind, described.type = "attribute", str(unannotated(annotation)[0] or "")
    described.value = text if len(text) <= _MAX_VALUE_CHARACTERS else f"{text[:_MAX_VALUE_CHARACTERS]} …"
    described.signatures = [Signature(declaration(described.own_name, described.type, described.value))]


def _deprecations(found: Object) -> dict[str, Deprecation]:
    callee = found.members.get("__init__") if isinstance(found, Class) else found
    names = [parameter.name for parameter in callee.parameters] if isinstance(callee, Function) else []
    source = implementation_of(found)
    return deprecations(source, names) | (deprecations(found, names) if source is not found else {})


def _comment(attribute: Attribute, code: PythonCode) -> str:
    """The `#:` lines above an attribute, which Sphinx takes for its docstring."""
    lines, above = code.lines(attribute), range((attribute.lineno or 1) - 2, -1, -1)
    marked = takewhile(lambda line: line.startswith("#:"), (lines[number].strip() for number in above))
    return textwrap.dedent("\n".join(reversed([line[2:] for line in marked]))).strip()

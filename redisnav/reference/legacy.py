"""Which parts of an API are kept only for old callers."""

import re

from redisnav.reference.objects import Api, ApiObject

_SUBMODULE = re.compile(r"(?P<parent>.+)[./](?:v(?P<major>\d+)|(?P<word>legacy|deprecated))")


def mark_legacy(api: Api, version: str) -> None:
    """`version` is the package's."""
    major = re.match(r"\d+", version)
    for module in api.objects:
        named = _SUBMODULE.fullmatch(module.name) if module.kind == "module" else None
        if not named:
            continue
        is_older = major and named["major"] and int(named["major"]) < int(major[0])
        # A lone module named `deprecated` holds the package's helpers for warnings.
        is_retired = named["word"] == "legacy" or (named["word"] and _has_submodules(api, module.name))
        if is_retired or (is_older and _is_copy(api, module.name, named["parent"])):
            _mark(api, module)


def _is_copy(api: Api, module: str, parent: str) -> bool:
    """Whether it has objects of its own under many of its parent's names. A client's `v1` may be just an endpoint."""
    inner, outer = _offered(api, module), _offered(api, parent)
    namesakes = sum(name in outer and outer[name] is not found for name, found in inner.items())
    return namesakes > 0 and namesakes >= len(inner) / 3 and namesakes >= len(outer) / 5


def _has_submodules(api: Api, module: str) -> bool:
    return any(found.kind == "module" and found.name.startswith((f"{module}.", f"{module}/")) for found in api.objects)


def _offered(api: Api, module: str) -> dict[str, ApiObject]:
    names = ((name.rpartition("."), found) for found in api.objects for name in (found.name, *found.aliases))
    return {own_name: found for (owner, _, own_name), found in names if owner == module and found.kind != "module"}


def _mark(api: Api, module: ApiObject) -> None:
    for found in api.objects:
        if found is module or found.name.startswith((f"{module.name}.", f"{module.name}/")):
            for one in found.with_members():
                one.is_legacy = True

"""Prints, as JSON, the public names that `inspect` finds in an installed package, with their parameters.

A module's names are its `__all__`, or else the classes and functions that it defines without an underscore. A class
adds the methods and properties that it defines. Private modules, tests and modules that fail to import are left out.
"""

import importlib
import inspect
import json
import pkgutil
import re
import sys
import warnings

STARS = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def modules(name):
    try:
        module = importlib.import_module(name)
    except Exception:  # it needs a package that is not installed
        return
    yield module
    for found in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not re.match(r"_|tests$|test_|conftest$", found.name):
            yield from modules(f"{name}.{found.name}")


def parameters(value, skipped=0):
    try:
        listed = list(inspect.signature(value).parameters.values())
    except (TypeError, ValueError):
        return None
    if skipped and listed and listed[0].kind not in STARS:
        listed = listed[1:]
    # In a class, Python renames `__x` to `_Class__x`.
    names = [STARS.get(one.kind, "") + re.sub(r"^_[A-Za-z]+(?=__)", "", one.name) for one in listed]
    return {"parameters": names, "defined_in": value.__module__ or ""}


def constructor(cls):
    """None if it is not written in Python. `signature(cls)` would give a metaclass's `__call__`."""
    own = (vars(base).get(name) for base in cls.__mro__ for name in ("__init__", "__new__"))
    method = next(getattr(method, "__func__", method) for method in own if method)
    return parameters(method, 1) if inspect.isfunction(method) else None


def members(cls):
    for name, value in vars(cls).items():
        if name.startswith("_"):
            continue
        if isinstance(value, staticmethod | classmethod):
            yield name, parameters(value.__func__, isinstance(value, classmethod))
        elif inspect.isfunction(value):
            yield name, parameters(value, 1)
        elif isinstance(value, property):
            yield name, None


def public_names(module):
    values = vars(module).items()
    defined = [name for name, value in values if inspect.isclass(value) or inspect.isfunction(value)]
    own = [name for name in defined if name[0] != "_" and vars(module)[name].__module__ == module.__name__]
    for name in getattr(module, "__all__", own):
        path, value = f"{module.__name__}.{name}", getattr(module, name, None)
        if inspect.isclass(value):
            yield path, constructor(value)
            yield from ((f"{path}.{member}", listed) for member, listed in members(value))
        else:
            yield path, parameters(value) if inspect.isfunction(value) else None


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.path[0] = sys.argv[1]
    print(json.dumps({name: listed for module in modules(sys.argv[2]) for name, listed in public_names(module)}))

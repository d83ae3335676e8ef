"""The names that a module gives only when they are asked for, by its `__getattr__` or from a table."""

import ast
from collections.abc import Container, Iterator
from typing import NamedTuple

from griffe import Module

from redisnav.ecosystems.python.api.python_deprecations import warned
from redisnav.reference.objects import Deprecation


class LazyName(NamedTuple):
    target: str
    """The full name that it stands for. Empty if it is computed."""
    deprecation: Deprecation | None = None


def lazy_names(module: Module, code: str, modules: Container[str]) -> dict[str, LazyName]:
    """`modules` has the names of all that there are."""
    return _LazyModule(module, modules).read(ast.parse(code))


class _LazyModule:
    def __init__(self, module: Module, modules: Container[str]) -> None:
        self._path, self._modules = module.path, modules
        self._package = module.path if module.is_init_module else module.path.rpartition(".")[0]

    def read(self, tree: ast.Module) -> dict[str, LazyName]:
        found: dict[str, LazyName] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.Dict):
                for key, value in zip(node.keys, node.values, strict=True):
                    found |= {name: LazyName(target) for name, target in self._in_row(key, value)}
            elif isinstance(node, ast.FunctionDef) and node.name == "__getattr__" and len(node.args.args) == 1:
                for branch in ast.walk(node):
                    found |= self._in_branch(branch) if isinstance(branch, ast.If) else {}
        return {name: lazy for name, lazy in found.items() if name.isidentifier()}

    def _in_row(self, key: ast.expr | None, value: ast.expr) -> Iterator[tuple[str, str]]:
        """A row is `"module": ["name", …]`, or `"name": "module"`, which may also give the name there."""
        if not isinstance(key, ast.Constant) or not isinstance(key.value, str):
            return
        texts = _texts(value)
        if isinstance(value, ast.List | ast.Set) and (module := self._module(key.value)):
            yield from ((name, f"{module}.{name}") for name in texts)
            return
        for position, text in enumerate(texts):
            start, _, name = text.replace(":", ".").rpartition(".")
            if module := self._module(text):
                name = next(filter(str.isidentifier, texts[position + 1 :]), key.value)
                yield (
                    key.value,
                    module if module.endswith(f".{key.value}") and name == key.value else f"{module}.{name}",
                )
            elif module := self._module(start):
                yield key.value, f"{module}.{name}"

    def _in_branch(self, branch: ast.If) -> dict[str, LazyName]:
        """Such as `if name == "Old": from .new import New; return New`."""
        is_choice = isinstance(branch.test, ast.Compare) and isinstance(branch.test.ops[0], ast.Eq | ast.In)
        if not is_choice or not isinstance(last := branch.body[-1], ast.Return):
            return {}
        target = ""
        if isinstance(last.value, ast.Name):
            target = self._imported(branch.body).get(last.value.id, f"{self._path}.{last.value.id}")
        return dict.fromkeys(_texts(branch.test), LazyName(target, warned(branch.body)))

    def _imported(self, block: list[ast.stmt]) -> dict[str, str]:
        found: dict[str, str] = {}
        for statement in block:
            if isinstance(statement, ast.ImportFrom):
                module = self._absolute("." * statement.level + (statement.module or ""))
                found |= {one.asname or one.name: f"{module}.{one.name}" for one in statement.names}
        return found

    def _module(self, text: str) -> str:
        """Tables write a module's name in full, with leading dots, or as it is called inside the package."""
        candidates = (f"{self._package}.{text}", self._absolute(text)) if text else ()
        return next((name for name in candidates if name in self._modules), "")

    def _absolute(self, text: str) -> str:
        name = text.lstrip(".")
        if name == text:
            return name
        package = self._package.rsplit(".", len(text) - len(name) - 1)[0]
        return f"{package}.{name}" if name else package


def _texts(node: ast.expr) -> list[str]:
    return [one.value for one in ast.walk(node) if isinstance(one, ast.Constant) and isinstance(one.value, str)]

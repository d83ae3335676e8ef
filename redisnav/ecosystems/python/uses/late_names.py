"""What a module's `__getattr__` does about a name that the module no longer defines.

To a type checker, such a module has every name. Libraries use the hook for names that are deprecated, for names that
are gone and need explaining, and for importing late.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from redisnav.ecosystems.python.uses.reactions import message_of, warns
from redisnav.ecosystems.uses import Reaction


def has_hook(module: ast.Module) -> bool:
    """It may be defined, imported or assigned."""
    return any(getattr(node, "name", getattr(node, "id", "")) == "__getattr__" for node in ast.walk(module))


def binds(module: ast.Module, path: str) -> bool:
    """Whether the module imports the name, so that the hook is never asked."""
    imports = (node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom))
    imported = (alias.asname or alias.name for node in imports for alias in node.names)
    return path.rpartition(".")[2] in imported


def may_define(module: ast.Module, name: str) -> bool:
    """Whether it sets names by computing them, as from the members of an enum, and spells this one somewhere."""
    statements = (node for node in module.body if not isinstance(node, ast.FunctionDef | ast.ClassDef))
    calls = {getattr(node.func, "id", "") for one in statements for node in ast.walk(one) if isinstance(node, ast.Call)}
    spelt = (getattr(node, "id", getattr(node, "value", "")) for node in ast.walk(module))
    return not calls.isdisjoint({"setattr", "globals", "vars", "locals"}) and name in spelt


def hook_makers(module: ast.Module) -> Iterator[ast.ImportFrom]:
    """The imports of what the hook is built with, and of the tables that it looks in."""
    hooks = (node for node in ast.walk(module) if getattr(node, "name", "") == "__getattr__")
    used = {node.id for hook in hooks for node in ast.walk(hook) if isinstance(node, ast.Name)}
    for node in ast.walk(module):
        if isinstance(node, ast.ImportFrom) and any("getattr" in one.name or one.name in used for one in node.names):
            yield node


def late_name(modules: Sequence[ast.Module], path: str) -> Reaction | None:
    """None if the name is simply given. `modules` are the hook's own, and those of its makers."""
    owner, _, name = path.rpartition(".")
    spelling = re.compile(rf"(?:{re.escape(owner)}[.:])?{re.escape(name)}")
    nodes = [node for module in modules for node in ast.walk(module)]

    def mentions(node: ast.AST) -> bool:
        texts = (one.value for one in ast.walk(node) if isinstance(one, ast.Constant))
        return any(isinstance(text, str) and spelling.fullmatch(text) for text in texts)

    if not any(map(mentions, modules)):
        return Reaction(True, "") if any(isinstance(node, ast.Raise) for node in nodes) else None
    tables = {_target(node) for module in modules for node in module.body if _target(node) and mentions(node)}
    for node in nodes:
        if isinstance(node, ast.If) and (mentions(node.test) or _is_lookup(node.test, tables)):
            return _reaction_of(node.body)
    return Reaction(False, "") if any("deprecat" in table.lower() for table in tables) else None


def _target(statement: ast.stmt) -> str:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return ""


def _is_lookup(test: ast.expr, tables: set[str]) -> bool:
    is_negated = any(isinstance(node, ast.NotIn | ast.Not) for node in ast.walk(test))
    return not is_negated and any(isinstance(node, ast.Name) and node.id in tables for node in ast.walk(test))


def _reaction_of(statements: list[ast.stmt]) -> Reaction | None:
    for statement in statements:
        if isinstance(statement, ast.Raise) and statement.exc:
            return Reaction(True, _plain(message_of(statement.exc)))
    for node in (node for statement in statements for node in ast.walk(statement)):
        if isinstance(node, ast.Call) and (warns(node) or ast.unparse(node.func).endswith("warn")):
            return Reaction(False, _plain(message_of(node)))
    return None


def _plain(message: str) -> str:
    """One that starts with what only running would tell says nothing."""
    return "" if "…" in message[:3] else message

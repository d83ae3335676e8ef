"""The places where a Python file names something that may be a package's."""

import ast
import builtins
import warnings
from collections import defaultdict
from contextlib import suppress
from typing import Any

from redisnav.ecosystems.checker import UnreadableCode
from redisnav.ecosystems.python.api.python_syntax import respelled
from redisnav.ecosystems.uses import Argument, Invocation, Outline, Position, Role, Site, position

_MISSING_NAME_ERRORS = {"ImportError", "ModuleNotFoundError", "AttributeError"}
_LEAVES = {"ctx", "op", "ops", "id", "attr", "arg", "name", "kind", "type_comment"}
_FIELDS = {
    kind: [name for name in kind._fields if name not in _LEAVES]
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST) and not issubclass(kind, ast.Constant)
}
_BUILT_IN = frozenset(dir(builtins))


def parse(text: str) -> tuple[ast.Module, str]:
    """With the text that was parsed: code for a newer Python is respelled, and a statement that is wrong left out."""
    with warnings.catch_warnings(action="ignore"):  # the compiler's, about style
        try:
            with suppress(SyntaxError):
                return ast.parse(text), text
            text = respelled(text)
            return ast.parse(text), text
        except SyntaxError as error:
            raise UnreadableCode(error.lineno or 1, error.msg) from None
        except (ValueError, RecursionError, MemoryError) as error:
            raise UnreadableCode(1, str(error)) from None


def outline(file: str, text: str) -> Outline:
    """Nothing is taken from a respelled line, where the columns are no longer the file's."""
    module, parsed = parse(text)
    try:
        found = _Reader(file, module, parsed).read()
    except (ValueError, RecursionError) as error:
        raise UnreadableCode(1, str(error)) from None
    if parsed != text:
        kept = set(enumerate(text.split("\n"), 1)) & set(enumerate(parsed.split("\n"), 1))
        lines = {number for number, _ in kept}
        found.sites = [site for site in found.sites if site.start.line in lines]
    return found


class _Reader:
    def __init__(self, file: str, module: ast.Module, text: str) -> None:
        self._file, self._lines = file, text.split("\n")
        self._nodes = _nodes_by_type(module)
        self._outline = Outline()
        self._imported: dict[str, set[str]] = {}
        self._rebound: set[str] = set()
        self._sites: dict[ast.AST, Site] = {}

    def read(self) -> Outline:
        nodes = self._nodes
        definitions = [*nodes[ast.FunctionDef], *nodes[ast.AsyncFunctionDef], *nodes[ast.ClassDef]]
        self._rebound.update(node.id for node in nodes[ast.Name] if type(node.ctx) is not ast.Load)
        self._rebound.update(node.arg for node in nodes[ast.arg])
        self._rebound.update(node.name for node in definitions)
        for node in (*nodes[ast.Import], *nodes[ast.ImportFrom]):
            self._imports(node)
        for node in nodes[ast.Name]:
            if node.id in self._imported and type(node.ctx) is ast.Load:
                self._name(node)
        for node in reversed(nodes[ast.Attribute]):  # `a.b` before `a.b.c`
            self._attribute(node)
        for node in nodes[ast.Call]:
            self._call(node)
        for node in nodes[ast.Subscript]:
            if site := self._sites.get(node.value):
                site.strings += _strings([node.slice])
        for node in nodes[ast.Assign]:
            if isinstance(node.targets[0], ast.Name) and (original := _last_name(node.value)):
                self._outline.renamed.append((node.targets[0].id, original))
        for node in definitions:
            self._decorators(node.decorator_list)
        for node in nodes[ast.ClassDef]:
            self._class(node)
        for node in nodes[ast.Try]:
            self._try(node)
        self._outline.sites += self._sites.values()
        return self._outline

    def _imports(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in (alias for alias in node.names if alias.name != "*"):
            if isinstance(node, ast.Import):
                top = alias.name.partition(".")[0]
                path, bound, meaning = alias.name, alias.asname or top, alias.name if alias.asname else top
            else:
                path = "" if node.level else f"{node.module}.{alias.name}"
                bound, meaning = alias.asname or alias.name, path
            self._imported.setdefault(bound, set()).add(meaning)
            self._import(alias, path)

    def _import(self, alias: ast.alias, path: str) -> None:
        name = alias.name.rpartition(".")[2]
        self._add(alias, name, self._at(alias.lineno, alias.col_offset + len(alias.name.encode())), path)
        self._sites[alias].role = Role.IMPORT
        if alias.asname:
            self._outline.renamed.append((alias.asname, name))

    def _name(self, node: ast.Name) -> None:
        paths = self._imported.get(node.id, set())
        is_plain = len(paths) == 1 and node.id not in self._rebound
        self._add(node, node.id, self._end(node), min(paths) if is_plain else "")

    def _attribute(self, node: ast.Attribute) -> None:
        owner = self._sites.get(node.value)
        self._add(node, node.attr, self._end(node), f"{owner.path}.{node.attr}" if owner and owner.path else "")
        self._sites[node].is_member = True
        if not isinstance(node.ctx, ast.Load):
            self._sites[node].role = Role.WRITE

    def _call(self, node: ast.Call) -> None:
        called = node.func
        if isinstance(called, ast.Name) and called not in self._sites and called.id not in _BUILT_IN:
            self._name(called)
        if not (site := self._sites.get(called)):
            return
        starred = [one for one in node.args if isinstance(one, ast.Starred)]
        positional = node.args[: node.args.index(starred[0])] if starred else node.args
        unpacked = [*starred, *(one for one in node.keywords if one.arg is None)]
        site.call = Invocation(
            start=site.end,
            end=self._end(node),
            positional=tuple(map(_argument, positional[1:] if _passes_self(node) else positional)),
            keywords={one.arg: _argument(one.value) for one in node.keywords if one.arg},
            unpacked=ast.unparse(unpacked[0])[:40] if unpacked else "",
        )
        site.strings += _strings([*node.args, *(one.value for one in node.keywords)])
        if isinstance(called, ast.Attribute) and (owner := self._sites.get(called.value)):
            owner.strings += (*_strings(node.args[:1]), *site.call.keywords)  # as in `app.config.get("KEY")`

    def _decorators(self, decorators: list[ast.expr]) -> None:
        """One without brackets is called with what it decorates."""
        for site in filter(None, map(self._sites.get, decorators)):
            site.call = Invocation(site.end, site.end, (Argument(site.end.line),))

    def _class(self, node: ast.ClassDef) -> None:
        for written in node.bases:
            base = written.value if isinstance(written, ast.Subscript) else written
            self._outline.renamed += [(node.name, _last_name(base)), ("__init__", _last_name(base))]
            if base not in self._sites:
                continue
            for member in node.body:
                if found := self._defined_name(member):
                    name, start = found
                    end = Position(start.line, start.column + len(name))
                    site = Site(self._file, name, start, end, Role.OVERRIDE, base=self._sites[base].start)
                    self._outline.sites.append(site)

    def _defined_name(self, member: ast.stmt) -> tuple[str, Position] | None:
        match member:
            case ast.FunctionDef() | ast.AsyncFunctionDef() if member.name not in ("__init__", "__new__"):
                column = self._lines[member.lineno - 1].find(f" {member.name}", member.col_offset) + 1
                return member.name, Position(member.lineno, column)
            case ast.Assign(targets=[ast.Name() as target]):
                return target.id, self._at(target.lineno, target.col_offset)
        return None

    def _try(self, node: ast.Try) -> None:
        types = (one for handler in node.handlers if handler.type for one in ast.walk(handler.type))
        if _MISSING_NAME_ERRORS.isdisjoint(map(_last_name, types)):
            return
        for inner in (one for part in (*node.body, *node.handlers) for one in ast.walk(part)):
            if inner in self._sites:
                self._sites[inner].is_guarded = True

    def _add(self, node: ast.AST, name: str, end: Position, path: str) -> None:
        self._sites[node] = Site(self._file, name, Position(end.line, max(0, end.column - len(name))), end, path=path)

    def _end(self, node: ast.expr) -> Position:
        return self._at(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def _at(self, line: int, byte: int) -> Position:
        return position(self._lines, line, byte)


def _nodes_by_type(tree: ast.AST) -> dict[type, list[Any]]:
    """Parents come before their children. It takes a third of the time of `ast.walk`."""
    found: dict[type, list[Any]] = defaultdict(list)
    pending: list[Any] = [tree]
    for node in pending:
        found[type(node)].append(node)
        for name in _FIELDS.get(type(node), ()):
            value = getattr(node, name)
            if type(value) is list:
                pending += value
            elif value is not None:
                pending.append(value)
    return found


def _last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _passes_self(call: ast.Call) -> bool:
    """As in `Base.__init__(self, 1)`."""
    is_on_class = isinstance(call.func, ast.Attribute) and _last_name(call.func.value)[:1].isupper()
    return is_on_class and bool(call.args) and isinstance(call.args[0], ast.Name) and call.args[0].id == "self"


def _argument(node: ast.expr) -> Argument:
    return Argument(node.lineno, repr(node.value) if isinstance(node, ast.Constant) else "")


def _strings(nodes: list[ast.expr]) -> tuple[str, ...]:
    return tuple(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))

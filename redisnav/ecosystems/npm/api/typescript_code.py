"""TypeScript declarations as tree-sitter parses them, and what a name in them stands for."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from redisnav.ecosystems.npm.api.typescript_entries import declaration_for
from redisnav.errors import InvalidInput
from redisnav.formats.tree import FileTree

WHOLE = "*"
_MAX_DEPTH = 60
_LANGUAGE = Language(tree_sitter_typescript.language_typescript())
_REFERENCE = re.compile(r"(?m)^///\s*<reference\s+path=[\"']([^\"']+)")
# What the grammar lacks, and a spelling that it knows.
_RESPELLED = (
    (re.compile(r"(?m)^(export default function)\s*(?=[(<])"), r"\1 _default"),
    (re.compile(r"(?m)^export type \*"), "export *"),
    (re.compile(r"(?m)(^|[<,] ?)(?:in out|in|out) (?=\w+(?: extends | =|[,>]))"), r"\1"),
    (re.compile(r"(?m)^(\s+)global \{"), r"\1declare global {"),
)


class Import(NamedTuple):
    specifier: str
    name: str
    file: str
    """The one that imports."""


@dataclass(eq=False)
class SymbolTable:
    """A module or a namespace."""

    file: str
    parent: "SymbolTable | None" = None
    symbols: dict[str, "Symbol"] = field(default_factory=dict)
    imports: dict[str, Import | str] = field(default_factory=dict)
    exports: dict[str, Import | str] = field(default_factory=dict)
    """A string is a name in this scope."""
    stars: list[Import] = field(default_factory=list)
    assigned: str = ""
    """The name after `export =`."""
    lists_exports: bool = False
    """Until a declaration file does, it exports all that it declares."""


@dataclass(eq=False)
class Symbol:
    """A name with all its declarations, which TypeScript merges."""

    name: str
    declarations: list[tuple[Node, SymbolTable]] = field(default_factory=list)
    inner: SymbolTable | None = None
    """If it is a namespace or a module."""


class TypeScriptCode:
    def __init__(self, tree: FileTree, entry_points: Mapping[str, str]) -> None:
        self._files = {file for file in tree.files if file.endswith("ts")}
        self.ambient: dict[str, Symbol] = {}
        """The modules of `declare module "name"`."""
        self.failed: dict[str, str] = {}
        self._tree, self._entry_points = tree, entry_points
        self._modules: dict[str, Symbol] = {}
        self._exports: dict[SymbolTable, dict[str, Symbol | Import]] = {}
        self._depth = 0

    def module(self, file: str) -> Symbol:
        if file not in self._modules:
            self._modules[file] = Symbol("", inner=(scope := SymbolTable(file)))
            try:
                text = self._tree.read(file)
            except InvalidInput as error:
                text, self.failed[file] = "", str(error)
            for pattern, spelling in _RESPELLED:
                text = pattern.sub(spelling, text)
            root = Parser(_LANGUAGE).parse(text.encode()).root_node
            if root.has_error:
                self.failed[file] = "syntax that the parser does not know"
            self._bind(root, scope, file)
            for path in _REFERENCE.findall(text):
                self._find(Import(f"./{path}", WHOLE, file))
        return self._modules[file]

    def exports(self, scope: SymbolTable) -> dict[str, Symbol | Import]:
        """An Import is left where a name comes from another package."""
        while scope not in self._exports:  # again, if a file that was read meanwhile added to a module
            found = self._exports[scope] = {}
            if isinstance(whole := scope.assigned and self.lookup(scope, scope.assigned), Symbol):
                found |= {"default": whole, **(self.exports(whole.inner) if whole.inner else {})}
            declared = {} if scope.lists_exports else {name: name for name in scope.symbols}
            listed = {**declared, **scope.exports}
            found |= {name: symbol for name, target in listed.items() if (symbol := self._follow(target, scope))}
            for star in scope.stars:
                if (module := self._find(star)) and module.inner:
                    passed_on = self.exports(module.inner).items()
                    found |= {name: one for name, one in passed_on if name != "default" and name not in found}
        return self._exports[scope]

    def lookup(self, scope: SymbolTable, dotted: str) -> Symbol | Import | None:
        """What a name means where it is written."""
        first, *rest = dotted.split(".")
        while first not in scope.symbols and first not in scope.imports and scope.parent:
            scope = scope.parent
        found = scope.symbols.get(first) or self._follow(scope.imports.get(first), scope)
        for name in rest:
            found = self._exported(found, name) if isinstance(found, Symbol) else None
        return found

    def _follow(self, target: Import | str | None, scope: SymbolTable) -> Symbol | Import | None:
        if not target or self._depth > _MAX_DEPTH:
            return None
        self._depth += 1
        try:
            if isinstance(target, str):
                return self.lookup(scope, target)
            if not (module := self._find(target)):
                return target
            if target.name != WHOLE:
                return self._exported(module, target.name)
            return self._exported(module, "default") if module.inner and module.inner.assigned else module
        finally:
            self._depth -= 1

    def _exported(self, owner: Symbol, name: str) -> Symbol | Import | None:
        """A name that is listed is followed alone, so that files which import each other do not wait in a circle."""
        if not (scope := owner.inner):
            return None
        return self._follow(scope.exports[name], scope) if name in scope.exports else self.exports(scope).get(name)

    def _find(self, wanted: Import) -> Symbol | None:
        if wanted.specifier.startswith("."):
            file = declaration_for(posixpath.join(posixpath.dirname(wanted.file), wanted.specifier), self._files)
        else:
            file = self._entry_points.get(wanted.specifier)
        return self.module(file) if file else self.ambient.get(wanted.specifier)

    def _bind(self, block: Node, scope: SymbolTable, file: str, target: SymbolTable | None = None) -> None:
        """`target` takes the declarations in place of `scope`, if the block adds to another module."""
        for statement in block.named_children:
            if statement.type == "import_statement":
                scope.imports |= _imports(statement, file)
            elif statement.type == "export_statement":
                self._bind_export(statement, scope, file, target or scope)
            else:
                self._declare(statement, scope, file, target or scope)

    def _bind_export(self, statement: Node, scope: SymbolTable, file: str, target: SymbolTable) -> None:
        words = {child.type for child in statement.children}
        if declaration := statement.child_by_field_name("declaration"):
            for name in self._declare(declaration, scope, file, target):
                target.exports["default" if "default" in words else name] = name
        elif "namespace" not in words:  # `export as namespace` names a global for scripts
            scope.lists_exports = True
            specifier = _unquoted(statement.child_by_field_name("source"))
            value = next(child for child in statement.named_children if child.type != "comment")
            if "=" in words:
                scope.assigned = text_of(value)
            elif value.type == "class":  # without a name
                scope.symbols["default"], scope.exports["default"] = Symbol("default", [(value, scope)]), "default"
            elif "default" in words:
                scope.exports["default"] = text_of(value)
            elif value.type == "namespace_export":
                scope.exports[_unquoted(value.named_children[0])] = Import(specifier, WHOLE, file)
            elif "*" in words:
                scope.stars.append(Import(specifier, WHOLE, file))
            for name, exported in _renamings(value):
                scope.exports[exported] = Import(specifier, name, file) if specifier else name

    def _declare(self, node: Node, scope: SymbolTable, file: str, target: SymbolTable) -> list[str]:
        """Returns the names that it declares."""
        if node.type in ("ambient_declaration", "expression_statement", "lexical_declaration", "variable_declaration"):
            return [name for child in node.named_children for name in self._declare(child, scope, file, target)]
        if node.type == "import_alias":
            target.imports[text_of(node.named_children[0])] = text_of(node.named_children[1])
            return [text_of(node.named_children[0])]
        if not (name := node.child_by_field_name("name")):
            return []
        body = node.child_by_field_name("body") if node.type in ("module", "internal_module") else None
        if name.type == "string":
            if body:
                self._bind_module(_unquoted(name), body, scope, file)
            return []
        for part in text_of(name).split("."):
            symbol = target.symbols.setdefault(part, Symbol(part))
            symbol.declarations.append((node, scope))
            if body:
                symbol.inner = scope = target = symbol.inner or SymbolTable(file, scope)
        if body:
            self._bind(body, scope, file)
        return [text_of(name).partition(".")[0]]

    def _bind_module(self, specifier: str, body: Node, scope: SymbolTable, file: str) -> None:
        """`declare module "…"` describes a module by its name, or adds to one of the package's files."""
        if not specifier.startswith(".") and specifier not in self._entry_points:
            module = self.ambient.setdefault(specifier, Symbol("", inner=SymbolTable(file, scope)))
            self._bind(body, module.inner or scope, file)
        elif isinstance(owner := self._follow(Import(specifier, WHOLE, file), scope), Symbol) and owner.inner:
            self._exports.clear()
            self._bind(body, SymbolTable(file, owner.inner, imports=dict(scope.imports)), file, owner.inner)


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def _unquoted(node: Node | None) -> str:
    return text_of(node).strip("\"'")


def _renamings(clause: Node) -> Iterator[tuple[str, str]]:
    """The two names of each `a as b` in braces."""
    for specifier in clause.named_children:
        if specifier.type in ("import_specifier", "export_specifier"):
            name = _unquoted(specifier.child_by_field_name("name"))
            yield name, _unquoted(specifier.child_by_field_name("alias")) or name


def _imports(statement: Node, file: str) -> dict[str, Import]:
    found: dict[str, Import] = {}
    for clause in statement.named_children:
        specifier = _unquoted(clause.child_by_field_name("source") or statement.child_by_field_name("source"))
        for part in clause.named_children:
            if part.type == "identifier":
                found[text_of(part)] = Import(specifier, "default" if clause.type == "import_clause" else WHOLE, file)
            elif part.type == "namespace_import":
                found[text_of(part.named_children[0])] = Import(specifier, WHOLE, file)
            found |= {local: Import(specifier, name, file) for name, local in _renamings(part)}
    return found

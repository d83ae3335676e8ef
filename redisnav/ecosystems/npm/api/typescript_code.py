"""TypeScript and JavaScript as tree-sitter parses them, and what a name in them stands for."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from tree_sitter import Node, Parser

from redisnav.ecosystems.npm.api.commonjs import bind_commonjs
from redisnav.ecosystems.npm.api.jsdoc import comment_of
from redisnav.ecosystems.npm.api.typescript_entries import DECLARATION, file_for
from redisnav.ecosystems.npm.api.typescript_symbols import (
    WHOLE,
    Declaration,
    Import,
    Symbol,
    SymbolTable,
    text_of,
    unquoted,
)
from redisnav.ecosystems.npm.grammar import GRAMMARS
from redisnav.ecosystems.release_files import ReleaseFiles
from redisnav.errors import InvalidInput

_MAX_DEPTH = 60
_MAX_SCRIPT_CHARACTERS = 1_000_000  # a larger one is a bundle
_ANONYMOUS = ("class", "function_expression", "arrow_function")
_REFERENCE = re.compile(r"(?m)^///\s*<reference\s+path=[\"']([^\"']+)")
# What the grammar lacks, and a spelling that it knows.
_RESPELLED = (
    (re.compile(r"(?m)^(export default function) *(?=[(<])"), r"\1 _default"),
    (re.compile(r"""(?<!typeof )import\(["'][^"'\n]+["']\)\.(?=[\w$.]+<)"""), ""),
    (re.compile(r"(?m)^([ \t]+)abstract(?=\??:)"), r'\1"abstract"'),
    (re.compile(r"(?m)^export type \*"), "export *"),
    (re.compile(r"(?m)(^|[<,] ?)(?:in out|in|out) (?=\w+(?: extends | =|[,>]))"), r"\1"),
    (re.compile(r"(?m)^([ \t]+)global \{"), r"\1declare global {"),
)


class TypeScriptCode:
    def __init__(
        self, files: ReleaseFiles, readable: set[str], own: Mapping[str, str], borrowed: Mapping[str, str]
    ) -> None:
        """Imports lead only to the `readable` files. `own` and `borrowed` are entry points, by specifier."""
        self.files, self.own_entry_points = files, own
        self.ambient: dict[str, Symbol] = {}
        """The modules of `declare module "name"`."""
        self.failed: dict[str, str] = {}
        self._readable, self._entry_points = readable, {**borrowed, **own}
        self._modules: dict[str, Symbol] = {}
        self._exports: dict[SymbolTable, dict[str, Symbol | Import]] = {}
        self._adds_comments: dict[str, bool] = {}
        self._depth = 0

    def module(self, file: str) -> Symbol:
        if file not in self._modules:
            is_script = not DECLARATION.search(file)
            scope = SymbolTable(file, lists_exports=is_script)
            self._modules[file] = Symbol("", inner=scope)
            text = self._text(file, is_script)
            root = _parsed(text, file)
            if root.has_error:
                self.failed[file] = "syntax that the parser does not know"
            self._bind(root, scope, file)
            for statement in root.named_children if is_script else ():
                bind_commonjs(statement, scope)
            for path in _REFERENCE.findall(text):
                self._find(Import(f"./{path}", WHOLE, file))
        return self._modules[file]

    def exported_at(self, specifier: str, path: Sequence[str]) -> Symbol | None:
        """What `path` leads to from one of the package's own entry points."""
        file = self.own_entry_points.get(specifier)
        found: Symbol | Import | None = self.module(file) if file else None
        for name in path:
            found = self._exported(found, name) if isinstance(found, Symbol) else None
        return found if isinstance(found, Symbol) else None

    def may_add_comments(self, declarations: str) -> bool:
        """False if the script beside a file of declarations has no more comments than that file has."""
        if declarations not in self._adds_comments:
            script = file_for(declarations, self._readable)
            if script and script not in self.own_entry_points.values():
                counts = [self._text(file, is_script=False).count("/**") for file in (script, declarations)]
                self._adds_comments[declarations] = counts[0] > counts[1]
        return self._adds_comments.get(declarations, True)

    def exports(self, scope: SymbolTable) -> dict[str, Symbol | Import]:
        """An Import is left where a name comes from another package."""
        while scope not in self._exports:  # again, if a file that was read meanwhile added to a module
            found = self._exports[scope] = {}
            if isinstance(whole := scope.assigned and self.lookup(scope, scope.assigned), Symbol):
                found |= {"default": whole, **(self.exports(whole.inner) if whole.inner else {})}
            declared = {} if scope.lists_exports else {name: name for name in scope.symbols}
            listed = {**declared, **scope.exports}
            found |= {name: one for name, target in listed.items() if (one := self._listed(name, target, scope))}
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
        if name in scope.exports:
            return self._listed(name, scope.exports[name], scope)
        return self.exports(scope).get(name)

    def _listed(self, name: str, target: Import | str, scope: SymbolTable) -> Symbol | Import | None:
        found, retired = self._follow(target, scope), scope.retired.get(name)
        if not retired or not isinstance(found, Symbol) or found.inner:
            return found
        retired.declarations = found.declarations
        return retired

    def _text(self, file: str, is_script: bool) -> str:
        try:
            text = self.files.read(file)
        except InvalidInput as error:
            text, self.failed[file] = "", str(error)
        if is_script and len(text) > _MAX_SCRIPT_CHARACTERS:
            text, self.failed[file] = "", f"over the limit of {_MAX_SCRIPT_CHARACTERS:,} characters"
        return text

    def _find(self, wanted: Import) -> Symbol | None:
        if wanted.specifier.startswith("."):
            file = file_for(posixpath.join(posixpath.dirname(wanted.file), wanted.specifier), self._readable)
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
            specifier = unquoted(statement.child_by_field_name("source"))
            value = next(child for child in statement.named_children if child.type != "comment")
            if "=" in words:
                scope.assigned = text_of(value)
            elif value.type in _ANONYMOUS:
                scope.symbols["default"], scope.exports["default"] = (
                    Symbol("default", [Declaration(value, scope)]),
                    "default",
                )
            elif "default" in words:
                scope.exports["default"] = text_of(value)
            elif value.type == "namespace_export":
                scope.exports[unquoted(value.named_children[0])] = Import(specifier, WHOLE, file)
            elif "*" in words:
                scope.stars.append(Import(specifier, WHOLE, file))
            for name, exported, node in _renamings(value):
                scope.exports[exported] = Import(specifier, name, file) if specifier else name
                if "@deprecated" in (comment := comment_of(node)):
                    scope.retired[exported] = Symbol(exported, comment=comment)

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
                self._bind_module(unquoted(name), body, scope, file)
            return []
        for part in text_of(name).split("."):
            symbol = target.symbols.setdefault(part, Symbol(part))
            symbol.declarations.append(Declaration(node, scope))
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


def _parsed(text: str, file: str) -> Node:
    parser = Parser(GRAMMARS[posixpath.splitext(file)[1]].language)
    root = parser.parse(text.encode()).root_node
    if not root.has_error:
        return root
    for pattern, spelling in _RESPELLED:
        text = pattern.sub(spelling, text)
    return parser.parse(text.encode()).root_node


def _renamings(clause: Node) -> Iterator[tuple[str, str, Node]]:
    """The two names of each `a as b` in braces."""
    for specifier in clause.named_children:
        if specifier.type in ("import_specifier", "export_specifier"):
            name = unquoted(specifier.child_by_field_name("name"))
            yield name, unquoted(specifier.child_by_field_name("alias")) or name, specifier


def _imports(statement: Node, file: str) -> dict[str, Import]:
    found: dict[str, Import] = {}
    for clause in statement.named_children:
        specifier = unquoted(clause.child_by_field_name("source") or statement.child_by_field_name("source"))
        for part in clause.named_children:
            if part.type == "identifier":
                found[text_of(part)] = Import(specifier, "default" if clause.type == "import_clause" else WHOLE, file)
            elif part.type == "namespace_import":
                found[text_of(part.named_children[0])] = Import(specifier, WHOLE, file)
            found |= {local: Import(specifier, name, file) for name, local, _ in _renamings(part)}
    return found

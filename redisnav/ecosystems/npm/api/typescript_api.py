"""The public API of an npm package, each object under the name that users import it by."""

import re
from collections import ChainMap, defaultdict
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from redisnav.ecosystems.npm.api.typescript_code import WHOLE, Import, Symbol, TypeScriptCode
from redisnav.ecosystems.npm.api.typescript_entries import BORROWED, entry_points, imported_name
from redisnav.ecosystems.npm.api.typescript_objects import base_names, body_of, describe, member_name
from redisnav.formats.tree import FileTree
from redisnav.reference.objects import Api, ApiObject, Location, Signature

_MAX_NESTING = 4
_BORROWED_MANIFEST = re.compile(rf"{BORROWED}/(@[^/]+/)?[^/]+/package\.json")


class _Export(NamedTuple):
    """One way to a symbol: a module, and the names inside it."""

    specifier: str
    path: tuple[str, ...]

    def __str__(self) -> str:
        return ".".join((self.specifier, *self.path))


def read_typescript_api(tree: FileTree, package: str) -> Api:
    """`tree` holds the package or its @types package, and under BORROWED those whose names it passes on."""
    name = imported_name(package)
    own = entry_points(name, tree, "")
    borrowed = (file.removesuffix("/package.json") for file in tree.files if _BORROWED_MANIFEST.fullmatch(file))
    others = [entry_points(imported_name(folder.partition("/")[2]), tree, folder) for folder in borrowed]
    return _TypeScriptApiReader(TypeScriptCode(tree, ChainMap(own, *others)), name, tree.root.name).read(own)


class _TypeScriptApiReader:
    def __init__(self, code: TypeScriptCode, package: str, folder: str) -> None:
        self._code, self._package, self._folder = code, package, folder
        self._api = Api("ts")
        self._exports: defaultdict[Symbol | Import, list[_Export]] = defaultdict(list)
        self._lineages: dict[Symbol, list[Symbol]] = {}
        self._members: dict[tuple[Symbol, str], ApiObject] = {}
        self._named_members = cache(_named_members)

    def read(self, entries: dict[str, str]) -> Api:
        modules = {specifier: self._code.module(file) for specifier, file in entries.items()}
        ambient = self._code.ambient
        # Declarations under other names only add to other packages, unless the package has nothing else.
        is_ambient = not any(module.inner and self._code.exports(module.inner) for module in modules.values())
        modules |= {name: one for name, one in ambient.items() if is_ambient or name.startswith(self._package)}
        for specifier, module in modules.items():
            self._collect(module, _Export(specifier, ()), ())
        described = {
            symbol: self._object(symbol, exports) for symbol, exports in self._exports.items() if self._api.has_room()
        }
        for symbol, found in described.items():
            if isinstance(symbol, Symbol):
                self._add_inherited_names(symbol, found)
        self._api.objects.sort(key=lambda found: found.name.count(".") + found.name.count("/"))
        if failed := self._code.failed:
            file, cause = min(failed.items())
            self._api.notes[f"declaration files that were not wholly read, such as {file} ({cause})"] = len(failed)
        return self._api

    def _collect(self, symbol: Symbol | Import, export: _Export, enclosing: tuple[Symbol, ...]) -> None:
        self._exports[symbol].append(export)
        if isinstance(symbol, Symbol) and symbol.inner and symbol not in enclosing and len(enclosing) < _MAX_NESTING:
            for name, inner in self._code.exports(symbol.inner).items():
                path = (*export.path, name)
                if name == "default" and isinstance(inner, Symbol) and inner.name not in ("", "_default", "default"):
                    self._exports[inner].append(export._replace(path=path))
                    path = (*export.path, inner.name)  # as which nearly everybody imports it
                    if self._code.exports(symbol.inner).get(inner.name, inner) is not inner:
                        continue
                self._collect(inner, export._replace(path=path), (*enclosing, symbol))

    def _object(self, symbol: Symbol | Import, exports: list[_Export]) -> ApiObject:
        best = min(exports, key=lambda one: (one.specifier != self._package, "default" in one.path, len(one.path)))
        own_name = best.path[-1] if best.path else ""
        if isinstance(symbol, Import):
            what = f"* as {own_name}" if symbol.name == WHOLE else f"{{ {symbol.name} }}"
            found = ApiObject(str(best), "import", signatures=[Signature(f'export {what} from "{symbol.specifier}"')])
        else:
            found = describe([node for node, _ in symbol.declarations], str(best), own_name)
            found.location = self._location(symbol, [node for node, _ in symbol.declarations])
            found.bases = [name for node, _ in symbol.declarations for name in base_names(node)]
        is_default = bool(found.signatures) and _Export(best.specifier, ("default",)) in exports
        if is_default:
            found.signatures[0] = replace(found.signatures[0], text=f"export default {found.signatures[0].text}")
        short = (".".join(export.path[-length:]) for export in exports for length in (1, 2))
        found.short_names = [name for name in dict.fromkeys(short) if name and "default" not in name.split(".")]
        aliases = list(map(str, exports))
        aliases += [best.specifier] * is_default  # so that `lodash.chunk` is found
        found.aliases = [alias for alias in dict.fromkeys(aliases) if alias not in ("", found.name)]
        found.module = str(best._replace(path=best.path[:-1])) if best.path else self._package
        if isinstance(symbol, Symbol):
            self._add_members(symbol, found)
        self._api.add(found)
        return found

    def _add_members(self, symbol: Symbol, found: ApiObject) -> None:
        """Its own, and those of bases that are not exported, since nothing else would show them."""
        public_bases = [base for base in self._lineage(symbol)[1:] if base in self._exports]
        for name, (owner, nodes) in self._owners(symbol).items():
            if owner is symbol or not any(owner in self._lineage(base) for base in public_bases):
                member = self._members[symbol, name] = describe(nodes, f"{found.name}.{name}", "")
                member.location = self._location(owner, nodes)
                found.members.append(member)

    def _add_inherited_names(self, symbol: Symbol, found: ApiObject) -> None:
        """`axios.get` finds the method of the type that has it, whose text is then indexed once."""
        for name, (owner, _) in self._owners(symbol).items():
            if (symbol, name) not in self._members:
                heirs = (base for base in self._lineage(symbol) if owner in self._lineage(base))
                if member := next(filter(None, (self._members.get((base, name)) for base in heirs)), None):
                    found.inherited[name] = member.name

    def _location(self, owner: Symbol, nodes: list[Node]) -> Location | None:
        for node in nodes:
            for declaration, scope in owner.declarations:
                if node == declaration or node in body_of(declaration):
                    return Location(self._folder, scope.file, node.start_point.row + 1, node.end_point.row + 1)
        return None

    def _owners(self, symbol: Symbol) -> dict[str, tuple[Symbol, list[Node]]]:
        """For each public member, the type that it comes from, and its declarations there."""
        owners: dict[str, tuple[Symbol, list[Node]]] = {}
        for owner in self._lineage(symbol):
            for name, node in self._named_members(owner):
                if owners.setdefault(name, (owner, []))[0] is owner:
                    owners[name][1].append(node)
        return owners

    def _lineage(self, symbol: Symbol) -> list[Symbol]:
        if symbol not in self._lineages:
            self._lineages[symbol] = [symbol]
            named = (self._code.lookup(scope, name) for node, scope in symbol.declarations for name in base_names(node))
            ancestors = [one for base in named if isinstance(base, Symbol) for one in self._lineage(base)]
            self._lineages[symbol] = list(dict.fromkeys([symbol, *ancestors]))
        return self._lineages[symbol]


def _named_members(symbol: Symbol) -> list[tuple[str, Node]]:
    members = (member for node, _ in symbol.declarations for member in body_of(node))
    return [(name, member) for member in members if (name := member_name(member))]

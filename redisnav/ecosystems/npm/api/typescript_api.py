"""The public API of an npm package, each object under the name that users import it by."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from redisnav.ecosystems.npm.api.jsdoc import deprecation_in
from redisnav.ecosystems.npm.api.typescript_code import TypeScriptCode
from redisnav.ecosystems.npm.api.typescript_objects import call_signature, calls_of, describe
from redisnav.ecosystems.npm.api.typescript_symbols import WHOLE, Declaration, Import, Symbol
from redisnav.ecosystems.npm.api.typescript_types import Types
from redisnav.reference.objects import Api, ApiObject, Signature

_MAX_NESTING = 4


class _Export(NamedTuple):
    """One way to a symbol: a module, and the names inside it."""

    specifier: str
    path: tuple[str, ...]

    def __str__(self) -> str:
        return ".".join((self.specifier, *self.path))


def read_typescript_api(package: str, code: TypeScriptCode, scripts: TypeScriptCode | None) -> Api:
    """`scripts` are what `code` declares, and give the comments that it lacks."""
    return _TypeScriptApiReader(package, code, scripts).read()


class _TypeScriptApiReader:
    def __init__(self, package: str, code: TypeScriptCode, scripts: TypeScriptCode | None) -> None:
        self._package, self._code, self._scripts = package, code, scripts
        self._types = Types(code)
        self._api = Api("ts")
        self._exports: defaultdict[Symbol | Import, list[_Export]] = defaultdict(list)
        self._members: dict[tuple[Symbol, str], ApiObject] = {}

    def read(self) -> Api:
        for specifier, module in self._modules().items():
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
            note = f"files of code that were not wholly read, such as {file.partition('/')[2]} ({cause})"
            self._api.notes[note] = len(failed)
        return self._api

    def _modules(self) -> dict[str, Symbol]:
        modules = {specifier: self._code.module(file) for specifier, file in self._code.own_entry_points.items()}
        # Declarations under other names only add to other packages, unless the package has nothing else.
        is_ambient = not any(module.inner and self._code.exports(module.inner) for module in modules.values())
        ambient = self._code.ambient.items()
        return modules | {name: module for name, module in ambient if is_ambient or name.startswith(self._package)}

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
        if isinstance(symbol, Import):
            what = f"* as {best.path[-1]}" if symbol.name == WHOLE else f"{{ {symbol.name} }}"
            found = ApiObject(str(best), "import", signatures=[Signature(f'export {what} from "{symbol.specifier}"')])
        else:
            found = self._described(symbol.declarations, str(best), is_member=False, comment=symbol.comment)
            found.bases = self._types.base_names(symbol)
            self._add_inherited_calls(symbol, found)
            self._add_members(symbol, found)
            self._add_comments_of_script(found, exports)
        is_default = bool(found.signatures) and _Export(best.specifier, ("default",)) in exports
        if is_default:
            found.signatures[0] = replace(found.signatures[0], text=f"export default {found.signatures[0].text}")
        aliases = [*map(str, exports), *[best.specifier] * is_default]  # so that `lodash.chunk` is found
        found.aliases = [alias for alias in dict.fromkeys(aliases) if alias != found.name]
        short = (".".join(export.path[-length:]) for export in exports for length in (1, 2))
        found.short_names = [name for name in dict.fromkeys(short) if name and "default" not in name.split(".")]
        found.module = str(best._replace(path=best.path[:-1])) if best.path else self._package
        self._api.add(found)
        return found

    def _described(
        self, declarations: list[Declaration], name: str, *, is_member: bool, comment: str = ""
    ) -> ApiObject:
        found = describe([node for node, _ in declarations], name, is_member=is_member, comment=comment)
        if declarations:
            node, scope = declarations[0]
            found.location = self._code.files.location(scope.file, node.start_point.row + 1, node.end_point.row + 1)
        return found

    def _add_inherited_calls(self, symbol: Symbol, found: ApiObject) -> None:
        """The constructor of a base, or the call signatures of a variable's type."""
        if found.kind not in ("class", "variable") or any(one.parameters is not None for one in found.signatures):
            return
        for base in self._types.lineage(symbol)[1:]:
            if calls := [call for node, _ in base.declarations for call in calls_of(node)]:
                found.signatures += [replace(call_signature(call), is_overload=len(calls) > 1) for call in calls]
                return

    def _add_members(self, symbol: Symbol, found: ApiObject) -> None:
        """Its own, and those of bases that are not exported, since nothing else would show them."""
        public_bases = [base for base in self._types.lineage(symbol)[1:] if base in self._exports]
        for name, (owner, declarations) in self._types.members(symbol).items():
            inherited = (self._types.members(base).get(name) for base in public_bases)
            if not any(member and member.owner is owner for member in inherited):
                self._members[symbol, name] = self._described(declarations, f"{found.name}.{name}", is_member=True)
                found.members.append(self._members[symbol, name])

    def _add_inherited_names(self, symbol: Symbol, found: ApiObject) -> None:
        """`axios.get` finds the method of the type that has it, whose text is then indexed once."""
        for name, member in self._types.members(symbol).items():
            if (symbol, name) in self._members:
                continue
            for base in self._types.lineage(symbol):
                if (base, name) in self._members and self._types.members(base)[name].owner is member.owner:
                    found.inherited[name] = self._members[base, name].name
                    break

    def _add_comments_of_script(self, found: ApiObject, exports: list[_Export]) -> None:
        """Declarations that are written by hand, or by a script, often leave the comments in the JavaScript."""
        if not self._scripts or found.kind not in ("function", "class", "variable"):
            return
        if any(one.doc for one in found.with_members()):
            return
        if found.location and not self._scripts.may_add_comments(found.location.stored_as):
            return
        symbols = (self._scripts.exported_at(export.specifier, export.path) for export in exports)
        if not (symbol := next(filter(None, symbols), None)):
            return
        members = Types(self._scripts).members(symbol) if found.members else {}
        documented = [(one, members[one.own_name].declarations) for one in found.members if one.own_name in members]
        for one, declarations in [(found, symbol.declarations), *documented]:
            one.doc = describe([node for node, _ in declarations], one.name, is_member=one is not found).doc
            one.deprecation = deprecation_in(one.doc)

"""The public API of Python code, each object under the name that users import it by."""

import re
from collections.abc import Collection

from griffe import Alias, Class, Module, Object

from redisnav.ecosystems.python.api.python_code import PythonCode
from redisnav.ecosystems.python.api.python_objects import describe
from redisnav.reference.objects import Api, ApiObject, Signature, short_names

# `django.test` and `flask.testing` are API, and `test` at the top is not.
_NOT_PUBLIC = re.compile(r"(^|\.)(_|test_|(tests|conftest|\w+_test)(\.|$))|^test(\.|$)")


def read_python_api(code: PythonCode, packages: Collection[str]) -> Api:
    """`packages` are the top-level names to read."""
    return _PythonApiReader(code, packages).read()


class _PythonApiReader:
    def __init__(self, code: PythonCode, packages: Collection[str]) -> None:
        self._code = code
        self._api = Api("python")
        public = (name for name in code.files if name.partition(".")[0] in packages and not _NOT_PUBLIC.search(name))
        self._modules = list(filter(None, map(code.module, sorted(public, key=lambda name: (name.count("."), name)))))
        self._names: dict[Object | str, list[str]] = {module: [module.path] for module in self._modules}
        """The public names of each definition. One that is not in the code stands here as what it is imported as."""
        self._members: dict[tuple[Class, str], ApiObject] = {}
        """By the class that defines it and its name."""

    def read(self) -> Api:
        for module in self._modules:
            for name in self._code.exports(module):
                definition = self._code.member(module, name) or _imported_as(module, name)
                if not isinstance(definition, Module) or definition in self._names or name in module.members:
                    self._names.setdefault(definition, []).append(f"{module.path}.{name}")
        named = {definition: _best_first(names, definition) for definition, names in self._names.items()}
        classes: list[tuple[Class, ApiObject]] = []
        for definition, names in sorted(named.items(), key=lambda item: item[1][0].count(".")):
            if self._api.has_room():
                self._api.add(found := self._object(definition, names))
                classes += [(definition, found)] if isinstance(definition, Class) else []
        for cls, found in classes:
            self._add_inherited_names(cls, found)
        if failed := self._code.failed:
            file, cause = min(failed.items())
            self._api.notes[f"modules that could not be parsed, such as {file} ({cause})"] = len(failed)
        return self._api

    def _object(self, definition: Object | str, names: list[str]) -> ApiObject:
        if isinstance(definition, str):
            module, _, name = definition.rpartition(".")
            found = ApiObject(
                names[0], "import", signatures=[Signature(f"from {module} import {name}" if module else name)]
            )
        else:
            found = describe(definition, names[0], self._code)
        short = () if isinstance(definition, Module) else (short for name in names for short in short_names(name))
        found.module, found.aliases = names[0].rpartition(".")[0], names[1:]
        found.short_names = list(dict.fromkeys(short))
        if isinstance(definition, Class):
            self._add_members(definition, found)
        return found

    def _add_members(self, cls: Class, found: ApiObject) -> None:
        """Its own, and those of bases that have no public name, since nothing else would show them."""
        for name, owner in self._owners(cls).items():
            is_shown_elsewhere = owner is not cls and self._is_behind_public_base(cls, owner)
            if not is_shown_elsewhere and (definition := self._code.member(owner, name)):
                member = describe(definition, f"{found.name}.{name}", self._code)
                if isinstance(definition, Class) and definition.parent is cls and definition not in self._names:
                    self._add_members(definition, member)
                found.members.append(member)
                self._members[cls, name] = member

    def _add_inherited_names(self, cls: Class, found: ApiObject) -> None:
        """`Flask.route` finds the method of the base that has it, whose text is then indexed once."""
        for name, owner in self._owners(cls).items():
            if (cls, name) not in self._members:
                heirs = (base for base in self._code.lineage(cls) if owner in self._code.lineage(base))
                if member := next(filter(None, (self._members.get((base, name)) for base in heirs)), None):
                    found.inherited[name] = member.name

    def _owners(self, cls: Class) -> dict[str, Class]:
        """For each public member, the class that it comes from."""
        owners: dict[str, Class] = {}
        for owner in self._code.lineage(cls):
            owners |= {name: owner for name in owner.members if name not in owners and not name.startswith("_")}
        return owners

    def _is_behind_public_base(self, cls: Class, owner: Class) -> bool:
        return any(base in self._names and owner in self._code.lineage(base) for base in self._code.lineage(cls)[1:])


def _imported_as(module: Module, name: str) -> str:
    member = module.members.get(name)
    return member.target_path if isinstance(member, Alias) else f"{module.path}.{name}"


def _best_first(names: list[str], definition: Object | str) -> list[str]:
    """The name that it was defined under, from the highest module that offers it."""
    defined = definition if isinstance(definition, str) else definition.path

    def order(name: str) -> tuple[bool, int, bool]:
        return name.rpartition(".")[2] != defined.rpartition(".")[2], name.count("."), name != defined

    return sorted(dict.fromkeys(names), key=order)

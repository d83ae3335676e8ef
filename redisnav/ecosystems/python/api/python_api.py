"""The public API of Python code, each object under the name that users import it by."""

import re
from collections import Counter
from collections.abc import Collection

from griffe import Alias, Attribute, Class, Module, Object

from redisnav.ecosystems.python.api.python_code import PythonCode
from redisnav.ecosystems.python.api.python_objects import describe
from redisnav.reference.objects import Api, ApiObject, Signature, short_names

# `django.test` and `flask.testing` are API, and `test` at the top is not.
_TESTS = re.compile(r"(^|\.)(test_|(tests|conftest|\w+_test)(\.|$))|^test(\.|$)")
_PRIVATE = re.compile(r"(^|\.)_")
_CONSTANT = re.compile(r"[A-Z][A-Z\d_]{2,}")
_MAX_COPIES = 2
"""How many classes may each show the members of another package's class. Past that, it is described by itself."""


def read_python_api(code: PythonCode, packages: Collection[str]) -> Api:
    """`packages` are the top-level names to read."""
    return _PythonApiReader(code, packages).read()


class _PythonApiReader:
    def __init__(self, code: PythonCode, packages: Collection[str]) -> None:
        self._code = code
        self._api = Api("python")
        own = (name for name in code.own if name.partition(".")[0] in packages and not _TESTS.search(name))
        self._module_names = sorted(own, key=lambda name: (name.count("."), name))
        self._modules = [
            module for name in self._module_names if not _PRIVATE.search(name) and (module := code.module(name))
        ]
        self._names: dict[Object | str, list[str]] = {module: [module.path] for module in self._modules}
        """The public names of each definition. One that is not in the code stands here as what it is imported as."""
        self._members: dict[tuple[Class, str], ApiObject] = {}
        """By the class that shows it and its name."""
        self._typed: list[tuple[Class, ApiObject]] = []
        """The objects that have a class's members: the class itself, and its instances."""

    def read(self) -> Api:
        for module in self._modules:
            self._collect(module, module.path)
        shared_bases = self._shared_borrowed_bases()
        self._names |= {base: [base.path] for base in shared_bases}
        named = {definition: _best_first(names, definition) for definition, names in self._names.items()}
        for definition, names in sorted(named.items(), key=lambda item: item[1][0].count(".")):
            if found := self._add(definition, names):
                found.short_names = [] if definition in shared_bases else found.short_names
        self._add_retired_names()
        self._add_private_constants()
        for cls, found in self._typed:
            self._add_inherited_names(cls, found)
        self._add_notes()
        return self._api

    def _collect(self, module: Module, path: str) -> None:
        """`path` is the module's own name, or another under which a public module offers it."""
        retired = {name for name, lazy in self._code.lazy_names(module).items() if lazy.deprecation}
        for name in self._code.exports(module):
            definition = self._code.member(module, name) or self._imported_as(module, name)
            is_private_module = isinstance(definition, Module) and definition not in self._names
            if name in retired or (is_private_module and name not in module.members):
                continue
            self._names.setdefault(definition, []).append(f"{path}.{name}")
            if isinstance(definition, Module) and path == module.path and definition.path != f"{path}.{name}":
                self._collect(definition, f"{path}.{name}")

    def _imported_as(self, module: Module, name: str) -> str:
        if isinstance(member := module.members.get(name), Alias):
            return member.target_path
        lazy = self._code.lazy_names(module).get(name)
        return lazy.target if lazy and lazy.target else f"{module.path}.{name}"

    def _shared_borrowed_bases(self) -> list[Class]:
        classes = [definition for definition in self._names if isinstance(definition, Class)]
        bases = ((cls, base) for cls in classes for base in self._code.lineage(cls)[1:] if base not in self._names)
        copies = Counter(base for cls, base in bases if not self._is_behind_public_base(cls, base))
        borrowed = (base for base in copies if base.module.path not in self._code.own)
        return [base for base in borrowed if copies[base] > _MAX_COPIES and not base.name.startswith("_")]

    def _add(self, definition: Object | str, names: list[str]) -> ApiObject | None:
        if not self._api.has_room():
            return None
        if isinstance(definition, str):
            module, _, name = definition.rpartition(".")
            found = ApiObject(
                names[0],
                "import",
                signatures=[Signature(f"from {module} import {name}" if module else f"import {name}")],
            )
        else:
            found = describe(definition, names[0], self._code)
        found.module, found.aliases = names[0].rpartition(".")[0], names[1:]
        if not isinstance(definition, Module):
            found.short_names = list(dict.fromkeys(short for name in names for short in short_names(name)))
        if isinstance(definition, Class):
            self._add_members(definition, found)
            self._typed.append((definition, found))
        elif isinstance(definition, Attribute) and (cls := self._code.class_of(definition)):
            if cls not in self._names and not definition.name.isupper():
                self._add_members(cls, found)
            self._typed.append((cls, found))
        self._api.add(found)
        return found

    def _add_retired_names(self) -> None:
        """Such a name is deprecated and what it stands for may not be, so it is an object of its own."""
        for module in self._modules:
            for name, lazy in self._code.lazy_names(module).items():
                if not lazy.deprecation:
                    continue
                definition = self._code.member(module, name) or self._imported_as(module, name)
                if found := self._add(definition, [f"{module.path}.{name}"]):
                    found.deprecation = lazy.deprecation

    def _add_private_constants(self) -> None:
        """Signatures and docstrings name them, so they can be looked up. They stand on their package's page."""
        public = {module.path for module in self._modules}
        for path in filter(self._code.is_parsed, self._module_names):
            module, host = self._code.module(path), _PRIVATE.split(path)[0]
            if not module or path in public or host not in public:
                continue
            for member in module.members.values():
                is_constant = _CONSTANT.fullmatch(member.name) and member not in self._names
                if isinstance(member, Attribute) and is_constant and (found := self._add(member, [member.path])):
                    found.module, found.short_names = host, [member.name]

    def _add_members(self, cls: Class, found: ApiObject) -> None:
        """Its own, and those of bases that have no public name, since nothing else would show them."""
        for name, owner in self._owners(cls).items():
            is_shown_elsewhere = (cls, name) in self._members or (
                owner is not cls and self._is_behind_public_base(cls, owner)
            )
            if not is_shown_elsewhere and (definition := self._code.member(owner, name)):
                member = describe(definition, f"{found.name}.{name}", self._code)
                if isinstance(definition, Class) and definition.parent is cls and definition not in self._names:
                    self._add_members(definition, member)
                found.members.append(member)
                self._members[cls, name] = member

    def _add_inherited_names(self, cls: Class, found: ApiObject) -> None:
        """`Flask.route` finds the method of the base that has it, whose text is then indexed once."""
        own = {member.own_name for member in found.members}
        for name, owner in self._owners(cls).items():
            heirs = (base for base in self._code.lineage(cls) if owner in self._code.lineage(base))
            if name not in own and (
                member := next(filter(None, (self._members.get((base, name)) for base in heirs)), None)
            ):
                found.inherited[name] = member.name

    def _add_notes(self) -> None:
        if failed := self._code.failed:
            file, cause = min(failed.items())
            note = f"modules that could not be parsed, such as {file.partition('/')[2]} ({cause})"
            self._api.notes[note] = len(failed)
        if unread := [found.name for found in self._api.objects if found.kind == "import"]:
            note = f"names without a signature, being made at run time or in other code, such as {unread[0]}"
            self._api.notes[note] = len(unread)

    def _owners(self, cls: Class) -> dict[str, Class]:
        """For each public member, the class that it comes from."""
        owners: dict[str, Class] = {}
        for owner in self._code.lineage(cls):
            owners |= {name: owner for name in owner.members if name not in owners and not name.startswith("_")}
        return owners

    def _is_behind_public_base(self, cls: Class, owner: Class) -> bool:
        return any(base in self._names and owner in self._code.lineage(base) for base in self._code.lineage(cls)[1:])


def _best_first(names: list[str], definition: Object | str) -> list[str]:
    """The name that it was defined under, from the highest module that offers it."""
    defined = definition if isinstance(definition, str) else definition.path

    def order(name: str) -> tuple[bool, int, bool]:
        return name.rpartition(".")[2] != defined.rpartition(".")[2], name.count("."), name != defined

    return sorted(dict.fromkeys(names), key=order)

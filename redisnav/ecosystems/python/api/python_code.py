"""Python modules as griffe parses them, and what a name in them stands for. Nothing is imported."""

import logging
import posixpath
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from griffe import Alias, Attribute, Class, ExprCall, Module, Object

from redisnav.ecosystems.python.api.python_lazy import LazyName, lazy_names
from redisnav.ecosystems.python.api.python_module import complete_stubs, implementation_of, visit
from redisnav.ecosystems.python.api.python_syntax import respelled
from redisnav.ecosystems.release_files import ReleaseFiles
from redisnav.errors import InvalidInput
from redisnav.formats.tree import FileTree
from redisnav.reference.objects import Location

_DOTTED_NAME = re.compile(r"[^\W\d]\w*(?:\.\w+)*")
_MAX_DEPTH = 60
_DEFINITION = re.compile(r"\n(?:class|def|async def) +(\w+)")
_LAZY = re.compile(r"\n__getattr__, |\bsys\.modules\[__name__\] *=")

logging.getLogger("griffe").addHandler(logging.NullHandler())


class PythonCode:
    """Modules are parsed on first use. griffe's own loader is not used, since it follows links out of the folder."""

    def __init__(self, tree: FileTree | ReleaseFiles, roots: Iterable[str] | None = None, borrowed: str = "") -> None:
        """`roots` are the folders that would be on `sys.path`. Without them, each package's own is taken.

        `borrowed` is one more, whose modules are other packages'.
        """
        self.failed: dict[str, str] = {}
        """The cause, for each file that could not be parsed."""
        self.files: dict[str, list[str]] = {}
        """By module: its source and its stubs. A namespace package has neither."""
        self._tree = tree
        self._modules: dict[str, Module | None] = {}
        self._lines: dict[Path, list[str]] = {}
        self._resolving: set[str] = set()
        self._lineages: dict[Class, list[Class]] = {}
        self._exports: dict[Module, list[str]] = {}
        self._lazy_names: dict[Module, dict[str, LazyName]] = {}
        self._lazy_code: dict[Path, str] = {}
        code = [file for file in tree.files if file.endswith((".py", ".pyi"))]
        for root in _import_roots(code) if roots is None else roots:
            self.files = _modules_under(root, code) | self.files
        self.own = dict.fromkeys(self.files).keys()
        """The names of the modules that are not borrowed."""
        if borrowed:
            self.files = _modules_under(borrowed, code) | self.files

    def module(self, name: str) -> Module | None:
        if name in self.files and name not in self._modules:
            package, _, own = name.rpartition(".")
            parent = self.module(package)
            parsed = list(filter(None, (self._parse(own, file, parent) for file in self.files[name])))
            if len(parsed) > 1:
                complete_stubs(parsed[-1], parsed[0])
            self._modules[name] = parsed[-1] if parsed else Module(own, filepath=[], parent=parent)
        return self._modules.get(name)

    def is_parsed(self, name: str) -> bool:
        return name in self._modules

    def resolve(self, path: str) -> Object | None:
        """The definition that a full name leads to, if it is in this code."""
        owner, _, name = path.rpartition(".")
        parent = (self.module(owner) or self.resolve(owner)) if owner else None
        return self.member(parent, name) if parent else self.module(path)

    def member(self, owner: Object, name: str) -> Object | None:
        """Through imports, inheritance and assignments such as `Old = New`."""
        path = f"{owner.path}.{name}"
        if path in self._resolving or len(self._resolving) > _MAX_DEPTH:
            return self.module(path)
        self._resolving.add(path)
        try:
            found = self._written(owner, name)
            if isinstance(found, Alias):
                return self.resolve(found.target_path)
            if isinstance(found, Attribute):
                return self._assigned(found) or found
            return found or self.module(path) or self._made_later(owner, name)
        finally:
            self._resolving.remove(path)

    def lookup(self, scope: Object, dotted: str) -> Object | None:
        """What a name means where it is written."""
        if not _DOTTED_NAME.fullmatch(dotted):
            return None
        first, *rest = dotted.split(".")
        found = self.member(scope if first in scope.members else scope.module, first)
        for name in rest:
            found = found and self.member(found, name)
        return found

    def lineage(self, cls: Class) -> list[Class]:
        """The class and those of its bases that are in this code, in the order in which Python asks them."""
        if cls not in self._lineages:
            self._lineages[cls] = [cls]
            named = (self.lookup(cls.parent or cls, str(base).partition("[")[0]) for base in cls.bases)
            bases = [base for base in named if isinstance(base, Class) and base is not cls]
            ancestors = [ancestor for base in bases for ancestor in self.lineage(base)]
            self._lineages[cls] = [cls, *reversed(dict.fromkeys(reversed(ancestors)))]
        return self._lineages[cls]

    def class_of(self, instance: Attribute) -> Class | None:
        """By its annotation, or else by the call that makes it."""
        made_by = instance.value.function if isinstance(instance.value, ExprCall) else ""
        found = self.lookup(instance.module, str(instance.annotation or made_by).partition("[")[0].strip("'"))
        return found if isinstance(found, Class) else None

    def lazy_names(self, module: Module) -> dict[str, LazyName]:
        if module not in self._lazy_names:
            file = implementation_of(module).filepath
            code = self._lazy_code.get(file, "") if isinstance(file, Path) else ""
            found = lazy_names(module, code, self.files) if code else {}
            self._lazy_names[module] = {name: lazy for name, lazy in found.items() if name not in module.members}
        return self._lazy_names[module]

    def text(self, file: str) -> str:
        """Empty if it cannot be read."""
        try:
            return self._tree.read(file)
        except InvalidInput as error:
            self.failed[file] = str(error)
            return ""

    def exports(self, module: Module) -> list[str]:
        """The names in `__all__`, or else those without an underscore that the module defines or passes on."""
        if module not in self._exports:
            self._exports[module] = []
            names = list(filter(str.isidentifier, self._declared(module)))
            if not names or any(re.search(r"__all__\.(append|extend)\(", line) for line in self.lines(module)):
                names += (name for name in self._offered(module) if not name.startswith("_"))
            elif module.is_init_module:
                names += (name for one in self._starred(module) if one.parent is module for name in self.exports(one))
            self._exports[module] = list(dict.fromkeys(names))
        return self._exports[module]

    def location(self, found: Object) -> Location | None:
        """Of the implementation. Only a release's code has one."""
        source = implementation_of(found)
        if not isinstance(source.filepath, Path) or not isinstance(self._tree, ReleaseFiles):
            return None
        last_line = source.endlineno or len(self.lines(source))
        return self._tree.location(source.filepath.as_posix(), source.lineno or 1, last_line)

    def lines(self, found: Object) -> list[str]:
        """Of the file that defines it."""
        return self._lines[file] if isinstance(file := found.filepath, Path) else []

    def _written(self, owner: Object, name: str) -> Object | Alias | None:
        if name in owner.members:
            return owner.members[name]
        if isinstance(owner, Class):
            return next((cls.members[name] for cls in self.lineage(owner) if name in cls.members), None)
        starred = (module for module in reversed(self._starred(owner)) if name in self.exports(module))
        return next((self.member(module, name) for module in starred), None)

    def _made_later(self, owner: Object, name: str) -> Object | None:
        """What a module's table names, or else the package's only definition of a name in `__all__`."""
        if not isinstance(owner, Module):
            return None
        if lazy := self.lazy_names(owner).get(name):
            return self.resolve(lazy.target) if lazy.target else None
        if name not in (owner.exports or ()) or "__getattr__" not in owner.members:
            return None
        inside = [module for module in self._definers.get(name, ()) if module.startswith(f"{owner.package.path}.")]
        return self.resolve(f"{inside[0]}.{name}") if len(inside) == 1 else None

    @cached_property
    def _definers(self) -> dict[str, set[str]]:
        """The modules that define each name."""
        found = defaultdict(set)
        for module in self.own:
            for file in self.files[module]:
                for name in _DEFINITION.findall("\n" + self.text(file)):
                    found[name].add(module)
        return found

    def _assigned(self, attribute: Attribute) -> Object | None:
        """What it is another name for. In a class, `response_class = Response` is a setting, and no such name."""
        scope, value = attribute.parent, str(attribute.value)
        static = re.fullmatch(r"staticmethod\((.*)\)", value)
        if not scope or (attribute.annotation and not static):
            return None
        target = self.lookup(scope, static[1] if static else value)
        is_name = target and (target.is_function or (target.is_class and scope.is_module))
        return target if is_name and (scope.is_module or not attribute.docstring) else None

    def _starred(self, owner: Object) -> list[Module]:
        stars = (one for one in owner.members.values() if isinstance(one, Alias) and one.wildcard)
        return list(filter(None, (self.module(star.target_path) for star in stars)))

    def _declared(self, module: Module) -> Iterator[str]:
        for name in module.exports or ():
            if isinstance(name, str):
                yield name
            elif other := self.module(name.canonical_path.rpartition(".")[0]):  # `__all__ += other.__all__`
                yield from self.exports(other)

    def _offered(self, module: Module) -> Iterator[str]:
        for name, member in module.members.items():
            if not isinstance(member, Alias) or (not member.wildcard and self._is_passed_on(member, module)):
                yield name
        for starred in self._starred(module):
            yield from self.exports(starred)
        yield from (name for name in self.lazy_names(module) if self.member(module, name))

    def _is_passed_on(self, imported: Alias, module: Module) -> bool:
        """By `import x as x`, by a note to the linter, or by a package that imports it from its own code."""
        statement = " ".join(self.lines(module)[(imported.alias_lineno or 1) - 1 : imported.alias_endlineno])
        if f" {imported.name} as {imported.name} " in re.sub(r"[^\w.]", " ", f"{statement} "):
            return True
        origin = imported.target_path.rpartition(".")[0]
        top = origin.partition(".")[0]
        if top and top not in sys.stdlib_module_names and imported.runtime and re.search(r"noqa(: *F401|$)", statement):
            return True
        is_related = top.lstrip("_") == module.package.name
        return module.is_init_module and origin in self.own and is_related

    def _parse(self, name: str, file: str, parent: Module | None) -> Module | None:
        text = self.text(file)
        try:
            with warnings.catch_warnings(action="ignore"):  # the compiler's, about the package's style
                try:
                    module = visit(name, file, text, parent)
                except SyntaxError:
                    text = respelled(text)
                    module = visit(name, file, text, parent)
        except Exception as error:  # odd code trips griffe in ways that it does not declare
            self.failed[file] = str(error) if isinstance(error, SyntaxError) else type(error).__name__
            return None
        self._lines[Path(file)] = text.split("\n")
        if "__getattr__" in module.members or (module.is_init_module and _LAZY.search(text)):
            self._lazy_code[Path(file)] = text
        return module


def _import_roots(files: list[str]) -> list[str]:
    packages = {posixpath.dirname(file) for file in files if posixpath.basename(file).startswith("__init__.")}
    parents = {posixpath.dirname(package) for package in packages} - packages
    return sorted({"src", "", *parents}, key=lambda root: (root != "src", root.count("/"), root))


def _modules_under(root: str, files: list[str]) -> dict[str, list[str]]:
    modules: dict[str, list[str]] = {}
    for file in sorted(files, key=lambda file: file.endswith(".pyi")):
        if not root or file.startswith(f"{root}/"):
            path = posixpath.splitext(file[len(root) :].lstrip("/"))[0].removesuffix("/__init__")
            parts = [part.removesuffix("-stubs") for part in path.split("/")]
            if all(map(str.isidentifier, parts)):
                modules.setdefault(".".join(parts), []).append(file)
                for length in range(1, len(parts)):
                    modules.setdefault(".".join(parts[:length]), [])
    return modules

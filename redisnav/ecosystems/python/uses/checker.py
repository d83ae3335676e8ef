"""Checking Python code with Pyrefly."""

import ast
import platform
import re
from collections.abc import Mapping
from contextlib import suppress
from email.message import Message
from email.parser import HeaderParser
from functools import partial
from importlib.util import decode_source
from itertools import chain
from pathlib import Path, PurePosixPath

import tomlkit
from packaging import requirements
from packaging.utils import canonicalize_name

from redisnav.ecosystems.checker import CodeChecker, Installation, Requirement, Setup, UnreadableCode, link, write_files
from redisnav.ecosystems.language_server import LanguageServer
from redisnav.ecosystems.programs import Build, Program
from redisnav.ecosystems.python.installed import STANDARD_LIBRARY
from redisnav.ecosystems.python.uses import late_names, reactions
from redisnav.ecosystems.python.uses.outline import outline, parse
from redisnav.ecosystems.release import code_folder
from redisnav.ecosystems.uses import Forwarding, Invocation, Outline, Problem, Reaction
from redisnav.errors import InvalidInput
from redisnav.formats.tree import FileTree
from redisnav.reference.diff import Change, ChangeKind

PYREFLY = Program(
    "pyrefly",
    "pypi:pyrefly@1.5.3",
    "pyrefly-1.5.3.data/scripts",
    {
        "darwin-arm64": Build("7851870a932bac8d3db37ffc3da56ed3a817c9a577bbb3cd6a36d1ec3687b116", "0_arm64.whl"),
        "darwin-x64": Build("906d8eef3c02c3b0663755208acf60ef289a5191d7cadfc77e06b88f580fa65d", "12_x86_64.whl"),
        "linux-arm64": Build("1ab1da13f0d66deea53fec30bdf5c03de6f5e3be3f9c077ac872f6abb3c6e1e0", "17_aarch64.whl"),
        "linux-x64": Build("207bd2875664e8c124c6dad1d1b5dbba2455b5a3e66a88aa615ff80ef7d22ed6", "17_x86_64.whl"),
    },
)
_CODES = {
    Problem.MISSING: "missing-import missing-module-attribute missing-attribute",
    Problem.BAD_CALL: "unexpected-keyword missing-argument bad-argument-count unexpected-positional-argument "
    "bad-keyword-argument not-callable bad-instantiation",
    Problem.FAILS: "not-async not-iterable bad-context-manager bad-unpacking read-only",
    Problem.ARGUMENT_TYPE: "bad-argument-type no-matching-overload",
    Problem.OVERRIDE: "bad-override bad-override-param-name",
    Problem.OPERATION: "bad-index unsupported-operation",
    Problem.OTHER_TYPE: "bad-assignment bad-return bad-typed-dict-key",
    Problem.DEPRECATED: "deprecated",
    Problem.SYNTAX: "parse-error",
}
_PROBLEMS = {code: problem for problem, codes in _CODES.items() for code in codes.split()}
_SUBJECT = re.compile(r"(?:keyword argument|Missing argument|parameter|has no attribute|No attribute|import) `(\w+)`")
_GUESSED_TYPE = re.compile(r"`(?:partial|_Wrapped|_lru_cache_wrapper)\b|(?:into|got|Type) `[^`]*Unknown")
"""What the checker makes of an untyped decorator is often not what the function returns."""
_ONLY_STRICTER = re.compile(
    r"`NoneType`|`None` is not|Argument `(?:object|[^`]*(?:\||Unknown)[^`]*)`|Argument `(?!Literal).* `Literal\["
    r"|with arguments: \([^\n]*\||between `None`"
)
"""A value that may be None, or whose type is known too loosely to be sure that it does not fit."""


class PythonChecker(CodeChecker):
    suffixes = (".py",)
    suffixes_not_read = (".ipynb",)
    resolvers = ("definition", "declaration")  # the first gets lost where only a stub shows the way
    catch_alls = ("__getattr__",)
    constructors = ("__init__", "__new__")

    def __init__(self, project: FileTree, installed: Installation, home: Path) -> None:
        super().__init__(project, installed, home)
        packages = (copy.folder.parent for copy in installed.copies if copy.name != STANDARD_LIBRARY)
        self._site_packages = list(dict.fromkeys(packages))
        self._python = next((copy.version for copy in installed.copies if copy.name == STANDARD_LIBRARY), "")
        self._modules: dict[Path, ast.Module] = {}
        self._functions: dict[tuple[Path, int], reactions.Function | None] = {}

    def read(self, file: str) -> str:
        try:
            return decode_source(self.project.read_bytes(file, self.project.max_file_bytes))
        except (SyntaxError, LookupError, UnicodeDecodeError):
            raise InvalidInput("it is not UTF-8, and declares no other encoding") from None

    def outline(self, file: str, text: str) -> Outline:
        return outline(file, text)

    def language_of(self, file: str) -> str:
        return "python"

    def set_up(self, folder: Path, texts: Mapping[str, str], releases: Mapping[str, Path]) -> Setup:
        project, installed, config = folder / "project", folder / "installed", folder / "pyrefly.toml"
        write_files(project, texts)
        installed.mkdir()
        code_folders = {}
        for number, (package, release) in enumerate(releases.items()):
            code_folders[folder / f"release-{number}"] = package
            link(folder / f"release-{number}", code_folder(release))
        roots = [root for code in code_folders for root in (code / "src", code / "lib", code) if root.is_dir()]
        replaced = {name for root in roots for name in _top_names(root)}
        for entry in (entry for site_packages in self._site_packages for entry in site_packages.iterdir()):
            if re.split(r"\.|-stubs", entry.name)[0] not in replaced and entry.suffix != ".pth":
                self.installed.link(installed / entry.name, entry)
        settings = {
            "project-includes": ["project"],
            "search-path": [*(str(project / root) for root in _import_roots(texts)), *map(str, roots)],
            "site-package-path": [str(installed)],
            "skip-interpreter-query": True,
            "use-ignore-files": False,
            "enabled-ignores": [],
            "errors": dict.fromkeys(_PROBLEMS, "error"),
        }
        if self._python:
            settings["python-version"] = self._python
        config.write_text(tomlkit.dumps(settings), encoding="utf-8")
        options = {"pyrefly": {"configPath": str(config), "streamDiagnostics": False}}
        return Setup(
            LanguageServer([str(PYREFLY.path(self.home)), "lsp", "--indexing-mode=none"], folder, options),
            project,
            code_folders,
        )

    def classify(self, file: str, code: str, message: str) -> tuple[Problem, str] | None:
        if code not in _PROBLEMS or _GUESSED_TYPE.search(message):
            return None
        subject = _SUBJECT.search(message)
        problem = Problem.OTHER_TYPE if _ONLY_STRICTER.search(message) else _PROBLEMS[code]
        return problem, subject[1] if subject else ""

    def packaging_changes(self, old: Path, new: Path) -> list[Change]:
        before, after = (_metadata(release).get("Requires-Python") for release in (old, new))
        return [Change("", ChangeKind.CHANGED, f"It needs Python {after}.")] if after and after != before else []

    def requirements(self, release: Path) -> dict[str, Requirement]:
        python = self._python or platform.python_version()
        markers = {"extra": "", "python_version": ".".join(python.split(".")[:2]), "python_full_version": python}
        found = {}
        for line in _metadata(release).get_all("Requires-Dist", []):
            with suppress(ValueError):
                one = requirements.Requirement(line)
                if not one.url and (not one.marker or one.marker.evaluate(markers)):
                    allows = partial(one.specifier.contains, prereleases=True)
                    found[str(canonicalize_name(one.name))] = Requirement(str(one.specifier), allows)
        return found

    def reaction(self, file: Path, line: int, call: Invocation) -> Reaction | None:
        function = self._function(file, line)
        return reactions.reaction(function, call) if function else None

    def forwarding(self, file: Path, line: int) -> Forwarding:
        function = self._function(file, line)
        return reactions.forwarding(function) if function else Forwarding()

    def late_name(self, release: Path, path: str) -> Reaction | None:
        code = code_folder(release)
        file = _module_file(code, path.rpartition(".")[0])
        if not late_names.has_hook(self._module(file)) or late_names.binds(self._module(file), path):
            return None
        files = [file]
        for maker in late_names.hook_makers(self._module(file)):
            files.append(_module_file(file.parents[maker.level - 1] if maker.level else code, maker.module or ""))
        return late_names.late_name([self._module(one) for one in files], path)

    def may_define(self, release: Path, path: str) -> bool:
        module, _, name = path.rpartition(".")
        return late_names.may_define(self._module(_module_file(code_folder(release), module)), name)

    def _function(self, file: Path, line: int) -> reactions.Function | None:
        if (file, line) not in self._functions:
            self._functions[file, line] = reactions.implementation(self._module(file), line)
        return self._functions[file, line]

    def _module(self, file: Path) -> ast.Module:
        if file not in self._modules:
            self._modules[file] = ast.Module([], [])
            with suppress(OSError, SyntaxError, UnicodeDecodeError, UnreadableCode):
                self._modules[file], _ = parse(decode_source(file.read_bytes()))
        return self._modules[file]


def _module_file(folder: Path, module: str) -> Path:
    path = folder.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def _top_names(root: Path) -> list[str]:
    """Without namespace packages, which others share."""
    return [one.stem for one in root.iterdir() if one.suffix == ".py" or (one / "__init__.py").is_file()]


def _import_roots(files: Mapping[str, str]) -> list[str]:
    """The folders that would be on `sys.path`: the root, `src`, and each that holds a package."""
    packages = {path.parent for path in map(PurePosixPath, files) if path.name == "__init__.py"}
    holders = {package.parent for package in packages if packages.isdisjoint(package.parents)}
    scripts = {path.parent for path in map(PurePosixPath, files) if len(path.parts) == 2} - packages
    return list(dict.fromkeys([".", *sorted(map(str, holders)), *sorted(map(str, scripts))]))


def _metadata(release: Path) -> Message:
    file = next(chain(release.glob("*/*.dist-info/METADATA"), release.glob("*/PKG-INFO")), None)
    return HeaderParser().parsestr(file.read_text(encoding="utf-8", errors="replace") if file else "")

"""Checking TypeScript and JavaScript with the TypeScript compiler."""

import json
import posixpath
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from redisnav.ecosystems.checker import CodeChecker, Setup, link, write_files
from redisnav.ecosystems.language_server import LanguageServer
from redisnav.ecosystems.npm.uses import loading
from redisnav.ecosystems.npm.uses.outline import outline
from redisnav.ecosystems.programs import Build, Program
from redisnav.ecosystems.project_files import strings, table
from redisnav.ecosystems.release import ARCHIVE, BORROWED, CODE, building, code_folder
from redisnav.ecosystems.uses import Outline, Problem, Reaction
from redisnav.errors import InvalidInput
from redisnav.reference.diff import Change

TYPESCRIPT = Program(
    "tsc",
    "npm:@typescript/typescript-{system}@7.1.2",
    "package/lib",
    {
        "darwin-arm64": Build("2b7fe05be9042551561fe37c9e5e9056d2dd44682593e236246a99c45698e673"),
        "darwin-x64": Build("d1765962e9176fda231636bcf6e7b42ac0db538dcf52f01c93786a6cd27a1c60"),
        "linux-arm64": Build("4a04ab4ee5df406b2de7fa09e8c32bdb6992d759cb7d646e176e19bbd8f2d7ea"),
        "linux-x64": Build("aebf2043dea481bfe914e5c5243c3cd988ab3b390a412340de0f96583938e866"),
    },
)
"""It is a native program, so it needs no Node.js."""
_CODES = {
    Problem.MISSING: "1192 2305 2307 2339 2459 2551 2613 2614 2694 2724",
    Problem.BAD_CALL: "2348 2349 2351 2554 2555 2575",
    Problem.ARGUMENT_TYPE: "2345 2353 2561 2769",
    Problem.OVERRIDE: "2416 2515 4113",
    Problem.DEPRECATED: "6385 6387",
    Problem.SYNTAX: "1002 1003 1005 1109 1128 1160",
}
_PROBLEMS = {code: problem for problem, codes in _CODES.items() for code in codes.split()}
_SUBJECT = re.compile(r"(?:[Pp]roperty|properties, (?:and|but)|member(?: named)?) '\"?([\w$]+)\"?'")
_OPTIONS = {
    **dict.fromkeys(("allowJs", "checkJs", "noEmit", "skipLibCheck", "preserveSymlinks", "resolveJsonModule"), True),
    "allowImportingTsExtensions": True,
    "noImplicitAny": False,
    "module": "preserve",
    "jsx": "preserve",
    "target": "esnext",
    "types": ["*"],
}
_COMMENT_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=\s*[\]}])', re.DOTALL)


class TypeScriptChecker(CodeChecker):
    suffixes = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
    suffixes_not_read = (".vue", ".svelte", ".astro")
    constructors = ("constructor",)

    def read(self, file: str) -> str:
        """A comment that silences the compiler under the old version would hide what the new one breaks."""
        return re.sub(r"@ts-(?=ignore|nocheck|expect-error)", "    ", super().read(file))

    def outline(self, file: str, text: str) -> Outline:
        return outline(file, text)

    def language_of(self, file: str) -> str:
        return ("typescript" if _is_typescript(file) else "javascript") + "react" * file.endswith("x")

    def set_up(self, folder: Path, texts: Mapping[str, str], releases: Mapping[str, Path]) -> Setup:
        project = folder / "project"
        config = {"compilerOptions": _OPTIONS | self._own_options, "files": list(texts)}
        write_files(project, {**texts, "tsconfig.json": json.dumps(config)})
        code_folders = {}
        for package, release in releases.items():
            types = "@types/" + package.removeprefix("@").replace("/", "__")
            for name, code in ((package, release / ARCHIVE), (types, release / CODE)):
                if code.is_dir():
                    code_folders[project / "node_modules" / name] = package
                    _install(project / "node_modules" / name, code, release / BORROWED)
        for member in (posixpath.dirname(file) for file in self.project.files if file.endswith("package.json")):
            self._link_packages(project / member, self.project.root / member / "node_modules", releases)
        for environment in dict.fromkeys(copy.environment for copy in self.installed.copies):
            self._link_packages(project, environment, releases)
            self._link_packages(folder, environment / ".pnpm" / "node_modules", releases)
        server = LanguageServer([str(TYPESCRIPT.path(self.home)), "--lsp", "--stdio"], project, {})
        return Setup(server, project, code_folders)

    def classify(self, file: str, code: str, message: str) -> tuple[Problem, str] | None:
        """Whatever the compiler refuses breaks a TypeScript build. JavaScript may well run."""
        problem = _PROBLEMS.get(code)
        if _is_typescript(file) and problem in (Problem.ARGUMENT_TYPE, Problem.OVERRIDE):
            problem = Problem.BAD_CALL if problem == Problem.ARGUMENT_TYPE else Problem.FAILS
        elif not problem and re.fullmatch(r"[24]\d{3}|18\d{3}", code):
            problem = Problem.FAILS if _is_typescript(file) else Problem.OTHER_TYPE
        subjects = _SUBJECT.findall(message) or [""]
        return (problem, subjects[-1]) if problem else None

    def packaging_changes(self, old: Path, new: Path) -> list[Change]:
        return list(loading.packaging_changes(old, new))

    def without_types(self, release: Path) -> Path:
        if not (release / CODE).is_dir():
            return release
        untyped = release / "untyped"
        if not untyped.is_dir():
            with building(untyped) as draft:
                shutil.copytree(release / ARCHIVE, draft / ARCHIVE)
        return untyped

    def alike(self, old: Path, new: Path) -> tuple[Path, Path]:
        """Types name much that is not seen in scripts, which would then seem removed."""
        if _has_types(old) and _has_types(new):
            return old, new
        return self.without_types(old), self.without_types(new)

    def late_name(self, release: Path, path: str) -> Reaction | None:
        return loading.late_name(release, path)

    def _link_packages(self, folder: Path, installed: Path, replaced: Mapping[str, Path]) -> None:
        for package in (*installed.glob("[!.@]*"), *installed.glob("@*/*")):
            if (name := package.relative_to(installed).as_posix()) not in replaced:
                self.installed.link(folder / "node_modules" / name, package)

    @cached_property
    def _own_options(self) -> dict[str, Any]:
        """All that is taken from the project's configurations: its aliases of paths, and how strict it is."""
        paths: dict[str, list[str]] = {}
        options: dict[str, Any] = {"paths": paths}
        for file in self.project.files:
            if not re.fullmatch(r"[jt]sconfig[\w.-]*\.json", posixpath.basename(file)):
                continue
            with suppress(InvalidInput, ValueError):
                text = _COMMENT_OR_LAST_COMMA.sub(r"\1", _COMMENT_OR_LAST_COMMA.sub(r"\1", self.project.read(file)))
                own = table(json.loads(text), "compilerOptions")
                base = posixpath.join(".", posixpath.dirname(file), str(own.get("baseUrl", "")))
                aliases = ({"*": ["*"]} if "baseUrl" in own else {}) | table(own, "paths")
                for alias, targets in aliases.items():
                    paths.setdefault(alias, []).extend(posixpath.join(base, target) for target in strings(targets))
                options |= {key: own[key] for key in ("strict", "strictNullChecks") if own.get(key) is False}
        return options


def _is_typescript(file: str) -> bool:
    return file.endswith(("ts", "tsx"))


def _has_types(release: Path) -> bool:
    return any(code_folder(release).rglob("*.d.*ts"))


def _install(folder: Path, code: Path, borrowed: Path) -> None:
    for entry in code.iterdir():
        link(folder / entry.name, entry)
    if borrowed.is_dir():
        link(folder / "node_modules", borrowed)

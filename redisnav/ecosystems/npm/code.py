"""Which of a release's files are its code. A package often ships the same code several times, and one copy is kept."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from redisnav.ecosystems.code import CodeFile, CodeFiles, read_code, reason_to_skip, walk
from redisnav.ecosystems.npm.grammar import GRAMMARS
from redisnav.ecosystems.release import ARCHIVE, code_folder

_DECLARATIONS = re.compile(r"\.d\.[cm]?ts$")
_TYPESCRIPT = re.compile(r"\.[cm]?tsx?$")
_TEST = re.compile(
    r"(^|/)(tests|__\w+__|fixtures|benchmarks?|examples?)/|^(test|spec|docs?|demo|coverage)/"
    r"|^(test|benchmark|example)\.\w+$|[.-](test|spec|test-d|bench|stories)\.\w+$"
)
_TRANSLATION = re.compile(r"(^|/)(locales?|i18n|langs?|translations)/(?!en(-US)?[./])[a-z]{2,3}([-_][A-Za-z]+)*[./]")
_BUILD = (
    r"dist|distribution|build|lib|out|src|source|es|f?esm\w*|es\d+|esnext|mjs|module|modern|legacy|c?js|commonjs"
    r"|umd|amd|iife|system|cdn|global|bundler?|browser|min|dev|development|prod|production|profiling"
)
_BUILD_FOLDER = re.compile(rf"(?<![^/])_?(?:{_BUILD})(?:-(?:{_BUILD}|node))?/")
_BUILD_SUFFIXES = re.compile(rf"(?:\.(?:{_BUILD})(?:-(?:{_BUILD}))?)*\.\w+$")
_FOR_BROWSERS = re.compile(r"(^|[/._-])(umd|amd|iife|system|cdn|global|bundle|browser)[/.-]")
_SECOND_CHOICE = re.compile(r"(^|[/._-])(cjs|commonjs|legacy|es5|esm5|prod|production|profiling|min)([/.-]|$)")
_LARGE = 50_000
_MINIFIED_LINE = 500
_TELLING_LINE = 30  # characters; shorter lines are the same in any code
_FEWEST_TELLING_LINES = 20
_COPIED_SHARE = 0.6
_BUNDLED_SHARE = 0.3
_SECOND_BUILD = "second build of the same code"
_BUILT_SHARE = 0.3  # JavaScript that is so large beside the TypeScript was built from it


def code_files(package: str, folder: Path) -> CodeFiles:
    root, found = folder / ARCHIVE, CodeFiles(declarations=_declarations(package, folder))
    files = [file for file in walk(root, tuple(GRAMMARS)) if not _DECLARATIONS.search(file)]
    choice = _Choice(root)
    reasons = {file: choice.offer(file) for file in sorted(files, key=lambda file: _preference(file, root))}
    kept = _without_built_typescript([file for file in files if not reasons[file]], root)
    for file in files:
        if file in kept:
            found.files.append(CodeFile(f"{package}/{file}", root / file, "", GRAMMARS[Path(file).suffix]))
        else:
            found.skipped[f"{package}/{file}"] = reasons[file] or _SECOND_BUILD
    return found


@dataclass
class _Choice:
    """Is offered files, the best first, and takes each piece of code once."""

    root: Path
    _modules: dict[str, str] = field(default_factory=dict)
    """The first file of each module."""
    _lines: dict[str, str] = field(default_factory=dict)
    """The first file that has each line."""

    def offer(self, file: str) -> str | None:
        """Why the file is not taken."""
        if reason := _reason_by_name(file) or reason_to_skip(file, self.root / file):
            return reason
        if self._is_twin(file) or (self._modules and _FOR_BROWSERS.search(file) and self._size(file) > _LARGE):
            return _SECOND_BUILD
        lines = [line.strip() for line in read_code(self.root / file).split("\n")]
        if _is_minified(lines):
            return "minified code"
        self._modules.setdefault(_module(file), file)
        telling = {line for line in lines if len(line) >= _TELLING_LINE and not line.startswith(("*", "/", "import "))}
        if len(telling) >= _FEWEST_TELLING_LINES and self._is_copy(file, telling):
            return _SECOND_BUILD
        self._lines |= dict.fromkeys(telling - self._lines.keys(), file)
        return None

    def _is_twin(self, file: str) -> bool:
        """A small file of the same name may only point to the real one, as `index.js` does to `lib/index.js`."""
        first = self._modules.get(_module(file))
        return bool(first and (self._size(first) > 2000 or self._size(file) < 5 * self._size(first) + 1500))

    def _is_copy(self, file: str, lines: set[str]) -> bool:
        """Within one build, two dialects may be much alike. Only a bundle has its lines from many files."""
        sources = Counter(self._lines[line] for line in lines if line in self._lines)
        if sources.total() < _COPIED_SHARE * len(lines):
            return False
        closest, shared = sources.most_common(1)[0]
        return _build(closest) != _build(file) or shared < _BUNDLED_SHARE * sources.total()

    def _size(self, file: str) -> int:
        return (self.root / file).stat().st_size


def _declarations(package: str, folder: Path) -> list[CodeFile]:
    root = code_folder(folder)
    owner = package if root.name == ARCHIVE else f"@types/{package.removeprefix('@').replace('/', '__')}"
    files = walk(root, (".d.ts", ".d.mts", ".d.cts"))
    return [CodeFile(f"{owner}/{file}", root / file, "", GRAMMARS[".ts"]) for file in files]


def _module(file: str) -> str:
    """The same for all builds of a file: `dist/cjs/retry.js` and `src/retry.ts` are both `retry`."""
    return _BUILD_SUFFIXES.sub("", _BUILD_FOLDER.sub("", file))


def _build(file: str) -> list[str]:
    return [*_BUILD_FOLDER.findall(file), *Path(file).suffixes]


def _preference(file: str, root: Path) -> tuple[bool, bool, bool, bool, str]:
    """What a project runs comes first, since tracebacks name it; and modules before the bundles made of them."""
    is_large = (root / file).stat().st_size > _LARGE
    return (
        bool(_TYPESCRIPT.search(file)),
        bool(_FOR_BROWSERS.search(file)),
        bool(_SECOND_CHOICE.search(file)),
        is_large,
        file,
    )


def _reason_by_name(file: str) -> str | None:
    if _TEST.search(file):
        return "test or example"
    return "translation" if _TRANSLATION.search(file) else None


def _is_minified(lines: list[str]) -> bool:
    lengths = [len(line) for line in lines if "sourceMappingURL=" not in line[:30]]
    return sum(length for length in lengths if length > _MINIFIED_LINE) > sum(lengths) / 2


def _without_built_typescript(files: list[str], root: Path) -> set[str]:
    """TypeScript that has no twin by name was bundled, or holds only types. It stays if the bundle is minified."""
    scripts = [file for file in files if not _TYPESCRIPT.search(file)]
    built = sum((root / file).stat().st_size for file in scripts)
    total = sum((root / file).stat().st_size for file in files)
    return set(scripts if built >= _BUILT_SHARE * (total - built) else files)

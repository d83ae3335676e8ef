"""Which of a release's files are its code. A package often ships the same code several times, and one copy is kept."""

import re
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
_BUILD_FOLDER = re.compile(rf"(?<![^/])_?(?:{_BUILD})(?:-(?:{_BUILD}))?/")
_BUILD_SUFFIXES = re.compile(rf"(?:\.(?:{_BUILD})(?:-(?:{_BUILD}))?)*\.\w+$")
_FOR_BROWSERS = re.compile(r"(^|[/._-])(umd|amd|iife|system|cdn|global|bundle|browser)[/.-]")
_SECOND_CHOICE = re.compile(r"(^|[/._-])(cjs|commonjs|legacy|es5|esm5|prod|production|profiling|min)([/.-]|$)")
_LARGE = 50_000
_MINIFIED_LINE = 500
_TELLING_LINE = 30  # characters; shorter lines are the same in any code
_FEWEST_TELLING_LINES = 20
_COPIED_SHARE = 0.6
_BUILT_SHARE = 0.3  # JavaScript that is so large beside the TypeScript was built from it


def code_files(package: str, folder: Path) -> CodeFiles:
    root, found = folder / ARCHIVE, CodeFiles()
    kept: dict[str, str] = {}  # each file by its path without the marks of a build
    seen: set[str] = set()
    files = [file for file in walk(root, tuple(GRAMMARS)) if not _DECLARATIONS.search(file)]
    for file in sorted(files, key=lambda file: _preference(file, root)):
        stem = module_of(file)
        reason = _reason_by_name(file) or reason_to_skip(file, root / file)
        is_bundle = bool(kept and _FOR_BROWSERS.search(file)) and (root / file).stat().st_size > _LARGE
        if not reason and (is_bundle or (stem in kept and _is_twin(file, kept[stem], root))):
            reason = "second build of the same code"
        if reason := reason or _reason_by_text(read_code(root / file), seen):
            found.skipped[f"{package}/{file}"] = reason
        else:
            kept[file if stem in kept else stem] = file
    for file in sorted(_without_built_typescript(list(kept.values()), root)):
        found.files.append(CodeFile(f"{package}/{file}", root / file, "", GRAMMARS[Path(file).suffix]))
    others = {f"{package}/{file}" for file in kept.values()} - {one.name for one in found.files}
    found.skipped |= dict.fromkeys(others, "second build of the same code")
    found.declarations = _declarations(package, folder)
    return found


def _declarations(package: str, folder: Path) -> list[CodeFile]:
    root = code_folder(folder)
    owner = package if root.name == ARCHIVE else f"@types/{package.removeprefix('@').replace('/', '__')}"
    files = walk(root, (".d.ts", ".d.mts", ".d.cts"))
    return [CodeFile(f"{owner}/{file}", root / file, "", GRAMMARS[".ts"]) for file in files]


def module_of(file: str) -> str:
    """The same for all builds of a file: `dist/cjs/retry.js` and `src/retry.ts` are both `retry`."""
    return _BUILD_SUFFIXES.sub("", _BUILD_FOLDER.sub("", file))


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


def _is_twin(file: str, kept: str, root: Path) -> bool:
    """A small file of the same name may only point to the real one, as `index.js` does to `lib/index.js`."""
    kept_size = (root / kept).stat().st_size
    return kept_size > 2000 or (root / file).stat().st_size < 5 * kept_size + 1500


def _reason_by_text(code: str, seen: set[str]) -> str | None:
    """`seen` has the lines of the files that are kept, and gets those of this one if it is."""
    lines = [line.strip() for line in code.split("\n")]
    minified = sum(len(line) for line in lines if len(line) > _MINIFIED_LINE and "sourceMappingURL=" not in line[:30])
    if minified > len(code) / 2:
        return "minified code"
    telling = {line for line in lines if len(line) >= _TELLING_LINE and not line.startswith(("*", "/", "import "))}
    if len(telling) >= _FEWEST_TELLING_LINES and len(telling & seen) >= _COPIED_SHARE * len(telling):
        return "second build of the same code"
    seen |= telling
    return None


def _without_built_typescript(files: list[str], root: Path) -> list[str]:
    """TypeScript that has no twin by name was bundled, or holds only types. It stays if the bundle is minified."""
    scripts = [file for file in files if not _TYPESCRIPT.search(file)]
    built = sum((root / file).stat().st_size for file in scripts)
    total = sum((root / file).stat().st_size for file in files)
    return scripts if built >= _BUILT_SHARE * (total - built) else files

"""Telling a package's guides from those of the other packages in its repository."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from redisnav.errors import InvalidInput
from redisnav.sources.packages.manuals import PossibleManual
from redisnav.text.files import read_text

_MAX_DEPTH = 4
_MAX_MANIFEST_BYTES = 500_000
_NO_PACKAGES = re.compile(r"\..*|node_modules|tests?|__\w+__|e2e|fixtures?|examples?|playgrounds?|templates?|vendor")
_FIELD = r"""(?m)(?:^|[{{(,])[ \t]*"?{}"?[ \t]*[:=][ \t]*["']([@\w][\w./+-]*)["']"""
_NAME, _VERSION = (re.compile(_FIELD.format(field)) for field in ("name", "version"))
_USE = re.compile(r"""(?:["'`]|\b(?:import|from|install|add|i|npx)(?: -[\w-]+)* )((?:@[\w.-]+/)?[a-z][\w-]*)""")
_LANGUAGE_WORDS = {"py", "python", "js", "node"}
_NEIGHBOURS = "guide to another package of the repository"


class Member(NamedTuple):
    """A package whose manifest is in the repository."""

    folder: str
    version: str
    """Empty if the manifest leaves it to the build."""


def plain_name(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.lower()))


def name_words(name: str) -> list[str]:
    """The words that tell a package from others: those of `python-dateutil`, `next.js` and `@babel/core` are one."""
    parts = (plain_name(part).split("-") for part in name.removesuffix("/core").split("/"))
    return [word for words in parts for word in [one for one in words if one not in _LANGUAGE_WORDS] or words]


def members(root: Path, manifest_names: Collection[str]) -> dict[str, Member]:
    """The repository's packages, by their plain names."""
    found: dict[str, Member] = {}
    for manifest in _manifests(root, manifest_names):
        with suppress(InvalidInput):
            text = read_text(manifest, _MAX_MANIFEST_BYTES)
            name, version = _outermost(_NAME, text), _outermost(_VERSION, text)
            number = version if re.match(r"(?!0\.0\.0)\d", version) else ""
            folder = manifest.parent.relative_to(root).as_posix()
            package = plain_name(name)
            # A workspace's root may bear its main package's name.
            if package and (package not in found or found[package].folder == "."):
                found[package] = Member(folder, number)
    return found


def leave_out_neighbours(manual: PossibleManual, package: str, others: set[str], *, is_main: bool) -> None:
    """Narrow a manual that the whole repository shares to the pages about `package`.

    A folder such as `vue/` goes if a neighbour is named for it and its pages use that neighbour more; the repository's
    main package loses only folders that bear a neighbour's whole name. What remains belongs to the main package, and
    to the one that the pages use most. Any other has only the pages that are named for it.
    """
    own = plain_name(package)
    if is_main:
        others = others & {plain_name(folder) for file in manual.files for folder in file.split("/")[:-1]}
        if not others:
            return
    uses = {file: _uses(manual, file, others | {own}) for file in manual.files}
    manual.leave_out(list(_in_neighbours_folders(uses, own, others)), _NEIGHBOURS)
    total = sum((uses[file] for file in manual.files), Counter[str]())
    if is_main or _leads(own, total):
        return
    common_words = {word for most_used, _ in total.most_common(1) for word in most_used.split("-")}
    own_words = set(own.split("-")) - common_words
    named = {file for file in manual.files if own_words.intersection(plain_name(file).split("-"))}
    manual.leave_out([file for file in manual.files if file not in named or not uses[file][own]], _NEIGHBOURS)
    manual.is_proven = True


def _manifests(root: Path, names: Collection[str]) -> Iterator[Path]:
    """The shallowest first."""
    folders = [root]
    for _ in range(_MAX_DEPTH + 1):
        children = sorted(child for folder in folders for child in folder.iterdir() if not child.is_symlink())
        yield from (child for child in children if child.name in names and child.is_file())
        folders = [child for child in children if child.is_dir() and not _NO_PACKAGES.fullmatch(child.name)]


def _outermost(field: re.Pattern[str], manifest: str) -> str:
    """The value that stands furthest left, since an author or an index has a name too."""
    found = min(
        field.finditer(manifest), key=lambda one: one.start(1) - manifest.rfind("\n", 0, one.end()), default=None
    )
    return found[1] if found else ""


def _uses(manual: PossibleManual, file: str, packages: set[str]) -> Counter[str]:
    """How often a page imports, installs or quotes each of the packages."""
    try:
        used = _USE.findall(manual.reader.tree.read(file))
    except InvalidInput:
        return Counter()
    return Counter(name for name in map(plain_name, used) if name in packages)


def _in_neighbours_folders(uses: dict[str, Counter[str]], own: str, others: set[str]) -> Iterator[str]:
    by_folder = defaultdict(list)
    for file in uses:
        for folder in Path(file).parents[:-1]:
            by_folder[folder].append(file)
    for folder, files in by_folder.items():
        word = f"-{plain_name(folder.name)}-"
        named_for_it = [other for other in others if word in f"-{other}-" and word not in f"-{own}-"]
        if sum(uses[file][other] for file in files for other in named_for_it) > sum(uses[file][own] for file in files):
            yield from files


def _leads(name: str, uses: Counter[str]) -> bool:
    return 0 < uses[name] == max(uses.values())

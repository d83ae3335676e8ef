"""A package's source files, and how they are cut into passages. Each ecosystem supplies a `Grammar`."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from redisnav.errors import InvalidInput
from redisnav.records import CodePassage

MAX_FILE_BYTES = 1_000_000
MAX_PACKAGE_BYTES = 15_000_000
_WHOLE = 2000  # characters up to which a function is one passage
_PART = 1400  # the size of a longer one's parts
_SMALL = 300
_MAX_LINE = 1000
_MAX_DEPTH = 40
_VENDORED = re.compile(r"(^|/)_*(vendor|vendored|vendors|third[-_]?party|extern|node_modules|dist/compiled)_*/")


class Definition(NamedTuple):
    name: str
    node: Node
    """The function, class or value itself, without the `export` or the decorators around it."""
    is_class: bool = False
    is_function: bool = False


@dataclass(frozen=True)
class Grammar:
    name: str
    """As a code fence names it."""
    language: Language
    definition: Callable[[Node], Definition | None]
    """What a statement or a member defines."""


class CodeFile(NamedTuple):
    name: str
    """As under site-packages or node_modules."""
    path: Path
    module: str
    """What the qualified names of its objects start with."""
    grammar: Grammar

    def passages(self) -> list[CodePassage]:
        return passages(read_code(self.path), self.grammar)


@dataclass
class CodeFiles:
    files: list[CodeFile] = field(default_factory=list)
    declarations: list[CodeFile] = field(default_factory=list)
    """Files of types alone, which say nothing that the API's reference does not."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason why each other file of code is left out."""

    def limit_size(self) -> None:
        """Of a very large package, keep the files nearest its top. The depths are mostly generated or rarely used."""
        kept, room = [], MAX_PACKAGE_BYTES
        for file in sorted(self.files, key=lambda file: file.name.count("/")):
            room -= file.path.stat().st_size
            if room >= 0:
                kept.append(file)
            else:
                self.skipped[file.name] = f"code past a package's limit of {MAX_PACKAGE_BYTES:,} bytes"
        self.files = kept


def walk(root: Path, suffixes: tuple[str, ...]) -> Iterator[str]:
    """The POSIX paths from `root` of the files with these suffixes. Links and hidden folders are passed over."""
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            if name.endswith(suffixes) and not name.startswith("."):
                path = Path(folder, name)
                if not path.is_symlink() and path.is_file():
                    yield path.relative_to(root).as_posix()


def reason_to_skip(name: str, path: Path) -> str | None:
    """The reasons that hold in every language."""
    if _VENDORED.search(name):
        return "vendored code"
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        return f"code over the size limit of {MAX_FILE_BYTES:,} bytes"
    return None if size else "empty file"


def read_code(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace").replace("\0", "\ufffd")
    except OSError as error:
        raise InvalidInput(f"cannot be read: {error.strerror}") from None


class _Cut(NamedTuple):
    """A line at which a passage may start."""

    row: int
    scope: tuple[str, ...]
    symbol: str = ""


def passages(code: str, grammar: Grammar) -> list[CodePassage]:
    """Every line that is not blank is in one passage, also where the grammar cannot make sense of it."""
    lines = [line if len(line) <= _MAX_LINE else f"{line[:_MAX_LINE]} […]" for line in code.split("\n")]
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    tree = Parser(grammar.language).parse(code.encode())
    cuts = _one_a_line([_Cut(0, ()), *_cuts(tree.root_node.named_children, grammar, (), 0, in_function=False)])
    runs = [list(run) for _, run in groupby(cuts, lambda cut: cut.scope)]
    ends = [*(run[0].row for run in runs[1:]), len(lines)]
    found = []
    for run, end in zip(runs, ends, strict=True):
        name = ".".join(run[0].scope)
        for first, last in pairwise(_part_starts([cut.row for cut in run], end, offsets)):
            while first < last and not lines[first].strip():
                first += 1
            if first < last:
                symbols = tuple(dict.fromkeys(cut.symbol for cut in run if cut.symbol and first <= cut.row < last))
                text = "\n".join(lines[first:last]).rstrip()
                found.append(CodePassage(name, first + 1, text, symbols))
    return found


def _cuts(
    nodes: Sequence[Node], grammar: Grammar, scope: tuple[str, ...], depth: int, *, in_function: bool
) -> Iterator[_Cut]:
    """A cut before each of `nodes`, and inside those that are classes or too long."""
    for comment, node in _with_comments(nodes):
        size = node.end_byte - node.start_byte
        defined = grammar.definition(node)
        if defined and in_function and not (defined.is_class or defined.is_function):
            defined = None
        own, symbol = scope, ""
        if defined:
            symbol = ".".join((*scope, defined.name))
            if size > _SMALL or (not in_function and (defined.is_class or defined.is_function)):
                own = (*scope, defined.name)
        if comment and node.start_byte - comment.start_byte > _SMALL:
            yield _Cut(comment.start_point.row, own)
            comment = None
        yield _Cut((comment or node).start_point.row, own, symbol)
        if depth == _MAX_DEPTH:
            continue
        if defined and defined.is_class and size > _SMALL:
            yield from _cuts(_members(defined.node), grammar, own, depth + 1, in_function=False)
        elif size > _PART:
            inner = (defined.node if defined else node).named_children
            is_inside = in_function or bool(defined and defined.is_function)
            yield from _cuts(inner, grammar, own, depth + 1, in_function=is_inside)


def _with_comments(nodes: Sequence[Node]) -> Iterator[tuple[Node | None, Node]]:
    """Each node with the first of the comments or decorators that stand right above it."""
    first: Node | None = None
    last_row = -1
    for node in nodes:
        row = node.start_point.row
        if first and row > last_row + 1:
            yield None, first
            first = None
        if node.type not in ("comment", "decorator"):
            yield first, node
            first = None
        elif row > last_row:
            first = first or node
        last_row = node.end_point.row


def _members(definition: Node) -> list[Node]:
    """With the comments before a class's first member, which Python's grammar keeps outside its body."""
    body = definition.child_by_field_name("body")
    comments = [child for child in definition.named_children if child.type == "comment"]
    return sorted([*comments, *body.named_children], key=lambda node: node.start_byte) if body else []


def _one_a_line(cuts: list[_Cut]) -> list[_Cut]:
    """Of those on one line, the first that defines something."""
    chosen: dict[int, _Cut] = {}
    for cut in cuts:
        earlier = chosen.get(cut.row)
        if not earlier or not (earlier.symbol or len(earlier.scope) > len(cut.scope)):
            chosen[cut.row] = cut
    return sorted(chosen.values())


def _part_starts(rows: list[int], end: int, offsets: list[int]) -> list[int]:
    """The rows at which the passages of one scope start, then `end`. A long comment or string is cut between lines."""
    if offsets[end] - offsets[rows[0]] <= _WHOLE:
        return [rows[0], end]
    candidates: list[int] = []
    for row, following in pairwise([*rows, end]):
        candidates += range(row, following) if offsets[following] - offsets[row] > _WHOLE else [row]
    starts = [rows[0]]
    for row, following in pairwise([*candidates[1:], end]):
        has_enough = offsets[row] - offsets[starts[-1]] > _SMALL and offsets[end] - offsets[row] > _SMALL
        if has_enough and offsets[following] - offsets[starts[-1]] > _PART:
            starts.append(row)
    return [*starts, end]

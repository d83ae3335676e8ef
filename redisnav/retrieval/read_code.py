"""Finding an object's source code by its name, and reading it line by line."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile, zip_longest
from pathlib import PurePosixPath

from redisnav import ids
from redisnav.errors import NotFound
from redisnav.records import CODE, LEGACY
from redisnav.retrieval.commands import find_named
from redisnav.retrieval.cursors import Cursor, Stretch
from redisnav.retrieval.reader import Reader
from redisnav.store.entities import CHUNKS
from redisnav.store.query import Filter
from redisnav.store.records import OutlineEntry
from redisnav.store.views import ChunkText, CodePlace, WholeCommand

_MAX_PLACES = 3000
_MAX_OFFERED = 8
_DECLARATIONS = re.compile(r"\.(d\.[cm]?ts|pyi)$")
_NO_CODE = "No source code was found for it: it may be compiled, generated or only a type. This is its declaration."
_MEMBERS = ("method", "property", "attribute")
_FILE_AND_LINE = re.compile(
    r"(?:.*/(?:site-packages|node_modules|python3\.\d+)/)?([^:#]+\.\w+)(?::(\d{1,7})(?::\d+)?)?"
)


def code_id(reader: Reader, typed: str) -> str:
    """The id of the code that `typed` names: a file, a line of one, an object, or the id of an object's reference."""
    name, where = typed.strip(), reader.visible & reader.scope()
    prefix, _, rest = name.partition(":")
    if rest and reader.sources.named(prefix):
        if rest.startswith(f"{ids.CODE_FOLDER}/"):
            return name
        name, where = _object_name(rest), reader.visible & reader.scope(prefix)
    found = _file_id(reader, name, where) or _object_id(reader, ids.written_name(name), where)
    if not found:
        raise NotFound(f"No source code defines {typed!r}. Give a name such as Client.send, or a file, or use search.")
    return found


def with_members(section: OutlineEntry, outline: list[OutlineEntry]) -> list[OutlineEntry]:
    """A class with its methods and the statements between them, or a function with those that it nests."""

    def is_inside(entry: OutlineEntry) -> bool:
        return f"{entry.title}.".startswith(f"{section.title}.")

    following = outline[outline.index(section) + 1 :] if section.title else []
    return [section, *takewhile(is_inside, following)]


def code_lines(chunks: Sequence[ChunkText], start: Cursor) -> list[Stretch]:
    """Each line from `start` on that is not blank, with the blank ones before it, so that lines can be counted."""
    steps: list[Stretch] = []
    previous = 0
    for position, chunk in enumerate(chunks, start=start.chunk):
        lines = chunk.text.split("\n")[1:-1]
        skipped = start.piece if position == start.chunk else 0
        rows = [row for row in range(skipped, len(lines)) if lines[row].strip()]
        for row, following in zip_longest(rows, rows[1:]):
            blank = "\n" * (chunk.line + row - previous - 1) if steps else ""
            after = Cursor(start.version, position, following) if following else Cursor(start.version, position + 1)
            steps.append(Stretch(blank + lines[row], (), after))
            previous = chunk.line + row
    return steps


def _object_name(path: str) -> str:
    """`httpx.client.send` for `api-reference/httpx.client#send~0`."""
    page, anchor, _ = ids.parse(path.removeprefix(f"{ids.API_FOLDER}/"))
    return f"{page}.{anchor}" if anchor else page


def _file_id(reader: Reader, name: str, where: Filter) -> str | None:
    match = _FILE_AND_LINE.fullmatch(name.replace("\\", "/"))
    if not match:
        return None
    if not match[2]:
        return _page_id(reader, where, match[1])
    place = _place_at(reader, match[1], int(match[2]), where)
    return place.id if place else None


def _object_id(reader: Reader, name: str, where: Filter) -> str | None:
    """A public name is looked up in the reference, which knows what re-exports and inherits it."""
    with reader.reads() as reads:
        namesakes = find_named(reads, reader, name, where)
    commands = reader.admit(one.record for one in namesakes() if isinstance(one.record, WholeCommand))
    exact = [one for one in commands if name in (one.name, *one.aliases)] or commands
    current = [one for one in exact if LEGACY not in one.tags] or exact
    if current:
        plainest = [one for one in current if _remoteness(one) == min(map(_remoteness, current))][:_MAX_OFFERED]
        found = _only(name, filter(None, (_command_id(reader, command) for command in plainest)))
        if not found:
            reader.notice("no_code", _NO_CODE)
        return found or plainest[0].opening.rpartition("~")[0]
    places = _defining(reader, name, where)
    best = max((_shared_parts(name, place) for place in places), default=0)
    closest = [place for place in places if _shared_parts(name, place) == best]
    if best < min(len(_parts(name)), 2):
        package = name.rpartition(".")[0]  # `httpx._redact` may be anywhere in httpx, but is no other class's method
        closest = [place for place in closest if place.file.startswith(f"{package}/")]
    path = name.replace(".", "/")
    found_id = _only(name, (_definition_id(place, name) for place in closest))
    return found_id or _page_id(reader, where, f"{path}.py", f"{path}/__init__.py")


def _remoteness(command: WholeCommand) -> tuple[bool, int]:
    """`tenacity.retry` is the function and not the module, and `addDays` is not `date-fns/fp.addDays`."""
    return command.group == "module", len(_parts(command.name))


def _only(name: str, found: Iterable[str]) -> str | None:
    distinct = list(dict.fromkeys(found))
    if distinct[1:]:
        raise NotFound(f"Several objects have the name {name!r}. Read one of: {', '.join(distinct[:_MAX_OFFERED])}.")
    return distinct[0] if distinct else None


def _command_id(reader: Reader, command: WholeCommand) -> str | None:
    """Its file may be another package's, from which its own takes it."""
    own = reader.visible & Filter.any_of("source", [ids.source_of(command.page_id)])
    if _DECLARATIONS.search(command.file) and (place := _implementation(reader, command, own)):
        return _definition_id(place, command.name)
    for where in (own, reader.visible & reader.scope()):
        if place := _place_at(reader, command.file, command.line, where):
            return place.page_id if command.group == "module" else _definition_id(place, command.name)
    return None


def _implementation(reader: Reader, command: WholeCommand, where: Filter) -> CodePlace | None:
    """What a file of declarations declares is in its namesake, or else in the file whose path is most like its own."""
    old, declared = Filter.any_of("tags", [LEGACY]), _parts(_DECLARATIONS.sub("", command.file))
    is_member = command.group in _MEMBERS

    def likeness(place: CodePlace) -> tuple[bool, int, int]:
        parts = _parts(place.file)[:-1]
        return parts[-1] == declared[-1], _shared_parts(command.name, place), len({*parts} & {*declared})

    def may_be_it(place: CodePlace) -> bool:
        if _DECLARATIONS.search(place.file) or is_member != ("." in _symbol(command.name, place)):
            return False
        is_namesake, shared_parts, _ = likeness(place)
        return is_namesake or shared_parts > is_member

    places = _defining(reader, command.name, where & (old if LEGACY in command.tags else ~old))
    return max(filter(may_be_it, places), key=likeness, default=None)


def _page_id(reader: Reader, where: Filter, *files: str) -> str | None:
    places = _places(reader, where & _in_file(*files), 1)
    return places[0].page_id if places else None


def _place_at(reader: Reader, file: str, line: int, where: Filter) -> CodePlace | None:
    before = [place for place in _places(reader, where & _in_file(file)) if place.file == file and place.line <= line]
    return max(before, key=lambda place: place.line, default=None)


def _defining(reader: Reader, name: str, where: Filter) -> list[CodePlace]:
    return _places(reader, where & Filter.any_of("symbols", [name.rpartition(".")[2]]))


def _in_file(*files: str) -> Filter:
    return Filter.any_of("paths", [ids.page_id(ids.code_path(file)) for file in files])


def _places(reader: Reader, where: Filter, limit: int = _MAX_PLACES) -> list[CodePlace]:
    with reader.reads() as reads:
        found = reads.matching(CHUNKS, where & Filter.any_of("kind", [CODE]), limit, CodePlace)
    return sorted(reader.admit(found.value), key=lambda place: (place.file, place.line))


def _section_id(place: CodePlace) -> str:
    return place.id.rpartition("~")[0]


def _definition_id(place: CodePlace, name: str) -> str:
    """A function or a class is a whole section. A constant is among the other statements of one passage."""
    own_name = name.rpartition(".")[2]
    is_constant = own_name in place.symbols and place.heading.rpartition(".")[2] != own_name
    return place.id if is_constant else _section_id(place)


def _shared_parts(name: str, place: CodePlace) -> int:
    """How many of the name's last parts are those of something that is defined there, with its file's path."""
    path = _parts(str(PurePosixPath(place.file).with_suffix("")).removesuffix("/__init__"))
    full = [*path, *_symbol(name, place).split(".")]
    pairs = zip(reversed(_parts(name)), reversed(full), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _symbol(name: str, place: CodePlace) -> str:
    """The whole name, within its file, of what is defined there under the last part of `name`."""
    return next(symbol for symbol in place.symbols if symbol.rpartition(".")[2] == name.rpartition(".")[2])


def _parts(name: str) -> list[str]:
    return re.split(r"[./]", name)

"""The pages of a package's source code: one for each file."""

from bisect import bisect_right
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from redisnav import ids
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.formats.tree import Selection
from redisnav.listing import Entry, Listing
from redisnav.records import CODE, CodePage, CodePassage, Command
from redisnav.reference.objects import Api, ApiObject
from redisnav.reference.sections import command_of
from redisnav.reference.stored import READER_VERSION

if TYPE_CHECKING:
    from redisnav.ecosystems.code import CodeFile


class CodePages:
    """The code of the release that is unpacked in `folder`.

    Given an `api`, each page also has the commands of the objects in its file. That stands in for a reference, at a
    fraction of the time and memory.
    """

    def __init__(self, origin: PackageOrigin, folder: Path, api: Api | None = None) -> None:
        self._origin, self._folder = origin, folder
        self._language = api.language if api else ""
        self._objects: defaultdict[Path, list[ApiObject]] = defaultdict(list)
        self._names: defaultdict[int, list[str]] = defaultdict(list)
        if api:
            for found in api.with_members():
                if found.location:
                    self._objects[found.location.path(folder)].append(found)
            for name, found in api.names(short=True):
                self._names[id(found)].append(name)

    def add_to(self, listing: Listing, selection: Selection) -> None:
        code = ECOSYSTEMS[self._origin.registry].code_files(self._origin.name, self._folder)
        listing.skipped |= {ids.code_path(name): reason for name, reason in code.skipped.items()}
        taken = {ids.page_id(entry.path) for entry in listing.entries}
        for file in [*code.files, *(file for file in code.declarations if file.path in self._objects)]:
            path = ids.code_path(file.name)
            if path not in selection:
                listing.skipped[path] = "excluded"
                continue
            while ids.page_id(path) in taken:  # ids are in lower case
                path += "-"
            taken.add(ids.page_id(path))
            stamp = f"{self._origin} {READER_VERSION}"
            listing.entries.append(Entry(path, path, partial(self._page, path, file), stamp))
            listing.notes["files of source code"] += 1

    def _page(self, path: str, file: "CodeFile") -> CodePage:
        passages = file.passages()
        objects = self._objects.get(file.path, []) if passages else []
        return CodePage(
            path=path,
            title=file.name,
            markdown="",
            url=f"{self._origin.label}/{file.name}",
            tags=(CODE,),
            commands=tuple(self._command(found, passages) for found in objects),
            file_paths=(file.name,),
            includes={},
            language=file.grammar.name,
            module=file.module,
            passages=tuple(passages),
        )

    def _command(self, found: ApiObject, passages: list[CodePassage]) -> Command:
        line = found.location.line if found.location else 1
        passage = passages[max(bisect_right(passages, line, key=lambda passage: passage.line) - 1, 0)]
        opening = found.doc.strip().partition("\n\n")[0].partition("\n@")[0]
        return command_of(found, self._names[id(found)], passage.anchor, opening, self._language)

"""The pages of a package's source code: one for each file."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from redisnav import ids
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.formats.tree import Selection
from redisnav.listing import Entry, Listing
from redisnav.records import CODE, LEGACY, CodePage, Command
from redisnav.reference.objects import Api, ApiObject
from redisnav.reference.sections import command_of
from redisnav.reference.stored import READER_VERSION

if TYPE_CHECKING:
    from redisnav.ecosystems.code import CodeFile

_OLD_FOLDER = re.compile(r"[./](v\d+|legacy|deprecated)$")


class CodePages:
    """The code of the release that is unpacked in `folder`.

    With `has_commands`, each page also has the commands of the objects in its file. That stands in for a reference,
    at a fraction of the time and memory.
    """

    def __init__(self, origin: PackageOrigin, folder: Path, api: Api, *, has_commands: bool) -> None:
        self._origin, self._folder, self._language = origin, folder, api.language
        self._objects: defaultdict[Path, list[ApiObject]] = defaultdict(list)
        self._names: defaultdict[int, list[str]] = defaultdict(list)
        if has_commands:
            for found in api.with_members():
                if found.location:
                    self._objects[found.location.path(folder)].append(found)
            for name, found in api.names(short=True):
                self._names[id(found)].append(name)
        old_modules = (found.name for found in api.objects if found.is_legacy and found.kind == "module")
        self._old_folders = {match[1] for match in map(_OLD_FOLDER.search, old_modules) if match}

    def add_to(self, listing: Listing, selection: Selection) -> None:
        code = ECOSYSTEMS[self._origin.ecosystem].code_files(self._origin.name, self._folder)
        code.files += (file for file in code.declarations if file.path in self._objects)
        code.limit_size()
        listing.skipped |= {ids.code_path(name): reason for name, reason in code.skipped.items()}
        taken = {ids.page_id(entry.path) for entry in listing.entries}
        for file in code.files:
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
        is_old = not self._old_folders.isdisjoint(file.name.split("/")[1:-1])
        return CodePage(
            path=path,
            title=file.name,
            markdown="",
            url=f"{self._origin.label}/{file.name}",
            tags=(CODE, LEGACY) if is_old else (CODE,),
            commands=tuple(map(self._command, objects)),
            file_paths=(file.name,),
            includes={},
            language=file.grammar.name,
            module=file.module,
            passages=tuple(passages),
        )

    def _command(self, found: ApiObject) -> Command:
        opening = found.doc.strip().partition("\n\n")[0].partition("\n@")[0]
        return command_of(found, self._names[id(found)], "", opening, self._language)

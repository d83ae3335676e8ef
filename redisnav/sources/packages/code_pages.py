"""The pages of a package's source code: one for each file."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from redisnav import ids
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.formats.tree import Selection
from redisnav.listing import Entry, Listing
from redisnav.records import CODE, CodePage

if TYPE_CHECKING:
    from redisnav.ecosystems.code import CodeFile


def add_code(listing: Listing, origin: PackageOrigin, folder: Path, selection: Selection) -> None:
    """Add the code of the release that is unpacked in `folder`."""
    code = ECOSYSTEMS[origin.registry].code_files(origin.name, folder)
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
        listing.entries.append(Entry(path, path, partial(_page, path, file, origin.label), str(origin)))
        listing.notes["files of source code"] += 1


def _page(path: str, file: "CodeFile", url: str) -> CodePage:
    return CodePage(
        path=path,
        title=file.name,
        markdown="",
        url=f"{url}/{file.name}",
        tags=(CODE,),
        file_paths=(file.name,),
        includes={},
        language=file.grammar.name,
        module=file.module,
        passages=tuple(file.passages()),
    )

"""Reading a package, or only its code, as an ingest would."""

from dataclasses import dataclass
from pathlib import Path

import pytest
from typer.testing import CliRunner

from redisnav import Page, Settings
from redisnav.cli import app
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.releases import fetch
from redisnav.listing import Listing
from redisnav.records import SourceSpec
from redisnav.reference.pages import ApiPages
from redisnav.sources.packages.source import open_package
from support import write_files

GUIDES = {"docs/index.md": "# Tide\n\nStart here.", "docs/waves.md": "# Waves\n\nThey come and go."}


@dataclass
class PackageReading:
    listing: Listing
    pages: dict[str, Page]

    @property
    def notes(self):
        return "\n".join(f"{count} {note}" for note, count in self.listing.notes.items())

    @property
    def guides(self):
        return sorted(path for path in self.pages if not path.startswith(("api-reference/", "code/")))

    @property
    def names(self):
        return sorted(command.name for page in self.pages.values() for command in page.commands)

    def command(self, name):
        commands = (command for page in self.pages.values() for command in page.commands)
        (found,) = (command for command in commands if name in (command.name, *command.aliases))
        return found


def pinned(origin):
    return fetch(PackageOrigin.parse(origin), Settings().home).origin


def trust_here():
    assert CliRunner().invoke(app, ["trust"], catch_exceptions=False).exit_code == 0


def refuse_all(address):
    pytest.fail(f"{address} was about to be followed")


def read(origin, guard=refuse_all, **settings):
    with open_package(SourceSpec(origin=origin), Settings(**settings), guard) as package:
        listing = package.list_pages()
        assert listing.failed == {}
        return PackageReading(listing, {entry.path: entry.load() for entry in listing.entries})


def api_of(registry, folder, files, name="tide", borrowed=()):
    """Of a release that has these files, as it is read back once it is stored."""
    write_files(folder / ("code" if registry == "pypi" else "archive"), files)
    write_files(folder / "borrowed", dict(borrowed))
    for stored in folder.glob("api-*.json"):
        stored.unlink()
    api = ECOSYSTEMS[registry].api(name, folder)
    assert api == ECOSYSTEMS[registry].api(name, folder)
    return api


def pages_of(api):
    to_markdown = ECOSYSTEMS["pypi" if api.language == "python" else "npm"].doc_reader(Path(__file__).parent / "none")
    entries = ApiPages(api, "pypi:tide@1.0", to_markdown).entries(stamp=None)
    return PackageReading(Listing(notes=api.notes), {entry.path: entry.load() for entry in entries})

"""Writing a source to disk, and reading it as an ingest would."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from redisnav import ids
from redisnav.config.settings import Settings
from redisnav.errors import RedisnavError
from redisnav.listing import Listing
from redisnav.records import Page, SourceSpec
from redisnav.sources.origins import canonical_origin, open_source
from redisnav.text.markdown.sections import sections
from redisnav.text.markdown.split import split_blocks


@dataclass
class Reading:
    listing: Listing
    pages: dict[str, Page]
    errors: dict[str, RedisnavError]

    @property
    def stamps(self):
        return {ids.page_id(entry.path): entry.stamp for entry in self.listing.entries}

    @property
    def urls(self):
        return {page_id: page.url for page_id, page in self.pages.items()}


def write(root, files):
    for name, content in files.items():
        file = Path(root, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def read(origin, settings=None, **options):
    with open_source(SourceSpec(origin=canonical_origin(str(origin)), **options), settings or Settings()) as source:
        listing = source.list_pages()
        reading = Reading(listing, {}, dict(listing.failed))
        for entry in listing.entries:
            try:
                reading.pages[ids.page_id(entry.path)] = entry.load()
            except RedisnavError as error:
                reading.errors[entry.origin] = error
    return reading


def anchors(page):
    return [section.anchor for section in sections(page.markdown, page.anchor_style)[1:]]


def passages(page, size=1000):
    found = sections(page.markdown, page.anchor_style)
    return [piece for section in found for piece in split_blocks(section.blocks, lambda text: len(text) <= size)]


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(folder, files):
    write(folder, files)
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", ".")
    git(folder, "commit", "--message=Write the docs")
    return git(folder, "rev-parse", "HEAD")

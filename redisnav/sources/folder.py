"""A folder of Markdown and text files. Site generators subclass it for their paths and their markup."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import ClassVar
from urllib.parse import quote, unquote

from redisnav import ids
from redisnav.errors import InvalidInput
from redisnav.markdown.blocks import blocks
from redisnav.markdown.inline import links
from redisnav.markdown.sections import heading_text
from redisnav.records import AnchorStyle, Command, Page, SourceSpec
from redisnav.sources.base import Entry, Listing
from redisnav.sources.front_matter import FrontMatter, split_front_matter
from redisnav.sources.tidy import tidy
from redisnav.sources.tree import FileTree

MAX_INCLUDES = 200
_PAGE_SUFFIX = re.compile(r"\.(md|mdx|markdown|txt|html?)$", re.IGNORECASE)


@dataclass(frozen=True)
class Document:
    file: str
    """From the source's root."""
    name: str
    """From the content folder, without extension."""
    front: FrontMatter
    body: str


class MarkdownFolder:
    suffixes: ClassVar[tuple[str, ...]] = (".md", ".markdown", ".txt")
    anchor_style: ClassVar[AnchorStyle] = "github"
    reads_other_files: ClassVar[re.Pattern[str] | None] = None
    """Matches the markup that makes a page depend on more than its own file."""

    def __init__(self, tree: FileTree, spec: SourceSpec) -> None:
        self.tree = tree
        self.spec = spec
        self.base_url = spec.base_url
        self.content_folder = ""
        self.configuration = ""
        """The text of whatever else every page depends on."""
        self.listing = Listing()
        self.paths: dict[str, str] = {}
        """The published path of each page, by its document's name in lower case."""
        self._including: list[str] = []
        self._includes_left = 0

    def reason_to_skip_file(self, file: str) -> str | None:
        return None

    def published_path(self, document: Document) -> str:
        return document.name

    def url(self, path: str) -> str:
        return f"{(self.base_url or '').rstrip('/')}/{quote(ids.site_path(path))}"

    def to_markdown(self, document: Document) -> str:
        """The document's body in plain Markdown."""
        return document.body

    def commands(self, document: Document) -> tuple[Command, ...]:
        return document.front.commands()

    def list_pages(self) -> Listing:
        self.listing, self.paths = Listing(), {}
        found: list[tuple[str, str, str]] = []
        for file in self.tree.select(self.content_folder, self.suffixes, self.listing):
            try:
                if document := self._read_if_published(file):
                    path = self.paths[document.name.lower()] = self.published_path(document)
                    found.append((file, path, self._stamp(document)))
            except InvalidInput as error:
                self.listing.failed[file] = error
        site = ids.digest(self.configuration, repr(self.paths))
        self.listing.entries = [
            Entry(path, file, partial(self._load, file), ids.digest(site, stamp)) for file, path, stamp in found
        ]
        return self.listing

    def read(self, file: str) -> Document:
        text = self.tree.read(file)
        name = _PAGE_SUFFIX.sub("", posixpath.relpath(file, self.content_folder or "."))
        return Document(file, name, *split_front_matter(text))

    @contextmanager
    def include(self, file: str) -> Iterator[str]:
        """The text of an included file. Expand its own includes inside the block, so that cycles are seen."""
        file = posixpath.normpath(file)
        self._includes_left -= 1
        if file in self._including:
            raise InvalidInput(f"its includes form a cycle: {' → '.join([*self._including, file])}")
        if self._includes_left < 0 or len(self._including) > 20:
            raise InvalidInput(f"it is over the limit of {MAX_INCLUDES} includes, 20 deep")
        self._including.append(file)
        try:
            yield self.tree.read(file)
        finally:
            self._including.pop()

    def linked_path(self, target: str, document: Document) -> str | None:
        """The path of the page that a link points to, whether or not it exists. None if it is no page of this site."""
        target = unquote(re.split(r"[#?]", target)[0])
        if self.base_url and f"{target}/".startswith(self.url("")):
            target = "/" + target[len(self.url("")) :]
        if not target or re.match(r"[a-zA-Z][\w+.-]*:|//", target):
            return None
        name = _PAGE_SUFFIX.sub("", target)
        # Authors write links relative to the file, or to the published URL, which is one level deeper.
        bases = (posixpath.dirname(document.name), self.published_path(document))
        candidates = [posixpath.normpath(posixpath.join("/", base, name)).strip("/") for base in bases]
        for candidate in candidates:
            for index in ("", "index", "_index"):
                if (path := self.paths.get(posixpath.join(candidate, index).strip("/").lower())) is not None:
                    return path
        is_asset = name == target and re.search(r"\.[a-zA-Z]{2,4}$", name)
        return None if is_asset else candidates[0]

    def _read_if_published(self, file: str) -> Document | None:
        reason = self.reason_to_skip_file(file)
        if not reason:
            document = self.read(file)
            if document.front.flag("draft") and not self.spec.drafts:
                reason = "draft"
            elif not document.front and not document.body.strip():
                reason = "empty"
            else:
                return document
        self.listing.skipped[file] = reason
        return None

    def _stamp(self, document: Document) -> str:
        depends_on_others = self.reads_other_files and self.reads_other_files.search(document.body)
        return ids.digest(repr(document), self.tree.fingerprint if depends_on_others else "")

    def _load(self, file: str) -> Page:
        document = self.read(file)
        access = document.front.access()
        self._including, self._includes_left = [file], MAX_INCLUDES
        markdown = document.body if file.lower().endswith(".txt") else tidy(self.to_markdown(document))
        path = self.published_path(document)
        targets = {link.target: self.linked_path(link.target, document) for link in links(markdown)}
        return Page(
            path=path,
            title=document.front.text("title", "linktitle") or _first_heading(markdown) or _title_from(document),
            markdown=markdown,
            url=self.url(path) if self.base_url else (self.tree.root / file).as_uri(),
            summary=document.front.text("description", "summary"),
            tags=document.front.texts("tags"),
            aliases=tuple(_alias_path(alias, path) for alias in document.front.texts("aliases")),
            links={target: linked for target, linked in targets.items() if linked is not None},
            commands=self.commands(document),
            access=access,
            anchor_style=self.anchor_style,
        )


def _first_heading(markdown: str) -> str:
    return next((heading_text(block.text) for block in blocks(markdown[:5000]) if block.level == 1), "")


def _title_from(document: Document) -> str:
    return re.sub(r"[-_]+", " ", PurePosixPath(ids.site_path(document.name) or "Home").name)


def _alias_path(alias: str, path: str) -> str:
    folder = posixpath.dirname(ids.site_path(path))
    return posixpath.normpath(posixpath.join("/", folder, _PAGE_SUFFIX.sub("", alias)))

"""A folder of Markdown and text files. Site generators subclass it for their paths and their markup."""

import posixpath
import re
from dataclasses import dataclass
from functools import partial
from typing import ClassVar
from urllib.parse import quote, unquote

from redisnav import ids
from redisnav.errors import InvalidInput, MalformedAccess
from redisnav.records import AnchorStyle, Command, Page, SourceSpec
from redisnav.sources.base import Entry, Listing
from redisnav.sources.folder.front_matter import FrontMatter, declares_access, split_front_matter
from redisnav.sources.folder.includes import Includes
from redisnav.sources.folder.tree import FileTree
from redisnav.sources.formats.mdx import Mdx
from redisnav.sources.formats.tidy import tidy
from redisnav.sources.page_building import PAGE_SUFFIX, build_page


@dataclass(frozen=True)
class Document:
    file: str
    """From the source's root."""
    name: str
    """From the content folder, without extension."""
    front: FrontMatter
    body: str


class MarkdownFolder:
    suffixes: ClassVar[tuple[str, ...]] = (".md", ".mdx", ".markdown", ".txt")
    anchor_style: AnchorStyle = "github"
    reads_other_files: ClassVar[re.Pattern[str]] = re.compile(r"\.mdx?[\"']|raw-loader!")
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
        self.published: set[str] = set()
        self.includes = Includes(tree, "", self.listing.notes)
        """Those of the page that is being loaded."""

    def reason_to_skip_file(self, file: str) -> str | None:
        return None

    def published_path(self, document: Document) -> str:
        return document.name

    def url(self, path: str) -> str:
        return f"{(self.base_url or '').rstrip('/')}/{quote(ids.site_path(path))}"

    def to_markdown(self, document: Document) -> str:
        """The document's body in plain Markdown."""
        return self.from_mdx(document) if document.file.lower().endswith(".mdx") else document.body

    def from_mdx(self, document: Document) -> str:
        values = {f"frontmatter.{key}": document.front.text(key) for key in document.front}
        has_indented_code = not document.file.lower().endswith(".mdx")
        return Mdx(values, self.includes, has_indented_code).to_markdown(document.body)

    def commands(self, document: Document) -> tuple[Command, ...]:
        return document.front.commands()

    def list_pages(self) -> Listing:
        self.listing, self.paths = Listing(), {}
        found: list[tuple[str, str, str | None]] = []
        for file in self.tree.select(self.content_folder, self.suffixes, self.listing):
            try:
                if document := self._read_if_published(file):
                    path = self.paths[document.name.lower()] = self.published_path(document)
                    found.append((file, path, self._own_stamp(document)))
            except InvalidInput as error:
                self.listing.failed[file] = self._failure(file, error)
        self.published = set(self.paths.values())
        site = ids.digest(self.configuration, repr(self.paths))
        self.listing.entries = [self._entry(file, path, stamp, site) for file, path, stamp in found]
        self.listing.notes.clear()  # they count what is loaded, not what is stamped
        return self.listing

    def read(self, file: str) -> Document:
        text = self.tree.read(file)
        name = PAGE_SUFFIX.sub("", posixpath.relpath(file, self.content_folder or "."))
        return Document(file, name, *split_front_matter(text))

    def page(self, document: Document) -> Page:
        document.front.access()  # malformed rights withdraw the stored copy, so that error must come first
        is_text = document.file.lower().endswith(".txt")
        path = self.published_path(document)
        return build_page(
            document.front,
            document.body if is_text else tidy(self._expanded(document)),
            name=document.name,
            path=path,
            url=self.url(path) if self.base_url else self.tree.url(document.file),
            linked_path=lambda target: self.linked_path(target, document),
            commands=self.commands(document),
            anchor_style=self.anchor_style,
        )

    def link_bases(self, document: Document) -> tuple[str, ...]:
        """Authors write links relative to the file, or to the published URL, which is one level deeper."""
        return posixpath.dirname(document.name), self.published_path(document)

    def linked_path(self, target: str, document: Document) -> str | None:
        """The path of the page that a link points to, whether or not it exists. None if it is no page of this site."""
        target = unquote(re.split(r"[#?]", target)[0])
        if self.base_url and f"{target}/".startswith(self.url("")):
            target = "/" + target[len(self.url("")) :]
        if not target or re.match(r"[a-zA-Z][\w+.-]*:|//", target):
            return None
        name = PAGE_SUFFIX.sub("", target)
        bases = self.link_bases(document)
        candidates = [posixpath.normpath(posixpath.join("/", base, name)).strip("/") for base in bases]
        for candidate in candidates:
            for index in ("", "index", "_index"):
                if (path := self.paths.get(posixpath.join(candidate, index).strip("/").lower())) is not None:
                    return path
        if published := next(filter(self.published.__contains__, candidates), None):
            return published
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

    def _entry(self, file: str, path: str, stamp: str | None, site: str) -> Entry:
        stamp = stamp or self._stamp_with_includes(file)
        return Entry(path, file, partial(self._load, file), stamp and ids.digest(site, stamp))

    def _load(self, file: str) -> Page:
        try:
            return self.page(self.read(file))
        except InvalidInput as error:
            raise self._failure(file, error) from None

    def _failure(self, file: str, error: InvalidInput) -> InvalidInput:
        """A page that fails may have been closed by the same edit, so if it has rights, its old copy must go."""
        return MalformedAccess(str(error)) if declares_access(self.tree.ascii_start(file)) else error

    def _own_stamp(self, document: Document) -> str | None:
        return None if self.reads_other_files.search(document.body) else ids.digest(repr(document))

    def _stamp_with_includes(self, file: str) -> str | None:
        try:
            document = self.read(file)
            return ids.digest(repr(document), self._expanded(document))
        except (InvalidInput, UnicodeError):
            return None  # loading the page reports the cause

    def _expanded(self, document: Document) -> str:
        self.includes = Includes(self.tree, document.file, self.listing.notes)
        return self.to_markdown(document)

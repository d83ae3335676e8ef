"""A folder's files as pages. Site generators subclass it for their paths and their markup."""

import posixpath
import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar
from urllib.parse import quote, unquote

from redisnav import ids
from redisnav.errors import InvalidInput, MalformedAccess
from redisnav.formats.by_suffix import FORMATS, FileFormat, suffix_of
from redisnav.formats.document import Converted, Document
from redisnav.formats.front_matter import FrontMatter, declares_access, split_front_matter
from redisnav.formats.includes import Includes
from redisnav.formats.tree import FileTree
from redisnav.listing import Entry, Listing
from redisnav.records import NO_AI, Access, AnchorStyle, Command, FilePage, Page, Policy, SourceSpec
from redisnav.sources.folder.rights import Cascades, policy_of
from redisnav.sources.page_building import PAGE_SUFFIX, build_page

_OLDEST_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".html", ".htm")


class Folder:
    suffixes: tuple[str, ...] = tuple(suffix for suffix, kind in FORMATS.items() if kind.name != "html_page")
    anchor_style: AnchorStyle = "github"
    reads_other_files: ClassVar[re.Pattern[str]] = re.compile(r"\.mdx?[\"']|raw-loader!|include::|:file:")
    """Matches the markup that makes a page depend on more than its own file."""

    def __init__(self, tree: FileTree, spec: SourceSpec) -> None:
        self.tree = tree
        self.spec = spec
        self.base_url = spec.base_url
        self.content_folder = ""
        self.configuration = ""
        """The text of whatever else every page depends on."""
        self.cascades = Cascades(tree, FrontMatter())
        self.paths: dict[str, str] = {}
        """The published path of each page, by its document's name in lower case."""
        self.published: set[str] = set()
        self.page_files: dict[str, str] = {}
        """The published path of each page, by its file."""
        self.notices: list[str] = []
        """For the report of every sync."""
        self._listing = Listing()
        self._fixed_policies: dict[str, Policy] = {}

    @classmethod
    def recognises(cls, tree: FileTree) -> bool:
        """Whether the tree is a site of this generator."""
        return False

    def reason_to_skip_file(self, file: str) -> str | None:
        return None

    def published_path(self, document: Document) -> str:
        return document.name

    def url(self, path: str) -> str:
        return f"{(self.base_url or '').rstrip('/')}/{quote(ids.site_path(path))}"

    def page_url(self, document: Document, converted: Converted) -> str:
        if self.base_url:
            return self.url(self.published_path(document))
        return converted.canonical_url or self.tree.url(document.file)

    def to_markdown(self, document: Document, includes: Includes) -> str:
        """A Markdown file's body, without the site's dialect."""
        return document.body

    def convert(self, document: Document, includes: Includes) -> Converted:
        kind = self.format_of(document.file)
        if kind.name == "markdown":
            document = replace(document, body=self.to_markdown(document, includes))
        return kind.convert(document, includes)

    def text_with_includes(self, document: Document, includes: Includes) -> str:
        """Whatever changes with the page's text. It is made at every sync, so it skips the last steps if it can."""
        is_markdown = self.format_of(document.file).name == "markdown"
        return self.to_markdown(document, includes) if is_markdown else repr(self.convert(document, includes))

    def format_of(self, file: str) -> FileFormat:
        return FORMATS[suffix_of(file)]

    def commands(self, document: Document) -> tuple[Command, ...]:
        return document.front.commands()

    def list_pages(self) -> Listing:
        self._listing = Listing(notes=Counter(self.notices), rights_of_file=self._present_rights)
        self.paths, self.page_files = {}, {}
        stamps: dict[str, str | None] = {}
        for file in self.tree.select(self.content_folder, self.suffixes, self._listing):
            try:
                if document := self._read_if_published(file):
                    self.page_files[file] = self.paths[document.name.lower()] = self.published_path(document)
                    stamps[file] = None if self.reads_other_files.search(document.body) else document.digest
            except InvalidInput as error:
                self._listing.failed[file] = self._failure(file, error)
        self.published = set(self.paths.values())
        site = ids.digest(self.configuration, repr(self.paths))
        for file, path in self.page_files.items():
            stamp = stamps[file] or self._stamp_with_includes(file)
            self._listing.entries.append(
                Entry(path, file, partial(self._load, file), stamp and ids.digest(site, stamp))
            )
        return self._listing

    def read(self, file: str) -> Document:
        if max_bytes := self.format_of(file).max_bytes:
            front, body, data = FrontMatter(), "", self.tree.read_bytes(file, max_bytes)
        else:
            (front, body), data = split_front_matter(self.tree.read(file), file), b""
        return Document(file, self.name_of(file), self.cascades.apply(file, front), body, data)

    def name_of(self, file: str) -> str:
        """Of `guide.md`, `guide.rst` and `guide.pdf` in one folder, only the first is plain `guide`."""
        name, suffix = posixpath.relpath(file, self.content_folder or "."), suffix_of(file)
        stem = name[: len(name) - len(suffix)]
        if suffix in _OLDEST_SUFFIXES or suffix not in self.suffixes:
            return stem
        rivals = self._suffixes_by_stem[ids.site_path(file[: -len(suffix)]).lower()]
        is_first = not rivals or suffix == min(rivals, key=list(FORMATS).index)
        return stem if is_first and not self.format_of(file).keeps_suffix else name

    def includes_of(self, document: Document) -> Includes:
        paths = (unquote(ids.page_id(self.published_path(document))), *self._paths_of(document.file))
        policy = policy_of(document.front.access(), paths, self.tree)
        return Includes(self.tree, document.file, policy, self._policy_of)

    def page(self, document: Document, includes: Includes) -> Page:
        converted = self.convert(document, includes)
        if document.body.strip() and not converted.markdown.strip() and not includes.closed:
            includes.notes[f"page with no text besides its markup: {document.file}"] = 1
        fronts = (document.front, converted.front) if converted.front.has_access else (converted.front, document.front)
        page = build_page(
            FrontMatter(fronts[0] | fronts[1]),
            converted.markdown,
            name=PAGE_SUFFIX.sub("", document.name) if document.data else document.name,
            path=self.published_path(document),
            url=self.page_url(document, converted),
            linked_path=lambda target: self.linked_path(_from_base(target, converted.link_base), document),
            commands=(*self.commands(document), *converted.commands, *includes.commands),
            anchor_style=self.anchor_style,
        )
        shown = {file: self._paths_of(file) for file in sorted(includes.shown)}
        return FilePage.model_construct(**dict(page), file_paths=self._paths_of(document.file), includes=shown)

    def link_bases(self, document: Document) -> tuple[str, ...]:
        """Authors write links relative to the file, or to the published URL, which is one level deeper."""
        return posixpath.dirname(document.name), self.published_path(document)

    def linked_path(self, target: str, document: Document) -> str | None:
        """The path of the page that a link points to, whether or not it exists. None if it is no page of this site."""
        target = unquote(re.split(r"[#?]", target)[0])
        if self.base_url and f"{target}/".startswith(root := f"{self.base_url.rstrip('/')}/"):
            target = "/" + target[len(root) :]
        if not target or re.match(r"[a-zA-Z][\w+.-]*:|//", target):
            return None
        name = PAGE_SUFFIX.sub("", target)
        bases = self.link_bases(document)
        whole, candidates = (
            [posixpath.normpath(posixpath.join("/", base, written)).strip("/") for base in bases]
            for written in (target, name)
        )
        for candidate in (*whole, *candidates) if name != target else candidates:
            for index in ("", "index", "_index"):
                if (path := self.paths.get(posixpath.join(candidate, index).strip("/").lower())) is not None:
                    return path
        if published := next(filter(self.published.__contains__, candidates), None):
            return published
        is_page = suffix_of(target) in _OLDEST_SUFFIXES or not re.search(r"\.[a-zA-Z]{2,5}$", target)
        return candidates[0] if is_page else None

    @cached_property
    def _suffixes_by_stem(self) -> defaultdict[str, list[str]]:
        found = defaultdict(list)
        for file in self.tree.files:
            if (suffix := suffix_of(file)) in self.suffixes:
                found[ids.site_path(file[: -len(suffix)]).lower()].append(suffix)
        return found

    def _read_if_published(self, file: str) -> Document | None:
        reason = self.reason_to_skip_file(file)
        if not reason:
            document = self.read(file)
            if document.front.flag("draft") and not self.spec.drafts:
                reason = "draft"
            elif not document.front and not document.body.strip() and not document.data:
                reason = "empty"
            else:
                return document
        self._listing.skipped[file] = reason
        return None

    def _paths_of(self, file: str) -> tuple[str, ...]:
        """Every path that a rule may know a file by."""
        files = {file, self.tree.real_name_of(file)}
        names = [*files, *map(self.name_of, files), *filter(None, map(self.page_files.get, files))]
        return tuple(sorted({ids.site_path(name) or "index" for name in names}))

    def _policy_of(self, file: str) -> Policy:
        """The rights of a file that a page includes."""
        if not self.tree.edition:
            return self._read_policy(file)
        if file not in self._fixed_policies:
            self._fixed_policies[file] = self._read_policy(file)
        return self._fixed_policies[file]

    def _read_policy(self, file: str) -> Policy:
        if self.tree.is_private(file):
            return Policy(own=Access(labels=(NO_AI,)))
        own = [self._own_access(name) for name in sorted({file, self.tree.real_name_of(file)})]
        policy = policy_of(own[0], self._paths_of(file), self.tree)
        return policy.model_copy(update={"rules": (*policy.rules, *own[1:])})

    def _present_rights(self, file: str) -> Policy:
        try:
            return self._policy_of(file) if self.tree.has(file) else Policy()
        except MalformedAccess:
            return Policy(own=Access(labels=(NO_AI,)))

    def _own_access(self, file: str) -> Access:
        front = FrontMatter()
        try:
            if suffix_of(file) in FORMATS and self.format_of(file).max_bytes:
                document = self.read(file)
                front = self.format_of(file).convert(document, self.includes_of(document)).front
            elif suffix_of(file) in FORMATS or declares_access(self.tree.ascii_start(file), file):
                front = split_front_matter(self.tree.read(file), file)[0]
        except InvalidInput as error:
            if isinstance(failure := self._failure(file, error), MalformedAccess):
                raise failure from None
        return self.cascades.apply(file, front).access()

    def _load(self, file: str) -> Page:
        try:
            includes = self.includes_of(document := self.read(file))  # first, since malformed rights withdraw a page
            with includes.failing_closed():
                page = self.page(document, includes)
        except InvalidInput as error:
            raise self._failure(file, error) from None
        self._listing.notes.update(includes.notes)
        return page

    def _failure(self, file: str, error: InvalidInput) -> InvalidInput:
        """A page that fails may have been closed by the same edit, so if it has rights, its old copy must go."""
        try:
            has_rights = declares_access(self.tree.ascii_start(file), file) or self.cascades.apply(file, FrontMatter())
        except MalformedAccess as malformed:
            return malformed
        return MalformedAccess(str(error)) if has_rights else error

    def _stamp_with_includes(self, file: str) -> str | None:
        if self.tree.edition and not self.tree.rules:
            return self.tree.edition
        try:
            includes = self.includes_of(document := self.read(file))
            text = self.text_with_includes(document, includes)
        except (InvalidInput, UnicodeError):
            return None  # loading the page reports the cause
        for closed in sorted(includes.closed):
            self._listing.notes[f"include left out of {file}, since it is more restricted: {closed}"] = 1
        return ids.digest(document.digest, text, repr((includes.commands, includes.shown)))


def _from_base(target: str, base: str) -> str:
    """Where a link leads on a page that has a `<base>`."""
    is_relative = base and not re.match(r"[a-zA-Z][\w+.-]*:|[/#]", target)
    return base[: base.rfind("/") + 1] + target if is_relative else target

"""An MkDocs site's source folder."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from redisnav import ids
from redisnav.formats import mkdocs_markup
from redisnav.formats.document import Converted, Document
from redisnav.formats.front_matter import FrontMatter
from redisnav.formats.includes import Includes
from redisnav.formats.tree import FileTree, patterns
from redisnav.records import Page, SourceSpec
from redisnav.sources.folder.pages import Folder
from redisnav.sources.page_building import PAGE_SUFFIX, first_heading
from redisnav.sources.sites import code_includes, mkdocstrings, snippets

CONFIG_FILES = ("mkdocs.yml", "mkdocs.yaml")
_README = re.compile(r"(?<![^/])README$")


class MkDocsSite(Folder):
    suffixes: tuple[str, ...] = (".md", ".markdown")
    reads_other_files = re.compile(r"(?m)^::: |-8<-|\{[*!]")

    def __init__(self, tree: FileTree, spec: SourceSpec) -> None:
        super().__init__(tree, spec)
        config = tree.read_config(CONFIG_FILES)
        config = FrontMatter(tree.read_config(config.texts("inherit")) | config)
        self.configuration = repr(config)
        self.base_url = spec.base_url or config.text("site_url") or None
        self.content_folder = tree.folder(config.text("docs_dir") or "docs")
        has_own_slugs = "slugify" in _options(config, "markdown_extensions", "toc")
        self.anchor_style = "github" if has_own_slugs else "python-markdown"
        self._has_directory_urls = config.get("use_directory_urls") is not False
        self._excluded = patterns(["/templates/", *str(config.get("exclude_docs") or "").splitlines()])
        self._drafts = patterns(str(config.get("draft_docs") or "").splitlines())
        base_paths = _options(config, "markdown_extensions", "pymdownx.snippets").texts("base_path")
        self._snippet_folders = base_paths or ("", self.content_folder)
        self.suffixes += (".ipynb",) * ("mkdocs-jupyter" in str(config.get("plugins")))
        self._titles = dict(_nav_titles(config.get("nav")))
        self._moved_from: defaultdict[str, list[str]] = defaultdict(list)
        for old, new in _options(config, "plugins", "redirects").table("redirect_maps").items():
            self._moved_from[str(new).partition("#")[0]].append(PAGE_SUFFIX.sub("", old))

    @classmethod
    def recognises(cls, tree: FileTree) -> bool:
        return any(map(tree.has, CONFIG_FILES))

    def reason_to_skip_file(self, file: str) -> str | None:
        name = posixpath.relpath(file, self.content_folder or ".")
        if self._excluded.match_file(name):
            return "ignored by the site's configuration"
        if self._drafts.match_file(name) and not self.spec.drafts:
            return "draft"
        folder, base = posixpath.split(file)
        if base == "README.md" and self.tree.has(posixpath.join(folder, "index.md")):
            return "README beside an index page"
        return None

    def published_path(self, document: Document) -> str:
        return _README.sub("index", document.name)

    def url(self, path: str) -> str:
        if self._has_directory_urls or ids.site_path(path) != path or not path:
            return super().url(path).rstrip("/") + "/"
        return super().url(path) + ".html"

    def to_markdown(self, document: Document, includes: Includes) -> str:
        text = snippets.expand(document.body, includes, self._snippet_folders)
        text = code_includes.expand(text, includes, ("", self.content_folder))
        return mkdocstrings.expand(mkdocs_markup.to_markdown(text), includes)

    def convert(self, document: Document, includes: Includes) -> Converted:
        """Convert a page. If it has no heading of its own, it takes its title from `nav`."""
        converted = super().convert(document, includes)
        title = self._titles.get(posixpath.relpath(document.file, self.content_folder or "."))
        if not title or first_heading(converted.markdown):
            return converted
        return replace(converted, front=FrontMatter(converted.front, title=title))

    def page(self, document: Document, includes: Includes) -> Page:
        page = super().page(document, includes)
        moved_from = self._moved_from[posixpath.relpath(document.file, self.content_folder or ".")]
        return page.model_copy(update={"aliases": (*page.aliases, *moved_from)})


def _nav_titles(nav: object, title: str = "") -> Iterator[tuple[str, str]]:
    """Yield each file in `nav` with its title. A section's title goes to its index page."""
    if isinstance(nav, str):
        yield posixpath.normpath(nav), title
    elif isinstance(nav, dict):
        for name, content in nav.items():
            yield from _nav_titles(content, str(name))
    elif isinstance(nav, list):
        for item in nav:
            yield from _nav_titles(item, title if isinstance(item, str) and item.endswith("index.md") else "")


def _options(config: FrontMatter, key: str, name: str) -> FrontMatter:
    """An extension's or plugin's options. MkDocs takes these as a list or as a table."""
    listed = config.get(key)
    tables = map(FrontMatter.of, listed if isinstance(listed, list) else [listed])
    return next((table.table(name) for table in tables if name in table), FrontMatter())

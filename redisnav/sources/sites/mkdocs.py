"""An MkDocs site's source folder."""

import posixpath
import re
from collections import defaultdict

from redisnav import ids
from redisnav.records import Page, SourceSpec
from redisnav.sources.folder.front_matter import FrontMatter
from redisnav.sources.folder.pages import Document, MarkdownFolder
from redisnav.sources.folder.tree import FileTree, patterns
from redisnav.sources.page_building import PAGE_SUFFIX
from redisnav.sources.sites import mkdocs_markup, snippets

CONFIG_FILES = ("mkdocs.yml", "mkdocs.yaml")
_README = re.compile(r"(?<![^/])README$")


class MkDocsSite(MarkdownFolder):
    suffixes = (".md", ".markdown")
    reads_other_files = re.compile("-8<-")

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
        self._moved_from: defaultdict[str, list[str]] = defaultdict(list)
        for old, new in _options(config, "plugins", "redirects").table("redirect_maps").items():
            self._moved_from[str(new).partition("#")[0]].append(PAGE_SUFFIX.sub("", old))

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

    def to_markdown(self, document: Document) -> str:
        if generated := len(re.findall(r"(?m)^::: +[\w.]+$", document.body)):
            self.listing.notes["texts that the site's build takes from source code, left out"] += generated
        return mkdocs_markup.to_markdown(snippets.expand(document.body, self.includes, self._snippet_folders))

    def page(self, document: Document) -> Page:
        page = super().page(document)
        moved_from = self._moved_from[posixpath.relpath(document.file, self.content_folder or ".")]
        return page.model_copy(update={"aliases": (*page.aliases, *moved_from)})


def _options(config: FrontMatter, key: str, name: str) -> FrontMatter:
    """An extension's or plugin's options. MkDocs takes these as a list or as a table."""
    listed = config.get(key)
    tables = map(FrontMatter.of, listed if isinstance(listed, list) else [listed])
    return next((table.table(name) for table in tables if name in table), FrontMatter())

"""The docs of a Docusaurus site."""

import posixpath
import re

from redisnav.formats.document import Document
from redisnav.formats.includes import Includes
from redisnav.formats.mdx import BRACES, to_markdown
from redisnav.formats.tree import FileTree
from redisnav.records import SourceSpec
from redisnav.sources.folder.pages import Folder
from redisnav.sources.sites.script_config import is_true, literal, read_script

CONFIG_FILES = tuple(f"docusaurus.config.{suffix}" for suffix in ("js", "ts", "mjs", "cjs", "mts"))
# `01-intro` has a number prefix; `1.2-notes` and `2024-05-review` do not.
_NUMBER_PREFIX = re.compile(r"(?:^|(?<=/))(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s/])")
_DOCS_OPTIONS = re.compile(rf"(?:\bdocs:|content-docs[\"'],)\s*(?:/\*.*\*/\s*)?\(?({BRACES})")


class DocusaurusSite(Folder):
    suffixes = (".md", ".mdx")

    def __init__(self, tree: FileTree, spec: SourceSpec) -> None:
        super().__init__(tree, spec)
        config = read_script(tree, CONFIG_FILES)
        options = "".join(_DOCS_OPTIONS.findall(config))
        site = literal("url", config)
        self.base_url = spec.base_url or (site.rstrip("/") + literal("baseUrl", config, "/") if site else None)
        self.content_folder = _released_folder(tree, options) or tree.folder(literal("path", options, "docs"))
        self._route = literal("routeBasePath", options, "docs") if self.content_folder else ""
        self._has_trailing_slash = is_true("trailingSlash", config)
        self.configuration = config

    @classmethod
    def recognises(cls, tree: FileTree) -> bool:
        return any(map(tree.has, CONFIG_FILES))

    def reason_to_skip_file(self, file: str) -> str | None:
        return "fragment for includes" if "/_" in f"/{file}" else None

    def published_path(self, document: Document) -> str:
        name, slug = document.name, document.front.text("slug")
        if document.front.get("parse_number_prefixes") is not False:
            name = _NUMBER_PREFIX.sub("", name)
        folder, stem = posixpath.split(name)
        parent, own_name = posixpath.split(document.name.lower())
        is_index = own_name in ("index", "readme", posixpath.basename(parent))
        last = slug or ("" if is_index else document.front.text("id") or stem)
        return (self._route.strip("/") + posixpath.normpath(posixpath.join("/", folder, last))).strip("/")

    def url(self, path: str) -> str:
        return super().url(path).rstrip("/") + "/" if self._has_trailing_slash else super().url(path)

    def link_bases(self, document: Document) -> tuple[str, ...]:
        """A relative link may start at the file's folder, at the page's URL or at the docs folder."""
        return posixpath.dirname(document.name), posixpath.dirname(self.published_path(document)), ""

    def to_markdown(self, document: Document, includes: Includes) -> str:
        return to_markdown(document, includes)


def _released_folder(tree: FileTree, options: str) -> str:
    """Return the folder of a versioned site's last release, or "" if the site has no versions.

    Docusaurus publishes that release at the docs' route, and `docs/` only as "next".
    """
    newest = re.search(r'"([^"]+)"', tree.read("versions.json")) if tree.has("versions.json") else None
    return tree.folder(f"versioned_docs/version-{literal('lastVersion', options, newest[1])}") if newest else ""

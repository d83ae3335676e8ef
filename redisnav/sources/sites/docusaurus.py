"""The docs of a Docusaurus site."""

import posixpath
import re

from redisnav.records import SourceSpec
from redisnav.sources.folder.pages import Document, MarkdownFolder
from redisnav.sources.folder.tree import FileTree
from redisnav.sources.formats.mdx import BRACES

CONFIG_FILES = tuple(f"docusaurus.config.{suffix}" for suffix in ("js", "ts", "mjs", "cjs", "mts"))
# `01-intro` has a number prefix; `1.2-notes` and `2024-05-review` do not.
_NUMBER_PREFIX = re.compile(r"(?:^|(?<=/))(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s/])")
_DOCS_OPTIONS = re.compile(rf"(?:\bdocs:|content-docs[\"'],)\s*(?:/\*.*\*/\s*)?\(?({BRACES})")


class DocusaurusSite(MarkdownFolder):
    suffixes = (".md", ".mdx")

    def __init__(self, tree: FileTree, spec: SourceSpec) -> None:
        super().__init__(tree, spec)
        # The configuration is a program, which is never run: only literal values are seen.
        config = re.sub(r"(?m)^[ \t]*//.*", "", next((tree.read(file) for file in CONFIG_FILES if tree.has(file)), ""))
        options = "".join(_DOCS_OPTIONS.findall(config))
        site = _literal("url", config, "")
        self.base_url = spec.base_url or (site.rstrip("/") + _literal("baseUrl", config, "/") if site else None)
        self.content_folder = _released_folder(tree, options) or tree.folder(_literal("path", options, "docs"))
        self._route = _literal("routeBasePath", options, "docs") if self.content_folder else ""
        self._has_trailing_slash = bool(re.search(r"\btrailingSlash:\s*true", config))
        self.configuration = config

    def reason_to_skip_file(self, file: str) -> str | None:
        return "fragment for includes" if "/_" in f"/{file}" else None

    def published_path(self, document: Document) -> str:
        name, slug = document.name, document.front.text("slug")
        if document.front.get("parse_number_prefixes") is not False:
            name = _NUMBER_PREFIX.sub("", name)
        folder, stem = posixpath.split(name)
        is_index = posixpath.basename(document.name).lower() in (
            "index",
            "readme",
            posixpath.basename(posixpath.dirname(document.name)).lower(),
        )
        last = slug or ("" if is_index else document.front.text("id") or stem)
        return (self._route.strip("/") + posixpath.normpath(posixpath.join("/", folder, last))).strip("/")

    def url(self, path: str) -> str:
        return super().url(path).rstrip("/") + "/" if self._has_trailing_slash else super().url(path)

    def link_bases(self, document: Document) -> tuple[str, ...]:
        """A link to a file may also start at the docs folder."""
        return posixpath.dirname(document.name), posixpath.dirname(self.published_path(document)), ""

    def to_markdown(self, document: Document) -> str:
        return self.from_mdx(document)


def _literal(key: str, script: str, default: str) -> str:
    found = re.search(rf"\b{key}:\s*[\"'`]([^\"'`$\n]*)[\"'`]", script)
    return found[1] if found else default


def _released_folder(tree: FileTree, options: str) -> str:
    """A versioned site publishes its last release at the docs' route, and `docs/` as "next"."""
    newest = re.search(r'"([^"]+)"', tree.read("versions.json")) if tree.has("versions.json") else None
    return tree.folder(f"versioned_docs/version-{_literal('lastVersion', options, newest[1])}") if newest else ""

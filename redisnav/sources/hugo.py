"""A Hugo site's source folder."""

import posixpath
import re
from functools import cached_property, partial
from typing import Any

from redisnav import ids
from redisnav.errors import InvalidInput
from redisnav.files import parse_toml, parse_yaml
from redisnav.markdown.code import fence
from redisnav.records import Command, SourceSpec
from redisnav.sources import hugo_markup
from redisnav.sources.base import Listing
from redisnav.sources.command_data import CommandData
from redisnav.sources.folder import Document, MarkdownFolder
from redisnav.sources.front_matter import split_front_matter
from redisnav.sources.shortcodes import Shortcode, expand
from redisnav.sources.tree import FileTree

CONFIG_FILES = ("hugo.toml", "hugo.yaml", "config.toml", "config/_default/hugo.toml", "config/_default/config.toml")
_VERSION_FOLDER = re.compile(r"/v?\d+(?:\.\d+)+/")
_FRAGMENTS = "embeds"


class HugoSite(MarkdownFolder):
    suffixes = (".md", ".markdown")
    reads_other_files = re.compile(r"\{\{[<%]\s*(embed-|table-children)")

    def __init__(self, tree: FileTree, spec: SourceSpec) -> None:
        super().__init__(tree, spec)
        self._config = _read_config(tree)
        self._command_data = CommandData(tree)
        self.configuration = repr((self._config, self._command_data.entries))
        configured_url = str(self._config.get("baseurl", ""))
        self.base_url = spec.base_url or (configured_url if "://" in configured_url else None)
        content = str(self._config.get("contentdir", "content")).strip("/")
        self.content_folder = content if (tree.root / content).is_dir() else ""

    def list_pages(self) -> Listing:
        listing = super().list_pages()
        listing.undocumented = self._command_data.without_page(self.paths.values())
        return listing

    def reason_to_skip_file(self, file: str) -> str | None:
        if file.startswith(posixpath.join(self.content_folder, _FRAGMENTS, "")):
            return "fragment for includes"
        if any(re.search(pattern, f"/{file}") for pattern in self._config.get("ignorefiles", [])):
            return "ignored by the site's configuration"
        version = _VERSION_FOLDER.search(file)
        if version and not self.spec.archived and file[: version.start()] in self._folders_with_current_pages:
            return "archived version"
        return None

    def published_path(self, document: Document) -> str:
        path = ids.site_path(document.name)
        if slug := document.front.text("slug"):
            path = posixpath.join(posixpath.dirname(path), slug)
        return (document.front.text("url").removesuffix(".html") or path).replace(" ", "-").lower()

    def url(self, path: str) -> str:
        return super().url(path).rstrip("/") + "/"

    def commands(self, document: Document) -> tuple[Command, ...]:
        return super().commands(document) or self._command_data.for_page(self.published_path(document), document.front)

    def to_markdown(self, document: Document) -> str:
        # The site's layout shows a command's syntax above the page's text.
        syntax = [fence(command.syntax) for command in self.commands(document) if command.syntax]
        return "\n\n".join([*syntax, self._expand(document.body, document)])

    @cached_property
    def _folders_with_current_pages(self) -> set[str]:
        """A version folder is an archive only if unversioned pages stand beside it."""
        pages = (file for file in self.tree.files if not file.endswith("/_index.md"))
        return {posixpath.dirname(file) for file in pages if file.lower().endswith(self.suffixes)}

    def _expand(self, text: str, document: Document) -> str:
        return expand(text, partial(self._render, document))

    def _render(self, document: Document, code: Shortcode) -> str:
        match code.name:
            case "ref" | "relref":
                return self._reference(code.argument("path"), document)
            case "embed-md" | "embed-yaml":
                return hugo_markup.indented(self._embed(code.argument(), document), code)
            case "param":
                name = code.argument()
                return document.front.text(name.lower()) or str(self._config.get("params", {}).get(name, ""))
            case "rdi-version":
                return str(self._config.get("params", {}).get("rdi_current_version", ""))
            case "image-card":
                return f"[{code.named.get('title', '')}]({self._reference(code.named.get('url', ''), document)})"
            case "table-children":
                return self._children(document)
            case "command-group":
                paths = self._command_data.in_group(code.argument("group"))
                return ", ".join(f"[{name}]({self.url(path)})" for name, path in paths if path in self.paths)
            case "clients-example" | "jupyter-example":
                return self._example(code, document)
        return hugo_markup.render(code)

    def _reference(self, target: str, document: Document) -> str:
        name, mark, anchor = target.strip().partition("#")
        if not name or "://" in name:
            return target
        # Hugo tries the page's own folder, then the site's root.
        relative, absolute = (self.linked_path(prefix + name, document) for prefix in ("", "/"))
        path = relative if relative in self._published else absolute
        return self.url(name if path is None else path) + mark + anchor

    @cached_property
    def _published(self) -> set[str]:
        return set(self.paths.values())

    def _embed(self, name: str, document: Document) -> str:
        for folder in (_FRAGMENTS, "", posixpath.dirname(document.name)):
            if self.tree.has(file := posixpath.join(self.content_folder, folder, name.lstrip("/"))):
                with self.include(file) as text:
                    front, body = split_front_matter(text)
                    if "access" in front:
                        raise InvalidInput(f"it includes {file}, which has rights of its own")
                    return self._expand(body, document).strip("\n")
        self.listing.notes["includes that name no file of the source, left out"] += 1
        return ""

    def _children(self, document: Document) -> str:
        folder = posixpath.dirname(document.name).lower()
        paths = (path for name, path in self.paths.items() if posixpath.dirname(ids.site_path(name)) == folder)
        # Named by their paths: a child's title and description may be closed to this page's readers.
        return "\n".join(f"- [{posixpath.basename(path)}]({self.url(path)})" for path in paths)

    def _example(self, code: Shortcode, document: Document) -> str:
        if code.body.strip():
            return hugo_markup.code_block(code.body, "", code)
        self.listing.notes[f"{code.name} shortcodes with no body, linked to the published example"] += 1
        label = re.sub(r"[\[\]]", "", code.named.get("description") or code.named.get("step", "code"))
        return f"[Example: {label}]({self.url(self.published_path(document))})"


def _read_config(tree: FileTree) -> dict[str, Any]:
    file = next(filter(tree.has, CONFIG_FILES), None)
    if not file:
        return {}
    try:
        values = (parse_toml if file.endswith(".toml") else parse_yaml)(tree.read(file))
    except InvalidInput as error:
        raise InvalidInput(f"{file}: {error}") from None
    return {key.lower(): value for key, value in values.items()} if isinstance(values, dict) else {}

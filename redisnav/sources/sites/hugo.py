"""A Hugo site's source folder."""

import posixpath
import re
from functools import cached_property, partial

from redisnav import ids
from redisnav.errors import InvalidInput
from redisnav.formats.document import Document
from redisnav.formats.elements import Element, code_block, indented
from redisnav.formats.includes import Includes
from redisnav.formats.tree import FileTree
from redisnav.listing import Listing
from redisnav.records import Command, SourceSpec
from redisnav.sources.folder.pages import Folder
from redisnav.sources.folder.rights import Cascades
from redisnav.sources.sites import hugo_markup
from redisnav.sources.sites.command_data import CommandData
from redisnav.sources.sites.shortcodes import expand
from redisnav.text.markdown.code import fence

CONFIG_FILES = tuple(
    f"{folder}{name}.{suffix}"
    for folder in ("", "config/_default/")
    for name in ("hugo", "config")
    for suffix in ("toml", "yaml", "yml", "json")
)
_VERSION_FOLDER = re.compile(r"/v?\d+(?:\.\d+)+/")
_FRAGMENTS = "embeds"


class HugoSite(Folder):
    suffixes = (".md", ".markdown")
    reads_other_files = re.compile(r"\{\{[<%]\s*(embed-|table-children)")

    def __init__(self, tree: FileTree, spec: SourceSpec) -> None:
        super().__init__(tree, spec)
        self._config = tree.read_config(CONFIG_FILES)
        self.cascades = Cascades(tree, self._config)
        self._params = self._config.table("params")
        try:
            self._ignored = [re.compile(pattern) for pattern in self._config.texts("ignorefiles")]
        except re.error as error:
            raise InvalidInput(f"The site's ignoreFiles holds a pattern that cannot be read: {error}") from None
        self._command_data = CommandData(tree)
        self.configuration = repr((self._config, self._command_data.entries))
        configured_url = self._config.text("baseurl")
        self.base_url = spec.base_url or (configured_url if "://" in configured_url else None)
        content = self._config.text("contentdir") or "content"
        self.content_folder = tree.folder(content)

    @classmethod
    def recognises(cls, tree: FileTree) -> bool:
        """Whether the folder has Hugo's configuration.

        Many tools have a `config.toml`, so that name counts only together with Hugo's keys or folders.
        """
        file = next(filter(tree.has, CONFIG_FILES), None)
        if not file or not file.startswith("config."):
            return bool(file)
        has_keys = re.search(r"(?im)^\W{0,8}(baseURL|languageCode|contentDir)\"?\s*[=:]", tree.read(file))
        return bool(has_keys) or all((tree.root / folder).is_dir() for folder in ("content", "layouts"))

    def list_pages(self) -> Listing:
        listing = super().list_pages()
        listing.undocumented = self._command_data.without_page(self.paths.values())
        return listing

    def reason_to_skip_file(self, file: str) -> str | None:
        if file.startswith(posixpath.join(self.content_folder, _FRAGMENTS, "")):
            return "fragment for includes"
        if any(pattern.search(f"/{file}") for pattern in self._ignored):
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

    def to_markdown(self, document: Document, includes: Includes) -> str:
        # The site's layout shows a command's syntax above the page's text.
        syntax = [fence(command.syntax) for command in self.commands(document) if command.syntax]
        return "\n\n".join([*syntax, self._expand(document.body, document, includes)])

    @cached_property
    def _folders_with_current_pages(self) -> set[str]:
        """The folders that directly hold pages.

        A version folder, such as `7.2/`, is an archive only inside one of these.
        """
        pages = (file for file in self.tree.files if not file.endswith("/_index.md"))
        return {posixpath.dirname(file) for file in pages if file.lower().endswith(self.suffixes)}

    def _expand(self, text: str, document: Document, includes: Includes) -> str:
        return expand(text, partial(self._render, document, includes))

    def _render(self, document: Document, includes: Includes, code: Element) -> str:
        match code.name:
            case "ref" | "relref":
                return self._reference(code.argument("path"), document)
            case "embed-md" | "embed-yaml":
                return indented(self._embed(code.argument(), document, includes), code)
            case "param":
                name = code.argument().lower()
                return document.front.text(name) or self._params.text(name)
            case "rdi-version":
                return self._params.text("rdi_current_version")
            case "image-card":
                return f"[{code.named.get('title', '')}]({self._reference(code.named.get('url', ''), document)})"
            case "table-children":
                return self._children(document)
            case "command-group":
                paths = self._command_data.in_group(code.argument("group"))
                return ", ".join(f"[{name}]({self.url(path)})" for name, path in paths if path in self.paths)
            case "clients-example" | "jupyter-example":
                return self._example(code, document, includes)
        return hugo_markup.render(code)

    def _reference(self, target: str, document: Document) -> str:
        name, mark, anchor = target.strip().partition("#")
        if not name or "://" in name:
            return target
        # Hugo tries the page's own folder, then the site's root.
        relative, absolute = (self.linked_path(prefix + name, document) for prefix in ("", "/"))
        path = relative if relative in self.published else absolute
        return self.url(name if path is None else path) + mark + anchor

    def _embed(self, name: str, document: Document, includes: Includes) -> str:
        folders = (_FRAGMENTS, "", posixpath.dirname(document.name))
        files = [posixpath.join(self.content_folder, folder, name.lstrip("/")) for folder in folders]
        return includes.read(files, lambda body: self._expand(body, document, includes))

    def _children(self, document: Document) -> str:
        folder = posixpath.dirname(document.name).lower()
        inside = (name for name in self.paths if name.startswith(folder))
        paths = (self.paths[name] for name in inside if posixpath.dirname(ids.site_path(name)) == folder)
        # Named by their paths: a child's title and description may be closed to this page's readers.
        return "\n".join(f"- [{posixpath.basename(path)}]({self.url(path)})" for path in paths)

    def _example(self, code: Element, document: Document, includes: Includes) -> str:
        if code.body.strip():
            return code_block(code.body, "", code)
        includes.notes[f"{code.name} shortcodes with no body, linked to the published example"] += 1
        label = re.sub(r"[\[\]]", "", code.named.get("description") or code.named.get("step", "code"))
        return f"[Example: {label}]({self.url(self.published_path(document))})"

"""A VitePress site's source folder."""

import posixpath
import re

from redisnav import ids
from redisnav.formats.document import Document
from redisnav.formats.includes import Includes
from redisnav.formats.tree import FileTree, patterns
from redisnav.records import SourceSpec
from redisnav.sources.folder.pages import Folder
from redisnav.sources.sites import vitepress_markup
from redisnav.sources.sites.script_config import is_true, literal, literals, read_script

_ROOTS = ("", "docs")
_CONFIG_FILES = tuple(f"config{index}.{suffix}" for index in ("", "/index") for suffix in ("ts", "mts", "js", "mjs"))


class VitePressSite(Folder):
    suffixes = (".md",)
    anchor_style = "vitepress"
    reads_other_files = re.compile(r"@include:|<<<")

    def __init__(self, tree: FileTree, spec: SourceSpec) -> None:
        super().__init__(tree, spec)
        root = _root(tree) or ""
        self.configuration = config = read_script(tree, (posixpath.join(root, ".vitepress", f) for f in _CONFIG_FILES))
        self.content_folder = tree.folder(posixpath.join(root, literal("srcDir", config, ".")))
        # A sidebar has `base` too, but deeper than the site's own.
        self._base = literal(r"(?<=\n  )base", config, "/")
        host, base = literal("hostname", config).rstrip("/"), self._base.rstrip("/")
        self.base_url = spec.base_url or (host.removesuffix(base) + base if "://" in host else None)
        self._has_clean_urls = is_true("cleanUrls", config)
        self._excluded = patterns(
            ["/public/", *(f"/{glob.removeprefix('./')}" for glob in literals("srcExclude", config))]
        )
        rewrites = literals("rewrites", config)
        self._rewrites = list(zip(rewrites[::2], rewrites[1::2], strict=False))

    @classmethod
    def recognises(cls, tree: FileTree) -> bool:
        return _root(tree) is not None

    def reason_to_skip_file(self, file: str) -> str | None:
        if self._excluded.match_file(posixpath.relpath(file, self.content_folder or ".")):
            return "ignored by the site's configuration"
        return "template of dynamic routes" if re.search(r"\[\w+\]", file) else None

    def published_path(self, document: Document) -> str:
        for source, target in self._rewrites:
            if (rewritten := _rewrite(f"{document.name}.md", source, target)) is not None:
                return rewritten.removesuffix(".md")
        return document.name

    def url(self, path: str) -> str:
        if not path or ids.site_path(path) != path:
            return super().url(path).rstrip("/") + "/"
        return super().url(path) + ("" if self._has_clean_urls else ".html")

    def link_bases(self, document: Document) -> tuple[str, ...]:
        return posixpath.dirname(self.published_path(document)), posixpath.dirname(document.name)

    def to_markdown(self, document: Document, includes: Includes) -> str:
        return vitepress_markup.to_markdown(document, includes, self.content_folder)


def _root(tree: FileTree) -> str | None:
    return next((root for root in _ROOTS if (tree.root / root / ".vitepress").is_dir()), None)


def _rewrite(file: str, source: str, target: str) -> str | None:
    """Apply one of `rewrites`, in which `:name` stands for a part of a path, and `:name*` for several."""
    parts = re.split(r":(\w+)(\*|\(\.\*\))?", source)
    names, wide = parts[1::3], parts[2::3]
    groups = ["(.*)" if is_wide else "([^/]+)" for is_wide in wide]
    pattern = "".join(re.escape(text) + group for text, group in zip(parts[::3], [*groups, ""], strict=True))
    if len(names) > 4 or not (found := re.fullmatch(pattern, file)):
        return None
    values = dict(zip(names, found.groups(), strict=True))
    return re.sub(r":(\w+)(?:\*|\(\.\*\))?", lambda name: values.get(name[1], ""), target)

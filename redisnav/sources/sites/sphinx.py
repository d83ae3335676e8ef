"""A Sphinx project's source folder, in reStructuredText or MyST. Its `conf.py` is read, and never run."""

import ast
import posixpath
import re
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from urllib.parse import quote

from redisnav.errors import InvalidInput
from redisnav.formats.by_suffix import FORMATS, FileFormat, suffix_of
from redisnav.formats.document import Converted, Document
from redisnav.formats.front_matter import FrontMatter
from redisnav.formats.includes import Includes
from redisnav.formats.sphinx import references
from redisnav.formats.sphinx.page import Destination, SphinxPage, SphinxProject
from redisnav.formats.tree import FileTree, patterns
from redisnav.records import SourceSpec
from redisnav.sources.folder.pages import Folder
from redisnav.sources.page_building import first_heading

_ROOTS = ("", "docs", "doc", "Doc", "source", "docs/source", "doc/source", "docs/src", "doc/en", "doc/build")
_ROOT_SUFFIXES = ("rst", "md", "txt", "ipynb", "rst.template", "rst.in", "rst.j2", "rst.jinja")
_ROOT_DOCUMENTS = [f"{name}.{suffix}" for name in ("index", "contents") for suffix in _ROOT_SUFFIXES]
_TEMPLATE_LINE = re.compile(r"(?m)^\{\{ *header *\}\}$")
"""What a build that passes its pages through Jinja replaces with set-up code."""


class SphinxSite(Folder):
    reads_other_files = re.compile("")  # any page may show another's title

    def __init__(self, tree: FileTree, spec: SourceSpec) -> None:
        super().__init__(tree, spec)
        self.content_folder = _root(tree) or ""
        file = posixpath.join(self.content_folder, "conf.py")
        self._config = _literal_values(tree.read(file), file) if tree.has(file) else FrontMatter()
        self.configuration = repr(self._config)
        self.base_url = spec.base_url or (url if "://" in (url := self._config.text("html_baseurl")) else None)
        has_notebooks = not {"nbsphinx", "myst_nb"}.isdisjoint(self._config.texts("extensions"))
        has_text = ".txt" in str(self._config.get("source_suffix"))
        self.suffixes = (".rst", ".md", *[".ipynb"] * has_notebooks, *[".txt"] * has_text)
        excluded = (f"/{pattern}" for pattern in self._config.texts("exclude_patterns"))
        self._excluded = patterns(["_build/", "/_templates/", "/_static/", *excluded])

    @classmethod
    def recognises(cls, tree: FileTree) -> bool:
        return _root(tree) is not None

    def reason_to_skip_file(self, file: str) -> str | None:
        is_excluded = self._excluded.match_file(posixpath.relpath(file, self.content_folder or "."))
        return "ignored by the site's configuration" if is_excluded else None

    def format_of(self, file: str) -> FileFormat:
        return FORMATS[".rst"] if suffix_of(file) == ".txt" else super().format_of(file)

    def url(self, path: str) -> str:
        return f"{super().url('')}{quote(path)}{'.html' if path else ''}"

    def link_bases(self, document: Document) -> tuple[str, ...]:
        return (posixpath.dirname(document.name),)

    def convert(self, document: Document, includes: Includes) -> Converted:
        if self.format_of(document.file).max_bytes:
            return super().convert(document, includes)
        # Reuse the draft that was made to collect references, unless the file has changed since.
        digest, markdown, page = self._drafts.get(document.file) or self._draft(document)
        if digest != document.digest:
            _, markdown, page = self._draft(document)
        includes.take_over(page.includes)
        return references.finished(
            markdown, replace(page, includes=includes), self._targets, lambda target: self._link(target, document)
        )

    def text_with_includes(self, document: Document, includes: Includes) -> str:
        return repr(self.convert(document, includes))

    @cached_property
    def _project(self) -> SphinxProject:
        return SphinxProject(self.content_folder, self._config, tuple(sorted(self.page_files.values())))

    @cached_property
    def _drafts(self) -> dict[str, tuple[str, str, SphinxPage]]:
        """Each file's digest, Markdown and state, with its references still unresolved.

        All files are read before any reference is resolved, since each may refer to any other.
        """
        drafts = {}
        for file in self.page_files:
            with suppress(InvalidInput, UnicodeError):  # loading the page reports the cause
                drafts[file] = self._draft(self.read(file))
        return drafts

    @cached_property
    def _targets(self) -> dict[tuple[str, str], Destination]:
        targets = {("doc", name): Destination(file) for file, name in self.page_files.items()}
        for _, _, page in reversed(self._drafts.values()):
            targets |= page.targets
        return targets

    def _draft(self, document: Document) -> tuple[str, str, SphinxPage]:
        from redisnav.formats import rst
        from redisnav.formats.sphinx import myst

        page = SphinxPage(document.name, self.includes_of(document), self._project)
        kind = self.format_of(document.file)
        with page.includes.failing_closed():
            markdown = (myst if kind.name == "markdown" else rst).to_markdown(
                _TEMPLATE_LINE.sub("", document.body), page
            )
        if not kind.max_bytes:
            page.define("doc", document.name, title=document.front.text("title") or first_heading(markdown))
        return document.digest, markdown, page

    def _link(self, target: Destination, document: Document) -> str:
        fragment = target.anchor and f"#{quote(target.anchor)}"
        if target.file == document.file:
            return fragment
        path = posixpath.relpath(f"/{self.page_files[target.file]}", f"/{posixpath.dirname(document.name)}")
        return f"{quote(path)}.html{fragment}"


def _root(tree: FileTree) -> str | None:
    """The folder that has `conf.py` beside a root document, or beside the template that its build makes one of."""
    roots = (root for root in _ROOTS if tree.has(posixpath.join(root, "conf.py")))
    return next((root for root in roots if any(tree.has(posixpath.join(root, f)) for f in _ROOT_DOCUMENTS)), None)


def _literal_values(code: str, file: str) -> FrontMatter:
    values = FrontMatter()
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InvalidInput(f"{file} is not valid Python: {error}") from None
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            with suppress(ValueError, TypeError):
                value = ast.literal_eval(statement.value)
                value = sorted(map(str, value)) if isinstance(value, set) else value
                values |= {target.id.lower(): value for target in targets if isinstance(target, ast.Name)}
    return values

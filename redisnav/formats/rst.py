"""reStructuredText, with what Sphinx adds to it. docutils parses it; no configuration and no other file is read."""

import html
import re
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from docutils import nodes
from docutils.core import publish_doctree
from docutils.parsers import rst
from docutils.parsers.rst import directives as directive_registry
from docutils.parsers.rst import roles as role_registry
from docutils.parsers.rst.directives import misc, tables
from docutils.statemachine import StringList, string2lines
from docutils.utils import unescape

from redisnav.errors import InvalidInput, RedisnavError
from redisnav.formats.document import Converted, Document
from redisnav.formats.includes import Includes
from redisnav.formats.rst_html import MARKDOWN_ELEMENT, anchor_of, doctree_to_markdown
from redisnav.formats.sphinx import directives, references, roles
from redisnav.formats.sphinx.page import SphinxPage, SphinxProject
from redisnav.text.markdown.html_tree import check_tag_count

MAX_LINES = 50_000
MAX_LINE_LENGTH = 20_000
MAX_SUBSTITUTIONS = 20_000
_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "warning_stream": False,
    "traceback": True,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "auto_id_prefix": "id",
    "line_length_limit": MAX_LINE_LENGTH,
}
_STYLES: dict[str, type[nodes.TextElement]] = {
    "code": nodes.literal,
    "sup": nodes.superscript,
    "sub": nodes.subscript,
    "strong": nodes.strong,
}
_LOCK = threading.RLock()


def convert(document: Document, includes: Includes) -> Converted:
    """Convert a file outside any Sphinx project. Only references within the file become links."""
    page = SphinxPage(document.name, includes, SphinxProject())
    markdown = to_markdown(document.body, page)
    return references.finished(markdown, page, page.targets, lambda target: target.anchor and f"#{target.anchor}")


def to_markdown(text: str, page: SphinxPage, *, has_prologue: bool = True) -> str:
    """Convert reStructuredText. References are left as placeholders, for `references.finished` to resolve."""
    lines = string2lines(text, convert_whitespace=True)
    if len(lines) > MAX_LINES or max(map(len, lines), default=0) > MAX_LINE_LENGTH:
        raise InvalidInput(f"it is over the limit of {MAX_LINES:,} lines, of {MAX_LINE_LENGTH:,} characters each")
    prologue, epilogue = (str(page.project.config.get(name) or "") for name in ("rst_prolog", "rst_epilog"))
    source = f"{prologue if has_prologue else ''}\n\n{text}\n\n{epilogue}\n\n"
    for name, value in page.project.substitutions.items():
        source += f".. |{name}| replace:: {value}\n" if f".. |{name}|" not in source else ""
    try:
        with _sphinx_markup():
            doctree = publish_doctree(source, parser=_BoundedParser(), settings_overrides={**_SETTINGS, "page": page})
        _define_labels(doctree, page)
        return doctree_to_markdown(doctree, page.language)
    except RecursionError:
        raise InvalidInput("it nests too deeply, or its substitutions form a cycle") from None
    except RedisnavError:
        raise
    except Exception as error:  # docutils has no one kind of error for a document that it cannot handle
        raise InvalidInput(f"docutils cannot read it ({type(error).__name__}: {error})") from None


class _BoundedParser(rst.Parser):
    """Refuses an outsize document before docutils expands its substitutions, which may stand for each other."""

    def parse(self, inputstring: str, document: nodes.document) -> None:
        super().parse(inputstring, document)
        check_tag_count(2 * sum(1 for _ in document.findall(nodes.Element)))
        definitions = {name.lower(): node for name, node in document.substitution_defs.items()}

        @cache
        def uses_in(node: nodes.Element | None) -> int:
            used = node.findall(nodes.substitution_reference) if node is not None else ()
            return sum(1 + uses_in(definitions.get(use["refname"].lower())) for use in used)

        if uses_in(document) > MAX_SUBSTITUTIONS:
            raise InvalidInput(f"it is over the limit of {MAX_SUBSTITUTIONS:,} substitutions")


@contextmanager
def _sphinx_markup() -> Iterator[None]:
    """Make docutils use our directives and roles while the block runs.

    It looks them up in process-wide tables, so the two look-up functions are replaced, as Sphinx does.
    """
    with _LOCK:
        usual = directive_registry.directive, role_registry.role
        directive_registry.directive = lambda name, *_: (_OWN_DIRECTIVES.get(name.lower(), _AnyDirective), [])
        role_registry.role = lambda *_: (_any_role, [])  # type: ignore[assignment]
        try:
            yield
        finally:
            directive_registry.directive, role_registry.role = usual


def _any_role(name: str, raw: str, text: str, line: int, inliner: Any) -> tuple[list[nodes.Node], list[nodes.Node]]:
    page = inliner.document.settings.page
    keeps_backslashes = page.base_roles.get(name, name or page.default_role) in ("math", "code")
    shown = roles.render(name.lower(), unescape(text, keeps_backslashes), page)
    node = _STYLES.get(shown.style, nodes.inline)(raw, shown.text)
    return [nodes.reference(raw, "", node, refuri=shown.href) if shown.href else node], []


class _AnyDirective(rst.Directive):
    """Takes any argument and any option, and leaves it to `directives.render` to say what shows."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        page: SphinxPage = self.state.document.settings.page
        first_line, _, rest = self.block_text.partition("\n")
        directive = directives.split(self.name.lower(), first_line.partition("::")[2].strip(), textwrap.dedent(rest))
        if isinstance(self.state.parent, nodes.substitution_definition):
            return [nodes.Text(directive.options.get("alt", "") or re.sub(r"<[^>]*>", " ", directive.body) or " ")]
        if isinstance(self.state.parent, nodes.section):
            page.level = len(self.state.parent.section_hierarchy())
        shown = directives.render(directive, page)
        holder = nodes.container()
        if shown.label:
            holder += nodes.rubric("", "", *self.state.inline_text(shown.label, self.lineno)[0])
        if shown.markdown:
            markup = f"<{MARKDOWN_ELEMENT}>{html.escape(shown.markdown)}</{MARKDOWN_ELEMENT}>"
            holder += nodes.raw("", markup, format="html")
        lines = string2lines(shown.body, convert_whitespace=True)
        if shown.has_sections:
            self.state_machine.insert_input(lines, directive.argument)
        elif lines:
            with page.inside(shown):
                self.state.nested_parse(StringList(lines, directive.name), self.content_offset, holder)
        return [holder] if holder.children else []


class _CsvTable(tables.CSVTable):
    def run(self) -> Any:
        page: SphinxPage = self.state.document.settings.page
        if file := self.options.pop("file", ""):
            self.content = StringList(page.includes.read(page.file_names(file)).splitlines(), file)
        return super().run() if self.content else []


_OWN_DIRECTIVES: dict[str, type[rst.Directive]] = {
    "table": tables.RSTTable,
    "list-table": tables.ListTable,
    "csv-table": _CsvTable,
    "replace": misc.Replace,
    "unicode": misc.Unicode,
}
"""The directives that docutils renders itself."""


def _define_labels(doctree: nodes.document, page: SphinxPage) -> None:
    """Record each label, with the section that it stands before or in. A section's title counts as a label too."""
    for name, identifier in sorted(doctree.nameids.items(), key=lambda named: not doctree.nametypes[named[0]]):
        node = doctree.ids.get(identifier or "")
        if node is None or node.get("refuri"):
            continue
        around = node.section_hierarchy()[-1:]
        title, anchor = node[0].astext() if around == [node] else "", anchor_of(around[0]) if around else ""
        page.define("label", name if doctree.nametypes[name] else f"{page.name}:{name}".lower(), anchor, title)

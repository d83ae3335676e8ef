"""reStructuredText, with what Sphinx adds to it. docutils parses it; no configuration and no other file is read."""

import copy
import re
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from docutils import frontend, nodes
from docutils.parsers import rst
from docutils.parsers.rst import directives as directive_registry
from docutils.parsers.rst import roles as role_registry
from docutils.parsers.rst.directives import misc, tables
from docutils.readers import standalone
from docutils.statemachine import StateMachine, StringList, string2lines
from docutils.transforms import references as links
from docutils.utils import new_document, unescape

from redisnav.errors import InvalidInput, RedisnavError
from redisnav.formats.document import Converted, Document
from redisnav.formats.includes import Includes
from redisnav.formats.rst_markdown import ReadyMarkdown, anchor_of, doctree_to_markdown
from redisnav.formats.sphinx import directives, references, roles
from redisnav.formats.sphinx.page import SphinxPage, SphinxProject
from redisnav.text.markdown.html_tree import check_tag_count

MAX_LINES = 50_000
MAX_LINE_LENGTH = 20_000
MAX_SUBSTITUTIONS = 20_000
_SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "warning_stream": False,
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
        may_be_used = f"|{name}|" in source.lower() or "include::" in source  # a definition is slow to parse
        if may_be_used and f".. |{name}|" not in source:
            source += f".. |{name}| replace:: {value}\n"
    try:
        with _sphinx_markup():
            doctree = _parse(source, page)
        _define_labels(doctree, page)
        return doctree_to_markdown(doctree, page.language)
    except RecursionError:
        raise InvalidInput("it nests too deeply, or its substitutions form a cycle") from None
    except RedisnavError:
        raise
    except Exception as error:  # docutils has no one kind of error for a document that it cannot handle
        raise InvalidInput(f"docutils cannot read it ({type(error).__name__}: {error})") from None


def _parse(source: str, page: SphinxPage) -> nodes.document:
    """As `publish_doctree`, which spends more on its settings than a docstring takes to parse."""
    settings = copy.copy(_default_settings())
    settings.page = page
    doctree = new_document("<string>", settings)
    reader: standalone.Reader[str] = standalone.Reader()
    rst.Parser().parse(source, doctree)
    _check_size(doctree)
    doctree.transformer.add_transforms([one for one in reader.get_transforms() if one.__module__ == links.__name__])
    doctree.transformer.apply_transforms()
    return doctree


@cache
def _default_settings() -> Any:
    settings = frontend.get_default_settings(rst.Parser, standalone.Reader)
    vars(settings).update(_SETTINGS)
    return settings


def _check_size(doctree: nodes.document) -> None:
    """Refuse an outsize document before docutils expands its substitutions, which may stand for each other."""
    check_tag_count(2 * sum(1 for _ in doctree.findall(nodes.Element)))
    definitions = {name.lower(): node for name, node in doctree.substitution_defs.items()}

    @cache
    def uses_in(node: nodes.Element | None) -> int:
        used = node.findall(nodes.substitution_reference) if node is not None else ()
        return sum(1 + uses_in(definitions.get(use["refname"].lower())) for use in used)

    if uses_in(doctree) > MAX_SUBSTITUTIONS:
        raise InvalidInput(f"it is over the limit of {MAX_SUBSTITUTIONS:,} substitutions")


class _StatesOnDemand(dict[str, Any]):
    def __init__(self, machine: Any, state_classes: list[type]) -> None:
        self._machine = machine
        self._classes = {state_class.__name__: state_class for state_class in state_classes}

    def __missing__(self, name: str) -> Any:
        self[name] = self._classes[name](self._machine)
        if self._machine.input_lines is not None:  # it is running, and has set up its other states
            self[name].runtime_init()
        return self[name]


def _add_states_on_demand(machine: Any, state_classes: list[type]) -> None:
    """docutils builds all its fifteen states for each list and directive, which is a third of its work."""
    machine.states = _StatesOnDemand(machine, state_classes)


@contextmanager
def _sphinx_markup() -> Iterator[None]:
    """Make docutils use our directives and roles while the block runs.

    It looks them up in process-wide tables, so the two look-up functions are replaced, as Sphinx does.
    """
    with _LOCK:
        usual = directive_registry.directive, role_registry.role
        directive_registry.directive = lambda name, *_: (_OWN_DIRECTIVES.get(name.lower(), _AnyDirective), [])
        role_registry.role = lambda *_: (_any_role, [])  # type: ignore[assignment]
        usual_states = StateMachine.add_states
        StateMachine.add_states = _add_states_on_demand  # type: ignore[method-assign,assignment]
        try:
            yield
        finally:
            StateMachine.add_states = usual_states  # type: ignore[method-assign]
            directive_registry.directive, role_registry.role = usual


def _any_role(name: str, raw: str, text: str, line: int, inliner: Any) -> tuple[list[nodes.Node], list[nodes.Node]]:
    page = inliner.document.settings.page
    keeps_backslashes = page.base_roles.get(name, name or page.default_role) in ("math", "code")
    text = re.sub(r"\0(?=[^\W_])", r"\\", text)  # a backslash before a letter escapes nothing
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
            holder += ReadyMarkdown(shown.markdown)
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

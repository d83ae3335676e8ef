"""docutils' tree as Markdown. By way of HTML it would take as long again as parsing did."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from docutils import nodes
from docutils.utils import unescape

from redisnav.formats.html_prose import ProseConverter
from redisnav.formats.unmarked_code import is_code, is_code_paragraph, opens_block
from redisnav.text.markdown.code import code_span, fence
from redisnav.text.markdown.formulas import script
from redisnav.text.markdown.tables import Cell, markdown_table

_PROSE = ProseConverter()
_PARAMETER = re.compile(r"(?:param|parameter|arg|argument|key|keyword|ivar|cvar|var) (?:(.+) )?(\S+)")
_FENCED = re.compile(r"(?ms)^ *(`{3,})[^\n`]*\n(.*?)\n *\1$")
_LINES_OF_CODE_OR_SECTION = re.compile(r"(?m)^ *`{3,}\w*\n.*\n(?! *`{3,}$)|^#{1,6} .*\n\n.")
_FIRST_ERROR_LEVEL = 3
_IDLE_ESCAPE = re.compile(r"(?<=.)\0(?=[^\W_])")
"""A backslash that escapes nothing, as in a Windows path. At the start of a text, it joins an ending to markup."""


class ReadyMarkdown(nodes.General, nodes.FixedTextElement):
    """A directive's finished Markdown."""


def doctree_to_markdown(doctree: nodes.document, language: str) -> str:
    return _Writer(language).blocks(doctree.children)


def anchor_of(section: nodes.Element) -> str:
    """Return the section's first id that is a name, and not one such as `id3`, which a repeated title gets."""
    return str(min(section["ids"], key=lambda name: bool(re.fullmatch(r"id\d+", name))))


class _Writer:
    """Each method that is named for a kind of node writes that block."""

    def __init__(self, language: str) -> None:
        is_named = re.fullmatch(r"[\w+#.-]+", language) and language not in ("none", "default", "text")
        self._language = language.lower() if is_named else ""

    def blocks(self, children: Iterable[Any]) -> str:
        return "\n\n".join(filter(None, map(self._block, children)))

    def _block(self, node: Any) -> str:
        write = getattr(self, f"_{type(node).__name__.lower()}", None)
        if write:
            return str(write(node))
        if isinstance(node, nodes.Invisible):
            return ""
        if isinstance(node, nodes.TextElement | nodes.Text):
            return _line([node])
        return self.blocks(node.children)

    def _readymarkdown(self, node: Any) -> str:
        return str(node.rawsource.strip())

    def _title(self, node: Any) -> str:
        if not isinstance(node.parent, nodes.section):
            return _line([node])
        level = min(len(node.parent.section_hierarchy()), 6)
        title = re.sub(r"(?<!\S)#+$", r"\\\g<0>", _inline(node.children))  # closing marks would be dropped
        return f"{'#' * level} {title} {{#{anchor_of(node.parent)}}}"

    def _paragraph(self, node: Any) -> str:
        return fence(node.rawsource) if is_code_paragraph(node.rawsource) else _line([node])

    def _literal_block(self, node: Any) -> str:
        return fence(node.astext().rstrip(), self._language) if node.astext().strip() else ""

    def _doctest_block(self, node: Any) -> str:
        return fence(node.astext(), "pycon")

    def _block_quote(self, node: Any) -> str:
        """It is only indentation, which authors often give a list, a table, or code that they did not mark."""
        return fence(node.rawsource) if is_code(node.rawsource) else self.blocks(node.children)

    def _transition(self, node: Any) -> str:
        return "---"

    def _line_block(self, node: Any) -> str:
        return "  \n".join(filter(None, map(self._block, node.children)))

    def _rubric(self, node: Any) -> str:
        return _label(_inline(node.children))

    def _bullet_list(self, node: Any) -> str:
        return _list(("-", self.blocks(item.children)) for item in node.children)

    def _enumerated_list(self, node: Any) -> str:
        numbered = enumerate(node.children, start=node.get("start", 1))
        return _list((f"{number}.", self.blocks(item.children)) for number, item in numbered)

    def _definition_list_item(self, node: Any) -> str:
        """A term may have a type after it, as in `height : int`."""
        *terms, definition = node.children
        whole = f"{terms[0].rawsource}\n{textwrap.indent(node.rawsource, '    ')}"
        if opens_block(terms[0].rawsource) and is_code(whole):
            return fence(whole)
        label = _label(" : ".join(_inline(term.children) for term in terms))
        return f"{label}\n\n{fence(node.rawsource) if is_code(node.rawsource) else self.blocks(definition.children)}"

    def _option_list_item(self, node: Any) -> str:
        options, description = node.children
        return f"{_label(code_span(options.astext()))}\n\n{self.blocks(description.children)}"

    def _field_list(self, node: Any) -> str:
        return _list(("-", self._described_field(*field.children)) for field in node.children)

    def _described_field(self, name: Any, body: Any) -> str:
        """`:param int size: How many.` becomes "`size` (int): How many."."""
        label = _text(f"{name.astext()[:1].upper()}{name.astext()[1:]}:".replace("Rtype:", "Return type:"))
        parameter = _PARAMETER.fullmatch(name.astext())
        if parameter:
            label = code_span(parameter[2]) + (f" ({_text(parameter[1])}):" if parameter[1] else ":")
        if body.children and isinstance(body[0], nodes.paragraph):
            return f"{label} {_inline(body[0].children)}\n\n{self.blocks(body.children[1:])}".strip()
        return f"{label}\n\n{self.blocks(body.children)}".strip()

    def _label(self, node: Any) -> str:
        return _label(f"Note {_text(node.astext())}:")

    def _system_message(self, node: Any) -> str:
        """In place of an error, the text that docutils could not parse, such as a ragged table."""
        is_lost = node["level"] >= _FIRST_ERROR_LEVEL and "Substitution" not in node.children[0].astext()
        return self.blocks(child for child in node.children if is_lost and isinstance(child, nodes.literal_block))

    def _tgroup(self, node: Any) -> str:
        rows = [row for part in node.children if isinstance(part, nodes.thead | nodes.tbody) for row in part.children]
        texts = [[self.blocks(entry.children) for entry in row.children] for row in rows]
        if any(_LINES_OF_CODE_OR_SECTION.search(text) for row in texts for text in row):
            has_names = node.first_child_matching_class(nodes.thead) is not None and len(set(map(len, texts))) == 1
            return "\n\n".join(_unrolled(texts, has_names=has_names))
        cells = [
            [_cell(entry, text) for entry, text in zip(row.children, row_texts, strict=True)]
            for row, row_texts in zip(rows, texts, strict=True)
        ]
        return markdown_table(cells, has_header=True) if cells else ""


def _list(items: Iterable[tuple[str, str]]) -> str:
    return "\n\n".join(
        f"{marker} {textwrap.indent(text, ' ' * (len(marker) + 1)).lstrip()}" for marker, text in items if text
    )


def _label(text: str) -> str:
    """Bold, unless it has stars of its own, as `**options` does."""
    text = re.sub(r"\*\*(\S[^*]*)\*\*", r"\1", text)
    if text.startswith("*") and "`" not in text:
        return code_span(text)
    return f"**{text}**" if text and not text.startswith("*") else text


def _cell(entry: Any, markdown: str) -> Cell:
    text = " ".join(_FENCED.sub(lambda code: code_span(code[2]), markdown).split())
    return Cell(text, False, entry.get("morecols", 0) + 1, entry.get("morerows", 0) + 1)


def _unrolled(rows: list[list[str]], *, has_names: bool) -> Iterator[str]:
    """Each cell as a block, under its column's name, since a Markdown table cannot hold lines of code."""
    for row in rows[has_names:]:
        for column, text in enumerate(row):
            name = _label(" ".join(rows[0][column].split())) if has_names and text else ""
            yield from filter(None, (name, text))


def _line(children: list[Any]) -> str:
    """Running text that starts a block, and so must not look like the start of another kind."""
    return _PROSE.block_markup.sub(r"\1\\\2", _inline(children))


def _inline(children: list[Any]) -> str:
    written = ""
    for node, following in zip(children, [*children[1:], None], strict=False):
        if isinstance(node, nodes.superscript | nodes.subscript):
            after = following.astext() if isinstance(following, nodes.Text) else ""
            part = script(_text(node.astext()), written, after, is_raised=isinstance(node, nodes.superscript))
        else:
            part = _span(node)
        if written.endswith("`") and part.startswith("`"):
            written += " "  # the backticks of two spans that touch would run together
        elif written.endswith("!") and part.startswith("["):
            written = written[:-1] + r"\!"  # or the link would become an image
        written += part.lstrip(" ") if written.endswith(" ") else part
    return written.strip()


def _span(node: Any) -> str:
    match node:
        case nodes.Text():
            return _text(unescape(_IDLE_ESCAPE.sub(r"\\", node)))
        case nodes.literal():
            return code_span(node.astext())
        case nodes.strong():
            return f"**{_inline(node.children)}**"
        case nodes.reference():
            label = _inline(node.children)
            if label.count("[") != label.count("]") and "`" not in label:
                label = label.replace("[", "&#91;").replace("]", "&#93;")
            target = node.get("refuri") or ("refid" in node and f"#{node['refid']}")
            return _PROSE.link(label, target, set()) if label and target else label
        case nodes.footnote_reference() | nodes.citation_reference():
            return f" (note {_text(node.astext())})"
        case nodes.problematic():
            broken_link = re.fullmatch(r"`([^`<]+)(?:<[^`]*>)?`__?", node.astext())
            return _text(broken_link[1].strip() if broken_link else node.astext())
        case nodes.system_message():
            return ""
    return _inline(node.children)


def _text(text: str) -> str:
    return _PROSE.escape(re.sub(r"\s+", " ", text), set())

"""docutils' tree as HTML, and from there as Markdown."""

import html
import re
from typing import Any

from bs4 import Tag
from docutils import frontend, nodes
from docutils.writers import html5_polyglot

from redisnav.formats.html_prose import ProseConverter
from redisnav.text.markdown.code import code_span
from redisnav.text.markdown.from_html import block
from redisnav.text.markdown.html_tree import parse_html

MARKDOWN_ELEMENT = "ready-markdown"
"""The HTML element that carries a directive's finished Markdown through the conversion unchanged."""

_WRITER_SETTINGS = {
    **vars(frontend.get_default_settings(html5_polyglot.Writer)),
    "embed_stylesheet": False,
    "stylesheet_path": [],
    "initial_header_level": 1,
}
_PARAMETER = re.compile(r"(?:param|parameter|arg|argument|key|keyword|ivar|cvar|var) (?:(.+) )?(\S+)")


def doctree_to_markdown(doctree: nodes.document, language: str) -> str:
    for name, value in _WRITER_SETTINGS.items():
        if not hasattr(doctree.settings, name):
            setattr(doctree.settings, name, value)
    _keep_what_failed(doctree)
    for fields in list(doctree.findall(nodes.field_list))[::-1]:
        fields.replace_self(nodes.bullet_list("", *map(_field_as_item, fields.children)))
    translator = _Translator(doctree, language)
    doctree.walkabout(translator)
    return _Converter().tree_to_markdown(parse_html("".join(translator.fragment))).replace("\xa0", " ")


def anchor_of(section: nodes.Element) -> str:
    """Return the section's first id that is a name, and not one such as `id3`, which a repeated title gets."""
    return str(min(section["ids"], key=lambda name: bool(re.fullmatch(r"id\d+", name))))


def _keep_what_failed(doctree: nodes.document) -> None:
    for element in list(doctree.findall(nodes.Element)):
        if any(isinstance(child, nodes.system_message | nodes.problematic) for child in element.children):
            element[:] = [kept for child in element.children for kept in _without_message(child)]


def _without_message(node: nodes.Node) -> list[nodes.Node]:
    """Replace an error message of docutils by the text that it could not parse, such as a ragged table."""
    if isinstance(node, nodes.system_message):
        is_lost = node["level"] >= 3 and "Substitution" not in node.children[0].astext()
        return [child for child in node.children if is_lost and isinstance(child, nodes.literal_block)]
    if isinstance(node, nodes.problematic):
        broken_link = re.fullmatch(r"`([^`<]+)(?:<[^`]*>)?`__?", node.astext())
        return [nodes.Text(broken_link[1].strip() if broken_link else node.astext())]
    return [node]


def _field_as_item(field: Any) -> nodes.list_item:
    """`:param int size: How many.` becomes "`size` (int): How many."."""
    name, content = field.children[0].astext(), field.children[1].children
    label: list[nodes.Node] = [nodes.Text(f"{name[:1].upper()}{name[1:]}: ".replace("Rtype:", "Return type:"))]
    if parameter := _PARAMETER.fullmatch(name):
        label = [nodes.literal("", parameter[2]), nodes.Text(f" ({parameter[1]}): " if parameter[1] else ": ")]
    first = content.pop(0).children if content and isinstance(content[0], nodes.paragraph) else []
    return nodes.list_item("", nodes.paragraph("", "", *label, *first), *content)


class _Translator(html5_polyglot.HTMLTranslator):
    def __init__(self, doctree: nodes.document, language: str) -> None:
        super().__init__(doctree)
        self._language = language

    def section_title_tags(self, node: Any) -> tuple[str, str]:
        tag = f"h{min(self.section_level, 6)}"
        return f'<{tag} id="{html.escape(anchor_of(node.parent))}">', f"</{tag}>"

    def visit_literal(self, node: Any) -> Any:
        self._write_whole("<code>{}</code>", node)

    def visit_literal_block(self, node: Any) -> Any:
        self._write_whole(f'<pre class="language-{html.escape(self._language)}">{{}}</pre>', node)

    def visit_footnote_reference(self, node: Any) -> Any:
        self._write_whole(" (note {})", node)

    def visit_label(self, node: Any) -> Any:
        self._write_whole("<dt>Note {}:</dt>", node)

    def visit_rubric(self, node: Any) -> None:
        self.body.append("<dt>")

    def depart_rubric(self, node: Any) -> None:
        self.body.append("</dt>")

    def visit_comment(self, node: Any, *_: Any) -> Any:
        raise nodes.SkipNode

    def _write_whole(self, pattern: str, node: nodes.Element) -> None:
        self.body.append(pattern.replace("{}", html.escape(node.astext())))
        raise nodes.SkipNode


class _Converter(ProseConverter):
    def holds_blocks(self, table: Tag) -> bool:
        return super().holds_blocks(table) or any(part.text.count("\n") > 2 for part in table(MARKDOWN_ELEMENT))

    def convert_ready_markdown(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_inline" not in parent_tags:
            return block(el.get_text())
        return re.sub(r"```.*\n(.*)\n```", lambda code: code_span(code[1]), el.get_text())

    def convert_blockquote(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Write a block quote as a plain block. It is only indentation, which authors often give a list or a table."""
        return self.as_block(el, text, parent_tags)

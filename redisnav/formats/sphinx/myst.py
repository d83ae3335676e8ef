"""MyST: Markdown with Sphinx's directives, in fences such as ```{note}, and its roles, such as {ref}`label`."""

import re
import textwrap
from collections.abc import Iterator

from docutils.nodes import make_id

from redisnav.errors import InvalidInput
from redisnav.formats import rst
from redisnav.formats.plain_markdown import plain_markdown
from redisnav.formats.sphinx import directives, roles
from redisnav.formats.sphinx.page import Directive, Reference, SphinxPage
from redisnav.text.markdown.code import code_span, line_roles, mask, mask_code, unmask
from redisnav.text.markdown.sections import heading_text
from redisnav.text.markdown.tables import Cell, markdown_table

MAX_DEPTH = 30
_OPENING = re.compile(r"(?P<indent> *+)(?P<marks>`{3,}+|~{3,}+|:{3,}+) *+(?:\{(?P<name>[\w:-]++)\})?(?P<rest>.*)")
_LABEL = re.compile(r"\(([^()\s]++)\)= *+")
_HEADING = re.compile(r"(#{1,6}) ++(.+)")
_TICK = mask("`")
_ROLE = re.compile(rf"\{{([\w:+-]++)\}}({_TICK}++)([^{_TICK}]++)\2")
_BARE_LINK = re.compile(r"(?<!!)\[([^\[\]]{0,500}+)\]\((?:project:)?(#?[\w./-]++)\)|<project:(#?[\w./-]++)>")
_YAML_OPTIONS = re.compile(r"(?s)---\n(.*?)\n---(?:\n|$)")


def to_markdown(text: str, page: SphinxPage) -> str:
    return plain_markdown(_blocks(text, page, 0))


def _blocks(text: str, page: SphinxPage, depth: int) -> str:
    if depth > MAX_DEPTH:
        raise InvalidInput(f"its directives and includes nest deeper than the limit of {MAX_DEPTH}")
    parts: list[str] = []
    prose: list[str] = []
    lines = iter(text.split("\n"))
    for line in lines:
        opening = _OPENING.fullmatch(line)
        if not opening or (opening["marks"][0] == "`" and not opening["name"] and "`" in opening["rest"]):
            prose.append(line)
            continue
        content = _until_closed(lines, opening["marks"])
        if not opening["name"] and opening["marks"][0] != ":":
            prose += [line, *content, opening["indent"] + opening["marks"]]
            continue
        parts.append(_prose("\n".join(prose), page))
        directive = _directive(opening["name"] or "div", opening["rest"].strip(), textwrap.dedent("\n".join(content)))
        parts.append(f"\n{textwrap.indent(_render(directive, page, depth), opening['indent'])}\n")
        prose = []
    return "\n".join([*parts, _prose("\n".join(prose), page)])


def _until_closed(lines: Iterator[str], marks: str) -> list[str]:
    content = []
    for line in lines:
        if line.strip().startswith(marks) and not line.strip().strip(marks[0]):
            break
        content.append(line)
    return content


def _directive(name: str, argument: str, content: str) -> Directive:
    """Parse a MyST directive.

    Unlike in reStructuredText, its body needs no blank line first, and its options may be YAML.
    """
    if block := _YAML_OPTIONS.match(content):
        content = f"{re.sub(r'(?m)^(?=[a-z])', ':', block[1])}\n\n{content[block.end() :]}"
    directive = directives.split(name, argument, content if re.match(r":[\w-]+:", content) else f"\n{content}")
    return directive._replace(
        options={key: re.sub(r"^([\"'])(.*)\1$", r"\2", v) for key, v in directive.options.items()}
    )


def _render(directive: Directive, page: SphinxPage, depth: int) -> str:
    if directive.name == "eval-rst":
        return rst.to_markdown(directive.body, page, has_prologue=False)
    if directive.name == "list-table":
        return _list_table(directive, page)
    if directive.name == "csv-table":
        options = "".join(f"   :{name}: {value}\n" for name, value in directive.options.items())
        written = f".. csv-table:: {directive.argument}\n{options}\n{textwrap.indent(directive.body, '   ')}"
        return rst.to_markdown(written, page, has_prologue=False)
    shown = directives.render(directive, page)
    if shown.has_sections and directive.argument.endswith(".rst"):
        return rst.to_markdown(shown.body, page, has_prologue=False)
    with page.inside(shown):
        body = _blocks(shown.body, page, depth + 1) if shown.body else ""
    label = shown.label and f"**{_inline(shown.label, page).replace('**', '')}**"
    return "\n\n".join(filter(None, [label, shown.markdown, body]))


def _list_table(directive: Directive, page: SphinxPage) -> str:
    rows = [
        [Cell(" ".join(_inline(cell, page).split()), False, 1, 1) for cell in re.split(r"(?m)^ {0,3}-(?: |$)", row)[1:]]
        for row in (textwrap.dedent(f" {row}") for row in re.split(r"(?m)^[*-](?= |$)", directive.body)[1:])
    ]
    table = markdown_table(rows, has_header=True) if any(rows) else directive.body
    return f"**{directive.argument}**\n\n{table}" if directive.argument else table


def _prose(text: str, page: SphinxPage) -> str:
    """Note the labels and headings, and give each heading the anchor that docutils would."""
    lines: list[str] = []
    labels: list[str] = []
    for line, role in line_roles(_inline(text, page)):
        if role == "prose" and (label := _LABEL.fullmatch(line)):
            labels.append(label[1].lower())
        elif role == "prose" and (line.startswith("%") or line == "+++"):
            continue
        else:
            title = anchor = ""
            if role == "prose" and (heading := _HEADING.fullmatch(line)):
                page.level, title = len(heading[1]), heading_text(heading[2])
                if (anchor := make_id(title)) and "{#" not in line:
                    line = f"{line} {{#{anchor}}}"
            while labels and line.strip():
                page.define("label", labels.pop(), anchor, title)
            lines.append(line.replace(": ", "\n", 1) if role == "prose" and line.startswith(": ") else line)
    for name in labels:
        page.define("label", name)
    return "\n".join(lines)


def _inline(text: str, page: SphinxPage) -> str:
    def role(found: re.Match[str]) -> str:
        shown = roles.render(found[1], unmask(found[3]), page)
        text = mask(code_span(shown.text)) if shown.style == "code" else shown.text
        text = f"<{shown.style}>{text}</{shown.style}>" if shown.style not in ("", "code") else text
        return f"[{text}]({mask(shown.href)})" if shown.href else text

    def link(found: re.Match[str]) -> str:
        """Convert a link that may name a label or a document. With no text of its own, it takes the target's title."""
        target = found[2] or found[3]
        if found[1] and re.search(r"\.\w+$", target):
            return found[0]
        reference = Reference("any", (target.lstrip("#").lower(), page.document_name(target)), not found[1])
        return f"[{found[1] or target.lstrip('#')}]({page.refer(reference._replace(fallback=target))})"

    values = page.project.config.table("myst_substitutions")
    masked = re.sub(r"\{\{ *(\w+) *\}\}", lambda used: values.text(used[1].lower()) or used[0], mask_code(text))
    return unmask(_ROLE.sub(role, _BARE_LINK.sub(link, masked)))

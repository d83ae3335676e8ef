"""The extensions of Python-Markdown that MkDocs sites use, as plain Markdown."""

import re
from collections.abc import Callable

from redisnav.formats.elements import callout_label
from redisnav.formats.fences import plain_fences
from redisnav.text.markdown.code import mask, outside_code

_INDENT = 4
_ADMONITION = re.compile(r"(?:!!!|\?\?\?\+?) ?([\w-]++)(?:[^\"]*+\"(.*)\"|(?: (?:inline|end))*+(.*))")
_TAB = re.compile(r"===[!+]{0,2} ++\"(.*)\"")
_DEFINITION = re.compile(r": {1,3}(?=\S)(.*)")
_FOOTNOTE = re.compile(r"\[\^([^\[\]\s]++)\]:(.*)")
_LIST_MARKER = re.compile(r"(?:[-*+]|\d{1,9}\.) ++(?=!!!|\?\?\?|===)")

_ATTRIBUTE = r"""(?:[.#][^\s{}]++|[\w-]++=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s{}]++)|data-[\w-]++)"""
_ATTRIBUTES = rf"\{{:? *+(?:{_ATTRIBUTE} *+){{1,20}}+\}}"
_HEADING_ATTRIBUTES = re.compile(rf"(?m)^(#{{1,6}} .{{0,500}}?) ?({_ATTRIBUTES})[ \t]*+$")
_CROSS_REFERENCE = re.compile(r"(?<![\w\]])\[([^\[\]\n]++)\]\[([\w.-]*+)\]")
_MATHEMATICS = re.compile(r"\$\$[^$]{1,2000}+\$\$|\$(?=\S)[^$\n]{1,300}+(?<=\S)\$")
# Once the tags are gone, the indentation of their content would make it code.
_HTML_BLOCK = re.compile(r"(?m)^( {0,80}+)<(?:div|figure|details|section)\b.*+(?:\n[ \t]*+\S.*+)++")
_INDENTED_HTML = re.compile(r"\n[ \t]++(?=<)|(?<=<p>)\n[ \t]++")
_ICON_MEANINGS = {"check": "✓", "close": "✗", "x": "✗"}

_Replacement = str | Callable[[re.Match[str]], str]
_INLINE: list[tuple[str, _Replacement]] = [
    # An attribute list touches what it describes, or ends a block on a line of its own.
    (rf"(?:(?<=[)\]*:>{mask('`')}])|(?<=__)|^[ \t]*+){_ATTRIBUTES}|(?<= )\{{:[^{{}}\n]{{1,200}}\}}", ""),
    (r"^(#{1,6} ):(?:material|octicons|fontawesome|simple)-[\w-]++: ?", r"\1"),
    (r":(?:material|octicons)-(check|close|x)(?:-all|-bold|-\d++)?:", lambda icon: _ICON_MEANINGS[icon[1]]),
    (r":(?:material|octicons|fontawesome|simple|lucide)-[\w-]++:(?: |&nbsp;)*+", ""),
    (r"\{--[^{}]{0,2000}--\}|\{>>[^{}]{0,2000}<<\}", ""),
    (r"\{(?:\+\+|==|~~[^{}~]{0,2000}~>)([^{}]{0,2000})(?:\+\+|==|~~)\}", r"\1"),
    (r"(?<![\w+])\+\+([\w-]++(?:\+[\w-]++)*+)\+\+", lambda keys: keys[1].title()),
    (r"(?<![\w=^])(==|\^\^)(?=\w)([^=^\n]{1,500})(?<=\S)\1(?![\w=])", r"\2"),
    (r" ?\[\^([\w-]++)\]", r" (note \1)"),
    (r"^[ \t]*+\*\[([^\[\]\n]++)\]:", r"\n\1:"),
    (r"^([ \t]*+)/{3,}+ *+tab *+\|(.*)", lambda block: f"{block[1]}**{block[2].strip()}**\n"),
    (r"^[ \t]*+/{3,}+ *+(?:(?:html|define|[\w-]*caption)\b.*)?$|^\[TOC\]$", ""),
    (r"^([ \t]*+)/{3,}+ *+([\w-]++) *+\|?(.*)", lambda block: f"{block[1]}**{callout_label(block[2], block[3])}**\n"),
    (rf"(?<={mask('`')}){mask('#!')}\S++ ", ""),
]


def to_markdown(text: str) -> str:
    return outside_code(plain_fences(text), lambda masked: _rewrite_inline(_flatten_blocks(masked)))


def _flatten_blocks(text: str) -> str:
    """Give each admonition, tab, definition and footnote a bold label, and remove its content's indentation."""
    lines: list[str] = []
    content_columns: list[int] = []
    for line in text.split("\n"):
        rest = line.lstrip(" \t")
        column = len(line[: len(line) - len(rest)].expandtabs(_INDENT))
        while rest and content_columns and column < content_columns[-1]:
            content_columns.pop()
            lines.append("")
        if _FOOTNOTE.match(rest):
            column -= column % _INDENT
        margin = " " * (column - _INDENT * len(content_columns))
        if definition := _DEFINITION.match(rest):
            rest, column = definition[1], column + _INDENT
            content_columns.append(column)
            lines.append("")
        marker = item[0] if (item := _LIST_MARKER.match(rest)) else ""
        if label := _label(rest[len(marker) :]):
            lines += ["", margin + marker + label]
            content_columns.append(column + len(marker) + _INDENT)
        else:
            lines.append(margin + rest if content_columns else line)
    return "\n".join(lines)


def _label(line: str) -> str | None:
    if admonition := _ADMONITION.match(line):
        return f"**{callout_label(admonition[1], admonition[2] or admonition[3] or '')}**\n"
    if tab := _TAB.match(line):
        return f"**{tab[1].strip()}**\n"
    footnote = _FOOTNOTE.match(line)
    return footnote and f"**Note {footnote[1]}:**{footnote[2]}"


def _rewrite_inline(text: str) -> str:
    text = _HEADING_ATTRIBUTES.sub(_with_anchor_only, _MATHEMATICS.sub(lambda formula: mask(formula[0]), text))
    text = _HTML_BLOCK.sub(lambda block: _INDENTED_HTML.sub(f"\n{block[1]}", block[0]), text)
    for pattern, replacement in _INLINE:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    # A plugin resolves these against the whole site, at build time.
    defined = {label.lower() for label in re.findall(r"\[([^\[\]\n]++)\]:", text)}
    return _CROSS_REFERENCE.sub(lambda link: link[0] if (link[2] or link[1]).lower() in defined else link[1], text)


def _with_anchor_only(heading: re.Match[str]) -> str:
    anchor = re.search(r"[{:\s](?:#|id=[\"']?)([^\s{}\"']+)", heading[2])
    return f"{heading[1].rstrip()} {{#{anchor[1]}}}" if anchor else heading[1]

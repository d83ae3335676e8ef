"""Markdown that still reads well when cut into passages: no raw HTML, and no links defined elsewhere."""

import html
import re

from redisnav.formats.expansion_limit import ExpansionLimit
from redisnav.formats.raw_html import without_html
from redisnav.text.markdown.blocks import block_tokens
from redisnav.text.markdown.code import mask, mask_code, single_spaced, unmask

_DEFINITION = re.compile(
    r"^ {0,8}\[([^\[\]^][^\[\]]{0,200})\]:(?=\s)[ \t]*+\n?[ \t]*+"
    rf"(?!{mask('`')})<?([^\s<>]+)>?(?: +[\"'(].*)?[ \t]*$",
    re.MULTILINE,
)
_REFERENCE = re.compile(r"\[([^\[\]]{1,500})\](?:\[([^\[\]]{0,200})\]|(?![(:]))")
_LINKED_IMAGE = re.compile(r"\[(!\[[^\[\]]{0,500}\](?:[(\[][^()\[\]]{0,2000}[)\]])?)\]\[([^\[\]]{1,200})\]")
_INDENTED_INSIDE = re.compile(r"(?im)(?:^[ \t]*+<|<(/))(?:table|dl|ul|ol|svg|script|style)\b")
_FOOTNOTE = re.compile(r"(?m)(?:(?P<indent>^ {0,3})(?=\[\^[\w-]++\]:)| ?)\[\^(?P<name>[\w-]++)\](?(indent):)")
_ENTITY = re.compile(r"&(?!lt;|gt;|#124;|vert;|#6[02];)#?\w{2,8};")


def plain_markdown(markdown: str) -> str:
    """Convert raw HTML to Markdown, write reference links inline, and spell out footnotes and entities."""
    text = without_html(_plain_footnotes(_inline_references(_mask_indented_code(mask_code(markdown)))))
    text = re.sub(r"(?<!!)\[\]\(http[^\s()]*+\)", "", text)
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).replace("\xa0", " ")
    return single_spaced(unmask(text)).strip("\n")


def _mask_indented_code(text: str) -> str:
    if not re.search(r"(?m)^(?: {4}|\t)[^\n<]*<", text):
        return text
    lines = text.split("\n")
    open_elements = position = 0
    for token in block_tokens(unmask(text)):
        if token.type == "code_block" and token.map and token.level == 0:
            start, end = token.map
            for closing in _INDENTED_INSIDE.findall("\n".join(lines[position:start])):
                open_elements = max(0, open_elements + (-1 if closing else 1))
            position = start
            if not open_elements:
                lines[start:end] = map(mask, lines[start:end])
    return "\n".join(lines)


def _plain_footnotes(text: str) -> str:
    def plain(note: re.Match[str]) -> str:
        if note["name"] not in defined:
            return note[0]  # a class of characters, as in [^abc]
        return f"{note['indent']}**Note {note['name']}:**" if note["indent"] is not None else f" (note {note['name']})"

    defined = set(re.findall(r"(?m)^ {0,3}\[\^([\w-]++)\]:", text)) if "[^" in text else set()
    return _FOOTNOTE.sub(plain, text) if defined else text


def _inline_references(text: str) -> str:
    def key(label: str) -> str:
        return " ".join(unmask(label).lower().split())

    def inline(match: re.Match[str]) -> str:
        target = targets.get(key(match[2] or match[1]))
        return limit.spend(f"[{match[1]}]({target})") if target else match[0]

    limit = ExpansionLimit()
    targets = {key(label): target for label, target in reversed(_DEFINITION.findall(text))}
    if not targets:
        return text
    return _REFERENCE.sub(inline, _LINKED_IMAGE.sub(inline, _DEFINITION.sub("", text)))

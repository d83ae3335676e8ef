"""HTML as Markdown that keeps code, tables and anchors."""

import re
from typing import Any

from bs4 import Tag
from markdownify import MarkdownConverter

from redisnav.markdown.code import code_span, fence

HEADING = re.compile(r"^h[1-6]$")

_MAX_NUMBERED_ITEMS = 500
_LANGUAGE_CLASS = re.compile(r"(?:highlight|language|lang)-(?!default$|none$|text$)([\w+#-]+)")
_BLOCK_START = re.compile(r"^(?=#{1,6}\s|```|~~~|[-=]+[ \t]*$)", re.MULTILINE)
_ANGLE_BRACKET = re.compile(r"<(?=[/!]|\w+\s+[\w-]+=)")


def to_markdown(content: Tag) -> str:
    for numbered in content.find_all("ol"):
        if len(numbered.find_all("li", recursive=False)) > _MAX_NUMBERED_ITEMS:
            numbered.name = "ul"  # markdownify numbers each item by counting all those before it
    converter = _Converter(heading_style="atx", bullets="-", table_infer_header=True, autolinks=False)
    return str(converter.convert_soup(content)).strip()


def classes(element: Tag) -> list[str]:
    return [name for name in element.get_attribute_list("class") if name]


class _Converter(MarkdownConverter):
    """markdownify calls `convert_<tag>` with an element, its converted content and the names of its ancestors."""

    def escape(self, text: str, parent_tags: set[str]) -> str:
        """Only what would change the page's structure, so that `snake_case` and `*args` stay searchable."""
        return _ANGLE_BRACKET.sub("&lt;", _BLOCK_START.sub(r"\\", text) if "a" not in parent_tags else text)

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_inline" in parent_tags or not text.strip():
            return text
        anchor = re.fullmatch(r"[^\s{}]+", str(el.get("id", "")))
        return f"\n\n{'#' * min(n, 6)} {' '.join(text.split())}{f' {{#{anchor[0]}}}' if anchor else ''}\n\n"

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        for line_break in el.select("br"):
            line_break.replace_with("\n")
        lines = el.select(".token-line, .ec-line")
        code = "\n".join(line.get_text().rstrip("\n") for line in lines) if lines else el.get_text()
        if "_inline" in parent_tags or not code.strip():
            return code_span(code)
        return f"\n\n{fence(code.rstrip(), _language(el))}\n\n"

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        label, target = " ".join(str(el.get("alt", "")).split()), str(el.get("src", ""))
        is_worth_linking = label and label != target and not target.startswith("data:") and "_inline" not in parent_tags
        return f"![{label}]({_link_target(target)})" if is_worth_linking else label * (label != target)

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        target = str(el.get("href", "")).strip()
        if "_noformat" in parent_tags or not text.strip() or not target or target.startswith(("javascript:", "data:")):
            return text
        if el.find(re.compile(r"^(h[1-6]|pre|table)$")):
            return text
        return f"{' ' * text[0].isspace()}[{' '.join(text.split())}]({_link_target(target)}){' ' * text[-1].isspace()}"

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> Any:
        return super().convert_td(el, text.replace("|", r"\|"), parent_tags)  # type: ignore[misc]

    def convert_dt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        label = " ".join(text.replace("**", "").split())
        return f" {label} " if "_inline" in parent_tags or not label else f"\n\n**{label}**\n\n"

    def convert_dd(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text if "_inline" in parent_tags else f"\n\n{text.strip()}\n\n"

    def convert_em(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Sphinx emphasises each word and comma of a type on its own, which would bury it in asterisks."""
        return text

    convert_i = convert_em
    convert_th = convert_td
    convert_summary = convert_dt


def _link_target(target: str) -> str:
    return re.sub(r"[\s()]", lambda character: f"%{ord(character[0]):02X}", target)


def _language(pre: Tag) -> str:
    near = [pre, *pre.select("code")[:1], *pre.find_parents(limit=2)]
    found = (_LANGUAGE_CLASS.fullmatch(name) for element in near for name in classes(element))
    return next((language[1] for language in found if language), "")

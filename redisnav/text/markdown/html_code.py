"""The code in a highlighter's HTML: its lines, without their numbers, and its language."""

import re

from bs4 import Tag
from bs4.element import NavigableString, PreformattedString

from redisnav.text.markdown.html_tree import attribute, classes

_LINE_CLASS = re.compile(r"(?:(?:token|ec|cm|code|view|hljs-ln|sh_)[-_]{1,2})?line")
_NUMBER_CLASS = re.compile(
    r"ln|lnt|lno|linenos?|(?:.*[-_])?(?:gutter|line-?num(?:ber)?|ln-numbers)|line-numbers-(?:rows|wrapper)|ttc"
)
_LANGUAGE_CLASS = re.compile(r"(?:highlight(?:-source)?|language|lang|code)-([\w+#-]+)")
_NO_LANGUAGE = re.compile(r"default|none|text|(?:block|line|wrap|tab|group|container|sample|snippet|example).*")
_KEEPS_SPACE = re.compile(r"white-space\s*:\s*(?:pre|break-spaces)|display\s*:\s*(?:block|grid)")


def code_text(element: Tag) -> str:
    """The text as a browser lays it out: highlighters end a line with a newline, a `<br>` or an element."""
    pieces: list[str] = []
    _lay_out(element, pieces)
    return "".join(pieces).replace("\xa0", " ")


def code_language(element: Tag) -> str:
    near = [element, *element.find_all("code", limit=1), *element.find_parents(limit=2)]
    declared = (attribute(tag, "data-language") or attribute(tag, "data-lang") for tag in near)
    named = (found[1] for tag in near for name in classes(tag) if (found := _LANGUAGE_CLASS.fullmatch(name)))
    return next((name for name in (*named, *declared) if name and not _NO_LANGUAGE.fullmatch(name)), "")


def is_code_block(element: Tag) -> bool:
    """Whether an element other than `<pre>` shows lines of code."""
    if element.name == "div":
        is_listing = not {"fragment", "cm-content", "view-lines"}.isdisjoint(classes(element))
        return is_listing and element.find(_is_line, recursive=False) is not None
    has_lines = (
        _KEEPS_SPACE.search(attribute(element, "style")) or element.find(["br", "div"]) or element.find(_is_line)
    )
    stands_alone = element.parent and element.parent.name != "p" and not any(map(_has_text, _siblings(element)))
    return bool(has_lines or stands_alone) and "\n" in code_text(element).strip()


def _lay_out(element: Tag, pieces: list[str]) -> None:
    for child in element.children:
        if isinstance(child, Tag):
            if child.name == "br":
                pieces.append("\n")
            elif _is_line(child):
                _lay_out_line(child, pieces)
            elif not _is_decoration(child):
                _lay_out(child, pieces)
        elif isinstance(child, NavigableString) and not isinstance(child, PreformattedString):
            follows_line = isinstance(child.previous_sibling, Tag) and _is_line(child.previous_sibling)
            if text := child.removeprefix("\n") if follows_line else str(child):
                pieces.append(text)


def _lay_out_line(line: Tag, pieces: list[str]) -> None:
    if _is_decoration(line):
        return
    if pieces and not pieces[-1].endswith("\n"):
        pieces.append("\n")
    before = len(pieces)
    _lay_out(line, pieces)
    following = line.next_sibling
    ends_with_break = isinstance(following, Tag) and following.name == "br"
    if not ends_with_break and (len(pieces) == before or not pieces[-1].endswith("\n")):
        pieces.append("\n")


def _is_line(element: Tag) -> bool:
    is_block = element.name in ("div", "p", "li", "tr")
    return is_block or element.has_attr("data-line") or any(map(_LINE_CLASS.fullmatch, classes(element)))


def _is_decoration(element: Tag) -> bool:
    if element.name in ("button", "script", "style", "svg"):
        return True
    names = classes(element)
    is_unselectable = "user-select:none" in attribute(element, "style").replace(" ", "")
    is_marked = is_unselectable or any(map(_NUMBER_CLASS.fullmatch, names))
    return is_marked and ("ttc" in names or not re.search(r"[^\d\s.:|]", element.get_text()))


def _siblings(element: Tag) -> tuple[object, object]:
    return element.previous_sibling, element.next_sibling


def _has_text(node: object) -> bool:
    return isinstance(node, NavigableString) and bool(node.strip())

"""Markdown as a tree of elements, from which the browser builds its page without ever parsing HTML."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pydantic import with_config

_MAX_DEPTH = 40
_LINE_BREAK = re.compile(r"<br ?/?>")  # the only way to break a line in a table's cell

# Without `reference`, a line such as `[error]: timeout` stays visible. Without `text_join`, an escaped `<br>` does.
_PARSER = MarkdownIt("gfm-like", {"html": False, "maxNesting": _MAX_DEPTH}).disable(["reference", "text_join"])
assert _PARSER.linkify
_PARSER.linkify.set({"fuzzy_link": False, "fuzzy_email": False})  # `setup.py` is a file, not a site


@with_config(use_attribute_docstrings=True)
@dataclass
class HtmlElement:
    tag: str
    children: list["HtmlElement | str"] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    """A link's `href`, and its `id` if it leads to an indexed page; a list's `start`; a cell's `align`."""


Nodes = list[HtmlElement | str]


def parse_markdown(text: str) -> Nodes:
    """Parse Markdown. Raw HTML stays text, and an image becomes a link, so nothing is loaded from another host."""
    tokens = list(_flatten(_PARSER.parse(text)))
    if max(accumulate(token.nesting for token in tokens), default=0) >= _MAX_DEPTH:
        return [HtmlElement("p", [text])]  # the parser drops what is nested deeper
    open_elements = [HtmlElement("")]
    for token in tokens:
        if token.nesting > 0:
            open_elements[-1].children.append(element := HtmlElement(token.tag, attributes=_attributes(token)))
            open_elements.append(element)
        elif token.nesting < 0:
            open_elements.pop()
        else:
            open_elements[-1].children += _leaves(token, is_in_link=any(one.tag == "a" for one in open_elements))
    return open_elements[0].children


def links_in(nodes: Nodes) -> Iterator[HtmlElement]:
    for node in nodes:
        if isinstance(node, HtmlElement):
            yield from [node] if node.tag == "a" else links_in(node.children)


def _flatten(tokens: Sequence[Token]) -> Iterator[Token]:
    """Yield block and inline tokens as one sequence, without the hidden paragraphs of tight lists."""
    for token in tokens:
        if token.type == "inline":
            yield from token.children or ()
        elif not token.hidden:
            yield token


def _attributes(token: Token) -> dict[str, str]:
    attributes: dict[str, str] = {name: str(token.attrs[name]) for name in ("href", "start") if name in token.attrs}
    if style := token.attrs.get("style"):
        attributes["align"] = str(style).removeprefix("text-align:")
    return attributes


def _leaves(token: Token, *, is_in_link: bool) -> Nodes:
    match token.type:
        case "fence" | "code_block":
            return [HtmlElement("pre", [HtmlElement("code", [token.content.rstrip()])])]
        case "code_inline":
            return [HtmlElement("code", [token.content])]
        case "hardbreak" | "hr":
            return [HtmlElement(token.tag)]
        case "softbreak":
            return ["\n"]
        case "image":
            label = f"Image: {token.content}" if token.content else "Image"
            return [label if is_in_link else HtmlElement("a", [label], {"href": str(token.attrs["src"])})]
    lines = _LINE_BREAK.split(token.content)
    return [node for line in lines for node in (HtmlElement("br"), line)][1:]

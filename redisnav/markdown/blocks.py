"""Markdown as a list of top-level blocks."""

from typing import NamedTuple

from markdown_it import MarkdownIt

PARSER = MarkdownIt("commonmark").enable("table")
# Inline parsing is most of the cost, and block structure does not depend on it. With the `reference`
# rule, a line such as `[error]: timeout` would belong to no block, and be lost.
BLOCK_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "text_join", "reference"])


class Block(NamedTuple):
    kind: str
    text: str
    level: int = 0
    """A heading's level, in which case `text` is its content."""
    item_lines: tuple[int, ...] = ()
    """The lines of `text` at which a list's items start."""


def blocks(markdown: str) -> list[Block]:
    """The blocks, verbatim, except that a fence left open is closed."""
    lines = markdown.split("\n")
    tokens = BLOCK_PARSER.parse(markdown)
    found: list[Block] = []
    start = 0
    for index, token in enumerate(tokens):
        if token.map and token.level == 0:
            start, end = token.map
            text = "\n".join(lines[start:end]).rstrip()
            if token.type == "heading_open":
                found.append(Block("heading", tokens[index + 1].content, int(token.tag[1])))
            elif token.type == "fence" and not _is_closed(text, token.markup):
                found.append(Block("fence", f"{text}\n{token.markup}"))
            else:
                found.append(Block(token.type.removesuffix("_open"), text))
        elif token.map and token.level == 1 and token.type == "list_item_open":
            found[-1] = found[-1]._replace(item_lines=(*found[-1].item_lines, token.map[0] - start))
    return found


def _is_closed(fenced: str, marks: str) -> bool:
    _, newline, last = fenced.rpartition("\n")
    return bool(newline) and last.strip().startswith(marks) and not last.strip().strip(marks[0])

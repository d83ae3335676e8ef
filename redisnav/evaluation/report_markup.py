"""Writing the report's Markdown, so that text from questions and targets is never read as markup."""

from collections.abc import Iterable, Sequence

from redisnav.text.markdown.code import code_span


def printable(text: str) -> str:
    """Return the text on one line, without control characters."""
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def literal(text: str) -> str:
    """Put the text in a code span, where nothing becomes a link, an image or HTML."""
    return code_span(printable(text)) or "` `"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Write a table, padded so that it reads well in a terminal too. Columns after the first are aligned right."""
    cells = [[cell.replace("|", r"\|") for cell in row] for row in (header, *rows)]
    first, *others = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in others)])
    padded = ([name.ljust(first), *map(str.rjust, figures, others)] for name, *figures in cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def section(title: str, *blocks: str) -> str:
    """Write a section, or nothing if all its blocks are empty."""
    return "\n\n".join([f"## {title}", *filter(None, blocks)]) if any(blocks) else ""

"""Tables with merged cells, as Markdown tables, which have none."""

import re
from typing import NamedTuple

from redisnav.errors import InvalidInput

MAX_CELLS = 200_000
_FULL_WIDTH = 50  # `colspan="99"` means "to the end of the row"
_MAX_REPEATED = 100  # characters


class Cell(NamedTuple):
    text: str
    is_header: bool
    columns: int
    rows: int


def markdown_table(rows: list[list[Cell]], *, has_header: bool) -> str:
    """Write the rows as a Markdown table in which every cell keeps its column.

    A short cell that spans rows is repeated in each, so that a row makes sense alone.
    """
    grid: list[list[str]] = []
    from_above: dict[int, tuple[int, str]] = {}
    """For each column, the row at which the cell that covers it ends, and what it shows until then."""
    width = 0
    for number, cells in enumerate(rows):
        line: list[str] = []
        covered = {column: text for column, (end, text) in from_above.items() if end > number}
        for cell in cells:
            while len(line) in covered:
                line.append(covered[len(line)])
            text = re.sub(r"\\?\|", r"\\|", cell.text)
            for shown in [text, *[""] * (cell.columns - 1 if cell.columns < _FULL_WIDTH else 0)]:
                from_above[len(line)] = (number + cell.rows, shown if len(shown) <= _MAX_REPEATED else "")
                line.append(shown)
        line += [covered.get(column, "") for column in range(len(line), max(covered, default=-1) + 1)]
        if (width := max(width, len(line))) * len(rows) > MAX_CELLS:
            raise InvalidInput(f"a table is over the limit of {MAX_CELLS:,} cells")
        grid.append(line)
    header = grid.pop(0) if has_header else []
    return "\n".join(
        f"| {' | '.join(line + [''] * (width - len(line)))} |" for line in (header, ["---"] * width, *grid)
    )

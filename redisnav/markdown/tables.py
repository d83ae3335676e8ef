"""Tables with merged cells, as Markdown tables, which have none."""

from typing import NamedTuple

from redisnav.errors import InvalidInput

MAX_COLUMNS = 100


class Cell(NamedTuple):
    text: str
    is_header: bool
    columns: int
    rows: int


def markdown_table(rows: list[list[Cell]]) -> str:
    """A merged cell's text stands in its first row and column, so that the others keep their places."""
    grid: list[list[str]] = []
    taken_until: dict[int, int] = {}
    for number, cells in enumerate(rows):
        line: list[str] = []
        for cell in cells:
            while taken_until.get(len(line), 0) > number:
                line.append("")
            if len(line) + cell.columns > MAX_COLUMNS:
                raise InvalidInput(f"a table is over the limit of {MAX_COLUMNS} columns")
            taken_until |= dict.fromkeys(range(len(line), len(line) + cell.columns), number + cell.rows)
            line += [cell.text.replace("|", r"\|"), *[""] * (cell.columns - 1)]
        grid.append(line)
    width = max(map(len, grid))
    header = grid.pop(0) if all(cell.is_header for cell in rows[0]) else []
    return "\n".join(
        f"| {' | '.join(line + [''] * (width - len(line)))} |" for line in (header, ["---"] * width, *grid)
    )

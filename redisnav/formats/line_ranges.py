"""The parts of a file that an include can ask for."""

import re

_MAX_RANGES = 50


def numbered_lines(text: str, ranges: str) -> str:
    """The lines that `1,3-5,9-` names, counting from 1."""
    lines = text.split("\n")
    bounds = (re.fullmatch(r"(\d{0,9})(-?)(\d{0,9})", part.strip()) for part in ranges.split(",")[:_MAX_RANGES])
    slices = (
        slice(max(int(first or 1) - 1, 0), int((last if dash else first) or 0) or None)
        for first, dash, last in (bound.groups() for bound in bounds if bound)
    )
    return "\n".join(line for chosen in slices for line in lines[chosen])


def between_markers(text: str, start: str, end: str) -> str:
    """The lines after the first that matches `start`, up to the next that matches `end`. Nothing without `start`."""
    lines = text.split("\n")
    first = next((number + 1 for number, line in enumerate(lines) if re.search(start, line)), len(lines))
    last = next((number for number in range(first, len(lines)) if re.search(end, lines[number])), None)
    return "\n".join(lines[first:last])

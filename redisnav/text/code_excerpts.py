"""Source code as pieces that can each be quoted alone, under the lines that they are nested in.

It goes by empty lines and indentation, which serves every language that people format, and needs no parser.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import pairwise

from redisnav.text.markdown.excerpts import GAP

_WHOLE = 600  # characters up to which code is one piece
_MIN_PIECE, _MAX_PIECE = 120, 500
_MAX_HEADER_LINES = 5
_DOCSTRING = re.compile(r'(?s)(?<=:)\n *r?""".*?"""|\A\s*/\*\*.*?\*/')
_CLOSERS = (")", "]")
_LEADS = ("#", "//", "*/", "@")  # a comment or a decorator belongs to the line below it


class CodeExcerpts:
    def __init__(self, fenced: str) -> None:
        self._opening, *self._lines, self._closing = fenced.split("\n")
        self._depths = [len(line) - len(line.lstrip()) if line.strip() else None for line in self._lines]
        starts = sorted({0, *self._around_docstring(), *(self._starts() if len(fenced) > _WHOLE else ())})
        self._spans = [range(start, end) for start, end in pairwise([*starts, len(self._lines)])]
        self.pieces = ["\n".join(self._lines[span.start : span.stop]) for span in self._spans]

    def join(self, kept: Iterable[int]) -> str:
        """These pieces as one fenced block, less their common indentation, with `GAP` where lines are missing."""
        rows = self._rows(kept)
        if not rows:
            return ""
        lines, last = [], -1
        for row in rows:
            if any(self._lines[last + 1 : row]):
                lines.append(" " * (self._depths[row] or 0) + GAP)
            elif row > last + 1:
                lines.append("")
            lines.append(self._lines[row])
            last = row
        code = textwrap.dedent("\n".join(lines))
        ending = f"\n{GAP}" if any(self._lines[last + 1 :]) else ""
        return f"{self._opening}\n{code}{ending}\n{self._closing}"

    def first_row(self, kept: Iterable[int]) -> int:
        """How many lines stand above the first that `join` shows."""
        return min(self._rows(kept), default=0)

    def _rows(self, kept: Iterable[int]) -> list[int]:
        rows: set[int] = set()
        for place in kept:
            own = [row for row in self._spans[place] if self._depths[row] is not None]
            rows.update(own, self._headers_above(own[0]) if own else ())
        return sorted(rows)

    def _headers_above(self, row: int) -> Iterator[int]:
        """The lines that open the blocks around a line, such as its `if` and its `def`."""
        depth, header_end = self._depths[row] or 0, None
        for above in range(row - 1, -1, -1):
            own = self._depths[above]
            if own is None or own >= depth:
                continue
            if self._lines[above].lstrip().startswith(_CLOSERS):  # the end of a header of several lines
                depth, header_end = own + 1, above
                continue
            is_short = header_end is not None and header_end - above < _MAX_HEADER_LINES
            yield from range(above, header_end + 1) if header_end and is_short else [above]
            depth, header_end = own, None

    def _around_docstring(self) -> list[int]:
        """A docstring stands apart, so that it can be left out where the reference has said it."""
        code = "\n".join(self._lines)
        found = _DOCSTRING.search(code)
        rows = [code.count("\n", 0, place) + 1 for place in found.span() if place] if found else []
        return [row for row in rows if any(self._lines[row:])]

    def _starts(self) -> Iterator[int]:
        """A piece starts after an empty line, or where a long run of lines comes back to its outer level."""
        size, last_depth, after_break = 0, 0, False
        for row, (line, depth) in enumerate(zip(self._lines, self._depths, strict=True)):
            if depth is None:
                after_break = True
                continue
            is_outer = depth <= last_depth and not line.lstrip().startswith((*_CLOSERS, "}"))
            is_explained = self._lines[row - 1].lstrip().startswith(_LEADS)
            if size >= (_MIN_PIECE if after_break else _MAX_PIECE) and (after_break or is_outer) and not is_explained:
                yield row
                size = 0
            size, last_depth, after_break = size + len(line) - depth, depth, False

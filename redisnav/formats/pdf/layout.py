"""From runs of text on a page to lines in reading order, without what repeats in the margins."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from redisnav.formats.pdf.reading import Sheet, TextRun

_MIN_COLUMN_LINES = 3
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:page )?(?:#|[ivx]{1,6})(?: ?(?:of|/) ?#)?\W*")


@dataclass
class Line:
    runs: list[TextRun]
    page: int

    @property
    def text(self) -> str:
        return " ".join(run.text for run in self.runs)

    @property
    def main(self) -> TextRun:
        """The run that gives the line its size and its baseline."""
        return max(self.runs, key=lambda run: len(run.text))

    @property
    def is_code(self) -> bool:
        return all(run.is_code for run in self.runs)


def body_size(sheets: list[Sheet]) -> float:
    sizes: Counter[float] = Counter()
    for run in (run for sheet in sheets for run in sheet.runs):
        sizes[run.size] += 1 if run.is_code else len(run.text)
    return sizes.most_common(1)[0][0]


def reading_order(sheets: list[Sheet]) -> list[Line]:
    size = body_size(sheets)
    margins = [_margin_lines(_lines(sheet.runs, page), sheet.height, size) for page, sheet in enumerate(sheets)]
    running = _running([line for lines in margins for line in lines], len(sheets))
    dropped = {id(run) for line in running for run in line.runs}
    kept = ([run for run in sheet.runs if id(run) not in dropped] for sheet in sheets)
    return [line for page, runs in enumerate(kept) for line in _in_columns(runs, page)]


def _lines(runs: list[TextRun], page: int) -> list[Line]:
    lines: list[Line] = []
    for run in sorted(runs, key=lambda run: run.y):
        if lines and run.y - lines[-1].runs[0].y < 0.5 * min(run.size, lines[-1].runs[0].size):
            lines[-1].runs.append(run)
        else:
            lines.append(Line([run], page))
    for line in lines:
        line.runs.sort(key=lambda run: run.left)
    return lines


def _margin_lines(lines: list[Line], height: float, size: float) -> list[Line]:
    """The small lines at the top and the bottom that stand in the margin, or apart from the text."""
    found: list[Line] = []
    for inwards in (lines[:3], lines[:-4:-1]):
        for count, (line, following) in enumerate(pairwise(inwards), start=1):
            edge = min(line.main.y, height - line.main.y) / height
            if line.main.size > 1.2 * size or edge > 0.2:
                break
            if edge < 0.075 or abs(following.main.y - line.main.y) > 1.9 * size:
                found += inwards[:count]
    return list({id(line): line for line in found}.values())


def _running(lines: list[Line], pages: int) -> list[Line]:
    """Return the running headers, footers and page numbers among the margins' lines.

    These are the lines that repeat except for their numbers, and any line at a height where most pages have one.
    """
    forms = [(re.sub(r"\d+", "#", line.text), round(line.main.y / 4)) for line in lines]
    counts = Counter(forms)
    repeats = [counts[form] >= min(3, max(2, pages - 1)) or bool(_PAGE_NUMBER.fullmatch(form[0])) for form in forms]
    at_height = Counter(height for _, height in forms)
    repeating = Counter(height for (_, height), is_repeated in zip(forms, repeats, strict=True) if is_repeated)
    usual = {height for height, count in at_height.items() if 2 * count > pages > 3 and 4 * repeating[height] > count}
    return [line for line, form, again in zip(lines, forms, repeats, strict=True) if again or form[1] in usual]


def _in_columns(runs: list[TextRun], page: int) -> list[Line]:
    """Order a page's lines column by column. A line across the gutter, such as a title, ends the columns above it."""
    gutter = _gutter(runs)
    if gutter is None:
        return _lines(runs, page)
    ordered: list[Line] = []
    band: list[TextRun] = []
    for line in [*_lines(runs, page), None]:
        if line and not any(run.left < gutter < run.right for run in line.runs):
            band += line.runs
            continue
        ordered += _in_columns([run for run in band if run.left < gutter], page)
        ordered += _in_columns([run for run in band if run.left >= gutter], page)
        ordered, band = [*ordered, *filter(None, [line])], []
    return ordered


def _gutter(runs: list[TextRun]) -> float | None:
    """Return the x position at which a second column of prose starts, if any. Short cells side by side are a table."""
    starts = Counter(round(run.left) for run in runs if len(run.text) > 15)
    for start, _ in starts.most_common(6):
        gutter = start - 2
        left, right = [run for run in runs if run.right <= gutter], [run for run in runs if run.left >= gutter]
        if min(len(left), len(right)) < _MIN_COLUMN_LINES:
            continue
        top, bottom = min(run.y for run in right), max(run.y for run in right)
        beside = [run for run in left if top - run.size <= run.y <= bottom + run.size]
        across = sum(run.left < gutter < run.right and top <= run.y <= bottom for run in runs)
        if _is_running_text(beside) and _is_running_text(right) and across < len(beside):
            return gutter
    return None


def _is_running_text(runs: list[TextRun]) -> bool:
    long = [run for run in runs if len(run.text) > 18 and (" " in run.text or not run.text.isascii())]
    return len(long) >= _MIN_COLUMN_LINES and (median(len(run.text) for run in runs) > 18 or len(long) >= 15)

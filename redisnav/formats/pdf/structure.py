"""Lines of a PDF as headings, paragraphs, lists, code and tables. Each section's anchor opens the file at its page."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from redisnav.errors import InvalidInput
from redisnav.formats.document import Converted, Document
from redisnav.formats.front_matter import FrontMatter
from redisnav.formats.html_prose import ProseConverter
from redisnav.formats.includes import Includes
from redisnav.formats.pdf.hyphens import LineJoiner
from redisnav.formats.pdf.layout import Line, body_size, reading_order
from redisnav.formats.pdf.reading import Bookmark, read_pdf
from redisnav.text.markdown.html_tree import parse_html

_BULLET = re.compile(r"[•◦▪●■‣∙·\uf0b7\uf0a7] ?|[-–*] ")
_NUMBER = re.compile(r"(?:\d{1,3}[.)]|\[\d{1,3}\]) ")
_SECTION_NUMBER = re.compile(r"(?:chapter|appendix|part|section)?(?:\d*|[a-z]\d*|[ivx]+)")
_LEADER = re.compile(r"(?: ?\.){5,} ?")
_NO_TITLE = re.compile(r"(?i)^(?:untitled|microsoft |\(?anonymous|unknown)|\.\w{3,4}$")
_MAX_HEADING = 150


@dataclass
class _Block:
    kind: str
    """`p`, `li`, `pre`, `tr`, or a heading's element."""
    page: int
    lines: list[Line] = field(default_factory=list)
    title: str = ""
    """The title of a bookmark whose words were not found on its page."""


def convert(document: Document, includes: Includes) -> Converted:
    pdf = read_pdf(document.data)
    scans = sum(sheet.has_pictures for sheet in pdf.sheets)
    if not any(sheet.runs for sheet in pdf.sheets):
        if scans:
            raise InvalidInput("it is a scan, with no text; add a text layer with an OCR program")
        return Converted("")
    if scans:
        includes.notes[f"pages of {document.file} that are pictures with no text, left out"] += scans
    lines, size = reading_order(pdf.sheets), body_size(pdf.sheets)
    levels, unplaced = _from_outline(lines, pdf.outline)
    by_size = _from_type_size(lines, size)
    if levels:  # the title is seldom in the outline
        by_size = {key: 1 for key, level in by_size.items() if level == 1 and lines[key].page == 0}
    blocks = _blocks(lines, by_size | levels, unplaced)
    markup = "".join(_html(blocks, LineJoiner([line.text for line in lines])))
    title = "" if _NO_TITLE.search(pdf.title) else pdf.title
    return Converted(ProseConverter().tree_to_markdown(parse_html(markup)), FrontMatter(title=title))


def _from_outline(lines: list[Line], outline: list[Bookmark]) -> tuple[dict[int, int], list[Bookmark]]:
    """The level of each line that a bookmark names, and the bookmarks whose words are not on their page."""
    on_page: defaultdict[int | None, list[int]] = defaultdict(list)
    for index, line in enumerate(lines):
        on_page[line.page].append(index)
    levels: dict[int, int] = {}
    unplaced = []
    for bookmark in outline:
        free = [index for index in on_page[bookmark.page] if index not in levels]
        spans = (range(start, min(start + count, len(lines))) for count in (1, 2, 3) for start in free)
        named = [span for span in spans if _is_title("".join(lines[index].text for index in span), bookmark.title)]
        if named:
            largest = max(named, key=lambda span: (lines[span[-1]].main.size, lines[span[-1]].main.is_bold))
            levels |= dict.fromkeys(largest, min(bookmark.level + 2, 5))
        elif bookmark.page is not None and bookmark.title.strip():
            unplaced.append(bookmark)
    return levels, unplaced


def _is_title(text: str, title: str) -> bool:
    """Whether a line's text is a bookmark's title. Either may start with a section number that the other lacks."""
    shorter, longer = sorted((re.sub(r"[\W_]", "", words.lower()) for words in (text, title)), key=len)
    return bool(shorter and longer.endswith(shorter) and _SECTION_NUMBER.fullmatch(longer[: -len(shorter)]))


def _from_type_size(lines: list[Line], body: float) -> dict[int, int]:
    """Return the heading level of each line that looks like a heading: short and in large type, or bold and alone."""

    def is_heading(index: int) -> bool:
        line = lines[index]
        text, main = line.text, line.main
        if len(text) > _MAX_HEADING or len(line.runs) > 2 or _LEADER.search(text) or not re.search(r"[^\W\d]{2}", text):
            return False
        is_bold = main.is_bold and main.size >= 0.95 * body and not line.is_code and not text.endswith((".", ",", ":"))
        around = [other.main for other in lines[max(index - 1, 0) : index + 2] if other is not line]
        stands_alone = all(not other.is_bold or abs(other.y - main.y) > 1.5 * body for other in around)
        is_numbered = re.match(r"\d[\d.]* +[^\W\d]", text)
        is_title = is_numbered or (stands_alone and len(line.runs) == 1 and len(text) < 60 and not text[0].islower())
        return main.size > 1.14 * body or bool(is_bold and is_title)

    found = {index: round(line.main.size) for index, line in enumerate(lines) if is_heading(index)}
    sizes = sorted(set(found.values()), reverse=True)
    return {index: min(sizes.index(size) + 1, 5) for index, size in found.items()}


def _blocks(lines: list[Line], levels: dict[int, int], unplaced: list[Bookmark]) -> list[_Block]:
    steps = Counter(round((below.main.y - above.main.y) / below.main.size, 1) for above, below in pairwise(lines))
    spacing = min(next((step for step, _ in steps.most_common() if step > 0.8), 1.2), 2.1)
    blocks: list[_Block] = []
    for index, line in enumerate(lines):
        while unplaced and (unplaced[0].page or 0) <= line.page:
            bookmark = unplaced.pop(0)
            blocks.append(_Block(f"h{min(bookmark.level + 2, 5)}", line.page, title=bookmark.title))
        kind = f"h{levels[index]}" if index in levels else _kind(line, lines[max(index - 1, 0) : index + 2])
        if blocks and blocks[-1].lines and _continues(blocks[-1], line, kind, spacing):
            blocks[-1].lines.append(line)
        else:
            blocks.append(_Block(kind, line.page, [line]))
    return blocks


def _kind(line: Line, around: list[Line]) -> str:
    if line.is_code:
        return "pre"
    if _BULLET.match(line.text):
        return "li"
    has_cells = len(line.runs) > 2 or line.runs[-1].left - line.runs[0].right > 1.6 * line.main.size
    is_row = has_cells and not _NUMBER.match(line.text) and not _LEADER.search(line.text)
    return "tr" if is_row and any(other is not line and _are_aligned(line, other) for other in around) else "p"


def _are_aligned(line: Line, other: Line) -> bool:
    cells = zip(line.runs, other.runs, strict=False)
    return len(line.runs) == len(other.runs) and all(a.left < b.right and b.left < a.right for a, b in cells)


def _continues(block: _Block, line: Line, kind: str, spacing: float) -> bool:
    last = block.lines[-1]
    step = (line.main.y - last.main.y) / line.main.size
    if block.kind not in ("p", "li"):
        is_near = {"pre": 0 < step < 4, "tr": _are_aligned(last, line)}.get(kind, 0 < step < 1.5)
        is_new_heading = kind.startswith("h") and (line.text[0].isdigit() or line.main.size != last.main.size)
        return kind == block.kind and last.page == line.page and is_near and not is_new_heading
    if kind != "p" or abs(line.main.size - last.main.size) > 0.1 * line.main.size or _LEADER.search(last.text):
        return False
    ends_sentence = last.text.rstrip("\"')”").endswith((".", ":", "?", "!", "。"))
    if step < 0 or last.page != line.page:  # a new column or page
        return not ends_sentence and line.text[0].islower()
    is_indented = line.runs[0].left - last.runs[0].left > 0.8 * line.main.size and block.kind == "p"
    is_item = _NUMBER.match(line.text) and (ends_sentence or _NUMBER.match(block.lines[0].text))
    is_next = step < spacing * 1.2 or (step < 2 and not ends_sentence and line.text[0].islower())
    return is_next and not is_item and not (ends_sentence and is_indented)


def _html(blocks: list[_Block], joiner: LineJoiner) -> Iterator[str]:
    """Yield the HTML.

    Where a section runs on to another page, a "Page N" heading is added, so that links stay exact.
    """
    linked_page = 0
    for (kind, page), group in groupby(blocks, lambda block: (block.kind, block.page)):
        if page != linked_page and not kind.startswith("h"):
            yield f'<h6 id="page={page + 1}">Page {page + 1}</h6>'
        linked_page = page
        yield "<ul>" * (kind == "li")
        for block in group:
            anchor = f' id="page={page + 1}"' if kind.startswith("h") else ""
            tag = "table" if kind == "tr" else kind
            content = _content(block, joiner)
            if kind == "p" and (item := re.match(r"([1-9]\d{0,2})[.)] ", content)):
                yield f'<ol start="{item[1]}"><li>{content[item.end() :]}</li></ol>'
            else:
                yield f"<{tag}{anchor}>{content}</{tag}>"
        yield "</ul>" * (kind == "li")


def _content(block: _Block, joiner: LineJoiner) -> str:
    if block.kind == "tr":
        rows = ("".join(f"<td>{html.escape(run.text)}" for run in line.runs) for line in block.lines)
        return "".join(f"<tr>{row}" for row in rows)
    if block.kind == "pre":
        return html.escape(_code(block.lines))
    text = block.title
    for line in block.lines:
        text = joiner.joined(text, _LEADER.sub(" … ", line.text))
    return html.escape(_BULLET.sub("", text, count=1) if block.kind == "li" else text)


def _code(lines: list[Line]) -> str:
    """Rebuild a block of code. Its type has a fixed pitch, so a run's position tells how many spaces come before it."""
    margin = min(line.runs[0].left for line in lines)
    longest = max((line.main for line in lines), key=lambda run: len(run.text))
    pitch = max((longest.right - longest.left) / max(len(longest.text), 1), 1)
    written: list[str] = []
    for above, line in pairwise([lines[0], *lines]):
        written += [""] * (1 + (line.main.y - above.main.y > 1.9 * line.main.size))
        for run in line.runs:
            column = min(round((run.left - margin) / pitch), 200)
            written[-1] = (written[-1] and f"{written[-1]} ").ljust(column) + run.text
    return "\n".join(written)

"""What PDFium finds in a file: runs of text with their places and sizes, and the outline."""

import ctypes
import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from redisnav.errors import InvalidInput
from redisnav.text.markdown.formulas import grouped

MAX_PAGES = 2000
MAX_CHARACTERS = 5_000_000
_WIDE_GAP = 0.95  # of the type size: wider than the spaces in a line, and narrower than a gutter
_FIXED_PITCH = re.compile(rb"(?i)mono(?!type)|courier|consol|menlo|typewriter|cm[a-z]{0,2}tt|sftt|txtt|t1xtt|nimbusmon")
_BOLD = re.compile(rb"(?i)bold|black|demi|-medi|cmbx|sfbx")
_LOCK = threading.Lock()  # PDFium is not safe for threads


@dataclass
class TextRun:
    """Text on one baseline, with no wide gap in it. `y` grows down the page."""

    text: str
    left: float
    right: float
    y: float
    size: float
    is_code: bool
    is_bold: bool


class Sheet(NamedTuple):
    runs: list[TextRun]
    height: float
    has_pictures: bool


class Bookmark(NamedTuple):
    title: str
    level: int
    page: int | None


class Pdf(NamedTuple):
    title: str
    outline: list[Bookmark]
    sheets: list[Sheet]


def read_pdf(data: bytes) -> Pdf:
    try:
        with _LOCK, closing(pypdfium2.PdfDocument(data)) as document:
            if len(document) > MAX_PAGES:
                raise InvalidInput(f"it is over the limit of {MAX_PAGES:,} pages")
            outline = [
                Bookmark(entry.get_title(), entry.level, place.get_index() if (place := entry.get_dest()) else None)
                for entry in document.get_toc()
            ]
            return Pdf(document.get_metadata_value("Title"), outline, list(_sheets(document)))
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InvalidInput("it is encrypted; save a copy without a password") from None
        raise InvalidInput(f"it is damaged, or no PDF ({error})") from None


def _sheets(document: Any) -> Iterator[Sheet]:
    characters = 0
    for page in document:
        with closing(page), closing(page.get_textpage()) as text:
            if (characters := characters + text.count_chars()) > MAX_CHARACTERS:
                raise InvalidInput(f"it is over the limit of {MAX_CHARACTERS:,} characters")
            _, bottom, _, top = page.get_bbox()
            runs = list(_runs(_upright(list(_words(text.raw, text.count_chars())), top)))
            yield Sheet(runs, top - bottom, not runs and raw.FPDFPage_CountObjects(page.raw) > 0)


class _Word(NamedTuple):
    run: TextRun
    is_spaced: bool
    """Whether a space comes before it."""
    quarter_turns: int


def _words(text: Any, count: int) -> Iterator[_Word]:
    """Yield the page's words. A word is also cut where a new text object starts, since the font may change there."""
    letters: list[str] = []
    drawn_by, is_spaced = None, False
    for index in range(count + 1):
        code = raw.FPDFText_GetUnicode(text, index) if index < count else 32
        letter = "-" if code in (2, 0xAD, 0xFFFE) else chr(code) if 0 < code <= 0x10FFFF else "\ufffd"
        drawing = (
            None if letter.isspace() else ctypes.cast(raw.FPDFText_GetTextObject(text, index), ctypes.c_void_p).value
        )
        if letters and (letter.isspace() or drawing != drawn_by):
            yield _word(text, "".join(letters), index - len(letters), is_spaced)
            letters, is_spaced = [], False
        if letter.isspace():
            is_spaced = is_spaced or letter == " "
        else:
            letters.append(letter)
            drawn_by = drawing


def _word(text: Any, letters: str, first: int, is_spaced: bool) -> _Word:
    """Measure a word along its own baseline, so that a rotated page reads like any other."""
    x, y, matrix, box = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX(), raw.FS_RECTF()
    font, flags = ctypes.create_string_buffer(200), ctypes.c_int()
    raw.FPDFText_GetCharOrigin(text, first, x, y)
    raw.FPDFText_GetMatrix(text, first, matrix)
    raw.FPDFText_GetLooseCharBox(text, first + len(letters) - 1, box)
    raw.FPDFText_GetFontInfo(text, first, font, len(font), flags)
    turns = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
    left, right, height = (
        (x.value, box.right, y.value),
        (y.value, box.top, -x.value),
        (-x.value, -box.left, -y.value),
        (-y.value, -box.bottom, x.value),
    )[turns]
    size = round(abs(raw.FPDFText_GetFontSize(text, first)) * math.hypot(matrix.c, matrix.d), 1) or 1
    letters = letters.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    letters = re.sub("[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), letters)
    is_code = bool(flags.value & 1 or _FIXED_PITCH.search(font.value))
    run = TextRun(re.sub(r"[\0-\x1f]", "", letters), left, right, height, size, is_code, bool(_BOLD.search(font.value)))
    return _Word(run, is_spaced, turns)


def _upright(words: list[_Word], top: float) -> list[_Word]:
    """Make `y` grow down the page, and move text at another angle, such as a stamp in the margin, to the end."""
    usual = Counter(word.quarter_turns for word in words).most_common(1)[0][0] if words else 0
    start = top if usual == 0 else max(word.run.y for word in words if word.quarter_turns == usual)
    for word in words:
        word.run.y = start - word.run.y + (0 if word.quarter_turns == usual else 10_000)
    return words


def _runs(words: list[_Word]) -> Iterator[TextRun]:
    run: TextRun | None = None
    for word, is_spaced, _ in words:
        if not word.text:
            continue
        if run and _continues(run, word):
            _append(run, word, is_spaced)
        else:
            if run:
                yield run
            run = word
    if run:
        yield run


def _continues(run: TextRun, word: TextRun) -> bool:
    size = max(run.size, word.size)
    return abs(word.y - run.y) < 0.6 * size and -size < word.left - run.right < _WIDE_GAP * size


def _append(run: TextRun, word: TextRun, is_spaced: bool) -> None:
    gap, rise = (word.left - run.right) / run.size, (run.y - word.y) / run.size
    if word.size < 0.85 * run.size and abs(rise) > 0.1 and gap < 0.2 and word.text[-1:].isalnum() and not run.is_code:
        is_ordinal = word.text in ("st", "nd", "rd", "th") or run.text.endswith(("^-", "^−"))
        run.text += word.text if is_ordinal else f"{'^' if rise > 0 else '_'}{grouped(word.text)}"
    elif word.size < 0.85 * run.size and rise > 0.1 and word.text in "-−":
        run.text += f"^{word.text}"
    else:
        follows_mark = len(run.text) < 3 and word.size > run.size  # a footnote's, or a bullet
        run.text += (" " if is_spaced or gap > 0.2 or (follows_mark and rise < -0.1) else "") + word.text
        if follows_mark or (run.is_code and not word.is_code):
            run.size, run.y = word.size, word.y
        run.is_code, run.is_bold = run.is_code and word.is_code, run.is_bold and word.is_bold
    run.right = max(run.right, word.right)

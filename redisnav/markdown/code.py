"""Keeping code out of the way while prose is rewritten."""

import re
from collections.abc import Callable, Iterator

# Markup inside code is swapped for Unicode noncharacters, which keeps every line and column in place.
_MARKUP = "<>{}[]()!:=&#`~*_|+?%\\-imex"
_MASKS = "".join(chr(0xFDD0 + offset) for offset in range(len(_MARKUP)))
_MASK = str.maketrans(_MARKUP, _MASKS)
_UNMASK = str.maketrans(_MASKS, _MARKUP)

_FENCE = re.compile(r"(?P<prefix>[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(?P<marks>`{3,}(?=[^`]*$)|~{3,})(?P<info>.*)")
_SPAN = re.compile(r"(?<![`\\])(`{1,4})(?!`)(?:[^\n]|\n(?!\s*\n)){1,1000}?(?<!`)\1(?!`)")


def mask(text: str) -> str:
    return text.translate(_MASK)


def unmask(text: str) -> str:
    return text.translate(_UNMASK)


def mask_code(markdown: str) -> str:
    """Mask fenced code, however deeply it is indented, and code spans."""
    lines = (mask(line) if fenced else line for line, fenced in fenced_lines(markdown))
    return _SPAN.sub(lambda span: mask(span[0]), "\n".join(lines))


def outside_code(markdown: str, rewrite: Callable[[str], str]) -> str:
    """Apply `rewrite` to the whole text, in which code shows no markup (nor the words `import` and `export`)."""
    return unmask(rewrite(mask_code(markdown)))


def fenced_lines(markdown: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is part of a fenced code block."""
    opening = ""
    for line in markdown.split("\n"):
        match = _FENCE.match(line)
        yield line, bool(opening or match)
        if match and not opening:
            opening = match["marks"]
        elif match and match["marks"].startswith(opening) and not match["info"].strip():
            opening = ""


def fence(code: str, language: str = "") -> str:
    marks = "`" * max(3, _longest_backticks(code) + 1)
    return f"{marks}{language}\n{code.strip(chr(10))}\n{marks}"


def code_span(code: str) -> str:
    marks = "`" * (_longest_backticks(code) + 1)
    padding = " " if "`" in code else ""
    return f"{marks}{padding}{' '.join(code.split())}{padding}{marks}" if code.strip() else ""


def _longest_backticks(code: str) -> int:
    return max(map(len, re.findall(r"`+", code)), default=0)

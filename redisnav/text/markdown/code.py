"""Finding code in Markdown, masking it while the prose is rewritten, and writing it as fences and spans."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Literal

# Markup inside code is swapped for Unicode noncharacters, which keeps every line and column in place.
_MARKUP = "<>{}[]()!:=&#`~*_|+?%\\-imex"
_MASKS = "".join(chr(0xFDD0 + offset) for offset in range(len(_MARKUP)))

_FENCE = re.compile(r"(?P<prefix>[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(?P<marks>`{3,}(?=[^`]*$)|~{3,})(?P<info>.*)")
_SPAN = re.compile(r"(`(?<![`\\]`)`{0,3})(?!`)(?:[^\n]|\n(?!\s*\n)){1,1000}?(?<!`)\1(?!`)")


def mask(text: str) -> str:
    """Replace the characters that could be read as markup with stand-ins, which `unmask` turns back."""
    return _swapped(text, _MARKUP, _MASKS)


def unmask(text: str) -> str:
    return text if text.isascii() else _swapped(text, _MASKS, _MARKUP)


def _swapped(text: str, old: str, new: str) -> str:
    """As `str.translate`, which is many times slower outside ASCII."""
    for one, other in zip(old, new, strict=True):
        if one in text:
            text = text.replace(one, other)
    return text


def mask_code(markdown: str) -> str:
    """Mask fenced code, however deeply it is indented, and code spans."""
    if "```" in markdown or "~~~" in markdown:
        runs = (
            (fenced, "\n".join(line for line, _ in run))
            for fenced, run in groupby(fenced_lines(markdown), itemgetter(1))
        )
        markdown = "\n".join(mask(text) if fenced else text for fenced, text in runs)
    return _SPAN.sub(lambda span: mask(span[0]), markdown)


def outside_code(markdown: str, rewrite: Callable[[str], str]) -> str:
    """Apply `rewrite` to the prose only.

    It gets the whole text, with the code masked so that no pattern for markup (or for MDX's `import` and `export`)
    matches there.
    """
    return unmask(rewrite(mask_code(markdown)))


def fenced_lines(markdown: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is part of a fenced code block."""
    return ((line, role != "prose") for line, role in line_roles(markdown))


def line_roles(markdown: str) -> Iterator[tuple[str, Literal["prose", "opening", "code", "closing"]]]:
    opening = None
    for line in markdown.split("\n"):
        match = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if not opening:
            opening = match
            yield line, "opening" if match else "prose"
        elif match and _closes(match, opening):
            opening = None
            yield line, "closing"
        else:
            yield line, "code"


def single_spaced(markdown: str) -> str:
    """Reduce each run of blank lines to one, except in code."""
    lines: list[str] = []
    for line, is_code in fenced_lines(markdown):
        if is_code or line.strip():
            lines.append(line)
        elif lines and lines[-1]:
            lines.append("")
    return "\n".join(lines)


def fence(code: str, language: str = "") -> str:
    marks = "`" * max(3, _longest_backticks(code) + 1)
    return f"{marks}{language}\n{code.strip(chr(10))}\n{marks}"


def code_span(code: str) -> str:
    marks = "`" * (_longest_backticks(code) + 1)
    padding = " " if "`" in code else ""
    return f"{marks}{padding}{' '.join(code.split())}{padding}{marks}" if code.strip() else ""


def _longest_backticks(code: str) -> int:
    return max(map(len, re.findall(r"`+", code)), default=0)


def _closes(line: re.Match[str], opening: re.Match[str]) -> bool:
    """Whether `line` closes the fence. One that is indented well past the opening is an example inside it."""
    depth = len(line["prefix"].expandtabs(4)) - len(opening["prefix"].expandtabs(4))
    return depth < 4 and line["marks"].startswith(opening["marks"]) and not line["info"].strip()

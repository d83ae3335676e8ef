"""Raised and lowered text, and MathML, on one line: `2^32`, `log_2 n`, `1/4`."""

import re

from bs4 import Tag

from redisnav.text.markdown.html_tree import attribute, one_line

_LAYOUTS = {
    "msup": "{}^{}",
    "mover": "{}^{}",
    "msub": "{}_{}",
    "munder": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munderover": "{}_{}^{}",
    "mfrac": "{}/{}",
    "mroot": "{}^(1/{})",
}
_SEPARATORS = {"mtable": "; ", "mtr": ", "}
_NOT_A_POWER = re.compile(r"st|nd|rd|th|er|re|e|TM|SM|[®™©℠°*†‡\\]+")


def script(text: str, before: str, after: str, *, is_raised: bool) -> str:
    """Write a power or an index as `2^32` or `log_2`, given the text around it. A badge goes in parentheses."""
    words = text.strip()
    if not words or (is_raised and _NOT_A_POWER.fullmatch(words)):
        return text
    touches = bool(before[-1:].strip())
    if not touches or "](" in words or re.search(r"[^\W\d]{4}", words):
        return f" ({words})" if touches else words
    return f"{'^' if is_raised else '_'}{grouped(words)}{' ' if after[:1].isalnum() else ''}"


def grouped(text: str) -> str:
    """Put `text` in parentheses, unless it is a single number or name."""
    return text if re.fullmatch(r"[-−+]?[\w.]+|.|\([^()]*\)", text) else f"({text})"


def formula(math: Tag) -> str:
    """Return the TeX that the author wrote if the page has it, or else the MathML as one line."""
    return one_line(math.find("annotation", encoding=re.compile("tex"))) or attribute(math, "alttext") or _linear(math)


def _linear(element: Tag) -> str:
    children = element.find_all(recursive=False)
    parts = [_linear(child) for child in children if not child.name.startswith(("annotation", "mphantom"))]
    if (layout := _LAYOUTS.get(element.name)) and layout.count("{}") == len(parts):
        return layout.format(*map(grouped, parts))
    if element.name == "msqrt":
        return f"sqrt({''.join(parts)})"
    if not children:
        return one_line(element).replace("\u2062", " ").replace("\u2061", " ")  # invisible "times" and "of"
    # A number beside a power or a fraction must not run into it.
    spaced = (f" {part} " if child.name in _LAYOUTS else part for child, part in zip(children, parts, strict=False))
    return " ".join(_SEPARATORS.get(element.name, "").join(spaced).split())

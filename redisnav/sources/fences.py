"""Code blocks without the options and comments that only a site's theme understands."""

import re
from itertools import groupby

from redisnav.markdown.code import fenced_lines

_OPENING = re.compile(r"(?P<indent>[ \t]*+)(?P<marks>`{3,}+|~{3,}+)(?P<info>.+)")
_LANGUAGE = re.compile(r"[ \t]*+(?:\{[ \t]*+\.)?([\w+#-]++)(?!=)")
_TITLE = re.compile(r"\btitle=([\"'])(.{1,200}?)\1")
_THEME_COMMENT = re.compile(r"\s*+(?://|#|/\*|\{/\*|<!--|--) ?highlight-(?:start|end|next-line)\W*+")


def plain_fences(markdown: str) -> str:
    """Each fence keeps its language. Its title, often a file's name, moves above it, where search sees it."""
    lines: list[str] = []
    for fenced, run in groupby(fenced_lines(markdown), key=lambda pair: pair[1]):
        marks = ""
        for line, _ in run:
            if marks and line.strip().startswith(marks) and not line.strip().strip(marks[0]):
                marks = ""
            elif fenced and not marks and (opening := _OPENING.match(f"{line} ")):
                marks, line = opening["marks"], _plain_opening(opening)
            if not (fenced and _THEME_COMMENT.fullmatch(line)):
                lines.append(line)
    return "\n".join(lines)


def _plain_opening(opening: re.Match[str]) -> str:
    language, title = _LANGUAGE.match(opening["info"]), _TITLE.search(opening["info"])
    caption = f"\n{opening['indent']}**{title[2].strip()}**\n\n" if title else ""
    return f"{caption}{opening['indent']}{opening['marks']}{language[1] if language else ''}"

"""Code blocks without the options and comments that only a site's theme understands."""

import re

from redisnav.text.markdown.code import line_roles

_OPENING = re.compile(r"(?P<indent>[ \t]*+)(?P<marks>`{3,}+|~{3,}+)(?P<info>.+)")
_LANGUAGE = re.compile(r"[ \t]*+(?:\{[ \t]*+\.)?([\w+#-]++)(?!=)")
_TITLE = re.compile(r"\btitle=([\"'])(.{1,200}?)\1")
_THEME_COMMENT = re.compile(r"\s*+(?://|#|/\*|\{/\*|<!--|--) ?highlight-(?:start|end|next-line)\W*+")


def plain_fences(markdown: str) -> str:
    """Reduce each fence's options to its language.

    Its title, often a file's name, moves above it, where search sees it.
    """
    lines: list[str] = []
    for line, role in line_roles(markdown):
        if role == "opening" and (opening := _OPENING.match(line)):
            lines.append(_plain_opening(opening))
        elif role != "code" or not _THEME_COMMENT.fullmatch(line):
            lines.append(line)
    return "\n".join(lines)


def _plain_opening(opening: re.Match[str]) -> str:
    language, title = _LANGUAGE.match(opening["info"]), _TITLE.search(opening["info"])
    caption = f"\n{opening['indent']}**{title[2].strip()}**\n\n" if title else ""
    return f"{caption}{opening['indent']}{opening['marks']}{language[1] if language else ''}"

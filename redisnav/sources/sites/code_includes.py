"""Includes as FastAPI's documentation writes them: `{* app.py ln[1:9] *}` for code, `{! file !}` for text."""

import posixpath
import re
import textwrap

from redisnav.formats.includes import Includes
from redisnav.formats.line_ranges import numbered_lines
from redisnav.text.markdown.code import fence, line_roles

_CODE = re.compile(r"(?P<indent>[ \t]*+)\{\* ++(?P<file>\S++)(?P<options>[^*]*+)\*\}\s*")
_TEXT = re.compile(r"(?P<indent>[ \t]*+)\{![>+]? *+(?P<file>[^\s!\[]++)(?P<options>[^!]*+)!\}\s*")
_RANGES = re.compile(r"(?:\bln\[|\[ln:)([\d:, -]++)\]")


def expand(text: str, includes: Includes, folders: tuple[str, ...]) -> str:
    """Replace each include by its file, which is looked for in `folders` and then beside the including file."""

    def read(found: re.Match[str]) -> str:
        ranges = _RANGES.search(found["options"])
        files = [posixpath.join(folder, found["file"]) for folder in (*folders, includes.folder)]
        lines = ranges[1].replace(":", "-") if ranges else ""
        return includes.read(files, lambda body: expand(numbered_lines(body, lines), includes, folders))

    def replace(line: str, role: str) -> str:
        if role == "prose" and (found := _CODE.fullmatch(line)):
            suffix = posixpath.splitext(found["file"])[1][1:]
            code = read(found)
            return code and textwrap.indent(fence(code, "python" if suffix == "py" else suffix), found["indent"])
        found = _TEXT.fullmatch(line)
        return textwrap.indent(read(found), found["indent"]) if found else line

    return "\n".join(replace(*line) for line in line_roles(text)) if re.search(r"\{[*!]", text) else text

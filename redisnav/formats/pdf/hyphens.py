"""Joining a PDF's lines, where a hyphen at the end of one may belong to the word or only to the line."""

import re
from itertools import pairwise

_BROKEN = re.compile(r"([\w-]*[^\W\d])-$")
_FLAG = re.compile(r" --?[^\W\d]")
_SHORTEST_WORD = 4


class LineJoiner:
    """Decides by how the document spells its words elsewhere."""

    def __init__(self, lines: list[str]) -> None:
        self._words: set[str] = set()
        mended = set()
        for above, line in pairwise(["", *map(str.lower, lines)]):
            words = re.findall(r"\w+(?:-\w+)*", line)
            broken = _BROKEN.search(above[-60:])
            if broken and words:
                mended.add(broken[1] + words.pop(0))
            self._words.update(words)
        self._breaks_words = not mended.isdisjoint(self._words)

    def joined(self, text: str, line: str) -> str:
        """Append a line to a paragraph."""
        broken, rest = _BROKEN.search(text[-60:]), re.match(r"\w+", line)
        if rest and text.endswith((" -", " --")) and _FLAG.search(text[-120:]):
            return text + line  # one more flag of a command
        if not broken or not rest:
            return f"{text} {line}".strip()
        return (text if self._is_compound(broken[1].lower(), rest[0]) else text[:-1]) + line

    def _is_compound(self, start: str, end: str) -> bool:
        if "-" in start or not end.islower() or f"{start}-{end}" in self._words:
            return True
        return not self._breaks_words and len(end) >= _SHORTEST_WORD and end in self._words

"""The message in a pasted traceback or log."""

import re

MAX_MESSAGE_CHARACTERS = 600

_PYTHON_FRAME = re.compile(r'(?m)^([ \t]*)File ".*", line \d+.*\n?(?:\1[ \t]+\S.*\n?)*')
_NOISE = re.compile(
    r"\s*(?:at \S.*[:(].*|at <.*|\d+: \S*::.*|\S+\.go:\d+.*|from \S+:\d+:in .*|#\d+ .*|\.\.\. \d+ more|[\W_]*"
    r"|Traceback \(most recent call last\):|During handling of the above .*|The above exception was .*)"
)
_TIME = re.compile(r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d[\d:.,]*(?:Z|[+-]\d\d:?\d\d)?")
_TROUBLE = re.compile(r"(?i)error|exception|fatal|panic|fail|denied|refused|cannot|invalid|caused by|\?$")
_WARNING = re.compile(r"(?i)warn")
_ROUTINE = re.compile(r"(?i)\b(?:info|debug|trace)\b")


def message_of(text: str) -> str:
    """Return the lines that say what went wrong, without frames, times and repeats. Other text is left as it is."""
    if "\n" not in text.strip():
        return text
    lines = (_TIME.sub("", line).strip() for line in _PYTHON_FRAME.sub("", "\n".join(text.splitlines())).split("\n"))
    distinct = list({re.sub(r"\d+", "", line): line for line in lines if not _NOISE.fullmatch(line)}.values())
    kept, room = set[int](), MAX_MESSAGE_CHARACTERS
    # The last error is usually the one that matters, and a person writes above or below what they paste.
    for place in sorted(range(len(distinct)), key=lambda place: (-_weight(distinct, place), -place)):
        if room > 0 and (_weight(distinct, place) >= 0 or not kept):
            kept.add(place)
            room -= len(distinct[place])
    return "\n".join(distinct[place][:MAX_MESSAGE_CHARACTERS] for place in sorted(kept)) or text


def _weight(lines: list[str], place: int) -> int:
    line = lines[place]
    if _TROUBLE.search(line) or _WARNING.search(line):
        return 3 if _TROUBLE.search(line) else 2
    return -1 if _ROUTINE.search(line) and len(lines) > 3 else int(place in (0, len(lines) - 1))

"""A pasted traceback or log: its message, its frames, and the line of code that wrote the message."""

import re
from typing import NamedTuple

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
_ERROR = re.compile(r"(?m)\w*(?:Error|Exception|Warning)\b(?: \[\w+\])?:|^(?:error|fatal|panic):|^\w+(?:\.\w+)+: ")
_KIND = re.compile(r"(?m)^(?:[\w.]+(?: \[\w+\])?: ){1,2}")
_LIBRARY_FRAME = re.compile(
    r"(?:[a-z]+-packages|[Ll]ib(?:/python[\d.]+)?(?!/(?:python[\d.]+/)?[a-z]+-packages))/(?P<python>[^\"\n]{1,200})\", "
    r"line (?P<python_line>\d{1,7})(?:, in (?P<python_function>\w+))?"
    r"|at (?:async |new )?(?:(?P<node_function>[\w$.#]{1,100}) \()?[^\n(]{0,500}node_modules/(?P<node>[^\s:]{1,200})"
    r":(?P<node_line>\d{1,7})"
)
_LITERAL = re.compile(r"""(["'`])((?:\\.|(?!\1)[^\\\n]){8,1000}+)\1""")
_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%(?:\(\w+\))?[a-z]|\\n")
_MIN_FRAGMENT = 8
_MAX_FRAMES = 3


class Frame(NamedTuple):
    """A frame of a traceback that is in a library."""

    file: str
    """As under site-packages or node_modules."""
    line: int
    function: str

    @property
    def module(self) -> str:
        parts = self.file.split("/")
        return "/".join(parts[:2]) if self.file.startswith("@") else parts[0].removesuffix(".py")


def is_error(text: str) -> bool:
    return bool(_ERROR.search(text))


def without_kind(message: str) -> str:
    """Without the exception's class before it, which the code that wrote the message seldom spells out."""
    return _KIND.sub("", message) or message


def frames_of(text: str) -> list[Frame]:
    """The innermost few, innermost first. Python prints that one last, and Node first."""
    python, node = [], []
    for found in _LIBRARY_FRAME.finditer(text.replace("\\", "/")):
        if found["python"]:
            python.append(Frame(found["python"], int(found["python_line"]), found["python_function"] or ""))
        else:
            function = (found["node_function"] or "").rpartition(".")[2]
            node.append(Frame(found["node"], int(found["node_line"]), function))
    return [*reversed(python), *node][:_MAX_FRAMES]


class Template(NamedTuple):
    """How far the string literals in some code spell a message."""

    share: float
    """Of the message's characters."""
    longest: str
    """The longest run of text that both have."""


def template_in(code: str, message: str) -> Template:
    """What a literal leaves to a placeholder, such as `{name}` or `%s`, may be anything in the message."""
    said = without_kind(message)
    literals = (re.sub(r"\\([\"'`])", r"\1", text) for _, text in _LITERAL.findall(code))
    fragments = {part.strip() for literal in literals for part in _PLACEHOLDER.split(literal)}
    shared = [part for part in fragments if len(part) >= _MIN_FRAGMENT and " " in part and part in said]
    if not shared:
        return Template(0, "")
    return Template(min(1, sum(map(len, shared)) / len(said)), max(sorted(shared), key=len))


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

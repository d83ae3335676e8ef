"""What a note of deprecation says: since when, and what to use."""

import re

from redisnav.reference.objects import Deprecation

_SINCE = re.compile(
    r"(?i)(?:^|\b(?:since|as of|deprecated in)\s+)(?:version\s+|\w+ (?=v?\d))?v?(\d+(?:\.\w+)+|(?<=v)\d+)"
)
_ADVICE = r"(?i:\b(?:us(?:e|ing)|prefer|(?:replaced|superseded) (?:by|with)|in favou?r of|(?:renamed|moved) to)):?"
_FILLER = r"(?:\s+(?:the|new|method|function|class|property|attribute))*\s+"
_NAME = r"(?P<name>[A-Za-z_$@][\w$@/-]*(?:[.#][\w$]+)*)"
_MARKED = re.compile(rf"{_ADVICE}{_FILLER}(?:\{{@link\w*\s+|\[?(?::[\w:]+:)?[`'\"]+)[~.]*{_NAME}")
# A plain word is a name only if it looks like one, or stands before "instead".
_PLAIN = re.compile(rf"{_ADVICE}{_FILLER}(?=\w+(?:[._(]\w|\(\)|[a-z][A-Z])|[\w.]+ instead\b){_NAME}")


def deprecation(message: str, since: str = "") -> Deprecation:
    message = " ".join(message.split())
    if not since and (version := _SINCE.search(message)):
        since = version[1]
    advice = _MARKED.search(message) or _PLAIN.search(message)
    return Deprecation(since, message, advice["name"].replace("#", ".") if advice else "")

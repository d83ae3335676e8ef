"""Headings that name one thing: a subcommand, an option, a setting, a variable or a function."""

import re

from redisnav.text.words import STOPWORDS

_MAX_CHARACTERS = 80
_SPANS = re.compile(r"(?:\[?`[^`]+`(?:\]\([^)]*\))?(?:, | / | and )?)+")
_CALL = re.compile(r"(?:(?:class|def|function|async) )*([\w.$]+)\(.*\)(?: *(?:->|:) .*)?")
_OPTION = re.compile(r"(-{1,2}\w[\w.-]*)(?:[ =].*)?")
_IDENTIFIER = re.compile(r"[<$@.]?\w+(?:[-./:]+\w+)*>?")
_MARK_OF_CODE = re.compile(r"^[<$@.a-z]|[a-z][A-Z]|_|[A-Za-z]\.[A-Za-z]|^[A-Z][A-Z0-9]+$")
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9-]*(?: [a-z][a-z0-9-]*){1,3}")


def names_in(source: str, title: str) -> list[str]:
    """The names that a heading defines, given its Markdown and its plain text. Most headings define none."""
    if len(title) > _MAX_CHARACTERS * 3:
        return []
    if spans := _SPANS.fullmatch(re.sub(r"\s*\{[^{}]*\}$", "", source.strip())):
        names = [_bare(code.strip()) for code in re.findall(r"`([^`]+)`", spans[0])]
    elif title.startswith("-"):
        names = [option[1] for part in title.split(", ") if (option := _OPTION.fullmatch(part))]
    else:
        names = [_bare(title)] if _looks_like_code(title) else []
    return [name for name in names if 0 < len(name) <= _MAX_CHARACTERS]


def _bare(code: str) -> str:
    """Strip a function's parameters or an option's value."""
    match = _CALL.fullmatch(code) or _OPTION.fullmatch(code)
    return match[1] if match else code


def _looks_like_code(title: str) -> bool:
    if _SUBCOMMAND.fullmatch(title):
        return STOPWORDS.isdisjoint(title.split())
    return bool(_CALL.fullmatch(title) or (_IDENTIFIER.fullmatch(title) and _MARK_OF_CODE.search(title)))

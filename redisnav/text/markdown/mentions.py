"""The names of code that a piece of prose mentions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_EXAMPLE_OR_ADDRESS = re.compile(r"(?s)```.*|(?<=\])\([^)]*\)|(?<=\])\[[^\]]*\]|https?://\S+")
_NAME = r"[A-Za-z_$][\w$]*(?:(?:\(\))?[.#][A-Za-z_$][\w$]*)*"
_CODE_OR_WORD = re.compile(rf"`+([^`]+)`+|({_NAME})([(=]| (?:argument|parameter|kwarg)\b)?")
_LOOKS_LIKE_CODE = re.compile(r"_|\w\w\.\w\w|.[A-Z]")
_NO_NAMES = frozenset({"a", "an", "the", "this", "that", "keyword", "positional", "new", "optional", "first", "second"})


class NameInText(NamedTuple):
    name: str
    owner: str
    """What stands before it, as `Client` does in `httpx.Client.send`."""


def mentions(text: str) -> Iterator[NameInText]:
    """The names in code spans, and the words outside them that are spelt or used as only code is."""
    for code, word, sign in _CODE_OR_WORD.findall(prose(text)):
        is_name = looks_like_code(word) or (sign and word.lower() not in _NO_NAMES)
        for name in [word] if is_name else re.findall(_NAME, code):
            *owners, own_name = re.split(r"(?:\(\))?[.#]", name.removesuffix(".__init__"))
            yield NameInText(own_name, owners[-1] if owners else "")


def looks_like_code(word: str) -> bool:
    return bool(_LOOKS_LIKE_CODE.search(word))


def prose(text: str) -> str:
    """Without the examples at its end, and without addresses."""
    return _EXAMPLE_OR_ADDRESS.sub("", text)

"""The names in a question that are written as code, such as `max_retries`, `bodyLimit` and `jwt.decode`."""

import re
from typing import NamedTuple

from redisnav.text.words import terms

MAX_NAMES = 4
_WORD = re.compile(r"(?<![\w/.\\-])(-{0,2}[$@]?[^\W\d][\w$]*(?:(?:[.-]|::)[\w$]+)*)(?![\w/\\])")
_MARK_OF_CODE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|\w\w(?:\.|::)\w\w|^--\w")


class Name(NamedTuple):
    written: str
    """Such as `Client.max_retries`."""
    own: str
    """Its last part, `max_retries`, which is all that most passages write."""
    term: str
    """The search term of that part."""

    @property
    def endings(self) -> list[str]:
        """The name as written, then without each of its leading parts."""
        parts = self.written.split(".")
        return [".".join(parts[start:]) for start in range(len(parts))]

    @property
    def is_distinctive(self) -> bool:
        """Whether its last part is code even alone, as `max_retries` is and `run` is not."""
        return self.own == self.written or bool(_MARK_OF_CODE.search(self.own))

    def part_terms(self, language: str) -> list[str]:
        return terms(self.written.replace(".", " "), language)


def exact_names(text: str, language: str) -> list[Name]:
    found: dict[str, Name] = {}
    for word in _WORD.finditer(text):
        is_quoted = text[word.start() - 1 : word.start()] == "`" or text.startswith("()", word.end())
        if is_quoted or _MARK_OF_CODE.search(word[0]):
            own = re.split(r"\.|::", word[0])[-1]
            if own_terms := terms(own, language):
                found[word[0]] = Name(word[0], own, own_terms[-1])
    return list(found.values())[:MAX_NAMES]

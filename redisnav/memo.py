"""Remembering what was worked out for a word. Text repeats its words, so most work on text is a lookup."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_MAX_WORDS = 1 << 17
_MAX_CHARACTERS = 80


class WordMemo(dict[str, T]):
    """`memo[word]` is `compute(word)`.

    Unlike `lru_cache` it keeps no long word, so its memory is bounded without a test in the caller's loop.
    """

    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute

    def __missing__(self, word: str) -> T:
        value = self._compute(word)
        if len(word) < _MAX_CHARACTERS:
            if len(self) >= _MAX_WORDS:
                self.clear()
            self[word] = value
        return value

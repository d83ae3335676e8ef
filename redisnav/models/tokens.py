"""Counting the tokens of a reply, with GPT-2's tokenizer. Newer tokenizers usually need fewer."""

import logging
import re
from functools import cache
from typing import TYPE_CHECKING

from redisnav.errors import ModelUnavailable
from redisnav.memo import WordMemo

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_MAX_CHARACTERS_PER_TOKEN = 4
_BEFORE_SIGN = re.compile(r"(?<=[0-9A-Za-z])(?=[!-/:-@[-`{-~])")


def count_tokens(text: str) -> int:
    """Never less than a quarter of the characters, so that a budget also bounds a reply's length."""
    # No GPT-2 token spans a space, so words can be counted one by one, and most come from the cache.
    first, *rest = text.split(" ")
    tokens = _count_word(first) + sum(map(_word_tokens.__getitem__, rest))
    return max(tokens, -(-len(text) // _MAX_CHARACTERS_PER_TOKEN))


def fits(text: str, tokens: int) -> bool:
    """A token is at least a byte, so a short text needs no tokenizer."""
    return len(text.encode()) <= tokens or count_tokens(text) <= tokens


def _count_word(word: str) -> int:
    """Nor does a token span a letter and the sign after it. The parts of URLs and JSON repeat more than the whole."""
    return sum(map(_part_tokens.__getitem__, _BEFORE_SIGN.split(word)))


def _encode(text: str) -> int:
    tokenizer = _tokenizer()
    return len(tokenizer.encode(text, add_special_tokens=False)) if tokenizer else len(text.encode())


_part_tokens = WordMemo(_encode)
_word_tokens = WordMemo(lambda word: _count_word(f" {word}"))


@cache
def _tokenizer() -> "Tokenizer | None":
    from redisnav.models.hub import load_tokenizer

    try:
        return load_tokenizer("openai-community/gpt2")
    except ModelUnavailable as error:
        logging.getLogger(__name__).warning("Each byte counts as a token, so replies are shorter. %s", error)
        return None

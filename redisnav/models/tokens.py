"""Counting the tokens of a reply, with GPT-2's tokenizer. Newer tokenizers usually need fewer."""

import logging
import math
import re
from functools import cache
from typing import TYPE_CHECKING

from redisnav.errors import ModelUnavailable
from redisnav.memo import WordMemo

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_MAX_CHARACTERS_PER_TOKEN = 4
_VOCABULARY, _COMMONEST = 50_257, 150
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


def load_token_counter() -> None:
    """Load now what the first count would."""
    _tokenizer()


def ordinariness(word: str) -> float:
    """How common a word is in everyday English: 0 if it is rare or no word, and near 1 for the commonest.

    GPT-2 numbers its tokens in the order of their frequency.
    """
    return _ordinariness[word.lower()]


def _ordinariness_of(word: str) -> float:
    tokenizer = _tokenizer()
    tokens = tokenizer.encode(f" {word}", add_special_tokens=False).ids if tokenizer else []
    if len(tokens) != 1:
        return 0
    return max(0, math.log(_VOCABULARY / tokens[0]) / math.log(_VOCABULARY / _COMMONEST))


def _count_word(word: str) -> int:
    """Nor does a token span a letter and the sign after it. The parts of URLs and JSON repeat more than the whole."""
    return sum(map(_part_tokens.__getitem__, _BEFORE_SIGN.split(word)))


def _encode(text: str) -> int:
    tokenizer = _tokenizer()
    return len(tokenizer.encode(text, add_special_tokens=False)) if tokenizer else len(text.encode())


_ordinariness = WordMemo(_ordinariness_of)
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

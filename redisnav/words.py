"""Text as search terms. Stored text and questions both pass through here, so they always agree.

RediSearch's own tokeniser lower-cases ASCII only and joins words across line ends. It is given
finished terms instead, which also means that no user text can become query syntax.
"""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

from redisnav.errors import InvalidInput

_MAX_TERM = 80
_COMPOUND = re.compile(r"[^\W_]+(?:[-_./:]{1,2}[^\W_]+)*")
_WORD = re.compile(r"[^\W_]+")
_CONTRACTION = re.compile(r"(?<=\w)(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b")
# Scripts that are written without spaces are searched one character at a time.
_UNSPACED = re.compile(r"([\u3040-\u30ff\u3400-\u9fff])")

STOPWORDS = frozenset(
    _WORD.findall(
        """a about am an and any are as at be been being but by ca can could did do does doing for from had has have
        he her here him his how i if in into is it its itself just me my of on or our ours she should so some such than
        that the their them then there these they this those to us very was we were what when where whether which while
        who whom whose why will with wo would you your yours
        а бы в во вы да для до же за и из или к как ли мне мы на но о об от по при с со то у что это я"""
    )
)
_stemmers = threading.local()  # a stemmer must not be shared between threads


def terms(text: str, language: str) -> list[str]:
    """Stems without stopwords. An identifier such as `maxmemory-policy` also gives one joined term."""
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return [term for word in words for term in (_cached if len(word) < _MAX_TERM else _terms_of)(word, language)]


def _terms_of(word: str, language: str) -> tuple[str, ...]:
    stem = _stemmer(language).stemWord
    found: list[str] = []
    for compound in _COMPOUND.findall(_UNSPACED.sub(r" \1 ", _CONTRACTION.sub("", word))):
        parts = (compound,) if compound.isalnum() else _WORD.findall(compound)
        found += (stem(part[:_MAX_TERM]) for part in parts if part not in STOPWORDS)
        if len(parts) > 1:
            found.append("_".join(parts)[:_MAX_TERM])
    return tuple(filter(None, found))


_cached = lru_cache(maxsize=1 << 15)(_terms_of)


def check_language(language: str) -> None:
    if language not in Stemmer.algorithms():
        raise InvalidInput(f"No stemmer for the language {language!r}. Choose from: {', '.join(Stemmer.algorithms())}.")


def _stemmer(language: str) -> Stemmer.Stemmer:
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, Stemmer.Stemmer(language))
    return getattr(_stemmers, language)

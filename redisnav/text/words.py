"""Text as search terms. Stored text and questions both pass through here, so they always agree.

RediSearch's own tokeniser lower-cases ASCII only and joins words across line ends. It is given
finished terms instead, which also means that no user text can become query syntax.

A term with an underscore is exact: an identifier (`maxmemory_policy`), a keyword (`with_`) or signs in hex (`c_2b2b`).
"""

import re
import threading
import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import chain, filterfalse

import Stemmer

from redisnav.errors import InvalidInput
from redisnav.memo import WordMemo

_MAX_TERM = 80
_COMPOUND = re.compile(r"[^\W_]+(?:[-_./:]{1,2}[^\W_]+)*")
_WORD = re.compile(r"[^\W_]+")
_CONTRACTION = re.compile(r"(?<=\w)(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b")
# Scripts that are written without spaces are searched one character at a time.
_UNSPACED = re.compile(r"([\u3040-\u30ff\u3400-\u9fff])")
_HANGUL = re.compile(r"[\uac00-\ud7a3]+")
_SIGNED_NAME = re.compile(r"\W*?(?:([a-z]{1,12})(\+\+|#)|(\.)([a-z]{2,12}))\W*")  # C++, C#, .NET
_CAMEL_CASE = re.compile(r"\b(?=[A-Za-z0-9]{0,40}[a-z][A-Z])[A-Za-z0-9]{4,80}\b")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_IDENTIFIER = re.compile(r"\w+(?:[-'’]\w+)*")
_OPERATOR = r"[-+*/%^~!?.:=<>&|@#$]{1,3}"
# A common word or an operator counts only where it is plainly meant as code. Each pattern starts with a fixed
# character, which `re` finds many times faster than a word's boundary.
_QUOTED = re.compile(rf"[`\"›] ?([A-Za-z][a-z]{{1,6}}|{_OPERATOR}) ?(?=$|[`\"›])")
_SHORT_SPAN = re.compile(r"`(\w[^`\n]{3,40})`")  # such as `a ?. b`
_CAPITALS = re.compile(r"[A-Z](?<!\w.)[A-Z]{1,6}\b")
_SYNTAX = re.compile(" (?:statement|keyword|clause|loop|block|operator|expression)")
_LAST_WORD = re.compile(r"\b[A-Za-z][a-z]{1,6}$")
_LONE_OPERATOR = re.compile(rf"(?<![^\s(])(?=\S\S){_OPERATOR}(?![^\s),])")

STOPWORDS = frozenset(
    _WORD.findall(
        """a about am an and any are as at be been being but by ca can could did do does doing for from had has have
        he her here him his how i if in into is it its itself just me my of on or our ours she should so some such than
        that the their them then there these they this those to us very was we were what when where whether which while
        who whom whose why will with wo would you your yours
        а бы в во вы да для до же за и из или к как ли мне мы на но о об от по при с со то у что это я"""
    )
)
_KEYWORDS = STOPWORDS - {"an", "the", "its", "my", "our", "your", "their", "these", "those", "that", "which", "what"}
_stemmers = threading.local()  # a stemmer must not be shared between threads


def terms(text: str, language: str) -> list[str]:
    """Return the text's stems, without stopwords.

    An identifier such as `maxmemory-policy` also gives one joined term.
    """
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return list(chain.from_iterable(map(_memo(_terms_of, language).__getitem__, words)))


def prose_terms(text: str, language: str) -> list[str]:
    """Also the words inside camelCase names, and the keywords and operators that are meant as code."""
    return [*terms(text, language), *camel_case_parts(text, language), *code_terms(text)]


def source_terms(code: str, language: str) -> list[str]:
    """The terms of source code: each identifier, then its parts. In `self.max_delay` there are two identifiers."""
    return list(chain.from_iterable(map(_memo(_terms_of_identifier, language).__getitem__, _IDENTIFIER.findall(code))))


def code_terms(text: str) -> list[str]:
    """The keywords and operators that `terms` drops, where the text means them as code: `with`, WHERE, `?.`."""
    named = (_LAST_WORD.search(text, max(0, kind.start() - 7), kind.start()) for kind in _SYNTAX.finditer(text))
    between = (sign for span in _SHORT_SPAN.findall(text) for sign in _LONE_OPERATOR.findall(span))
    quoted = [*_QUOTED.findall(f"`{text}"), *between]
    words = map(str.lower, [*quoted, *_CAPITALS.findall(text), *(word[0] for word in named if word)])
    return [f"{word}_" if word.isalpha() else _signs(word) for word in words if not word.isalpha() or word in _KEYWORDS]


def lone_operators(text: str) -> list[str]:
    """The operators that stand between a question's words, as in "what does ?? do"."""
    return [_signs(match[0]) for match in _LONE_OPERATOR.finditer(text)]


def camel_case_parts(text: str, language: str) -> list[str]:
    """The words inside camelCase names, so that "max retry delay" finds maxRetryDelayMs."""
    return list(
        chain.from_iterable(map(_memo(_parts_of, language).__getitem__, filterfalse(str.islower, text.split())))
    )


@cache
def _memo(compute: Callable[[str, str], tuple[str, ...]], language: str) -> WordMemo[tuple[str, ...]]:
    return WordMemo(lambda word: compute(word, language))


def _terms_of_identifier(name: str, language: str) -> tuple[str, ...]:
    parts = _parts_of(name.replace("_", " "), language)
    return (*_terms_of(unicodedata.normalize("NFKC", name).casefold(), language), *parts)


def _parts_of(word: str, language: str) -> tuple[str, ...]:
    return tuple(term for name in _CAMEL_CASE.findall(word) for term in terms(" ".join(_HUMP.findall(name)), language))


def _terms_of(word: str, language: str) -> tuple[str, ...]:
    stem = _stemmer(language).stemWord
    if word.isascii() and word.isalnum():  # as most are, and none of the patterns applies
        term = "" if word in STOPWORDS else stem(word[:_MAX_TERM])
        return (term,) if term else ()
    found: list[str] = []
    spaced = _CONTRACTION.sub("", word)
    if not word.isascii():
        spaced = _HANGUL.sub(_syllable_pairs, _UNSPACED.sub(r" \1 ", spaced))
    for compound in _COMPOUND.findall(spaced):
        parts = (compound,) if compound.isalnum() else _WORD.findall(compound)
        found += (stem(part[:_MAX_TERM]) for part in parts if part not in STOPWORDS)
        if len(parts) > 1:
            found += _inner_identifiers(compound)
            found.append("_".join(parts)[:_MAX_TERM])
    if not word.isalnum() and len(word) < _MAX_TERM and (name := _SIGNED_NAME.fullmatch(word)):
        found.append(f"{name[1] or name[4]}_{(name[2] or name[3]).encode().hex()}")
    return tuple(filter(None, found))


def _inner_identifiers(compound: str) -> list[str]:
    """The joined terms of a dotted name's own parts: `session.max_age` is also found as `max_age`."""
    segments = [_WORD.findall(segment) for segment in re.split(r"[./:]+", compound)]
    return ["_".join(parts)[:_MAX_TERM] for parts in segments if len(parts) > 1 and len(segments) > 1]


def _signs(operator: str) -> str:
    return f"op_{operator.encode().hex()}"


def _syllable_pairs(word: re.Match[str]) -> str:
    """Split a Korean word into its first syllable and each pair of syllables.

    Korean joins particles to the end of a word, so whole words would seldom match.
    """
    return f" {word[0][0]} {' '.join(word[0][start : start + 2] for start in range(len(word[0]) - 1))} "


def check_language(language: str) -> None:
    if language not in Stemmer.algorithms():
        raise InvalidInput(f"No stemmer for the language {language!r}. Choose from: {', '.join(Stemmer.algorithms())}.")


def _stemmer(language: str) -> Stemmer.Stemmer:
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, Stemmer.Stemmer(language, 0))  # no cache of its own: words have a memo
    return getattr(_stemmers, language)

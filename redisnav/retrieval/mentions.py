"""Command names in a question, and whether the question is about one of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from redisnav import ids
from redisnav.retrieval.question import Question, Rarity
from redisnav.store.reads import Match
from redisnav.words import terms

_WORD = re.compile(r"[A-Za-z0-9_.:/{}$@-]+|[^\W\x00-\x7f]+")
_MAX_WORDS = 120
_MAX_NAME_WORDS = 3
_FEW_PAGES = 0.002  # a word on a smaller share of the pages is probably in another language
# Words that ask about a command without saying anything of the task.
_ASKING = (
    "command function method operation endpoint class syntax signature argument parameter option flag usage use "
    "example explain describe mean work return reply complexity documentation docs tell show please exactly "
    "команда делает синтаксис аргумент пример работает зачем нужен такое"
)


@dataclass(frozen=True)
class Phrase:
    text: str
    words: range
    looks_like_code: bool


@dataclass(frozen=True)
class Mention:
    command: Match
    phrase: Phrase


def phrases(text: str) -> dict[str, Phrase]:
    """Each run of a few words, by the command name that it would be."""
    words = list(_WORD.finditer(text))[:_MAX_WORDS]
    found: dict[str, Phrase] = {}
    for start, first in enumerate(words):
        for end in range(start + 1, min(start + _MAX_NAME_WORDS, len(words)) + 1):
            typed = text[first.start() : words[end - 1].end()].strip(".:-")
            if not typed or re.search(r"[,;?!()\"]", typed):
                break
            is_quoted = text[: first.start()].endswith("`")
            is_code = is_quoted or (typed.isupper() and not text.isupper()) or bool(re.search(r"\w[._/]\w", typed))
            if is_code or ids.command_name(typed) not in found:
                found[ids.command_name(typed)] = Phrase(typed, range(start, end), is_code)
    return found


def mentions(found: dict[str, Phrase], commands: Iterable[Match]) -> list[Mention]:
    """Where names overlap, the longer one is meant: CLIENT KILL, not CLIENT."""
    every = [Mention(c, found[name]) for c in commands for name in c.fields["names"].split(",") if name in found]
    return [one for one in every if not any(_is_inside(one.phrase.words, other.phrase.words) for other in every)]


def subject(question: Question, found: Sequence[Mention], rarity: Rarity, language: str) -> list[Mention]:
    """The command that the question is about and nothing else: "What does COPY do?", not "how do I copy a key?"."""
    asking = set(terms(_ASKING, language))
    # The longest name first, and "GET" before "command" in "the GET command".
    for mention in sorted(
        found, key=lambda m: (asking.issuperset(terms(m.phrase.text, language)), -len(m.phrase.text))
    ):
        rest = set(question.terms) - asking - set(terms(mention.phrase.text, language))
        known = [term for term in rest if rarity.pages_with[term] > _FEW_PAGES * rarity.pages]
        names_another = any(other.phrase.looks_like_code and other.phrase != mention.phrase for other in found)
        if not rest or (not names_another and _is_foreign(len(known), len(rest), mention.phrase)):
            return [namesake for namesake in found if namesake.phrase == mention.phrase]
    return []


def _is_foreign(known: int, words: int, name: Phrase) -> bool:
    """When the documentation lacks the other words, the name is all there is to go by."""
    return known * 2 <= words if name.looks_like_code else not known and words <= 4


def _is_inside(inner: range, outer: range) -> bool:
    return len(inner) < len(outer) and outer.start <= inner.start and inner.stop <= outer.stop

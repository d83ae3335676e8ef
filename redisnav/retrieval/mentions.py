"""The names of commands and headings in a question, and whether the question is about one of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from redisnav import ids
from redisnav.retrieval.question import Question, all_terms
from redisnav.retrieval.rarity import Rarity
from redisnav.store.query import tag
from redisnav.store.views import CommandFacts, Defining
from redisnav.text.words import terms

_WORD = re.compile(r"[A-Za-z0-9_.:/{}$@-]+|[^\W\x00-\x7f]+")
_ORDINARY_WORD = re.compile(r"[A-Z]?[a-z]+")
_MAX_WORDS = 120
_MAX_NAME_WORDS = 4
_MAX_FOREIGN_WORDS = 4
_FEW_PASSAGES = 0.0002  # a word in a smaller share of the passages is probably in another language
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
    named: CommandFacts | Defining
    phrase: Phrase
    is_plain_lookup: bool = field(default=False, compare=False)
    """The question has this name, which is no ordinary word, and otherwise only words that ask."""

    @property
    def name(self) -> str:
        spellings = [self.named.name] if isinstance(self.named, CommandFacts) else self.named.defines
        return next((name for name in spellings if self.phrase.text in name), next(iter(spellings)))

    @property
    def is_exact(self) -> bool:
        """The letter case is the same too."""
        return self.phrase.text in self.name

    @property
    def opening(self) -> str:
        """The id of the chunk that starts to describe it."""
        return self.named.opening if isinstance(self.named, CommandFacts) else self.named.id


@cache
def asking_terms(language: str) -> frozenset[str]:
    return frozenset(terms(_ASKING, language))


def phrases(text: str) -> dict[str, Phrase]:
    """Each run of a few words, by the command name that it would be."""
    words = list(_WORD.finditer(text))[:_MAX_WORDS]
    found: dict[str, Phrase] = {}
    for start, first in enumerate(words):
        for end in range(start + 1, min(start + _MAX_NAME_WORDS, len(words)) + 1):
            typed = text[first.start() : words[end - 1].end()].strip(".:-")
            if not typed or re.search(r"[,;?!()\"]", typed):
                break
            is_quoted = text[: first.start()].endswith(("`", "<")) or first[0].startswith(("--", "$"))
            is_code = is_quoted or (typed.isupper() and not text.isupper()) or bool(re.search(r"\w[._/]\w", typed))
            if is_code or ids.command_name(typed) not in found:
                found[ids.command_name(typed)] = Phrase(typed, range(start, end), is_code)
    return found


def mentions(found: dict[str, Phrase], commands: Sequence[CommandFacts], headings: Sequence[Defining]) -> list[Mention]:
    """Where names overlap, the longer one is meant: CLIENT KILL, not CLIENT. A command hides a heading of its name."""
    by_tag = {tag(name): phrase for name, phrase in found.items()}
    declared = {(ids.source_of(command.page_id), name) for command in commands for name in command.names}
    every = [Mention(command, by_tag[name]) for command in commands for name in command.names if name in by_tag]
    every += (
        Mention(heading, by_tag[name])
        for heading in headings
        for name in heading.names
        if name in by_tag and (ids.source_of(heading.page_id), name) not in declared
    )
    return [one for one in every if not any(_is_inside(one.phrase.words, other.phrase.words) for other in every)]


def subject(question: Question, found: Sequence[Mention], rarity: Rarity) -> list[Mention]:
    """The command that the question is about and nothing else: "What does COPY do?", not "how do I copy a key?"."""
    language = question.language
    asking = asking_terms(language)
    # The longest name first, and "GET" before "command" in "the GET command".
    for mention in sorted(
        found, key=lambda m: (asking.issuperset(terms(m.phrase.text, language)), -len(m.phrase.text))
    ):
        rest = set(question.terms) - asking - set(all_terms(mention.phrase.text, language))
        known = [term for term in rest if rarity.passages_with[term] > _FEW_PASSAGES * rarity.passages]
        names_another = any(other.phrase.looks_like_code and other.phrase != mention.phrase for other in found)
        if not rest or (not names_another and _is_foreign(len(known), len(rest), mention.phrase)):
            is_plain = not rest and not _ORDINARY_WORD.fullmatch(mention.phrase.text)
            namesakes = [replace(one, is_plain_lookup=is_plain) for one in found if one.phrase == mention.phrase]
            exact = {one.named.page_id for one in namesakes if one.is_exact}
            return [one for one in namesakes if one.is_exact or one.named.page_id not in exact]
    return []


def worth_following(question: Question, found: Sequence[Mention], rarity: Rarity) -> list[Mention]:
    """Some object is named like almost any word, so one plain word counts only if the question is about it."""
    subjects = subject(question, found, rarity)
    return [one for one in found if one.phrase.looks_like_code or len(one.phrase.words) > 1 or one in subjects]


def may_be_subject(question: Question) -> bool:
    """Whether the question says so little that it could be about one plain word."""
    return len(set(question.terms) - asking_terms(question.language)) <= _MAX_FOREIGN_WORDS + 1


def _is_foreign(known: int, words: int, name: Phrase) -> bool:
    """When the documentation lacks the other words, the name is all there is to go by."""
    return known * 2 <= words if name.looks_like_code else not known and words <= _MAX_FOREIGN_WORDS


def _is_inside(inner: range, outer: range) -> bool:
    return len(inner) < len(outer) and outer.start <= inner.start and inner.stop <= outer.stop

"""Whether an agent can stop searching, and whether the reply is on the subject at all. It judges the reply as packed.

Each is a logistic model of the signals here, fitted by benchmarks/fit_passages.py.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from redisnav import ids
from redisnav.models.tokens import ordinariness
from redisnav.records import NOT_VERSIONED
from redisnav.retrieval.mentions import asking_terms
from redisnav.retrieval.page_signals import similarities
from redisnav.retrieval.question import Question
from redisnav.retrieval.quoting import Quote
from redisnav.retrieval.rarity import Rarity, covered
from redisnav.text.words import terms

_USUAL_NEARNESS = 0.4  # taken where there is no vector, or one of another model
_USUAL_CHANCE = 0.6  # taken where no ranking gives chances
_USUAL_HINT_COVERAGE = 0.8
_ODD = 0.75  # rarer in English than about the ten thousandth word
_FEW_PASSAGES = 500
_LEAST_COVERAGE, _LEAST_HINT_COVERAGE = 0.5, 0.05  # among so few, either must be met


@dataclass(frozen=True)
class Case:
    """A reply, beside the question that it should answer."""

    question: Question
    rarity: Rarity
    quotes: Sequence[Quote]
    """Best first."""
    hints: Mapping[Question, float] = field(default_factory=dict)
    """Each with how far it is trusted."""
    chances: Mapping[str, float] | None = None
    facts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By a quote's id, those of the command that is shown with it."""
    within_named: Rarity | None = None
    """Counted in the sources that the question names, if it names any."""
    is_lookup: bool = False
    """The question asks for one thing by a name written as code, and the reply quotes it."""
    is_message: bool = False
    """The question is a pasted message, whose values and names are its user's own."""

    @cached_property
    def trusted(self) -> list[Quote]:
        """Without the pages that may be about another version."""
        return [quote for quote in self.quotes if NOT_VERSIONED not in quote.chunk.tags]

    @cached_property
    def passages(self) -> list[set[str]]:
        return [quote.terms().union(self._fact_terms(quote)) for quote in self.trusted]

    @cached_property
    def quoted(self) -> set[str]:
        return set[str]().union(*self.passages)

    @cached_property
    def shares(self) -> dict[str, float]:
        return self.shares_of(self.question)

    @cached_property
    def lacking(self) -> list[str]:
        """The question's terms that no quote has, rarest first."""
        shown = self.quoted.union(*(quote.terms() for quote in self.quotes if quote not in self.trusted))
        return sorted((term for term in self.shares if term not in shown), key=lambda term: -self.shares[term])

    @cached_property
    def unknown(self) -> list[str]:
        """The question's terms that no searched passage has."""
        return [term for term in self.lacking if not self.rarity.passages_with[term]]

    @cached_property
    def unknown_to_named(self) -> list[str]:
        """The question's terms that no quote has, nor any passage of the sources that it names."""
        counts = self.within_named.passages_with if self.within_named else {}
        return [term for term in self.lacking if counts.get(term) == 0]

    @cached_property
    def oddness(self) -> dict[str, float]:
        """For each term, from 0 for everyday English to 1 for a name or jargon, which no other word can stand for."""
        found = dict.fromkeys(self.question.terms, 1.0)
        for word in re.findall(r"[A-Za-z]+", self.question.text):
            for term in terms(word, self.question.language):
                found[term] = 1 - max(ordinariness(word), ordinariness(term))
        return found

    @property
    def has_few_passages(self) -> bool:
        """Then even everyday words are absent, and some passage is far ahead whatever is asked."""
        return self.rarity.passages < _FEW_PASSAGES

    @property
    def asks_for_title(self) -> bool:
        """The question is the title of the best quote's page, and otherwise only words that ask."""
        return bool(self.shares) and self.shares.keys() == set(self.quotes[0].chunk.title_words.split())

    def _fact_terms(self, quote: Quote) -> list[str]:
        facts = self.facts.get(quote.chunk.id, {})
        return terms(" ".join([*facts, *facts.values()]), self.question.language)

    def shares_of(self, search: Question) -> dict[str, float]:
        """Without the words that only ask, such as "explain"."""
        asking = asking_terms(search.language)
        return self.rarity.shares([term for term in search.subject_terms if term not in asking] or search.terms)


def nearness(case: Case) -> float:
    """The similarity of the best quote that has a vector."""
    vector = next((quote.chunk.vector for quote in case.trusted if quote.chunk.vector), None)
    if not vector or case.question.vectors is None or not case.question.has_default_model:
        return _USUAL_NEARNESS
    return float(similarities([vector], case.question.vectors[:1])[0, 0])


def passage_coverage(case: Case) -> float:
    """How much of the question's rarity one passage holds. If the question names a source, a passage of that."""
    named, quotes = case.question.sources.certain, zip(case.trusted, case.passages, strict=True)
    eligible = (passage for quote, passage in quotes if not named or ids.source_of(quote.chunk.page_id) in named)
    return max((covered(case.shares, passage) for passage in eligible), default=0)


def lacking_subject(case: Case) -> float:
    """How rare and odd a word is that the two best quotes lack. Such a word is usually what is asked about."""
    lacking = [] if case.is_message else case.shares.keys() - set[str]().union(*case.passages[:2])
    rarest = max((case.rarity.weight(term) * case.oddness[term] for term in lacking), default=0)
    return rarest / math.log(2 * case.rarity.passages + 2)


def lacking_name(case: Case) -> float:
    """The question has a name, written as code, that the reply lacks."""
    return not case.is_message and any(name.term not in case.quoted for name in case.question.names)


def hint_coverage(case: Case) -> float:
    """How fully one passage holds each hint. A guess at a feature that does not exist is held by none."""
    gains = []
    for hint, trust in case.hints.items():
        shares = case.shares_of(hint)
        gain = max(covered(shares, passage) for passage in case.passages) - _USUAL_HINT_COVERAGE
        gains.append(min(gain, gain * trust))
    return fmean(gains or [0])


def hinted_names(case: Case) -> float:
    """From -1 if the reply has none of the exact names in the hints, to 1 if it has all."""
    found = [trust if name.term in case.quoted else -1 for hint, trust in case.hints.items() for name in hint.names]
    return fmean(found or [0])


def quoted_chance(case: Case) -> float:
    """The ranking's own chance that the answer is among the quotes. It is low when many passages do about as well."""
    chances = case.chances
    return sum(chances.get(quote.chunk.id, 0) for quote in case.trusted) if chances else _USUAL_CHANCE


def one_source(case: Case) -> float:
    """The share of the quotes that are from the best one's source. Stray matches come from all over."""
    sources = [ids.source_of(quote.chunk.page_id) for quote in case.trusted]
    return sources.count(sources[0]) / len(sources)


def question_length(case: Case) -> float:
    """A long question has many words that no answer needs."""
    return math.log(len(case.shares) or 1)


def constant(case: Case) -> float:
    return 1


Weights = dict[Callable[[Case], float], float]
COMPLETE: Weights = {
    nearness: 1.57,
    passage_coverage: 1.56,
    lacking_subject: -0.69,
    lacking_name: -0.62,
    hint_coverage: 6.72,
    hinted_names: 1.15,
    quoted_chance: 2.61,
    one_source: 2.36,
    question_length: 0.72,
    constant: -6.92,
}
ON_TOPIC: Weights = {
    nearness: 3.73,
    passage_coverage: 3.57,
    lacking_subject: -1.35,
    lacking_name: -1.86,
    hint_coverage: 6.96,
    hinted_names: 1.73,
    question_length: 2.40,
    constant: -6.35,
}


class Verdict(NamedTuple):
    is_sufficient: bool
    is_off_topic: bool = False


def judge(case: Case) -> Verdict:
    if not case.trusted:
        return Verdict(is_sufficient=False)
    if (case.is_lookup or case.asks_for_title) and case.quotes[0] is case.trusted[0]:
        return Verdict(is_sufficient=True)
    values = {signal: signal(case) for signal in COMPLETE}
    has_every_word = any(passage.issuperset(case.shares) for passage in case.passages)
    is_near_enough = case.has_few_passages and values[nearness] >= _USUAL_NEARNESS
    if (
        not (has_every_word or is_near_enough)
        and sum(weight * values[signal] for signal, weight in ON_TOPIC.items()) < 0
    ):
        return Verdict(is_sufficient=False, is_off_topic=True)
    is_complete = sum(weight * values[signal] for signal, weight in COMPLETE.items()) >= 0
    has_words = values[passage_coverage] >= _LEAST_COVERAGE or values[hint_coverage] > _LEAST_HINT_COVERAGE
    is_only_ahead = case.has_few_passages and not has_words and not case.is_message
    return Verdict(is_complete and not is_only_ahead and not asks_for_something_absent(case))


def asks_for_something_absent(case: Case) -> bool:
    """However near the quotes are, they do not answer for a thing that nothing mentions."""
    absent = [] if case.is_message else [*case.unknown, *case.unknown_to_named]
    return any(case.oddness[term] >= _ODD for term in absent)

"""Whether an agent can stop searching. It judges the reply as packed.

The weights are those of logistic models, fitted by benchmarks/fit_verdict.py.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from redisnav.records import NOT_VERSIONED
from redisnav.retrieval.mentions import asking_terms
from redisnav.retrieval.page_signals import similarities
from redisnav.retrieval.question import ASKING_AGAIN, Question
from redisnav.retrieval.quoting import Quote
from redisnav.retrieval.rarity import Rarity, covered

_USUAL_NEARNESS = 0.45  # taken for quotes that have no vector


@dataclass(frozen=True)
class Case:
    """A reply, beside the question that it should answer."""

    question: Question
    hints: Sequence[Question]
    rarity: Rarity
    quotes: Sequence[Quote]
    """Best first."""
    within_named: Rarity | None = None
    """Counted in the sources that the question names, if it names any."""
    is_lookup: bool = False
    """The question asks for one thing by a name written as code, and the reply quotes it."""
    has_raiser: bool = False
    """The reply has the code that wrote the pasted message."""

    @cached_property
    def trusted(self) -> list[Quote]:
        """Without the pages that may be about another version."""
        return [quote for quote in self.quotes if NOT_VERSIONED not in quote.chunk.tags]

    @cached_property
    def passages(self) -> list[set[str]]:
        return [quote.terms() for quote in self.trusted]

    @cached_property
    def quoted(self) -> set[str]:
        return set[str]().union(*self.passages)

    @cached_property
    def shares(self) -> dict[str, float]:
        return self.shares_of(self.question)

    @cached_property
    def lacking(self) -> list[str]:
        """The question's terms that no quote has, rarest first."""
        return sorted((term for term in self.shares if term not in self.quoted), key=lambda term: -self.shares[term])

    @cached_property
    def unknown(self) -> list[str]:
        """The question's terms that no searched passage has."""
        return [term for term in self.lacking if not self.rarity.passages_with[term]]

    @cached_property
    def unknown_to_named(self) -> list[str]:
        """The question's terms that no quote has, nor any passage of the sources that it names."""
        return [term for term in self.lacking if self.within_named and not self.within_named.passages_with.get(term, 1)]

    def shares_of(self, search: Question) -> dict[str, float]:
        """Without the words that only ask, such as "explain"."""
        asking = asking_terms(search.language)
        return self.rarity.shares([term for term in search.subject_terms if term not in asking] or search.terms)

    def best_coverage(self, shares: Mapping[str, float]) -> float:
        return max(covered(shares, passage) for passage in self.passages)


def nearness(case: Case) -> float:
    """The similarity of the nearest quoted passage."""
    vectors = [quote.chunk.vector for quote in case.trusted if quote.chunk.vector]
    return float(similarities(vectors, case.question.vectors)[:, 0].max()) if vectors else _USUAL_NEARNESS


def passage_coverage(case: Case) -> float:
    """How much of the question's rarity one passage holds."""
    return case.best_coverage(case.shares)


def rarest_lacking(case: Case) -> float:
    """How rare the rarest word is that no quote has, from 0 to 1. It is usually what the question is about."""
    return case.rarity.weight(case.lacking[0]) / math.log(2 * case.rarity.passages + 2) if case.lacking else 0


def further_questions(case: Case) -> float:
    """A question that asks again ("…, and how do I…") needs two answers."""
    return bool(ASKING_AGAIN.search(case.question.text))


def question_length(case: Case) -> float:
    """A long question has many words that no answer needs."""
    return math.log(len(case.shares) or 1)


def constant(case: Case) -> float:
    return 1


Weights = Mapping[Callable[[Case], float], float]
WITH_MEANING: Weights = {
    nearness: 4.17,
    passage_coverage: 5.33,
    further_questions: -1.13,
    question_length: 0.84,
    constant: -5.54,
}
WORDS_ONLY: Weights = {passage_coverage: 6.32, further_questions: -0.86, question_length: 0.99, constant: -4.03}
_OFF_TOPIC_LOG_ODDS = -3
_OFF_TOPIC_NEARNESS = 0.33


class Verdict(NamedTuple):
    is_sufficient: bool
    is_off_topic: bool = False


def judge(case: Case) -> Verdict:
    if not case.trusted:
        return Verdict(is_sufficient=False)
    if case.is_lookup:
        return Verdict(is_sufficient=True)
    has_meaning = case.question.has_default_model and case.question.vectors is not None
    log_odds = sum(weight * signal(case) for signal, weight in (WITH_MEANING if has_meaning else WORDS_ONLY).items())
    is_far = has_meaning and nearness(case) < _OFF_TOPIC_NEARNESS
    return Verdict(log_odds >= 0, log_odds < (0 if is_far else _OFF_TOPIC_LOG_ODDS))

"""Whether an agent can stop searching, and if not, why and what to try. It judges the reply as packed."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from redisnav.retrieval.evidence import FoundChunks
from redisnav.retrieval.mentions import ASKING
from redisnav.retrieval.page_signals import similarities
from redisnav.retrieval.question import ASKING_AGAIN, Rarity, covered
from redisnav.retrieval.results import Hit, NextCall
from redisnav.store.rows import stored_terms
from redisnav.text.words import terms

OFF_TOPIC = "off_topic"
MAX_MISSING = 6
MAX_REPEATED_QUERY = 200
_OFF_TOPIC_LOG_ODDS = -3
_OFF_TOPIC_NEARNESS = 0.33  # on the default model's scale


@dataclass(frozen=True)
class Case:
    """A reply, beside the question that it should answer."""

    hits: Sequence[Hit]
    asked: FoundChunks
    rarity: Rarity
    language: str

    @cached_property
    def shares(self) -> dict[str, float]:
        """Without the words that only ask, such as "explain"."""
        wanted, asking = self.asked.question.terms, terms(ASKING, self.language)
        return self.rarity.shares([term for term in wanted if term not in asking] or wanted)

    @cached_property
    def passages(self) -> list[set[str]]:
        """The terms of each passage, as it is quoted."""
        return [
            {*stored_terms(f"{hit.title} › {one.heading or hit.heading} › {one.text}", self.language)}
            for hit in self.hits
            for one in hit.passages()
        ]

    @cached_property
    def quoted(self) -> set[str]:
        return set[str]().union(*self.passages)


def nearness(case: Case) -> float:
    """The similarity of the nearest quoted passage."""
    shown = {one.id for hit in case.hits for one in hit.passages()}
    vectors = [chunk.vector for chunk in case.asked.chunks if chunk.id in shown or chunk.page_id in shown]
    return float(similarities(vectors, case.asked.question.vectors)[:, 0].max(initial=0))


def passage_coverage(case: Case) -> float:
    """How much of the question's rarity one passage holds."""
    return max(covered(case.shares, passage) for passage in case.passages)


def further_questions(case: Case) -> float:
    """A question that asks again ("…, and how do I…") needs two answers."""
    return bool(ASKING_AGAIN.search(case.asked.question.text))


def question_length(case: Case) -> float:
    """A long question has many words that no answer needs."""
    return math.log(len(case.shares) or 1)


def constant(case: Case) -> float:
    return 1


Weights = Mapping[Callable[[Case], float], float]
# Logistic models, fitted by benchmarks/fit_passages.py. Each embedding model has a scale of its own, so the
# similarity is used only with the default one.
WITH_MEANING: Weights = {
    nearness: 4.17,
    passage_coverage: 5.33,
    further_questions: -1.13,
    question_length: 0.84,
    constant: -5.54,
}
WORDS_ONLY: Weights = {passage_coverage: 6.32, further_questions: -0.86, question_length: 0.99, constant: -4.03}


class Verdict(NamedTuple):
    sufficient: bool
    missing: list[str]
    """The question's rarest words that the reply lacks, as they were typed."""
    notices: dict[str, str]


def judge(case: Case, *, has_default_model: bool, is_lookup: bool = False) -> Verdict:
    """`is_lookup` says that the question asks for one thing by a name written as code, and that the reply quotes it."""
    weights = WITH_MEANING if has_default_model and case.asked.similar else WORDS_ONLY
    log_odds = sum(weight * signal(case) for signal, weight in weights.items()) if case.hits else -math.inf
    if case.hits and (is_lookup or log_odds >= 0):
        return Verdict(True, [], {})
    lacking = sorted((term for term in case.shares if term not in case.quoted), key=lambda term: -case.shares[term])
    missing = case.asked.question.words_of(lacking[:MAX_MISSING], case.language)[:MAX_MISSING]
    is_far = weights is WITH_MEANING and 0 < nearness(case) < _OFF_TOPIC_NEARNESS  # 0: its vector is still to come
    is_off_topic = case.hits and (is_far or log_odds < _OFF_TOPIC_LOG_ODDS)
    return Verdict(
        False, missing, {OFF_TOPIC: "These results are probably about something else."} if is_off_topic else {}
    )


def next_call(
    query: str, hits: Sequence[Hit], missing: Sequence[str], source: str | None, *, can_widen: bool
) -> NextCall:
    """Search without the narrowing filters, or for the missing words, or else read the best section whole."""
    short = query if len(query) <= MAX_REPEATED_QUERY else query[:MAX_REPEATED_QUERY].rsplit(maxsplit=1)[0]
    scope: dict[str, Any] = {} if source is None else {"source": source}
    if can_widen or (scope and not hits):
        return NextCall(tool="search", arguments={"query": short, **(scope if can_widen else {})})
    if not hits:
        return NextCall(tool="find_pages", arguments={"query": "the topic, in other words"})
    if missing:
        return NextCall(tool="search_chunks", arguments={"query": " ".join(missing)[:MAX_REPEATED_QUERY], **scope})
    return NextCall(tool="read", arguments={"id": hits[0].id.rpartition("~")[0] or hits[0].id})

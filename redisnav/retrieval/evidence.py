"""What Redis knows that bears on a question. `gather` fills it, and the later steps only read it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from redisnav.records import CODE, REFERENCE
from redisnav.retrieval.mentions import Mention
from redisnav.retrieval.question import Question
from redisnav.retrieval.rarity import Rarity
from redisnav.store.records import Stored
from redisnav.store.rows import Standing
from redisnav.store.views import Chunk, ChunkMatch, CommandFacts, Linking, PageMatch

OF_OBJECTS = (CODE, REFERENCE)
"""The kinds of page that list a package's objects. Unlike a guide, such a page is ranked by its chunks alone."""

S = TypeVar("S", bound=Stored)
Votes = dict[str, dict[str, float]]
"""For each linked page, most voted first, the vote of each page that links there."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A page that may answer the question."""

    page: PageMatch
    """Its score is BM25."""
    standing: Standing
    is_only_linked: bool

    @property
    def page_id(self) -> str:
        return self.page.page_id


@dataclass(frozen=True, eq=False)
class Matches:
    """The chunks that the question found, best first."""

    similar: list[ChunkMatch]
    """By KNN."""
    matching: list[ChunkMatch]
    """By BM25."""
    depth: int
    """How many of each were asked for."""


@dataclass(frozen=True)
class Evidence:
    question: Question
    hints: Sequence[Question]
    """The searches in `also`."""
    rarity: Rarity
    within_named: Rarity | None
    """Counted in the sources that the question names, if it names any."""
    matches: Matches
    chunks: list[Chunk]
    """Those that may be quoted: the best of each search, and those that define a name in one."""
    definitions: dict[str, list[str]]
    """For each exact name, as written, the chunks that define it."""
    deprecated: list[CommandFacts]
    """The deprecated objects among those that a search names exactly."""
    mentions: list[Mention]
    holders: dict[str, list[str]]
    """For each identifier in the question, the pages that have it whole."""
    votes: Votes
    candidates: list[Candidate]

    @property
    def searches(self) -> list[Question]:
        return [self.question, *self.hints]

    def defining(self, names: Iterable[str]) -> set[str]:
        return {chunk_id for name in names for chunk_id in self.definitions.get(name, ())}

    @cached_property
    def shares(self) -> dict[str, float]:
        return self.rarity.shares(self.question.terms)

    @cached_property
    def pages(self) -> dict[str, PageMatch]:
        return {one.page_id: one.page for one in self.candidates}

    @cached_property
    def commands(self) -> dict[str, tuple[CommandFacts, bool]]:
        """By page: a command that the question names, and whether it is written as code. Such a one comes first."""
        ordered = sorted(self.mentions, key=lambda one: one.phrase.looks_like_code)
        named = ((one.named, one.phrase.looks_like_code) for one in ordered)
        return {command.page_id: (command, as_code) for command, as_code in named if isinstance(command, CommandFacts)}


def best_of_each_page(records: Iterable[S]) -> dict[str, S]:
    """In the order of the ranking."""
    best: dict[str, S] = {}
    for record in records:
        best.setdefault(record.page_id, record)
    return best


def count_votes(similar: Sequence[Linking], matching: Sequence[Linking]) -> Votes:
    """A record's say falls with its rank and with its distance from the best, and is shared among its links."""
    nearness = [math.exp(10 * (match.score - similar[0].score)) for match in similar]
    strength = [(match.score / (matching[0].score or 1)) ** 3 for match in matching]
    votes: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for ranking, weights in ((similar, nearness), (matching, strength)):
        cast: dict[tuple[str, str], float] = {}
        for rank, (match, weight) in enumerate(zip(ranking, weights, strict=True)):
            for target in match.links:
                cast.setdefault(
                    (target, match.page_id), weight * math.sqrt(10 / (rank + 10)) / len(match.links) ** 0.25
                )
        for (target, voter), vote in cast.items():
            votes[target][voter] = votes[target].get(voter, 0) + vote
    return dict(sorted(votes.items(), key=lambda item: -sum(item[1].values())))

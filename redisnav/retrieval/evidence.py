"""What Redis knows that bears on a question, gathered in two round trips."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from redisnav import ids
from redisnav.retrieval.commands import FACTS
from redisnav.retrieval.mentions import Mention, mentions, phrases
from redisnav.retrieval.question import Question, Rarity
from redisnav.retrieval.reader import Reader
from redisnav.store.entities import CHUNKS, COMMANDS, PAGES
from redisnav.store.query import Filter, any_term
from redisnav.store.reads import Fields, Match
from redisnav.store.rows import Standing

CHUNKS_READ = 60
PAGES_READ = 20
FOUND_PAGES = 40
LINKED_PAGES = 25
_MAX_COMMANDS = 50
_PAGE_FIELDS = ("policy", "digest", "commands", "links")


@dataclass(frozen=True)
class Candidate:
    """A page that may answer the question."""

    page_id: str
    fields: Fields
    bm25: float
    vector: bytes | None
    standing: Standing
    is_only_linked: bool

    @property
    def is_command(self) -> bool:
        return self.fields["commands"] != "[]"

    @cached_property
    def links(self) -> list[str]:
        return list(json.loads(self.fields["links"]))


@dataclass(frozen=True)
class Evidence:
    question: Question
    rarity: Rarity
    mentions: list[Mention]
    holders: dict[str, list[str]]
    """For each identifier in the question, the pages that have it whole."""
    similar_chunks: list[Match]
    matching_chunks: list[Match]
    candidates: list[Candidate]

    @cached_property
    def votes(self) -> dict[str, dict[str, float]]:
        return _votes(self.similar_chunks, self.matching_chunks)

    @cached_property
    def named(self) -> dict[str, Mention]:
        """By page. Of two mentions, the one that looks like code counts."""
        return {one.command.page_id: one for one in sorted(self.mentions, key=lambda one: one.phrase.looks_like_code)}

    def only(self, is_open: Callable[[str, str], bool]) -> "Evidence":
        """Without the pages that are not open, and without whatever only they led to."""
        closed = {page.page_id for page in self.candidates if not is_open(page.page_id, page.fields["policy"])}
        similar, matching = (
            [
                chunk
                for chunk in chunks
                if chunk.page_id not in closed and is_open(chunk.page_id, chunk.fields["policy"])
            ]
            for chunks in (self.similar_chunks, self.matching_chunks)
        )
        if not closed and (similar, matching) == (self.similar_chunks, self.matching_chunks):
            return self
        linked = _votes(similar, matching)
        kept = [p for p in self.candidates if p.page_id not in closed and (p.page_id in linked or not p.is_only_linked)]
        mentioned = [one for one in self.mentions if any(one.command.page_id == page.page_id for page in kept)]
        return replace(self, candidates=kept, similar_chunks=similar, matching_chunks=matching, mentions=mentioned)


def gather(reader: Reader, question: Question, where: Filter, pages_wanted: int) -> Evidence:
    words, names = any_term(question.terms), phrases(question.text)
    with reader.reads() as reads:
        named = reads.matching(
            COMMANDS, Filter.any_of("names", names) & where, _MAX_COMMANDS, ("names", "name", "opening", *FACTS)
        )
        similar = reads.nearest(CHUNKS, question.vector, where, CHUNKS_READ, ("links", "policy"))
        matching = reads.matching(CHUNKS, words & where, CHUNKS_READ, ("links", "policy", "text_words"))
        similar_pages = reads.nearest(PAGES, question.vector, where, max(PAGES_READ, pages_wanted))
        matching_pages = reads.matching(PAGES, words & where, max(PAGES_READ, pages_wanted))
        holding = {term: reads.matching(PAGES, any_term([term]) & where, PAGES_READ) for term in question.identifiers}
        all_pages = reads.count(PAGES, Filter())
        pages_with = {term: reads.count(PAGES, any_term([term])) for term in question.terms}
        pending = reads.pending_pages()
    reader.notice_pending(pending.value)
    mentioned = mentions(names, named.value)
    best = _best_pages(similar.value, matching.value, similar_pages.value, matching_pages.value)
    holders = {term: [page.page_id for page in pages.value] for term, pages in holding.items()}
    exact = [*(one.command.page_id for one in mentioned), *(page for pages in holders.values() for page in pages[:5])]
    found = dict.fromkeys([*exact, *best[: max(FOUND_PAGES, pages_wanted)]])
    linked = [page_id for page_id in _votes(similar.value, matching.value) if page_id not in found][:LINKED_PAGES]
    return Evidence(
        question,
        Rarity(all_pages.value, {term: count.value for term, count in pages_with.items()}),
        mentioned,
        holders,
        similar.value,
        matching.value,
        _describe(reader, words.optional() & where, [*found, *linked], set(linked).difference(best)),
    )


def best_of_each_page(chunks: Iterable[Match]) -> dict[str, Match]:
    """In the order of the ranking."""
    best: dict[str, Match] = {}
    for chunk in chunks:
        best.setdefault(chunk.page_id, chunk)
    return best


def _best_pages(*rankings: list[Match]) -> list[str]:
    """A rough order, by reciprocal rank, that only chooses the candidates."""
    scores: defaultdict[str, float] = defaultdict(float)
    for ranking in rankings:
        for rank, page_id in enumerate(best_of_each_page(ranking)):
            scores[page_id] += 1 / (rank + 10)
    return sorted(scores, key=lambda page_id: -scores[page_id])


def _votes(*rankings: list[Match]) -> dict[str, dict[str, float]]:
    """The pages that the chunks link to, most voted first, each with the vote of each page that links there."""
    votes: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for ranking in rankings:
        cast: set[tuple[str, str]] = set()
        for rank, chunk in enumerate(ranking):
            targets = json.loads(chunk.fields["links"])
            for target in targets:
                if (chunk.page_id, target) not in cast:
                    cast.add((chunk.page_id, target))
                    vote = 10 / (rank + 10) / len(targets) ** 0.25
                    votes[target][chunk.page_id] = votes[target].get(chunk.page_id, 0) + vote
    return dict(sorted(votes.items(), key=lambda item: -sum(item[1].values())))


def _describe(reader: Reader, where: Filter, page_ids: list[str], only_linked: set[str]) -> list[Candidate]:
    by_source: defaultdict[str, list[str]] = defaultdict(list)
    for page_id in page_ids:
        by_source[ids.source_of(page_id)].append(page_id)
    with reader.reads() as reads:
        fields = (*_PAGE_FIELDS, reader.catalog.vector_field)
        pages = reads.matching(PAGES, Filter.any_of("page_id", page_ids) & where, len(page_ids), fields)
        stored = [reads.fields(reader.keys.standing(source), members) for source, members in by_source.items()]
    standing = {page_id: Standing.parse(text) for found in stored for page_id, text in found.value.items()}
    return [
        Candidate(
            page_id, page.fields, page.score, page.vector, standing.get(page_id, Standing()), page_id in only_linked
        )
        for page in pages.value
        for page_id in [page.page_id]
    ]

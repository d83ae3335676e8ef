"""What Redis knows that bears on a question, gathered in two round trips."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby

from redisnav import ids
from redisnav.retrieval.commands import FACTS
from redisnav.retrieval.mentions import Mention, mentions, phrases
from redisnav.retrieval.question import Question, Rarity
from redisnav.retrieval.reader import Reader
from redisnav.store.entities import CHUNKS, COMMANDS, PAGES
from redisnav.store.query import Filter, any_term
from redisnav.store.reads import Fields, Later, Match, Reads
from redisnav.store.rows import Standing

CHUNKS_READ = 60
PAGES_READ = 20
FOUND_PAGES = 40
LINKED_PAGES = 25
_VOTING_PAGES = 8
_MAX_COMMANDS = 50
_COMMAND_FIELDS = ("names", "name", "opening", *FACTS)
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

    @property
    def links(self) -> tuple[str, ...]:
        return _parse_links(self.fields["links"])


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
    """Round one finds pages, and round two describes them.

    Chunks are searched in round one, all of them. In a large corpus that takes too long, so there
    they are searched in round two, within the pages that round one found.
    """
    pages_first = reader.catalog.pages > reader.settings.limits.scanned_pages
    words, names = any_term(question.terms), phrases(question.text)
    depth = max(pages_wanted, PAGES_READ * (3 if pages_first else 1))
    page_fields = ("links",) if pages_first else ()
    with reader.reads() as reads:
        named = reads.matching(COMMANDS, Filter.any_of("names", names) & where, _MAX_COMMANDS, _COMMAND_FIELDS)
        by_page = [
            reads.nearest(PAGES, question.vector, where, depth, page_fields),
            reads.matching(PAGES, words & where, depth, page_fields),
        ]
        by_chunk = [] if pages_first else _search_chunks(reads, question, where)
        holding = {term: reads.matching(PAGES, any_term([term]) & where, PAGES_READ) for term in question.identifiers}
        rarity = Rarity.ask(reads, question)
        pending = reads.pending_pages()
    reader.notice_pending(pending.value)

    mentioned = mentions(names, named.value)
    holders = {term: [page.page_id for page in pages.value] for term, pages in holding.items()}
    exact = [*(one.command.page_id for one in mentioned), *(page for pages in holders.values() for page in pages[:5])]
    best = _best_pages(*(ranking.value for ranking in (*by_chunk, *by_page)))
    found = dict.fromkeys([*exact, *best[: max(pages_wanted, FOUND_PAGES * (2 if pages_first else 1))]])
    voters = [ranking.value for ranking in by_chunk] or [ranking.value[:_VOTING_PAGES] for ranking in by_page]
    linked = [page_id for page_id in _votes(*voters) if page_id not in found][:LINKED_PAGES]

    with reader.reads() as reads:
        these = Filter.any_of("page_id", [*found, *linked]) & where
        similar, matching = by_chunk or _search_chunks(reads, question, these)
        fields = (*_PAGE_FIELDS, reader.catalog.vector_field)
        pages = reads.matching(PAGES, these & words.optional(), len(found) + len(linked), fields)
        stored = [
            reads.fields(reader.keys.standing(source), list(members))
            for source, members in groupby(sorted([*found, *linked], key=ids.source_of), ids.source_of)
        ]
    standing = {page_id: text for one in stored for page_id, text in one.value.items()}
    only_linked = set(linked).difference(best)
    candidates = [
        Candidate(
            page.id, page.fields, page.score, page.vector, Standing.parse(standing.get(page.id)), page.id in only_linked
        )
        for page in pages.value
    ]
    return Evidence(question, rarity(), mentioned, holders, similar.value, matching.value, candidates)


def _search_chunks(reads: Reads, question: Question, where: Filter) -> list[Later[list[Match]]]:
    return [
        reads.nearest(CHUNKS, question.vector, where, CHUNKS_READ, ("links", "policy")),
        reads.matching(CHUNKS, any_term(question.terms) & where, CHUNKS_READ, ("links", "policy", "text_words")),
    ]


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


def _votes(similar: list[Match], matching: list[Match]) -> dict[str, dict[str, float]]:
    """The pages that these records link to, most voted first, each with the vote of each page that links there.

    A record's say falls with its rank and with its distance from the best, and is shared among its links.
    """
    nearness = [math.exp(10 * (match.score - similar[0].score)) for match in similar]
    strength = [(match.score / (matching[0].score or 1)) ** 3 for match in matching]
    votes: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for ranking, weights in ((similar, nearness), (matching, strength)):
        cast: dict[tuple[str, str], float] = {}
        for rank, (match, weight) in enumerate(zip(ranking, weights, strict=True)):
            for target in (targets := _parse_links(match.fields["links"])):
                cast.setdefault((target, match.page_id), weight * math.sqrt(10 / (rank + 10)) / len(targets) ** 0.25)
        for (target, voter), vote in cast.items():
            votes[target][voter] = votes[target].get(voter, 0) + vote
    return dict(sorted(votes.items(), key=lambda item: -sum(item[1].values())))


@lru_cache(maxsize=2048)
def _parse_links(text: str) -> tuple[str, ...]:
    return tuple(json.loads(text))

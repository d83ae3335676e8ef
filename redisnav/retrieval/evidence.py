"""What Redis knows that bears on a question, gathered in two round trips."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain

from redisnav import ids
from redisnav.retrieval.commands import FACTS
from redisnav.retrieval.mentions import Mention, mentions, phrases
from redisnav.retrieval.question import Question, Rarity
from redisnav.retrieval.reader import Reader
from redisnav.store.entities import CHUNKS, COMMANDS, PAGES
from redisnav.store.query import Filter, any_term
from redisnav.store.reads import Fields, Match
from redisnav.store.rows import Inbound

CHUNKS_READ = 100
PAGES_READ = 20
LINKING_CHUNKS = 15
MAX_LINKED = 30
_PAGE_FIELDS = ("policy", "digest", "title_words", "summary_words", "place_words", "commands")


@dataclass
class Candidate:
    """A page that may answer the question."""

    page_id: str
    fields: Fields
    similarity: float = 0
    """Of the page's own vector."""
    bm25: float = 0
    """Of the whole page."""
    similar_chunks: list[Match] = field(default_factory=list)
    matching_chunks: list[Match] = field(default_factory=list)
    inbound: Inbound = field(default_factory=Inbound)
    mention: Mention | None = None
    is_only_linked: bool = False


@dataclass(frozen=True)
class Evidence:
    question: Question
    rarity: Rarity
    candidates: list[Candidate]
    similar_chunks: list[Match]
    matching_chunks: list[Match]
    mentions: list[Mention]

    def only(self, is_open: Callable[[str, str], bool]) -> "Evidence":
        """Without the other pages, and without whatever only they led to."""
        kept = {page.page_id for page in self.candidates if is_open(page.page_id, page.fields["policy"])}
        similar = [chunk for chunk in self.similar_chunks if chunk.page_id in kept]
        matching = [chunk for chunk in self.matching_chunks if chunk.page_id in kept]
        linked = links_from(similar, matching)
        return replace(
            self,
            candidates=[
                page
                for page in self.candidates
                if page.page_id in (linked if page.is_only_linked else kept) and page.page_id in kept
            ],
            similar_chunks=similar,
            matching_chunks=matching,
            mentions=[mention for mention in self.mentions if mention.command.page_id in kept],
        )


def gather(reader: Reader, question: Question, where: Filter, pages_wanted: int) -> Evidence:
    words, names = any_term(question.terms), phrases(question.text)
    with reader.reads() as reads:
        similar = reads.nearest(CHUNKS, question.vector, where, CHUNKS_READ, ("links",))
        matching = reads.matching(CHUNKS, words & where, CHUNKS_READ, ("links",))
        similar_pages = reads.nearest(PAGES, question.vector, where, max(PAGES_READ, pages_wanted))
        matching_pages = reads.matching(PAGES, words & where, max(PAGES_READ, pages_wanted))
        named = reads.matching(
            COMMANDS, Filter.any_of("names", names) & where, 50, ("names", "name", "opening", *FACTS)
        )
        all_pages = reads.count(PAGES, Filter())
        pages_with = {term: reads.count(PAGES, any_term([term])) for term in question.terms}
        pending = reads.pending_pages()
    reader.notice_pending(pending.value)
    mentioned = mentions(names, named.value)
    found = chain(
        (m.command for m in mentioned), similar.value, matching.value, similar_pages.value, matching_pages.value
    )
    direct = dict.fromkeys(match.page_id for match in found)
    linked = [page_id for page_id in links_from(similar.value, matching.value) if page_id not in direct]
    candidates = _describe(reader, question, where, [*direct, *linked[:MAX_LINKED]])
    by_similarity, by_words = _by_page(similar.value), _by_page(matching.value)
    by_name = {
        mention.command.page_id: mention for mention in sorted(mentioned, key=lambda m: m.phrase.looks_like_code)
    }
    for page in candidates:
        page.similar_chunks, page.matching_chunks = by_similarity[page.page_id], by_words[page.page_id]
        page.mention, page.is_only_linked = by_name.get(page.page_id), page.page_id not in direct
    rarity = Rarity(all_pages.value, {term: count.value for term, count in pages_with.items()})
    return Evidence(question, rarity, candidates, similar.value, matching.value, mentioned)


def links_from(*rankings: list[Match]) -> dict[str, dict[str, float]]:
    """The pages that the best chunks link to, most voted first, each with the vote of each page that links there."""
    votes: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for ranking in rankings:
        for rank, chunk in enumerate(ranking[:LINKING_CHUNKS]):
            targets = json.loads(chunk.fields["links"])
            for target in targets:
                vote = 1 / (rank + 5) / len(targets) ** 0.25
                votes[target][chunk.page_id] = max(vote, votes[target].get(chunk.page_id, 0))
    return dict(sorted(votes.items(), key=lambda item: -sum(item[1].values())))


def _describe(reader: Reader, question: Question, where: Filter, page_ids: list[str]) -> list[Candidate]:
    these = Filter.any_of("page_id", page_ids)
    by_source: defaultdict[str, list[str]] = defaultdict(list)
    for page_id in page_ids:
        by_source[ids.source_of(page_id)].append(page_id)
    with reader.reads() as reads:
        pages = reads.matching(PAGES, these & where, len(page_ids), _PAGE_FIELDS)
        similar = reads.nearest(PAGES, question.vector, these, len(page_ids))
        matching = reads.matching(PAGES, any_term(question.terms) & these, len(page_ids))
        inbound = [reads.fields(reader.keys.inbound(source), members) for source, members in by_source.items()]
    similarity = {match.page_id: match.score for match in similar.value}
    bm25 = {match.page_id: match.score for match in matching.value}
    linked = {page_id: text for found in inbound for page_id, text in found.value.items()}
    return [
        Candidate(
            page.page_id,
            page.fields,
            similarity.get(page.page_id, 0),
            bm25.get(page.page_id, 0),
            inbound=Inbound.parse(linked.get(page.page_id)),
        )
        for page in pages.value
    ]


def _by_page(chunks: Iterable[Match]) -> defaultdict[str, list[Match]]:
    grouped: defaultdict[str, list[Match]] = defaultdict(list)
    for chunk in chunks:
        grouped[chunk.page_id].append(chunk)
    return grouped

"""Choosing and quoting passages."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from redisnav.retrieval.evidence import Candidate
from redisnav.retrieval.question import Question
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.results import Hit
from redisnav.store.entities import CHUNKS
from redisnav.store.query import Filter, any_term
from redisnav.store.reads import Changed, Fields, Later, Match, Reads
from redisnav.store.rows import neighbours, parse_outline

CHUNK_FIELDS = ("policy", "digest", "title", "heading", "url", "text", "text_words", "title_words", "heading_words")
_LEXICAL_SHARE = 0.4


class Passage(NamedTuple):
    chunk: Match
    page: Fields
    """With the page's `outline`."""

    def terms(self) -> set[str]:
        fields = self.chunk.fields
        return set(f"{fields['title_words']} {fields['heading_words']} {fields['text_words']}".split())

    def hit(self) -> Hit:
        previous, following = neighbours(self.chunk.id, parse_outline(self.page["outline"]))
        place = {"id": self.chunk.id, "page_id": self.chunk.page_id, "previous": previous, "next": following}
        return Hit.model_validate({**self.chunk.fields, **place})


def fuse(similar: Sequence[Match], matching: Sequence[Match]) -> list[Match]:
    """One ranking from two, by a mix of their scores, each scaled from its worst to its best."""
    fused: dict[str, Match] = {}
    for ranking, share in ((similar, 1 - _LEXICAL_SHARE), (matching, _LEXICAL_SHARE)):
        worst = min(ranking[-1].score, 0.8 * ranking[0].score) if ranking else 0
        for match in ranking:
            scaled = (match.score - worst) / (ranking[0].score - worst or 1)
            earlier = fused[match.id].score if match.id in fused else 0
            fused[match.id] = match._replace(score=earlier + share * scaled)
    return sorted(fused.values(), key=lambda match: (-match.score, match.id))


def best_passages(
    reader: Reader, question: Question, pages: Sequence[Candidate], chosen: Mapping[str, str]
) -> list[Passage]:
    """One for each page, in one round trip: the chunk that `chosen` names, or else the nearest to the question."""
    with reader.reads() as reads:
        found = [
            (
                reads.fields(reader.keys.page(page.page_id), ("outline", "digest", "summary", "title", "url")),
                _queue_chunk(reads, reader, question, page, chosen.get(page.page_id)),
            )
            for page in pages
        ]
    passages = []
    for page, (stored, choices) in zip(pages, found, strict=True):
        chunk = next((match for choice in choices for match in choice.value), None)
        # The digest covers the policy, so an equal one means that the gate's verdict still holds.
        if not chunk or not page.fields["digest"] == stored.value.get("digest") == chunk.fields["digest"]:
            raise Changed
        passages.append(Passage(chunk, stored.value))
    return passages


def with_pages(reader: Reader, chunks: Sequence[Match]) -> list[Passage]:
    """Admitted chunks that were ranked without their text, now with it."""
    with reader.reads() as reads:
        found = [reads.record(reader.keys.chunk(chunk.id), CHUNK_FIELDS) for chunk in chunks]
        page_ids = {chunk.page_id for chunk in chunks}
        pages = {page_id: reads.fields(reader.keys.page(page_id), ("outline", "digest")) for page_id in page_ids}
    passages = []
    for chunk, full in zip(chunks, found, strict=True):
        page = pages[chunk.page_id].value
        if not full.value or not chunk.fields["digest"] == page.get("digest") == full.value[0].fields["digest"]:
            raise Changed
        passages.append(Passage(full.value[0]._replace(score=chunk.score), page))
    return passages


def _queue_chunk(
    reads: Reads, reader: Reader, question: Question, page: Candidate, chunk_id: str | None
) -> list[Later[list[Match]]]:
    if chunk_id:
        return [reads.record(reader.keys.chunk(chunk_id), CHUNK_FIELDS)]
    own = Filter.any_of("page_id", [page.page_id])
    return [
        reads.nearest(CHUNKS, question.vector, own, 1, CHUNK_FIELDS),
        reads.matching(CHUNKS, own & any_term(question.terms), 1, CHUNK_FIELDS),
        reads.matching(CHUNKS, own, 1, CHUNK_FIELDS),
    ]

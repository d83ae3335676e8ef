"""The gate's part in a search: no closed page reaches the reply, or has a say in its order or its verdict."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from redisnav.access.gate import Gate
from redisnav.retrieval.evidence import Evidence, count_votes
from redisnav.retrieval.ranking import rank
from redisnav.retrieval.rarity import Rarity
from redisnav.retrieval.reader import Reader
from redisnav.store.query import Filter
from redisnav.store.views import Chunk, Guarded


class Admitted(NamedTuple):
    evidence: Evidence
    refused: list[str]
    """The best pages that a live check refused."""


def admit(reader: Reader, limit: int, gather: Callable[[Filter, int], Evidence]) -> Admitted:
    """Return evidence from open pages only. Where too many of the best are closed, gather again without them.

    A live check costs a request for each page, so only the best are asked about.
    """
    gate = reader.gate
    refused: list[str] = []
    for size, allowed in reader.rounds(limit):
        evidence = gather(allowed, size)
        best = [one.page for one in evidence.candidates]
        if any(gate.checker_of(page.page_id, page.policy) for page in best):
            ranked = [one.candidate.page for one in rank(evidence).pages]
            best = sorted(ranked, key=lambda page: page.page_id not in evidence.commands)[:size]
        admitted = gate.admit({page.page_id: page.policy for page in best})
        refused += (page.page_id for page in best[:limit] if page.page_id in gate.refused and page.score)
        opened = _only_open(evidence, gate, admitted)
        if len(admitted) == len(best) or len(best) < size or min(len(admitted), len(opened.candidates)) >= limit:
            break
    return Admitted(replace(opened, rarity=open_rarity(reader, opened.rarity, opened.chunks)), refused)


def open_rarity(reader: Reader, rarity: Rarity, admitted: Iterable[Chunk]) -> Rarity:
    """Counts include the pages that a live check would refuse. So there, only admitted chunks prove a word."""
    if not reader.checks_live:
        return rarity
    return rarity.only(
        {term for one in admitted for term in (one.title_words + one.heading_words + one.text_words).split()}
    )


def _only_open(evidence: Evidence, gate: Gate, admitted: set[str]) -> Evidence:
    """Without the pages that are not open, and without whatever only they led to."""
    pages, matches = evidence.pages, evidence.matches
    closed = {name for name, page in pages.items() if name not in admitted and not gate.is_open(name, page.policy)}

    def is_open(record: Guarded) -> bool:
        if record.page_id in pages and record.policy == pages[record.page_id].policy:
            return record.page_id not in closed
        return record.page_id not in closed and gate.is_open(record.page_id, record.policy)

    named = [*evidence.deprecated, *(one.named for one in evidence.mentions)]
    if not closed and all(map(is_open, [*evidence.chunks, *matches.similar, *matches.matching, *named])):
        return evidence
    similar, matching = list(filter(is_open, matches.similar)), list(filter(is_open, matches.matching))
    votes = count_votes(similar, matching)
    kept = [c for c in evidence.candidates if c.page_id not in closed and (c.page_id in votes or not c.is_only_linked)]
    return replace(
        evidence,
        matches=replace(matches, similar=similar, matching=matching),
        chunks=list(filter(is_open, evidence.chunks)),
        deprecated=list(filter(is_open, evidence.deprecated)),
        mentions=[one for one in evidence.mentions if is_open(one.named)],
        votes=votes,
        candidates=kept,
    )

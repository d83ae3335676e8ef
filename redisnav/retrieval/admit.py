"""The gate's part in a search: no closed page reaches the reply, or has a say in its order or its verdict."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from redisnav.access.gate import Gate
from redisnav.retrieval.evidence import Evidence, FoundChunks, count_votes
from redisnav.retrieval.question import Rarity
from redisnav.retrieval.ranking import Ranking
from redisnav.retrieval.reader import Reader
from redisnav.store.query import Filter
from redisnav.store.views import Guarded


class Admitted(NamedTuple):
    evidence: Evidence
    refused: list[str]
    """The best pages that a live check refused."""


def admit(
    reader: Reader, limit: int, gather: Callable[[Filter, int], Evidence], rank: Callable[[Evidence], Ranking]
) -> Admitted:
    """Return evidence from open pages only. Where too many of the best are closed, gather again without them.

    A live check costs a request for each page, so `rank` chooses which to ask about.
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
        opened = _only_open(evidence, gate)
        if len(admitted) == len(best) or len(best) < size or min(len(admitted), len(opened.candidates)) >= limit:
            break
    rarity = open_rarity(reader, opened.rarity, [opened.asked, *opened.hinted])
    return Admitted(replace(opened, rarity=rarity), refused)


def open_rarity(reader: Reader, rarity: Rarity, admitted: Iterable[FoundChunks]) -> Rarity:
    """Counts include the pages that a live check would refuse. So there, only admitted chunks prove a word."""
    if not reader.checks_live:
        return rarity
    return rarity.only({term for found in admitted for chunk in found.chunks for term in str(chunk.terms).split()})


def _only_open(evidence: Evidence, gate: Gate) -> Evidence:
    """Without the pages that are not open, and without whatever only they led to."""
    closed = {one.page_id for one in evidence.candidates if not gate.is_open(one.page_id, one.page.policy)}

    def is_open(record: Guarded) -> bool:
        return record.page_id not in closed and gate.is_open(record.page_id, record.policy)

    searches = [evidence.asked, *evidence.hinted]
    found = (*(chunk for one in searches for chunk in one.chunks), *(one.named for one in evidence.mentions))
    if not closed and all(map(is_open, found)):
        return evidence
    asked, *hinted = (
        replace(one, similar=list(filter(is_open, one.similar)), matching=list(filter(is_open, one.matching)))
        for one in searches
    )
    votes = count_votes(asked.similar, asked.matching)
    kept = [c for c in evidence.candidates if c.page_id not in closed and (c.page_id in votes or not c.is_only_linked)]
    mentions = [one for one in evidence.mentions if is_open(one.named)]
    return replace(evidence, asked=asked, hinted=hinted, mentions=mentions, votes=votes, candidates=kept)

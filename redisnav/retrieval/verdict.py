"""Whether an agent can stop searching."""

from collections.abc import Sequence

from redisnav.retrieval.passages import Passage
from redisnav.retrieval.question import Rarity
from redisnav.retrieval.results import NextCall


def is_sufficient(passages: Sequence[Passage], rarity: Rarity, similarity: float | None) -> bool:
    """`similarity` is the best passage's, or None if the search had no vectors."""
    coverage = max((rarity.covered_by(passage.terms()) for passage in passages[:3]), default=0)
    return coverage >= 0.5 if similarity is None else similarity + 0.5 * coverage >= 0.6


def next_call(query: str, passages: Sequence[Passage], is_filtered: bool) -> NextCall:
    if is_filtered:
        return NextCall(tool="search", arguments={"query": query})
    if passages:
        pages = list(dict.fromkeys(passage.chunk.page_id for passage in passages))[:3]
        return NextCall(tool="search_chunks", arguments={"query": query, "page_id": pages})
    return NextCall(tool="find_pages", arguments={"query": "the topic, in other words"})

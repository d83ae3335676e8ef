"""Whether an agent can stop searching."""

import math
import re
from collections.abc import Sequence

from redisnav.retrieval.passages import Passage
from redisnav.retrieval.question import Question, Rarity
from redisnav.retrieval.results import NextCall
from redisnav.settings import DEFAULT_MODEL
from redisnav.store.catalog import Catalog
from redisnav.words import terms

_PASSAGES = 5
_WORD = re.compile(r"(?P<opening>(?:^|[.?!:]\s)\W*)?(?P<word>\w+(?:[._]\w+)*)")
_LARGE_CORPUS = 2500


def is_sufficient(
    question: Question, passages: Sequence[Passage], rarity: Rarity, similarity: float | None, catalog: Catalog
) -> bool:
    """The passages are near in meaning, hold the question's rarer words, and lack none of the names that it uses.

    `similarity` is the nearest passage's, or None if the search had no vectors.
    """
    quoted = set[str]().union(*(passage.terms() for passage in passages[:_PASSAGES]))
    words = rarity.covered_by(quoted) - rarity.covered_by(_names(question.text, catalog.language) - quoted)
    if similarity is None or catalog.model != DEFAULT_MODEL:  # each model has a scale of its own
        return words >= 0.5
    # The more pages there are, the nearer one of them comes to any question by chance.
    needed = 0.585 - 0.025 * math.log(_LARGE_CORPUS / min(max(rarity.pages, 10), _LARGE_CORPUS))
    return similarity + 0.3 * words >= needed


def next_call(query: str, passages: Sequence[Passage], is_filtered: bool) -> NextCall:
    if is_filtered:
        return NextCall(tool="search", arguments={"query": query})
    if passages:
        pages = list(dict.fromkeys(passage.chunk.page_id for passage in passages))[:3]
        return NextCall(tool="search_chunks", arguments={"query": query, "page_id": pages})
    return NextCall(tool="find_pages", arguments={"query": "the topic, in other words"})


def _names(text: str, language: str) -> set[str]:
    """The terms of words with a capital that is not there only to open a sentence."""
    capitalised = (
        m["word"] for m in _WORD.finditer(text) if any(map(str.isupper, m["word"][m["opening"] is not None :]))
    )
    return set(terms(" ".join(capitalised), language))

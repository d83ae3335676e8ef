"""The measures: of pages, as trec_eval defines them, and of answer spans."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import accumulate

from redisnav.evaluation.golden import GoldenQuestion
from redisnav.evaluation.spans import share_answered
from redisnav.evaluation.trace import DEPTH, RetrievalTrace
from redisnav.models.tokens import count_tokens

PRIMARY_GAIN, RELATED_GAIN = 2, 1
ANSWER = "answer"
"""The share of a question's facts that the reply holds."""
EARLY_ANSWERS = {f"answer@{tokens}": tokens for tokens in (250, 500, 1000)}
"""The same, within the first tokens of the reply's text."""
PAGE_HEADLINE = "nDCG@5"


def _ndcg(depth: int, gains: list[int], possible: list[int]) -> float:
    return _discounted(gains[:depth]) / _discounted(sorted(possible, reverse=True)[:depth])


def _discounted(gains: Iterable[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, start=1))


def _recall(depth: int, gains: list[int], possible: list[int]) -> float:
    return gains[:depth].count(PRIMARY_GAIN) / possible.count(PRIMARY_GAIN)


def _hit(depth: int, gains: list[int], possible: list[int]) -> float:
    return float(PRIMARY_GAIN in gains[:depth])


def _reciprocal_rank(gains: list[int], possible: list[int]) -> float:
    return 1 / (gains.index(PRIMARY_GAIN) + 1) if PRIMARY_GAIN in gains else 0.0


PAGE_MEASURES: dict[str, Callable[[list[int], list[int]], float]] = {
    "nDCG@5": partial(_ndcg, 5),
    "nDCG@10": partial(_ndcg, 10),
    "recall@5": partial(_recall, 5),
    "recall@10": partial(_recall, 10),
    "hit@5": partial(_hit, 5),
    "hit@10": partial(_hit, 10),
    "MRR": _reciprocal_rank,
}
"""Each takes the gains of the pages that were found, in their order, and those of all the labelled pages."""
MEASURES = (ANSWER, *EARLY_ANSWERS, *PAGE_MEASURES)


class TraceRow(RetrievalTrace, GoldenQuestion):
    """A line of trace.jsonl: a question, what the target did, and how that scored."""

    unmapped: list[str] = []
    """Results that name no indexed page. They keep their places in `page_ids`."""
    scores: dict[str, float] = {}
    """Empty for an unanswerable question."""


def scored(rows: Sequence[TraceRow]) -> list[TraceRow]:
    """Return the rows with their scores. A failed question scores 0, even if it found pages."""
    return [row.model_copy(update={"scores": _span_scores(row) | _page_scores(row)}) for row in rows]


def headline(measures: Collection[str]) -> str:
    """The measure that a report leads with."""
    return ANSWER if ANSWER in measures else PAGE_HEADLINE


def _page_scores(row: TraceRow) -> dict[str, float]:
    if not row.primary:
        return {}
    labelled = dict.fromkeys(row.related, RELATED_GAIN) | dict.fromkeys(row.primary, PRIMARY_GAIN)
    found = [] if row.errors else list(dict.fromkeys(row.page_ids))[:DEPTH]
    gains = [labelled.get(page, 0) for page in found]
    return {name: measure(gains, list(labelled.values())) for name, measure in PAGE_MEASURES.items()}


def _span_scores(row: TraceRow) -> dict[str, float]:
    if not row.answers:
        return {}
    lines = [] if row.errors else row.text.splitlines(keepends=True)
    spent = list(accumulate(map(count_tokens, lines)))
    starts = {name: lines[: sum(used <= tokens for used in spent)] for name, tokens in EARLY_ANSWERS.items()}
    return {name: share_answered(row.answers, "".join(read)) for name, read in {ANSWER: lines, **starts}.items()}

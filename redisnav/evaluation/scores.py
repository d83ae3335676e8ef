"""The measures: of pages, computed by ir-measures, and of answer spans."""

from collections.abc import Collection, Sequence
from itertools import accumulate

import ir_measures
from ir_measures import RR, R, Success, nDCG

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
PAGE_MEASURES = {
    "nDCG@5": nDCG @ 5,
    "nDCG@10": nDCG @ 10,
    "recall@5": R(rel=PRIMARY_GAIN) @ 5,
    "recall@10": R(rel=PRIMARY_GAIN) @ 10,
    "hit@5": Success(rel=PRIMARY_GAIN) @ 5,
    "hit@10": Success(rel=PRIMARY_GAIN) @ 10,
    "MRR": RR(rel=PRIMARY_GAIN),
}
MEASURES = (ANSWER, *EARLY_ANSWERS, *PAGE_MEASURES)


class TraceRow(RetrievalTrace, GoldenQuestion):
    """A line of trace.jsonl: a question, what the target did, and how that scored."""

    unmapped: list[str] = []
    """Results that name no indexed page. They keep their places in `page_ids`."""
    scores: dict[str, float] = {}
    """Empty for an unanswerable question."""


def scored(rows: Sequence[TraceRow]) -> list[TraceRow]:
    """Return the rows with their scores. A failed question scores 0, even if it found pages."""
    gains, rankings = {}, {}
    for row in rows:
        if row.primary and row.page_ids and not row.errors:
            gains[row.id] = dict.fromkeys(row.related, RELATED_GAIN) | dict.fromkeys(row.primary, PRIMARY_GAIN)
            rankings[row.id] = {page: float(DEPTH - rank) for rank, page in enumerate(row.page_ids[:DEPTH])}
    found = ir_measures.iter_calc(PAGE_MEASURES.values(), gains, rankings) if gains else ()
    values = {(metric.query_id, metric.measure): metric.value for metric in found}

    def scores(row: TraceRow) -> dict[str, float]:
        of_pages = {name: values.get((row.id, measure), 0.0) for name, measure in PAGE_MEASURES.items()}
        return _span_scores(row) | (of_pages if row.primary else {})

    return [row.model_copy(update={"scores": scores(row)}) for row in rows]


def headline(measures: Collection[str]) -> str:
    """The measure that a report leads with."""
    return ANSWER if ANSWER in measures else PAGE_HEADLINE


def _span_scores(row: TraceRow) -> dict[str, float]:
    if not row.answers:
        return {}
    lines = [] if row.errors else row.text.splitlines(keepends=True)
    spent = list(accumulate(map(count_tokens, lines)))
    starts = {name: lines[: sum(used <= tokens for used in spent)] for name, tokens in EARLY_ANSWERS.items()}
    return {name: share_answered(row.answers, "".join(read)) for name, read in {ANSWER: lines, **starts}.items()}

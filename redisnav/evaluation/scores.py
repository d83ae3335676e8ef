"""The measures, computed by ir-measures."""

from collections.abc import Sequence

import ir_measures
from ir_measures import RR, R, Success, nDCG

from redisnav.evaluation.golden import Question
from redisnav.evaluation.trace import DEPTH, RetrievalTrace

PRIMARY_GAIN, RELATED_GAIN = 2, 1
HEADLINE = "nDCG@5"
MEASURES = {
    "nDCG@5": nDCG @ 5,
    "nDCG@10": nDCG @ 10,
    "recall@5": R(rel=PRIMARY_GAIN) @ 5,
    "recall@10": R(rel=PRIMARY_GAIN) @ 10,
    "hit@5": Success(rel=PRIMARY_GAIN) @ 5,
    "hit@10": Success(rel=PRIMARY_GAIN) @ 10,
    "MRR": RR(rel=PRIMARY_GAIN),
}


class Row(RetrievalTrace, Question):
    """A line of trace.jsonl: a question, what the target did, and how that scored."""

    unmapped: list[str] = []
    """Results that name no indexed page. They keep their places in `page_ids`."""
    scores: dict[str, float] = {}
    """Empty for an unanswerable question."""


def scored(rows: Sequence[Row]) -> list[Row]:
    """A failed question scores 0, whatever it had found."""
    gains, rankings = {}, {}
    for row in rows:
        if row.is_answerable and row.page_ids and not row.errors:
            gains[row.id] = dict.fromkeys(row.related, RELATED_GAIN) | dict.fromkeys(row.primary, PRIMARY_GAIN)
            rankings[row.id] = {page: float(DEPTH - rank) for rank, page in enumerate(row.page_ids[:DEPTH])}
    found = ir_measures.iter_calc(MEASURES.values(), gains, rankings) if gains else ()
    values = {(metric.query_id, metric.measure): metric.value for metric in found}

    def scores(row: Row) -> dict[str, float]:
        return {name: values.get((row.id, measure), 0.0) for name, measure in MEASURES.items()}

    return [row.model_copy(update={"scores": scores(row) if row.is_answerable else {}}) for row in rows]

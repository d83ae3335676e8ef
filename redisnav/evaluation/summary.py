"""The figures of a whole run."""

from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from redisnav.errors import InvalidInput
from redisnav.evaluation.scores import ANSWER, MEASURES, PAGE_HEADLINE, TraceRow
from redisnav.evaluation.trace import Observation

NO_GROUP = "(no group)"
_REFUSALS = ("not_found", "denied")


class Figures(Observation):
    questions: int
    answerable: int
    failed: int
    scores: dict[str, float]
    """Means over the answerable questions; empty if there are none."""
    latency_p50_ms: float | None
    latency_p95_ms: float | None
    tool_calls: float | None
    tokens: float | None


class Rate(Observation):
    count: int
    of: int

    def __str__(self) -> str:
        return f"{self.count / self.of:.3f} ({self.count} of {self.of})"


class Summary(Observation):
    target: str
    user: str
    overall: Figures
    groups: dict[str, Figures]
    rates: dict[str, Rate]
    pages_cited_mean: float | None
    pages_cited_max: int | None
    failures: dict[str, str]
    unknown_labels: list[str]
    notes: list[str]


def by_group(rows: Sequence[TraceRow]) -> dict[str, list[TraceRow]]:
    """Sort the rows into their groups. The result is empty if no question has a group."""
    groups: dict[str, list[TraceRow]] = {}
    for row in rows:
        groups.setdefault(row.group or NO_GROUP, []).append(row)
    return groups if any(row.group for row in rows) else {}


def summarise(rows: Sequence[TraceRow], target: str, user: str, unknown_labels: list[str], notes: list[str]) -> Summary:
    cited = [len(row.page_ids) for row in rows if _outcome(row) == "answered"]
    return Summary(
        target=target,
        user=user,
        overall=_figures(rows),
        groups={group: _figures(members) for group, members in by_group(rows).items()},
        rates={name: Rate(count=sum(cases), of=len(cases)) for name, cases in _cases(rows).items() if cases},
        pages_cited_mean=_mean(cited),
        pages_cited_max=max(cited, default=None),
        failures={row.id: "; ".join(row.errors) for row in rows if row.errors},
        unknown_labels=unknown_labels,
        notes=notes,
    )


def parse_floors(options: Iterable[str], headline: str = PAGE_HEADLINE) -> dict[str, float]:
    """Parse `--fail-under`: `0.6` is a floor for the headline measure, and `recall@5=0.7` for a named one."""
    names, floors = {name.lower(): name for name in MEASURES}, {}
    for option in options:
        name, _, number = option.rpartition("=")
        try:
            floors[names[(name.strip() or headline).lower()]] = float(number)
            is_valid = 0 <= float(number) <= 1
        except (KeyError, ValueError):
            is_valid = False
        if not is_valid:
            raise InvalidInput(
                f"--fail-under {option}: give a number from 0 to 1, or MEASURE=NUMBER for one of {', '.join(MEASURES)}."
            )
    return floors


def _figures(rows: Sequence[TraceRow]) -> Figures:
    answerable = [row for row in rows if row.is_answerable]
    scores = {name: [row.scores[name] for row in rows if name in row.scores] for name in MEASURES}
    latencies = [row.latency_ms for row in rows if row.latency_ms is not None]
    p50, p95 = np.percentile(latencies, [50, 95]).tolist() if latencies else (None, None)
    return Figures(
        questions=len(rows),
        answerable=len(answerable),
        failed=sum(bool(row.errors) for row in rows),
        scores={name: fmean(values) for name, values in scores.items() if values},
        latency_p50_ms=p50,
        latency_p95_ms=p95,
        tool_calls=_mean([len(row.tool_calls) for row in rows]) or None,
        tokens=_mean([row.tokens for row in rows if row.tokens is not None]),
    )


def _cases(rows: Sequence[TraceRow]) -> dict[str, list[bool]]:
    """For each rate in the report, list whether it held in each case that it counts.

    A failed question counts as neither an answer nor a refusal.
    """
    answerable = [row for row in rows if row.is_answerable]
    unanswerable = [row for row in rows if not row.is_answerable]
    verdicts = {
        f"sufficient on {kind} questions": [row.sufficient for row in members if row.sufficient is not None]
        for kind, members in (("answerable", answerable), ("unanswerable", unanswerable))
    }
    judged = [(row.sufficient, row.scores.get(ANSWER) == 1) for row in rows if row.is_about_words]
    if any(said is not None for said, _ in judged):
        verdicts["precision of sufficient"] = [is_complete for said, is_complete in judged if said]
        verdicts["recall of sufficient"] = [bool(said) for said, is_complete in judged if is_complete]
    if not any(row.answer for row in rows):
        return verdicts
    return verdicts | {
        "answers that cite a primary page": [
            _outcome(row) == "answered" and not set(row.primary).isdisjoint(row.page_ids)
            for row in answerable
            if row.primary
        ],
        "quotes that verify": [citation.verified for row in rows if row.answer for citation in row.answer.citations],
        "refusals on unanswerable questions": [_outcome(row) in _REFUSALS for row in unanswerable],
        "refusals on answerable questions": [_outcome(row) in _REFUSALS for row in answerable],
    }


def _outcome(row: TraceRow) -> str | None:
    return row.answer.outcome if row.answer and not row.errors else None


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None

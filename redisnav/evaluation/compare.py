"""The difference between two runs, question by question."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from redisnav.errors import InvalidInput
from redisnav.evaluation.report_markup import bullets, literal, section, table
from redisnav.evaluation.run_folder import RunFolder
from redisnav.evaluation.scores import MEASURES, TraceRow, headline
from redisnav.evaluation.summary import by_group
from redisnav.evaluation.trace import Observation

_RESAMPLES = 10_000
_SEED = 0


class Difference(Observation):
    baseline: float
    candidate: float
    difference: float
    interval: tuple[float, float] | None
    """The difference's 95% interval, by a paired bootstrap. None if there is only one question."""
    better: int
    worse: int

    def cells(self) -> list[str]:
        interval = "{:+.3f} to {:+.3f}".format(*self.interval) if self.interval else "–"
        means = f"{self.baseline:.3f}", f"{self.candidate:.3f}", f"{self.difference:+.3f}"
        return [*means, interval, str(self.better), str(self.worse)]


class Comparison(Observation):
    baseline: str
    candidate: str
    questions: int
    overall: dict[str, Difference]
    groups: dict[str, Difference]
    """The difference in the headline measure, for each group."""

    def as_markdown(self) -> str:
        columns = ["baseline", "candidate", "difference", "95% interval", "better", "worse"]
        overall = table(["measure", *columns], ([name, *one.cells()] for name, one in self.overall.items()))
        groups = table(["group", *columns], ([literal(name), *one.cells()] for name, one in self.groups.items()))
        blocks = [
            f"# Comparison on {self.questions} questions",
            bullets([f"baseline: {literal(self.baseline)}", f"candidate: {literal(self.candidate)}"]),
            overall,
            section(f"{headline(self.overall)} by group", groups if self.groups else ""),
        ]
        return "\n\n".join(filter(None, blocks))


def compare(baseline: Path, candidate: Path) -> Comparison:
    (first, first_rows), (second, second_rows) = RunFolder(baseline).finished_run(), RunFolder(candidate).finished_run()
    before, after = ({row.id: row for row in rows if row.is_answerable} for rows in (first_rows, second_rows))
    if unpaired := sorted(id for id in before | after if _task(before.get(id)) != _task(after.get(id))):
        raise InvalidInput(
            f"The runs differ in the text or labels of {len(unpaired)} questions, such as {unpaired[0]}. "
            "Run both on the same golden file."
        )
    if not (rows := sorted(before.values(), key=lambda row: row.id)):
        raise InvalidInput("The runs have no answerable questions, and so no scores to compare.")
    measured = {name: found for name in MEASURES if (found := [row for row in rows if name in row.scores])}
    lead = headline(measured)
    return Comparison(
        baseline=f"{first.target} as {first.user}, in {baseline}",
        candidate=f"{second.target} as {second.user}, in {candidate}",
        questions=len(rows),
        overall={measure: _difference(members, after, measure) for measure, members in measured.items()},
        groups={group: _difference(members, after, lead) for group, members in by_group(measured[lead]).items()},
    )


def _task(row: TraceRow | None) -> object:
    return row and (row.question, set(row.primary), set(row.related), row.answers)


def _difference(rows: Sequence[TraceRow], after: Mapping[str, TraceRow], measure: str) -> Difference:
    baseline, candidate = np.array([(row.scores[measure], after[row.id].scores[measure]) for row in rows]).T
    changes = candidate - baseline
    means = np.random.default_rng(_SEED).choice(changes, (_RESAMPLES, len(changes))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return Difference(
        baseline=baseline.mean(),
        candidate=candidate.mean(),
        difference=changes.mean(),
        interval=(low, high) if len(changes) > 1 else None,
        better=int(sum(changes > 0)),
        worse=int(sum(changes < 0)),
    )

"""Trying an adapter on a few questions, before its scores are believed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from redisnav.errors import InvalidInput
from redisnav.evaluation.adapter import TargetOptions
from redisnav.evaluation.golden import GoldenQuestion
from redisnav.evaluation.harness import Harness
from redisnav.evaluation.page_map import PageMap
from redisnav.evaluation.scores import TraceRow
from redisnav.evaluation.targets import open_target
from redisnav.evaluation.trace import DEPTH, Observation
from redisnav.navigator import Navigator
from redisnav.records import Caller

_QUESTIONS = 5
_MAX_RAW_CHARACTERS = 3000


class Check(Observation):
    raw: str
    """The target's reply to the first question, where it has one."""
    rows: list[TraceRow]
    problems: list[str]
    warnings: list[str]

    def as_text(self) -> str:
        findings = [*(f"Warning: {text}" for text in self.warnings), *(f"Problem: {text}" for text in self.problems)]
        blocks = [
            self.raw and f"Raw reply to {self.rows[0].id}:\n{self.raw}",
            *("\n".join(_lines(row)) for row in self.rows),
            "\n".join(findings),
            "The adapter is not ready." if self.problems else "The adapter is ready.",
        ]
        return "\n\n".join(filter(None, blocks))


def check_adapter(docs: Navigator, golden: Sequence[GoldenQuestion], options: TargetOptions, caller: Caller) -> Check:
    if not (answerable := [question for question in golden if question.is_answerable]):
        raise InvalidInput("A check needs questions that have primary pages or answers.")
    spread = answerable[:: max(1, len(answerable) // _QUESTIONS)][:_QUESTIONS]
    pages, raw = PageMap(docs, caller, options.strip_prefix), ""
    with open_target(docs, caller, options) as adapter:
        rows = [Harness(adapter, pages).ask(pages.relabel(question)) for question in spread]
        with suppress(Exception):  # the first row has the same error
            raw = adapter.redact(adapter.raw(spread[0])) if adapter.raw else ""
    warnings = [*_warnings(rows), *(f"A label is unknown: {label}" for label in pages.unknown_labels(spread))]
    return Check(raw=raw[:_MAX_RAW_CHARACTERS], rows=rows, problems=list(_problems(rows)), warnings=warnings)


def _problems(rows: Sequence[TraceRow]) -> Iterator[str]:
    if failed := [row for row in rows if row.errors]:
        yield f"{len(failed)} of {len(rows)} questions failed. The first: {failed[0].errors[0]}"
        return
    results = [page for row in rows for page in row.page_ids]
    unmapped = [page for row in rows for page in row.unmapped]
    if any(row.answers for row in rows) and not any(row.text for row in rows):
        yield "No reply has any text in which to look for the answers. Give the trace its `text`."
    elif not any(row.primary for row in rows):
        return
    elif not results:
        yield "No question got a result. Make --results or --pattern select each result's id, URL or path."
    elif 2 * len(unmapped) > len(results):
        yield f"Most results name no indexed page, such as {unmapped[0]}. Select another field, or give --strip-prefix."
    elif rows[1:] and len({tuple(row.page_ids) for row in rows}) == 1:
        yield "Every question got the same pages. The target may not be receiving the question; see --request."
    elif all(set(row.primary).isdisjoint(row.page_ids) for row in rows):
        yield "No question got a primary page. Does the target search the documentation that the labels name?"


def _warnings(rows: Sequence[TraceRow]) -> Iterator[str]:
    if any(row.primary for row in rows) and 0 < (most := max(len(row.page_ids) for row in rows)) < DEPTH:
        yield f"No question got more than {most} distinct pages. Ask the target for more: {DEPTH} are scored."
    if unmapped := sum(len(row.unmapped) for row in rows):
        yield f"{unmapped} results name no indexed page, and will count as wrong."


def _lines(row: TraceRow) -> Iterator[str]:
    marks = {"primary": row.primary, "related": row.related, "not indexed": row.unmapped}
    yield f"{row.id}: {row.question}"
    yield from (f"  failed: {error}" for error in row.errors)
    for rank, page in enumerate(row.page_ids, start=1):
        yield f"  {rank:2}. {page}" + "".join(f"  [{mark}]" for mark, pages in marks.items() if page in pages)

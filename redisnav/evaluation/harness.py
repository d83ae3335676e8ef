"""Asking a target every question, and scoring what comes back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from redisnav import ids
from redisnav.evaluation.adapter import Adapter, TargetOptions, explain
from redisnav.evaluation.chart import draw_chart
from redisnav.evaluation.golden import GoldenQuestion
from redisnav.evaluation.page_map import PageMap
from redisnav.evaluation.report import write_report
from redisnav.evaluation.run_folder import Identity, RunFolder
from redisnav.evaluation.scores import TraceRow, scored
from redisnav.evaluation.summary import Summary, summarise
from redisnav.evaluation.targets import open_target
from redisnav.evaluation.trace import DEPTH, RetrievalTrace, Stopwatch
from redisnav.ingest.report import Progress, no_progress
from redisnav.navigator import Navigator
from redisnav.records import OWNER, Caller

_MAX_ERROR_CHARACTERS = 500


@dataclass(frozen=True)
class Harness:
    adapter: Adapter
    pages: PageMap

    def ask(self, question: GoldenQuestion) -> TraceRow:
        """Ask the target one question. Any exception is recorded as that question's error, so that the run goes on."""
        watch, latency = Stopwatch(), None
        try:
            trace = self.adapter.ask(question)
            latency = watch.milliseconds
            ranking, unmapped = self._ranking(trace.page_ids, question)
        except Exception as error:
            trace, ranking, unmapped = RetrievalTrace(errors=[explain(error)]), [], []
        if trace.latency_ms is not None or not self.adapter.is_live:
            latency = trace.latency_ms
        elif latency is None:
            latency = watch.milliseconds
        errors = [self.adapter.redact(error)[:_MAX_ERROR_CHARACTERS] for error in trace.errors]
        observed = {"page_ids": ranking, "unmapped": unmapped, "errors": errors, "latency_ms": latency}
        text = self.adapter.redact(trace.text) if question.is_about_words else ""
        return TraceRow.model_validate(dict(question) | dict(trace) | observed | {"text": text})

    def _ranking(self, results: Sequence[str], question: GoldenQuestion) -> tuple[list[str], list[str]]:
        """The distinct pages in their order, and those among them that the index lacks."""
        if self.adapter.gives_page_ids:
            return list(dict.fromkeys(results)), []
        is_known: dict[str, bool] = {}
        for result in results:
            page_id, problem = self.pages.resolve(result)
            is_vouched_for = page_id in (*question.primary, *question.related) or (self.pages.has_index and not problem)
            is_known.setdefault(page_id if is_vouched_for else self.adapter.redact(page_id), not problem)
            if len(is_known) == DEPTH:
                break
        return list(is_known), [page_id for page_id, known in is_known.items() if not known]


def evaluate(
    docs: Navigator,
    golden: Sequence[GoldenQuestion],
    options: TargetOptions,
    out: Path,
    *,
    caller: Caller = OWNER,
    fresh: bool = False,
    retry_failed: bool = False,
    progress: Progress = no_progress,
) -> Summary:
    folder, pages = RunFolder(out), PageMap(docs, caller, options.strip_prefix)
    questions = [pages.relabel(question) for question in golden]
    with open_target(docs, caller, options) as adapter, folder.held():
        identity = Identity(
            target=adapter.name,
            user=_describe_caller(caller),
            namespace=docs.settings.namespace,
            options=ids.digest(repr(options), adapter.version),
        )
        done = folder.begin(identity, questions, fresh)
        waiting = [one for one in questions if one.id not in done or (retry_failed and done[one.id].errors)]
        harness = Harness(adapter, pages)
        for number, question in enumerate(waiting, start=1):
            done[question.id] = harness.ask(question)
            folder.append(done[question.id])
            progress("Asking", number, len(waiting))
        # Saved rows are scored with the current labels, so correcting a label needs no question to be asked again.
        rows = scored([done[question.id].model_copy(update=dict(question)) for question in questions])
        notes = list(_notes(rows, len(questions) - len(waiting), pages))
        if (caller.user or caller.groups or caller.email) and not adapter.gives_page_ids:
            notes.append("The user serves only to map pages: this target is not told who is asking.")
        summary = summarise(rows, identity.target, identity.user, pages.unknown_labels(golden), notes)
        folder.finish(rows, summary, write_report(summary, rows, folder.chart.name), draw_chart(summary))
    return summary


def _describe_caller(caller: Caller) -> str:
    groups = f"in {', '.join(sorted(set(caller.groups)))}" if caller.groups else ""
    return " ".join(filter(None, [caller.user or "anonymous", caller.email and f"({caller.email})", groups]))


def _notes(rows: Sequence[TraceRow], resumed: int, pages: PageMap) -> Iterator[str]:
    if resumed:
        yield f"{resumed} of {len(rows)} results are from an earlier run in this folder; --fresh asks all again."
    if not pages.has_index:
        yield "Nothing is indexed, so labels are unchecked, and are compared with results by their spelling."
    if unmapped := [page for row in rows for page in row.unmapped]:
        yield f"{len(unmapped)} results name no indexed page and count as wrong, such as {unmapped[0]}"
    if empty := sum(row.is_answerable and not (row.page_ids or row.text or row.errors) for row in rows):
        yield f"{empty} answerable questions got no results."
    if unread := sum(bool(row.answers and row.page_ids and not row.text) for row in rows):
        yield f"{unread} replies have pages but no `text`, so no answer span can be found in them."
    for notice, count in Counter(notice for row in rows for notice in set(row.notices)).most_common():
        yield f"On {count} of {len(rows)} questions: {notice}"

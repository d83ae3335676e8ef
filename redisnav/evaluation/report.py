"""Writing a run's `report.md`, whose tables the command line also prints."""

from collections.abc import Sequence

from redisnav.evaluation.report_markup import bullets, literal, section, table
from redisnav.evaluation.scores import ANSWER, EARLY_ANSWERS, PAGE_HEADLINE, PAGE_MEASURES, TraceRow, headline
from redisnav.evaluation.spans import missed_facts
from redisnav.evaluation.summary import Figures, Summary

_WORST = 10


def write_report(summary: Summary, rows: Sequence[TraceRow], chart: str) -> str:
    overall = summary.overall
    blocks = [
        f"# Evaluation of {literal(summary.target)}",
        f"{overall.questions} questions, scored for {literal(summary.user)}; {overall.failed} failed.",
        bullets(map(literal, summary.notes)),
        section("Answer in the reply", answer_table(summary)),
        section("Ranking", score_table(summary)),
        f"![{headline(overall.scores)} by group]({chart})" if overall.scores else "",
        section("Verdicts and answers", bullets(rate_lines(summary))),
        section("Cost of a question", cost_table(summary)),
        section("Failed questions", bullets(f"{literal(id)}: {literal(why)}" for id, why in summary.failures.items())),
        section("Labels that name no indexed page", bullets(map(literal, summary.unknown_labels))),
        section(
            "Missed answers", *(_missed_answer(row) for row in rows if row.scores.get(ANSWER, 1) < 1 and not row.errors)
        ),
        section("Worst questions", *map(_miss, _worst(rows))),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def answer_table(summary: Summary) -> str:
    measures = [ANSWER, *EARLY_ANSWERS]
    rows = [
        [name, str(of.answerable), *(f"{of.scores[one]:.3f}" for one in measures), _figure(of.tokens, 0)]
        for name, of in _lines(summary)
        if ANSWER in of.scores
    ]
    return table(["group", "questions", *measures, "tokens"], rows) if rows else ""


def score_table(summary: Summary) -> str:
    rows = [
        [name, str(figures.answerable), *(f"{figures.scores[measure]:.3f}" for measure in PAGE_MEASURES)]
        for name, figures in _lines(summary)
        if PAGE_HEADLINE in figures.scores
    ]
    return table(["group", "questions", *PAGE_MEASURES], rows) if rows else ""


def cost_table(summary: Summary) -> str:
    def cells(of: Figures) -> list[str]:
        figures = ((of.latency_p50_ms, 1), (of.latency_p95_ms, 1), (of.tool_calls, 2), (of.tokens, 0))
        return [_figure(value, decimals) for value, decimals in figures]

    header = ["group", "questions", "failed", "p50 ms", "p95 ms", "tool calls", "tokens"]
    return table(header, ([name, str(of.questions), str(of.failed), *cells(of)] for name, of in _lines(summary)))


def rate_lines(summary: Summary) -> list[str]:
    lines = [f"{name}: {rate}" for name, rate in summary.rates.items()]
    if summary.pages_cited_mean is not None:
        lines.append(f"pages cited per answer: {summary.pages_cited_mean:.2f} (at most {summary.pages_cited_max})")
    return lines


def _figure(value: float | None, decimals: int) -> str:
    return "–" if value is None else f"{value:.{decimals}f}"


def _missed_answer(row: TraceRow) -> str:
    facts = [
        f"question: {literal(row.question)}",
        *(f"wanted: {' or '.join(map(literal, fact))}" for fact in missed_facts(row.answers or (), row.text)),
        f"pages: {', '.join(map(literal, row.page_ids)) or 'none'}",
    ]
    return f"### {literal(row.id)}: {ANSWER} {row.scores[ANSWER]:.3f}\n\n{bullets(facts)}"


def _lines(summary: Summary) -> list[tuple[str, Figures]]:
    return [("overall", summary.overall), *((literal(group), figures) for group, figures in summary.groups.items())]


def _worst(rows: Sequence[TraceRow]) -> list[TraceRow]:
    """Return the questions with the lowest ranking scores, except failed ones, which have a section of their own."""
    imperfect = [row for row in rows if row.primary and not row.errors and row.scores[PAGE_HEADLINE] < 1]
    return sorted(imperfect, key=lambda row: (row.scores[PAGE_HEADLINE], row.scores["nDCG@10"]))[:_WORST]


def _miss(row: TraceRow) -> str:
    def expected(page: str) -> str:
        return f"{literal(page)} ({f'rank {row.page_ids.index(page) + 1}' if page in row.page_ids else 'missed'})"

    facts = {
        "question": literal(row.question),
        "expected": ", ".join(map(expected, row.primary)),
        "related": ", ".join(map(expected, row.related)),
        "actual": ", ".join(map(literal, row.page_ids)) or "nothing",
    }
    title = f"### {literal(row.id)}: {PAGE_HEADLINE} {row.scores[PAGE_HEADLINE]:.3f}"
    return f"{title}\n\n{bullets(f'{name}: {text}' for name, text in facts.items() if text)}"

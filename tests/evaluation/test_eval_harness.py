from math import log2
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from redisnav import Caller, Conflict, InvalidInput
from redisnav.evaluation import RetrievalTrace
from redisnav.evaluation.compare import compare
from redisnav.evaluation.golden import GoldenQuestion
from redisnav.evaluation.summary import parse_floors

asked, faults = [], {}


def scripted(question):
    asked.append(question)
    if fault := faults.pop(len(asked), None):
        raise fault
    return ["commands/job.ack"]


async def asynchronous(question):
    return RetrievalTrace(page_ids=["/commands/job.ack/"], tokens=7, sufficient="JOB.ACK" in question)


def careless(question):
    return "commands/job.ack"


@pytest.fixture
def target():
    asked.clear()
    faults.clear()
    return f"{__name__}:scripted"


def test_scores_agree_with_a_calculation_by_hand(run, saved):
    question = GoldenQuestion(id="q", question="?", primary=["guides/retries", "operate/backups"], related=["index"])
    results = ["index#a~0", "index#b~0", "not/a/page", "guides/retries", "index", "commands/copy", "guides/workers"]
    row = run(saved(q=[*results, "operate/backups"]), questions=[question]).rows["q"]
    ideal = 2 + 2 / log2(3) + 1 / log2(4)
    assert row["page_ids"][:3] == ["index", "not/a/page", "guides/retries"]
    assert row["unmapped"] == ["not/a/page"]
    assert row["scores"] == pytest.approx(
        {
            "nDCG@5": (1 + 2 / log2(4)) / ideal,
            "nDCG@10": (1 + 2 / log2(4) + 2 / log2(7)) / ideal,
            "recall@5": 0.5,
            "recall@10": 1,
            "hit@5": 1,
            "hit@10": 1,
            "MRR": 1 / 3,
        }
    )


def test_a_failed_question_scores_zero_and_is_listed(run, saved):
    result = run(saved(backup=["operate/backups"], retry={"page_ids": ["guides/retries"], "errors": "late"}, none=[]))
    assert result.summary.overall.scores["nDCG@5"] == pytest.approx(1 / 3)
    assert result.summary.groups["task"].scores["nDCG@5"] == 0.5
    assert result.summary.groups["unanswerable"].scores == {}
    assert result.summary.failures == {"ack": "saved-0.jsonl has no row with this id.", "retry": "late"}
    assert "- `retry`: `late`" in result.report


def test_the_report_gives_costs_and_the_worst_questions(run, saved):
    rows = {
        id: {"page_ids": ["index", "guides/retries"], "latency_ms": ms, "tokens": 10 * ms}
        for id, ms in {"ack": 10, "retry": 20, "backup": 30, "none": 40}.items()
    }
    report = " ".join(run(saved(**rows)).report.split())
    assert "| overall | 4 | 0 | 25.0 | 38.5 | – | 250 |" in report
    assert "`commands/job.ack` (missed)" in report
    assert "actual: `index`, `guides/retries`" in report
    assert report.index("### `backup`") < report.index("### `retry`")


def test_a_trace_file_needs_no_index(run, saved, docs):
    summary = run(saved(ack=[], retry=[], backup=["/Operate/Backups.md#restore"], none=[]), docs=docs).summary
    assert summary.overall.scores["MRR"] == pytest.approx(1 / 3)
    assert "labels are unchecked" in summary.notes[0]


def test_user_text_stays_text_in_the_report_and_the_chart(run, saved):
    text = "a | b \\| `c` <b>d</b> [e](https://example.com) & \x07\n# f"
    result = run(saved(q=[text]), questions=[GoldenQuestion(id="q", group=text, question=text, primary=["index"])])
    html = MarkdownIt("commonmark").enable("table").render(result.report)
    assert not any(tag in html for tag in ("<b>", "<a ", "<h1>f"))
    assert html.count("<td") == 2 * 9 + 2 * 7
    labels = [element.text for element in ElementTree.parse(result.out / "chart.svg").iter()]
    assert "a | b \\| `c` <b>d</b> […" in labels


def test_an_interrupted_run_resumes_where_it_stopped(run, target, golden, tmp_path):
    faults[3] = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        run(target, out=tmp_path / "out")
    with (tmp_path / "out/trace.jsonl").open("ab") as trace:
        trace.write(b'{"id": "backup", "question": "\xd0')
    result = run(target, out=tmp_path / "out")
    assert asked[3:] == [question.question for question in golden[2:]]
    assert result.summary.overall.scores == run(target).summary.overall.scores
    assert result.summary.notes[0].startswith("2 of 4 results are from an earlier run")


def test_failures_are_asked_again_only_on_request(run, target):
    faults[1] = OSError("down")
    out = run(target).out
    assert run(target, out=out).summary.failures == {"ack": "OSError: down"}
    assert run(target, out=out, retry_failed=True).summary.failures == {}
    assert len(asked) == 5


def test_mended_labels_are_scored_without_asking_again(run, target, golden):
    out = run(target).out
    mended = [question.model_copy(update={"primary": ["commands/job.ack"]}) for question in golden]
    assert run(target, out=out, questions=mended).summary.overall.scores["MRR"] == 1
    assert len(asked) == 4


def test_a_folder_with_another_run_is_refused_and_left_alone(run, target, golden, tmp_path):
    first = run(target)
    for cause, other_target, keywords in [
        ("another target", "bm25", {}),
        ("another user", target, {"caller": Caller(groups="hr")}),
        ("other options", target, {"strip_prefix": ["site/"]}),
        ("other questions", target, {"questions": golden[1:]}),
    ]:
        with pytest.raises(Conflict, match=cause):
            run(other_target, out=first.out, **keywords)
    assert (first.out / "report.md").read_text() == first.report
    assert run("bm25", out=first.out, fresh=True).summary.target == "bm25"
    (tmp_path / "report.md").write_text("My own report")
    with pytest.raises(Conflict, match="not from `redisnav eval`"):
        run(target, out=tmp_path)


def test_python_targets_may_be_asynchronous_and_must_return_pages(run):
    summary = run(f"{__name__}:asynchronous").summary
    assert (summary.groups["simple"].scores["MRR"], summary.overall.tokens) == (1, 7)
    assert str(summary.rates["sufficient on answerable questions"]) == "0.333 (1 of 3)"
    assert str(summary.rates["sufficient on unanswerable questions"]) == "0.000 (0 of 1)"
    assert run(f"{__name__}:careless").summary.failures["ack"].endswith("a list of pages, not str.")


def test_a_comparison_is_paired_and_repeatable(run, saved):
    questions = [GoldenQuestion(id=f"q{n}", group="all", question="?", primary=["index"]) for n in range(40)]

    def finding(count):
        return run(saved(**{f"q{n}": ["index"] * (n < count) for n in range(40)}), questions=questions).out

    baseline, candidate = finding(16), finding(24)
    found = compare(baseline, candidate).overall["nDCG@5"]
    assert (found.difference, found.better, found.worse) == (pytest.approx(0.2), 8, 0)
    # The binomial quantiles for 8 gains in 40. Without pairing, the interval would include 0.
    assert found.interval == pytest.approx((3 / 40, 13 / 40), abs=0.026)
    assert compare(baseline, candidate).groups["all"] == found
    assert compare(baseline, baseline).overall["MRR"].interval == (0, 0)
    with pytest.raises(InvalidInput, match="same golden file"):
        compare(baseline, run(saved(q0=[]), questions=questions[:1]).out)


@pytest.mark.parametrize("floor", ["66", "nan", "0,5", "precision=0.5"])
def test_a_floor_that_cannot_work_is_refused(floor):
    with pytest.raises(InvalidInput, match="a number from 0 to 1"):
        parse_floors([floor])

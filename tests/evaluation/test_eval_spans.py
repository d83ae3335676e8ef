import json
import runpy

import pytest

from redisnav import InvalidInput
from redisnav.evaluation.adapter import TargetOptions
from redisnav.evaluation.compare import compare
from redisnav.evaluation.golden import read_golden
from redisnav.evaluation.harness import evaluate
from redisnav.evaluation.spans import share_answered
from support import ROOT, environment, server_process

SPANS = ROOT / "benchmarks/golden/sample-spans.jsonl"
REFERENCE = ROOT.parent / "shared/score_answers.py"
QUESTIONS = [
    {"id": "both", "group": "a", "question": "One?", "answers": [["the gate valve", "a ball valve"], ["3 bar"]]},
    {"id": "half", "group": "a", "question": "Two?", "answers": [["gate"], ["`max_bar` is 9"]]},
    {"id": "late", "group": "b", "question": "Three?", "answers": [["gate"]]},
    {"id": "none", "group": "c", "question": "Four?", "answers": []},
]
REPLIES = [
    {"id": "both", "text": "A [Ball](v(1).md) **valve** takes 3\nbar.", "sufficient": True},
    {"id": "half", "text": "The gate.", "sufficient": True},
    {"id": "late", "text": "Some filler words.\n" * 120 + "The gate.", "sufficient": False},
    {"id": "none", "text": "The gate.", "sufficient": True},
]


def saved(file, records):
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


def test_the_report_leads_with_the_answers_and_lists_the_missed_spans(sample, tmp_path):
    golden = read_golden([saved(tmp_path / "q.jsonl", QUESTIONS)])
    summary = evaluate(sample, golden, TargetOptions(str(saved(tmp_path / "r.jsonl", REPLIES))), tmp_path / "run")
    assert summary.overall.scores == pytest.approx(
        {"answer": 2.5 / 3, "answer@250": 0.5, "answer@500": 0.5, "answer@1000": 2.5 / 3}
    )
    assert (summary.groups["a"].scores["answer"], summary.groups["c"].scores) == (0.75, {})
    assert [str(summary.rates[f"{name} of sufficient"]) for name in ("precision", "recall")] == [
        "0.333 (1 of 3)",
        "0.500 (1 of 2)",
    ]
    report = (tmp_path / "run/report.md").read_text()
    assert report.split("\n## ")[1].startswith("Answer in the reply")
    assert "max_bar" in report.partition("## Missed answers")[2] and "ball valve" not in report


@pytest.mark.skipif(not REFERENCE.exists(), reason="the reference scorer is not beside the project")
def test_the_score_is_the_reference_scorers():
    answered = runpy.run_path(REFERENCE)["answered"]
    for question, reply in zip(QUESTIONS[:3], REPLIES, strict=False):
        assert share_answered(question["answers"], reply["text"]) == answered(question, reply["text"])


def test_every_kind_of_target_is_scored_on_spans(sample, tmp_path):
    golden = read_golden([SPANS])

    def run(name, target, **options):
        return evaluate(sample, golden, TargetOptions(target, **options), tmp_path / name).overall

    own, flat = run("search", "search", max_tokens=600), run("flat", "flat", max_tokens=600)
    assert own.tokens <= 600 and 500 < flat.tokens <= 600 and flat.scores["answer"] > 0.5
    assert run("bm25", "bm25").scores["answer"] > 0.5 and run("research", "research").scores["answer"] > 0.5
    assert compare(tmp_path / "flat", tmp_path / "search").overall["answer"].candidate == own.scores["answer"]
    with server_process(environment(sample)) as (url, _):
        assert run("http", f"{url}/tools/search", max_tokens=600).scores == own.scores
        other = run("text", f"mcp:{url}/mcp", request='{"query": "{question}"}', pattern=r"page_id: (\S+)")
        assert other.scores["answer"] >= own.scores["answer"]


def test_spans_hints_and_sources_come_from_a_spreadsheet(tmp_path):
    (file := tmp_path / "q.csv").write_text(
        'Question;Answers;Hints;Library\nWhy?;"a, b\nc";"[x, y]";pumps\nNo?;;;pumps\n'
    )
    first, second = read_golden([file], "hints", "library")
    assert (first.answers, first.also, first.source) == ([["a, b"], ["c"]], ["x", "y"], "pumps")
    assert second.is_about_words and not second.is_answerable
    with pytest.raises(InvalidInput, match="field also"):
        read_golden([file], "also")


def test_a_span_that_any_reply_would_hold_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match="letter or a digit"):
        read_golden([saved(tmp_path / "q.jsonl", [{"question": "Why?", "answers": [["?."]]}])])

import json
from itertools import count
from typing import NamedTuple

import pytest

from redisnav.evaluation.adapter import TargetOptions
from redisnav.evaluation.golden import GoldenQuestion
from redisnav.evaluation.harness import evaluate

QUESTIONS = [
    ("ack", "simple", "What does JOB.ACK do?", ["commands/job.ack"], ["guides/workers"]),
    ("retry", "task", "How do I retry a failed job with backoff?", ["guides/retries"], ["commands/job.fail"]),
    ("backup", "task", "How do I restore from a backup?", ["operate/backups"], []),
    ("none", "unanswerable", "Why does my sourdough loaf collapse in the oven?", [], []),
]


class Run(NamedTuple):
    summary: object
    rows: dict
    report: str
    out: object


@pytest.fixture
def golden():
    return [
        GoldenQuestion(**dict(zip(("id", "group", "question", "primary", "related"), values, strict=True)))
        for values in QUESTIONS
    ]


@pytest.fixture
def golden_file(golden, tmp_path):
    file = tmp_path / "questions.jsonl"
    file.write_text("".join(question.model_dump_json() + "\n" for question in golden))
    return file


@pytest.fixture
def run(sample, golden, tmp_path):
    """Evaluates a target. Keywords are its options, or those of `evaluate`."""
    numbers = count()

    def run_(target, *, docs=sample, questions=golden, out=None, **keywords):
        out = out or tmp_path / f"run-{next(numbers)}"
        options = {name: keywords.pop(name) for name in list(keywords) if name in TargetOptions.__annotations__}
        summary = evaluate(docs, questions, TargetOptions(str(target), **options), out, **keywords)
        rows = map(json.loads, (out / "trace.jsonl").read_bytes().splitlines())
        return Run(summary, {row["id"]: row for row in rows}, (out / "report.md").read_text(), out)

    return run_


@pytest.fixture
def saved(tmp_path):
    """Writes a trace file. Each keyword is a question's id, with its pages or its whole row."""
    numbers = count()

    def save(**rows):
        file = tmp_path / f"saved-{next(numbers)}.jsonl"
        whole = ({"id": id, **(row if isinstance(row, dict) else {"page_ids": row})} for id, row in rows.items())
        file.write_text("\n".join(map(json.dumps, whole)))
        return file

    return save

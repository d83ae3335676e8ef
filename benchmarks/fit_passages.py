"""Fit the weights of the passage signals and of the verdict, and report "answer in the reply" out of fold.

    python benchmarks/fit_passages.py LIBRARY.jsonl [LIBRARY.jsonl ...]

Each file holds the questions, with answer spans, of the source that has the file's name. Each is scored by real
searches, with weights that were fitted to the other files.
"""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

from redisnav import Navigator
from redisnav.evaluation.golden import read_golden
from redisnav.evaluation.spans import holds, share_answered
from redisnav.retrieval import passage_signals, ranking, search, verdict
from redisnav.store import pages
from redisnav.store.views import ChunkText

RIDGE = 0.02
PRECISION = 0.86  # that the verdict's threshold aims at, on the questions that it is fitted to
SETTINGS = {
    "the question alone": (None, 2000),
    "with `also_plain`": ("also_plain", 2000),
    "with `also`": ("also", 2000),
    "with `also`, 1,000 tokens": ("also", 1000),
    "with another question's `also`": ("other", 2000),
}


def ask(docs, source, question, also=None, tokens=2000):
    reply = docs.search(question.question, source=source, also=also, max_tokens=tokens)
    text = " ".join(f"{one.heading} {one.text}" for hit in reply.results for one in hit.passages())
    return share_answered(question.answers, text) if question.answers else 0


def passage_cases(docs, source, questions):
    """For each fact that the question's candidates hold: their signals, and which of them hold it."""
    for question in (question for question in questions if question.answers):
        with patch.object(ranking, "measure_chunks", wraps=ranking.measure_chunks) as measure:
            ask(docs, source, question)
        found = measure.call_args.args[0]
        signals = ranking.measure_chunks(*measure.call_args.args)
        keys = (docs.core.database.keys.chunk(chunk.id) for chunk in found.chunks)
        texts = [f"{one.heading} {one.text}" for one in pages.read_records(docs.core.database, keys, ChunkText)]
        for fact in question.answers:
            if any(wanted := [holds(text, fact) for text in texts]):
                yield signals - signals.mean(axis=0), np.array(wanted)


def fit_passages(cases):
    """Maximise the softmax's chance of the chunks that hold the fact, by gradient descent."""
    spread = np.sqrt(np.mean([signals.var(axis=0) for signals, _ in cases], axis=0))
    weights = np.zeros(len(spread))
    for _ in range(200):
        gradient = 2 * RIDGE * weights
        for signals, wanted in cases:
            odds = np.exp(signals / spread @ weights)
            gradient += (odds / odds.sum() - odds * wanted / (odds @ wanted)) @ signals / spread / len(cases)
        weights -= 0.2 * gradient
    return dict(zip(passage_signals.WEIGHTS, weights / spread, strict=True))


def verdict_cases(docs, source, questions):
    """Each reply's case, whether it is complete, and whether it is a plain lookup."""
    for question in questions:
        with patch.object(search, "judge", wraps=verdict.judge) as judge:
            is_complete = ask(docs, source, question) == 1
        yield judge.call_args.args[0], is_complete, judge.call_args.kwargs["is_lookup"]


def fit_verdict(cases, signals):
    """Logistic regression by Newton's method. The constant is then moved to reach the wanted precision."""
    table = np.array([[signal(case) for signal in signals] for case, _, _ in cases])
    complete, weights = np.array([is_complete for _, is_complete, _ in cases]), np.zeros(len(signals))
    penalty = np.diag(table.var(axis=0))
    for _ in range(20):
        chances = 1 / (1 + np.exp(-table @ weights))
        hessian = (table.T * chances * (1 - chances)) @ table + penalty
        weights -= np.linalg.solve(hessian, (chances - complete) @ table + penalty @ weights)
    order = np.argsort(-table @ weights)
    precise = np.flatnonzero(np.cumsum(complete[order]) / np.arange(1, len(order) + 1) >= PRECISION)
    weights[-1] -= table[order[precise.max(initial=0)]] @ weights
    return dict(zip(signals, weights, strict=True))


def score_library(docs, source, questions, plain, scores):
    answerable = [question for question in questions if question.answers]
    for name, (hints, tokens) in SETTINGS.items():
        for place, question in enumerate(answerable):
            other = answerable[(place + 7) % len(answerable)].also
            also = {"also": question.also, "also_plain": plain[question.id], "other": other}.get(hints)
            scores[name][question.group].append(ask(docs, source, question, also, tokens))


def others(by_source, source):
    return [case for name, cases in by_source.items() if name != source for case in cases]


def show_weights(title, weights):
    print(f"{title}:", {signal.__name__: round(float(weight), 2) for signal, weight in weights.items()})


def report_verdict(title, signals, judged):
    show_weights(title, fit_verdict(others(judged, None), signals))
    pairs = []
    for source, cases in judged.items():
        weights = fit_verdict(others(judged, source), signals)
        for case, is_complete, is_lookup in cases:
            pairs.append((is_lookup or sum(w * signal(case) for signal, w in weights.items()) >= 0, is_complete))
    said, complete = np.array(pairs).T
    print(f"  out of fold: precision {complete[said].mean():.2f}, recall {said[complete].mean():.2f}")


def main(files):
    libraries = {Path(file).stem: read_golden([Path(file)], "also") for file in files}
    plain = {question.id: question.also for question in read_golden([*map(Path, files)], "also_plain")}
    scores, judged = defaultdict(lambda: defaultdict(list)), {}
    with Navigator() as docs:
        cases = {source: list(passage_cases(docs, source, questions)) for source, questions in libraries.items()}
        show_weights("Passages", fit_passages(others(cases, None)))
        for source, questions in libraries.items():
            with patch.dict(passage_signals.WEIGHTS, fit_passages(others(cases, source))):
                score_library(docs, source, questions, plain, scores)
                judged[source] = list(verdict_cases(docs, source, questions))
    for name, groups in scores.items():
        by_group = ", ".join(f"{group} {fmean(values):.2f}" for group, values in groups.items())
        print(f"{name}: {fmean(value for values in groups.values() for value in values):.3f} ({by_group})")
    report_verdict("Verdict", list(verdict.WITH_MEANING), judged)
    report_verdict("Verdict from words alone", list(verdict.WORDS_ONLY), judged)


if __name__ == "__main__":
    main(sys.argv[1:] if sys.argv[2:] else sys.exit(__doc__))

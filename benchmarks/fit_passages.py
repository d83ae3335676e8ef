"""Fit the weights of the passage signals and of the verdict, and report each set of questions out of fold.

    python benchmarks/fit_passages.py gather SET.pickle QUESTIONS.jsonl ...    in the project, or with the namespace set
    python benchmarks/fit_passages.py fit SET.pickle SET.pickle ...

`gather` asks each question, alone and with its `also`, and keeps what Redis gave. The questions of a file that has a
source's name are asked of that source. `fit` needs no Redis, since ranking, packing and judging are pure. It scores
each set with weights that were fitted to the others. Questions without spans only teach what is off topic.
"""

import pickle
import sys
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from measuring import print_table

from redisnav import Navigator
from redisnav.evaluation.golden import read_golden
from redisnav.evaluation.spans import holds, share_answered
from redisnav.retrieval import advice, passage_signals, ranking, search, verdict
from redisnav.retrieval.results import SearchReply

RIDGE = 0.004
HINT_WEIGHT = 0.5  # of a question's hints together, against the question
COMPLETE_ODDS, ON_TOPIC_ODDS = 4.5, 3  # that a verdict needs


class Reply(NamedTuple):
    has_also: bool
    is_answerable: bool
    share: float | None
    """Of the question's facts. None if it has no spans."""
    case: verdict.Case


def gather(out, files):
    asked = []
    with Navigator() as docs, patch.object(search, "answer", wraps=search.answer) as answer:
        sources = {source.name for source in docs.list_sources().results}
        for file in map(Path, files):
            for golden in read_golden([file], "also") if '"also"' in file.read_text() else read_golden([file]):
                for also in [[], golden.also] if golden.also else [[]]:
                    docs.search(golden.question, also=also, source=file.stem if file.stem in sources else None)
                    asked.append((golden, bool(also), answer.call_args.args[1]))
    Path(out).write_bytes(pickle.dumps(asked))


def passage_cases(asked):
    """For each search and fact: the chunks' signals, which chunks hold the fact, and the case's weight."""
    for golden, has_also, evidence in asked:
        texts = [f"{chunk.heading} {chunk.text}" for chunk in evidence.chunks]
        facts = [np.array([holds(text, fact) for text in texts]) for fact in golden.answers or ()]
        if not any(wanted.any() for wanted in facts):
            continue
        with patch.object(ranking, "measure_chunks", wraps=ranking.measure_chunks) as measure:
            ranking.rank(evidence)
        own, *hinted = (call.args[0] for call in measure.call_args_list)
        for field in hinted if has_also else [own]:
            signals, weight = ranking.measure_chunks(field), HINT_WEIGHT / len(hinted) if has_also else 1
            yield from ((signals - signals.mean(axis=0), one, weight / len(facts)) for one in facts if one.any())


def fit_passages(cases):
    """Maximise the softmax's chance of the chunks that hold the fact, by Newton's method."""
    tables, wanted, weights = zip(*cases, strict=True)
    table, wanted, sizes = np.vstack(tables), np.concatenate(wanted), [len(one) for one in tables]
    starts, weights = np.cumsum([0, *sizes[:-1]]), np.array(weights) / sum(weights)
    spread = table.std(axis=0) + 1e-9
    table, of_rows, fitted = table / spread, np.repeat(weights, sizes), np.zeros(len(spread))

    def normalised(odds):
        return odds / np.repeat(np.add.reduceat(odds, starts), sizes)

    for _ in range(12):
        odds = np.exp(table @ fitted)
        chances = normalised(odds)
        means = np.add.reduceat(table * chances[:, None], starts)
        hessian = (table.T * chances * of_rows) @ table - (means.T * weights) @ means + 2 * RIDGE * np.eye(len(spread))
        step = np.linalg.solve(hessian, ((chances - normalised(odds * wanted)) * of_rows) @ table + 2 * RIDGE * fitted)
        fitted -= step * min(1, 0.7 / np.abs(step).max())
    return dict(zip(passage_signals.WEIGHTS, fitted / spread, strict=True))


def replies(asked, tokens=2000):
    for golden, has_also, evidence in asked:
        request = search.SearchRequest(golden.question, 5, tokens, fills_limit=False)
        with patch.object(advice, "judge", wraps=verdict.judge) as judge:
            reply = search.answer(SearchReply(results=[], sufficient=False), evidence, ranking.rank(evidence), request)
        text = " ".join(f"{one.heading} {one.text}" for hit in reply.results for one in hit.passages())
        share = share_answered(golden.answers, text) if golden.answers else None if golden.answers is None else 0
        yield Reply(has_also, golden.is_answerable, share, judge.call_args.args[0])


def fit_logistic(signals, cases, labels, odds):
    """By Newton's method. The constant is then moved, so that the sum is positive from these odds on."""
    table, weights = np.array([[signal(case) for signal in signals] for case in cases]), np.zeros(len(signals))
    penalty = np.diag(3 * table.var(axis=0) + 1e-6)
    for _ in range(10):
        chances = 1 / (1 + np.exp(-table @ weights))
        hessian = (table.T * chances * (1 - chances)) @ table + penalty
        weights -= np.linalg.solve(hessian, (chances - labels) @ table + penalty @ weights)
    weights[-1] -= np.log(odds)
    return dict(zip(signals, weights, strict=True))


def fit_verdict(found):
    found = [one for one in found if one.case.trusted]
    spanned = [one for one in found if one.share is not None]
    cases, is_complete = [one.case for one in spanned], [one.share == 1 for one in spanned]
    complete = fit_logistic(verdict.COMPLETE, cases, is_complete, COMPLETE_ODDS)
    cases, is_answerable = [one.case for one in found], [one.is_answerable for one in found]
    return complete, fit_logistic(verdict.ON_TOPIC, cases, is_answerable, ON_TOPIC_ODDS)


def others(by_set, name):
    return [item for other, items in by_set.items() if other != name for item in items]


def mean(values):
    return f"{fmean(values):.3f}" if values else ""


def row(found, in_small_budget):
    judged = [(one, verdict.judge(one.case)) for one in found]
    spanned = [(one, said.is_sufficient) for one, said in judged if one.share is not None]
    scored = [one for one, _ in spanned if one.is_answerable]
    return [
        mean([one.share for one in scored if not one.has_also]),
        mean([one.share for one in scored if one.has_also]),
        mean([one.share for one in in_small_budget]),
        mean([one.share == 1 for one, is_sufficient in spanned if is_sufficient]),
        mean([is_sufficient for one, is_sufficient in spanned if one.share == 1]),
        mean([not said.is_sufficient for one, said in judged if not one.is_answerable]),
        mean([said.is_off_topic for one, said in judged if not one.is_answerable]),
        mean([said.is_off_topic for one, said in judged if one.is_answerable]),
    ]


def fit(files):
    sets = {Path(file).stem: pickle.loads(Path(file).read_bytes()) for file in files}
    cases = {name: list(passage_cases(asked)) for name, asked in sets.items()}
    found, small, rows = {}, {}, []
    for name, asked in sets.items():
        with patch.dict(passage_signals.WEIGHTS, fit_passages(others(cases, name))):
            found[name] = list(replies(asked))
            small[name] = list(replies([one for one in asked if one[1] and one[0].answers], 1000))
    for name in sets:
        complete, on_topic = fit_verdict(others(found, name))
        with patch.dict(verdict.COMPLETE, complete), patch.dict(verdict.ON_TOPIC, on_topic):
            rows.append([name, *row(found[name], small[name])])
    header = ["out of fold", "alone", "also", "also, 1,000", "precision", "recall", "false for none"]
    print_table([*header, "off topic: none", "answerable"], rows)
    fitted = (fit_passages(others(cases, None)), *fit_verdict(others(found, None)))
    for title, weights in zip(("WEIGHTS", "COMPLETE", "ON_TOPIC"), fitted, strict=True):
        print(f"{title}: " + ", ".join(f"{signal.__name__}: {weight:.2f}" for signal, weight in weights.items()))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["gather", out, *files] if files:
            gather(out, files)
        case ["fit", *files] if files[1:]:
            fit(files)
        case _:
            sys.exit(__doc__)

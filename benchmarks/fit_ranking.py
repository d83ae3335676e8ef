"""Fit the ranking weights, and report the out-of-fold score and each signal's ablation.

    python benchmarks/fit_ranking.py NAMESPACE=QUESTIONS.jsonl [NAMESPACE=QUESTIONS.jsonl ...]

One set of weights is fitted to all the corpora: a softmax over each question's candidates, by Newton's method.
The first corpus counts in full, and each of the others for an eighth.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from redisnav import Caller, Navigator, Settings
from redisnav.retrieval.gather import gather
from redisnav.retrieval.mentions import subject
from redisnav.retrieval.page_signals import WEIGHTS
from redisnav.retrieval.passage_signals import ChunkTable
from redisnav.retrieval.question import parse_question
from redisnav.retrieval.ranking import measure_pages, page_field
from redisnav.retrieval.reader import Reader

FOLDS = 5
RIDGE = 0.02
TARGET = np.array([0, 0.3, 1])  # how much of the probability a page should get, by its gain
OTHER_CORPORA = 1 / 8
DISCOUNTS = 1 / np.log2(np.arange(2, 12))
NAMES = [signal.__name__ for signal in WEIGHTS]


@dataclass
class Case:
    group: str
    signals: np.ndarray
    gains: np.ndarray
    pinned: np.ndarray
    ideal: np.ndarray

    def scores(self, weights):
        """nDCG@5, nDCG@10, recall@5, and the loss that is fitted, which is less noisy than the others."""
        ranked = np.pad(self.gains[np.argsort(-(self.signals @ weights + 1e3 * self.pinned))], (0, 10))
        ndcg = [ranked[:k] @ DISCOUNTS[:k] / (np.pad(self.ideal, (0, 10))[:k] @ DISCOUNTS[:k]) for k in (5, 10)]
        return [*ndcg, (ranked[:5] == 2).sum() / (self.ideal == 2).sum(), -self.wanted @ np.log(self.chances(weights))]

    def chances(self, weights):
        odds = np.exp((scores := self.signals @ weights) - scores.max())
        return odds / odds.sum()

    @property
    def wanted(self):
        return TARGET[self.gains] / (TARGET[self.gains].sum() or 1)


def load_cases(namespace, file):
    cases = []
    with Navigator(settings=Settings(namespace=namespace)) as docs:
        reader = Reader(docs.core.corpus, docs.core.database.catalog(), docs.core.registry.gate(Caller()))
        for golden in map(json.loads, Path(file).read_text().splitlines()):
            question = parse_question(reader, golden["question"], reader.visible)
            evidence = gather(reader, question, [], reader.visible, 10, by_page=True)
            about = subject(question, evidence.mentions, evidence.rarity)
            pinned = {mention.named.page_id for mention in about}
            gains = dict.fromkeys(golden["related"], 1) | dict.fromkeys(golden["primary"], 2)
            field = page_field(ChunkTable(evidence))
            pages = [page.page_id for page in field.candidates]
            cases.append(
                Case(
                    golden["group"],
                    measure_pages(field),
                    np.array([gains.get(page, 0) for page in pages]),
                    np.array([page in pinned for page in pages]),
                    np.array(sorted(gains.values(), reverse=True)),
                )
            )
    return cases


def fit(corpora, used):
    shares = [(case, (OTHER_CORPORA if i else 1) / len(cases)) for i, cases in enumerate(corpora) for case in cases]
    shares = [(case, share) for case, share in shares if case.gains.any()]
    spread = np.sqrt(np.mean([case.signals.var(axis=0) for case, _ in shares], axis=0))
    reach = np.max([np.ptp(case.signals, axis=0) for case, _ in shares], axis=0)
    penalty, weights = 2 * RIDGE * spread**2, np.zeros(len(NAMES))
    for _ in range(25):
        gradient, hessian = penalty * weights, np.diag(penalty + 1e-9)
        for case, share in shares:
            signals = case.signals * used
            chances = case.chances(weights)
            centred = signals - chances @ signals
            gradient = gradient + share * (chances - case.wanted) @ signals
            hessian = hessian + share * (centred.T * chances) @ centred
        step = np.linalg.solve(hessian, gradient)
        weights -= step * min(1, 1 / (size := np.abs(step * reach).max()))  # a long step can overshoot
        if size < 1e-3:
            break
    return weights


def out_of_fold(corpora, used):
    """Each question's scores under weights that were fitted without it."""
    folds = [
        fit([[case for i, case in enumerate(cases) if i % FOLDS != fold] for cases in corpora], used)
        for fold in range(FOLDS)
    ]
    return [np.array([case.scores(folds[i % FOLDS]) for i, case in enumerate(cases)]) for cases in corpora]


def row(label, results):
    print(f"| {label} | " + " | ".join(" / ".join(f"{x:.3f}" for x in one.mean(axis=0)) for one in results) + " |")


def report(labels, corpora):
    everything = np.ones(len(NAMES))
    print("Weights:", {name: round(float(w), 2) for name, w in zip(NAMES, fit(corpora, everything), strict=True)})
    print(f"\n| out of fold: nDCG@5 / nDCG@10 / recall@5 / loss | {' | '.join(labels)} |")
    print("|---" * (1 + len(labels)) + "|")
    row("all signals", results := out_of_fold(corpora, everything))
    groups = np.array([case.group for case in corpora[0]])
    for group in dict.fromkeys(groups):
        row(f"all signals, group {group}", [results[0][groups == group]])
    for name in NAMES:
        row(f"without `{name}`", out_of_fold(corpora, np.array(NAMES) != name))


if __name__ == "__main__":
    given = [argument.split("=", 1) for argument in sys.argv[1:]] or sys.exit(__doc__)
    report([Path(file).stem for _, file in given], [load_cases(namespace, file) for namespace, file in given])

"""The signals that order pages. Each gives one number for every candidate, and WEIGHTS says what it is worth.

The weights are fitted by benchmarks/fit_ranking.py. No signal knows anything of a particular corpus.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from redisnav.models.embedder import Vectors
from redisnav.retrieval.evidence import Candidate, Evidence, best_of_each_page
from redisnav.store.query import unpack_vectors
from redisnav.store.views import ChunkMatch

Values = NDArray[np.float64]
_LEADERS = 10


@dataclass(frozen=True)
class PageField:
    """The candidates side by side, with what several signals need."""

    evidence: Evidence
    candidates: Sequence[Candidate]
    coverage: Mapping[str, float]
    """By page, how much of the question its best chunk holds."""

    def each(self, value: Callable[[Candidate], float]) -> Values:
        return np.array([value(page) for page in self.candidates], float)

    def best_chunk(self, ranking: list[ChunkMatch]) -> Values:
        """Where the ranking was cut off, a page with no chunk in it may have come just after the last."""
        best = best_of_each_page(ranking)
        floor = ranking[-1].score if len(ranking) >= self.evidence.matches.depth else 0
        return self.each(lambda page: best[page.page_id].score if page.page_id in best else floor)

    @cached_property
    def similarities(self) -> Values:
        return similarities([one.page.vector for one in self.candidates], self.evidence.question.vectors)

    @cached_property
    def leaders(self) -> list[tuple[Candidate, float]]:
        """The pages that lead on their own text, each with its chance of being the answer."""
        meaning = 2 * self.best_chunk(self.evidence.matches.similar) + self.similarities[:, 0]
        score = 4 * meaning + passage_words(self) + 2 * page_words(self)
        best = np.argsort(-score)[:_LEADERS]
        odds = np.exp(score[best] - score.max())
        return [(self.candidates[index], chance) for index, chance in zip(best, odds / odds.sum(), strict=True)]


def passage_meaning(field: PageField) -> Values:
    """How near the page's chunks are to the question: a soft maximum, so that several near ones add up."""
    ranking, nearness = field.evidence.matches.similar, defaultdict[str, float](float)
    for chunk in ranking:
        nearness[chunk.page_id] += math.exp(20 * (chunk.score - ranking[0].score))
    return np.log1p(50 * field.each(lambda page: nearness[page.page_id]))


def passage_rank(field: PageField) -> Values:
    """The page's rank by its nearest chunk, which means as much when all similarities are close together."""
    ranks = {page_id: rank for rank, page_id in enumerate(best_of_each_page(field.evidence.matches.similar))}
    last = len(ranks) + 20
    return field.each(lambda page: math.log((last + 3) / (ranks.get(page.page_id, last) + 3)))


def phrase_meaning(field: PageField) -> Values:
    """How far the title and summary stand out for any one phrase: a question of three steps wants three pages."""
    phrases = field.similarities[:, 1:] if field.similarities.shape[1] > 1 else field.similarities
    fifth_best = np.sort(phrases, axis=0)[-min(5, len(phrases))]
    return np.asarray((phrases - fifth_best).max(axis=1))


def passage_words(field: PageField) -> Values:
    """The BM25 score of the page's best chunk, as a share of the best of all."""
    return share_of_best(field.best_chunk(field.evidence.matches.matching))


def passage_coverage(field: PageField) -> Values:
    """One passage holds nearly all that the question says. Only such a clear match by words outweighs meaning."""
    return field.each(lambda page: field.coverage.get(page.page_id, 0)) ** 3


def page_words(field: PageField) -> Values:
    """The BM25 score of the whole page, in which its title, summary and path weigh more."""
    return share_of_best(field.each(lambda one: one.page.score))


def whole_identifier(field: PageField) -> Values:
    """The page has an identifier of the question whole, and not only its parts. A rare one counts for more."""
    holders, shares = field.evidence.holders, field.evidence.shares
    return field.each(lambda page: sum(shares.get(term, 0) for term in holders if page.page_id in holders[term]))


def named_command(field: PageField) -> Values:
    """The question names the page's command, written as code."""
    named = field.evidence.commands
    return field.each(lambda page: page.page_id in named and named[page.page_id][1])


def passage_links(field: PageField) -> Values:
    """The best passages link to the page. That tells most where the page's own summary is far from the question."""
    votes = field.each(lambda page: sum(field.evidence.votes.get(page.page_id, {}).values()))
    distance = field.similarities[:, 0].max() - field.similarities[:, 0]
    return np.asarray(votes / (votes + 0.7) * (0.2 + distance))


def guide_links(field: PageField) -> Values:
    """The leading guides link to the page: a guide names the commands that its task needs."""
    votes: dict[str, float] = {}
    for guide, chance in field.leaders:
        for target in [] if guide.page.commands else guide.page.links:
            votes[target] = votes.get(target, 0) + chance / len(guide.page.links) ** 0.25
    return np.sqrt(field.each(lambda page: votes.get(page.page_id, 0)))


def links_to_leaders(field: PageField) -> Values:
    """The page links to the leading pages, so it is about the same thing."""
    chances = {page.page_id: chance for page, chance in field.leaders}
    return np.sqrt(field.each(lambda page: sum(chances[target] for target in chances.keys() & page.page.links)))


def section_standing(field: PageField) -> Values:
    """The rest of the site refers to the page's section, as it does to a core and not to a side product."""
    return field.each(lambda page: page.standing.section)


def near_copy(field: PageField) -> Values:
    """Other pages have much of this guide's text. Command pages share their wording by design."""
    return field.each(lambda page: 0 if page.page.commands else page.standing.shared_text)


def similarities(packed: Sequence[bytes | None], asked: Vectors | None) -> Values:
    """A row for each record; a column for the whole question, then one for each of its phrases."""
    known = [vector for vector in packed if vector]
    if asked is None or not known:
        return np.zeros((len(packed), 1))
    # Not `@`: for so small a product, BLAS's threads cost more than they save, and take Redis's core.
    found: Values = np.einsum("rd,qd->rq", unpack_vectors(known), asked).astype(float)
    if len(known) == len(packed):
        return found
    table = np.tile(np.median(found, axis=0), (len(packed), 1))  # for vectors that are still to come
    table[[bool(vector) for vector in packed]] = found
    return table


def share_of_best(scores: Values) -> Values:
    return scores / (scores.max() or 1)


WEIGHTS: dict[Callable[[PageField], Values], float] = {
    passage_meaning: 0.16,
    passage_rank: 0.42,
    phrase_meaning: 4.48,
    passage_words: 1.87,
    passage_coverage: 1.66,
    page_words: 1.95,
    whole_identifier: 4.83,
    named_command: 0.99,
    passage_links: 3.57,
    guide_links: 1.51,
    links_to_leaders: 0.68,
    section_standing: 0.31,
    near_copy: -2.42,
}

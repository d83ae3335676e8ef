"""Spending a budget of tokens on the pieces of passages that are likeliest to hold the answer.

A passage's chance is shared among its pieces by the question's words that each has. Pieces are then taken in the order
of their chance for each token, where a passage's first piece also pays for its id, and a page's first for its URL.
Tokens are estimated to choose, and counted only for what is taken.
"""

import math
import string
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from redisnav.models.tokens import count_tokens
from redisnav.retrieval.quoting import Quote
from redisnav.retrieval.rarity import covered
from redisnav.retrieval.results import Hit
from redisnav.store.records import to_json
from redisnav.store.views import Chunk

_WORDS_WEIGHT = 6  # in the log odds of a piece against the others of its passage
_EXAMPLE_ODDS = 1.6  # so that the prose around an example is cut first
_BY_LENGTH = 0.2
_LEAST_WORTH = 5e-5  # chance for each token; what promises less is left out, even if there is room
_BUDGETS_WEIGHED = 3  # passages are cut into pieces until they would fill the budget this many times
_LEAST_WEIGHED = 5000  # tokens, since a small budget needs as wide a choice
_CHARACTERS_A_TOKEN = 3
_PASSAGE_TOKENS, _PAGE_TOKENS = 35, 80  # what their ids and so on usually cost
_MIN_REPEAT = 8  # words; shorter text, such as "Default: false", says something new in each place
_MOST_OVERESTIMATED, _SCRAP = 0.7, 0.6
_REPEATED_SHARE = 0.8
_SIGNS_AS_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))


class Demand(NamedTuple):
    """A chunk that must be quoted."""

    chunk: Chunk
    text: str = ""
    """What the quote must hold, if the chunk has it."""


class Wishes(NamedTuple):
    shares: Mapping[str, float]
    """The rarity of the terms that a piece should have."""
    language: str
    max_pages: int


class _Lot(NamedTuple):
    """Pieces of one passage that are taken together."""

    worth: float
    """Their chance for each token."""
    chunk: Chunk
    places: list[int]
    tokens: float


class Packer:
    def __init__(
        self, chunks: Sequence[Chunk], chances: Mapping[str, float], wishes: Wishes, hit_of: Callable[[Quote], Hit]
    ) -> None:
        """`chunks` are best first, and `hit_of` makes a page's result of its best quote."""
        self._chunks, self._chances, self._wishes, self._hit_of = chunks, chances, wishes, hit_of
        self._beginnings = {_beginning(term): share for term, share in wishes.shares.items()}
        self._opened: dict[str, tuple[Quote, list[float]]] = {}
        self._tokens_left = 0
        self._costs: dict[str, int] = {}
        """What each quoted chunk's text takes."""
        self._pages: set[str] = set()
        self._taken: list[tuple[Quote, int, int]] = []
        """In order: a quote, how many pieces it gained, and their tokens."""
        self._said: set[tuple[bytes, ...]] = set()

    def pack(self, tokens: int, demands: Sequence[Demand], requests: Sequence[Demand] = ()) -> list[Quote]:
        """The quotes, best first. `demands` are met whatever they cost, and `requests` next, if they fit."""
        self._tokens_left, self._costs, self._pages, self._said = tokens, {}, set(), set()
        for quote, _ in self._opened.values():
            quote.kept = []
        for demand in demands:
            self._take(demand.chunk, self._demanded(demand), at_any_cost=True)
        self._taken = []
        for request in requests:
            self._take(request.chunk, self._demanded(request))
        for lot in sorted(self._lots(tokens), key=lambda lot: -lot.worth):
            is_new_page = lot.chunk.page_id not in self._pages
            if lot.worth < _LEAST_WORTH or (is_new_page and len(self._pages) >= self._wishes.max_pages):
                continue
            entry = (lot.chunk.id not in self._costs) * _PASSAGE_TOKENS + is_new_page * _PAGE_TOKENS
            if (lot.tokens + entry) * _MOST_OVERESTIMATED > self._tokens_left:
                continue
            places = self._unsaid(lot)
            # Where a passage's main part is said already or does not fit, its scraps are not worth an id.
            if not entry or self._worth(lot.chunk, places, entry) >= lot.worth * _SCRAP:
                self._take(lot.chunk, places)
        return self._quotes()

    def give_back(self, tokens: int) -> list[Quote]:
        """Undo what was taken last, until the quotes take `tokens` fewer. What was demanded stays."""
        while tokens > 0 and self._taken:
            quote, pieces, cost = self._taken.pop()
            del quote.kept[-pieces:]
            tokens -= cost
        return self._quotes()

    def _quotes(self) -> list[Quote]:
        opened = (self._opened[chunk.id][0] for chunk in self._chunks if chunk.id in self._costs)
        return [quote for quote in opened if quote.kept]

    def _lots(self, tokens: int) -> Iterator[_Lot]:
        room, pages = float(max(tokens * _BUDGETS_WEIGHED, _LEAST_WEIGHED)), set(self._pages)
        for chunk in self._chunks:
            if room <= 0 or chunk.id not in self._chances:
                return
            entry = (chunk.id not in self._costs) * _PASSAGE_TOKENS + (chunk.page_id not in pages) * _PAGE_TOKENS
            room -= entry + _estimate(chunk.text)
            pages.add(chunk.page_id)
            yield from self._lots_of(chunk, entry)

    def _lots_of(self, chunk: Chunk, entry: float) -> Iterator[_Lot]:
        """First as many of the best pieces as make its entry most worth while, then each other alone."""
        quote, values = self._open(chunk)
        costs = list(map(_estimate, quote.pieces))
        left = sorted(set(range(len(costs))) - set(quote.kept), key=lambda place: -values[place] / costs[place])
        first: list[int] = []
        value, tokens = 0.0, 0.0
        while left and (not first or values[left[0]] / costs[left[0]] >= value / (tokens + entry)):
            first.append(left.pop(0))
            value, tokens = value + values[first[-1]], tokens + costs[first[-1]]
        if len(first) > 1:
            yield _Lot(value / (tokens + entry), chunk, first, tokens)
        for place in first:  # in case they do not fit together
            yield _Lot(value / (tokens + entry), chunk, [place], costs[place])
        for place in left:
            yield _Lot(values[place] / costs[place], chunk, [place], costs[place])

    def _open(self, chunk: Chunk) -> tuple[Quote, list[float]]:
        """The chunk in pieces, and the chance of each."""
        if chunk.id not in self._opened:
            quote = Quote(chunk, self._wishes.language)
            chance = self._chances.get(chunk.id, 1e-9)
            self._opened[chunk.id] = quote, [chance * share for share in self._shares_of(quote)]
        return self._opened[chunk.id]

    def _shares_of(self, quote: Quote) -> list[float]:
        """Of the passage's chance. Part goes by length alone, since an answer need not repeat the question."""
        if len(quote.pieces) == 1:
            return [1]
        sizes = [math.sqrt(_estimate(piece)) * (_EXAMPLE_ODDS if "```" in piece else 1) for piece in quote.pieces]
        words = (covered(self._beginnings, piece.lower()) for piece in quote.pieces)
        odds = [size * math.exp(_WORDS_WEIGHT * share) for size, share in zip(sizes, words, strict=True)]
        all_sizes, all_odds = sum(sizes), sum(odds)
        return [
            _BY_LENGTH * size / all_sizes + (1 - _BY_LENGTH) * one / all_odds
            for size, one in zip(sizes, odds, strict=True)
        ]

    def _demanded(self, demand: Demand) -> list[int]:
        quote, values = self._open(demand.chunk)
        wanted = demand.text.lower()
        best = max(range(len(values)), key=lambda place: (wanted in quote.pieces[place].lower(), values[place]))
        return [] if best in quote.kept else [best]

    def _worth(self, chunk: Chunk, places: Sequence[int], entry: float) -> float:
        quote, values = self._opened[chunk.id]
        return sum(values[place] for place in places) / (entry + sum(_estimate(quote.pieces[one]) for one in places))

    def _unsaid(self, lot: _Lot) -> list[int]:
        """Without what the reply says already, as a docstring does in both the reference and the source."""
        quote, _ = self._opened[lot.chunk.id]
        unsaid = []
        for place in lot.places:
            if place not in quote.kept:
                runs = _runs(quote.pieces[place])
                if len(runs) < _MIN_REPEAT - 2 or len(runs & self._said) < _REPEATED_SHARE * len(runs):
                    unsaid.append(place)
        return unsaid

    def _take(self, chunk: Chunk, places: list[int], *, at_any_cost: bool = False) -> None:
        if not places:
            return
        quote, _ = self._opened[chunk.id]
        cost = count_tokens(to_json(quote.text_of([*quote.kept, *places])))
        added = cost - self._costs.get(chunk.id, 0)
        if chunk.id not in self._costs and (at_any_cost or added < self._tokens_left):
            entry = quote.passage() if chunk.page_id in self._pages else self._hit_of(quote)
            added += count_tokens(entry.model_dump_json())
        if at_any_cost or added <= self._tokens_left:
            quote.kept += places
            self._tokens_left -= added
            self._taken.append((quote, len(places), added))
            self._costs[chunk.id] = cost
            self._pages.add(chunk.page_id)
            self._said.update(*(_runs(quote.pieces[place]) for place in places))


def hits_of(quotes: Sequence[Quote], hit_of: Callable[[Quote], Hit]) -> dict[str, Hit]:
    """By page: a result of its best quote, with the others in `more`."""
    by_page: dict[str, list[Quote]] = {}
    for quote in quotes:
        by_page.setdefault(quote.chunk.page_id, []).append(quote)
    hits = {}
    for page_id, (best, *others) in by_page.items():
        hit = hit_of(best)
        hits[page_id] = hit.model_copy(update={"more": [other.passage(hit) for other in others]}) if others else hit
    return hits


def _estimate(text: str) -> float:
    return len(text) / _CHARACTERS_A_TOKEN + 4


def _beginning(term: str) -> str:
    """What the words that have this stem start with. To look for that is much quicker than to stem a text."""
    return term[:-1] if len(term) > 4 and term.endswith(("i", "e")) else term


@lru_cache(maxsize=64)
def _runs(text: str) -> frozenset[tuple[bytes, ...]]:
    """Each three words in a row, whatever the markup."""
    words = text.lower().encode(errors="replace").translate(_SIGNS_AS_SPACES).split()
    return frozenset(zip(words, words[1:], words[2:], strict=False))

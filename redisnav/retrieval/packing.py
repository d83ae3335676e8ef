"""Spending a budget of tokens on the pieces of passages that are likeliest to hold the answer.

A passage's chance is shared among its pieces by the question's words that each has. Pieces are then taken in the order
of their chance for each token, where a passage's first piece also pays for its id, and a page's first for its URL.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from redisnav.models.tokens import count_tokens
from redisnav.retrieval.question import covered
from redisnav.retrieval.quoting import shown_text
from redisnav.retrieval.results import Hit, Passage
from redisnav.store.records import to_json
from redisnav.store.views import ChunkText
from redisnav.text.markdown.excerpts import Piece, excerpt, pieces_of
from redisnav.text.words import terms

_WORDS_WEIGHT, _CODE_WEIGHT = 5, 0.5  # in the log odds of a piece against the others of its passage
_MIN_REPEAT = 40  # characters; shorter text, such as "Default: false", says something new in each place
_MORE_TOKENS = 5


@dataclass(eq=False)
class Offer:
    """A passage that could be quoted, and the pieces of it that have been."""

    chunk: ChunkText
    chance: float
    kept: list[int] = field(default_factory=list)

    @cached_property
    def pieces(self) -> list[Piece]:
        return pieces_of(shown_text(self.chunk)) or [Piece("")]

    @property
    def text(self) -> str:
        return excerpt(self.pieces, self.kept)

    @property
    def is_cut(self) -> bool:
        return len(self.kept) < len(self.pieces)

    def passage(self, above: Hit | None = None) -> Passage:
        """Its heading is the last of the trail, and is left out if that is the heading `above`."""
        heading = "" if above and above.heading == self.chunk.heading else self.chunk.heading.rpartition(" › ")[2]
        return Passage(id=self.chunk.id, heading=heading, text=self.text, truncated=self.is_cut)


class Wishes(NamedTuple):
    shares: Mapping[str, float]
    """The rarity of the terms that a piece should have."""
    language: str
    required_pages: Sequence[str]
    """These get a passage, whatever it costs."""
    max_pages: int
    tokens: int


class _Lot(NamedTuple):
    """Pieces of one passage that would be taken together."""

    worth: float
    """Their chance for each token."""
    places: list[int]
    tokens: int


def pack(offers: Sequence[Offer], wishes: Wishes, hit_of: Callable[[Offer], Hit]) -> list[Hit]:
    """Return a result for each page that is quoted. `offers` are best first, and `hit_of` makes a page's result."""
    packer = _Packer(offers, wishes, hit_of)
    for page_id in wishes.required_pages:
        packer.require(page_id)
    packer.fill(packer.tokens_left)
    # Costs are added up piece by piece, and come out a little high. What that has left over is spent too.
    packer.fill(wishes.tokens - count_tokens(",".join(hit.model_dump_json() for hit in _hits(offers, hit_of))))
    return _hits(offers, hit_of)


def _hits(offers: Sequence[Offer], hit_of: Callable[[Offer], Hit]) -> list[Hit]:
    by_page: dict[str, list[Offer]] = {}
    for offer in offers:
        if offer.kept:
            by_page.setdefault(offer.chunk.page_id, []).append(offer)
    hits = ((hit_of(best), others) for best, *others in by_page.values())
    return [hit.model_copy(update={"more": [other.passage(hit) for other in others]}) for hit, others in hits]


class _Packer:
    def __init__(self, offers: Sequence[Offer], wishes: Wishes, hit_of: Callable[[Offer], Hit]) -> None:
        self._offers = offers
        self._wishes = wishes
        self.tokens_left = wishes.tokens
        self._pages: set[str] = set()
        self._quoted: set[str] = set()
        self._costs = {offer: [_cost(piece.text) + 4 for piece in offer.pieces] for offer in offers}
        self._values = {offer: self._piece_values(offer) for offer in offers}
        self._passage_costs = {offer: count_tokens(offer.passage().model_dump_json()) for offer in offers}
        firsts = {offer.chunk.page_id: offer for offer in reversed(offers)}
        self._page_costs = {
            page_id: count_tokens(hit_of(offer).model_dump_json()) - self._passage_costs[offer] + _MORE_TOKENS
            for page_id, offer in firsts.items()
        }
        self._lots = {offer: self._lots_of(offer) for offer in offers}

    def require(self, page_id: str) -> None:
        offer = next(offer for offer in self._offers if offer.chunk.page_id == page_id)
        best = max(range(len(offer.pieces)), key=self._values[offer].__getitem__)
        self._take(offer, _Lot(0, [best], self._entry_cost(offer) + self._piece_cost(offer, best, [])))

    def fill(self, tokens: int) -> None:
        self.tokens_left = tokens
        while self._take_best():
            pass

    def _take_best(self) -> bool:
        """False once nothing more fits."""
        choices = (
            (lot, offer)
            for offer, lots in self._lots.items()
            if offer.chunk.page_id in self._pages or len(self._pages) < self._wishes.max_pages
            for lot in lots
            if lot.tokens <= self.tokens_left
        )
        if best := max(choices, key=lambda choice: choice[0].worth, default=None):
            self._take(best[1], best[0])
        return bool(best)

    def _take(self, offer: Offer, lot: _Lot) -> None:
        texts = {offer.pieces[place].text for place in lot.places}
        offer.kept += lot.places
        self.tokens_left -= lot.tokens
        self._pages.add(offer.chunk.page_id)
        self._quoted |= {text for text in texts if len(text) >= _MIN_REPEAT}
        for other in self._offers:
            if other.chunk.page_id == offer.chunk.page_id or any(piece.text in texts for piece in other.pieces):
                self._lots[other] = self._lots_of(other)

    def _lots_of(self, offer: Offer) -> list[_Lot]:
        """The best piece that is not yet quoted, the best two, and so on."""
        values, costs = self._values[offer], self._costs[offer]
        left = (p for p, piece in enumerate(offer.pieces) if p not in offer.kept and piece.text not in self._quoted)
        lots, places, value, tokens = [], list[int](), 0.0, self._entry_cost(offer)
        for place in sorted(left, key=lambda place: -values[place] / costs[place]):
            value, tokens = value + values[place], tokens + self._piece_cost(offer, place, places)
            lots.append(_Lot(value / tokens, places := [*places, place], tokens))
        return lots

    def _entry_cost(self, offer: Offer) -> int:
        page = 0 if offer.chunk.page_id in self._pages else self._page_costs[offer.chunk.page_id]
        return page + (0 if offer.kept else self._passage_costs[offer])

    def _piece_cost(self, offer: Offer, place: int, along_with: list[int]) -> int:
        frame = offer.pieces[place].frame
        is_framed = not frame or any(offer.pieces[other].frame == frame for other in (*offer.kept, *along_with))
        return self._costs[offer][place] + (0 if is_framed else _cost(frame))

    def _piece_values(self, offer: Offer) -> list[float]:
        if len(offer.pieces) == 1:
            return [offer.chance]
        odds = [
            math.exp(
                _WORDS_WEIGHT * covered(self._wishes.shares, set(terms(piece.text, self._wishes.language)))
                + _CODE_WEIGHT * ("```" in piece.text)
            )
            * math.sqrt(tokens)
            for piece, tokens in zip(offer.pieces, self._costs[offer], strict=True)
        ]
        return [offer.chance * one / sum(odds) for one in odds]


def _cost(text: str) -> int:
    return count_tokens(to_json(text)[1:-1])

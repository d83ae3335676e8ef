"""What a search's reply holds: the quotes that it must have, those that fit beside them, and each page's result."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from redisnav import ids
from redisnav.retrieval.commands import facts_of
from redisnav.retrieval.evidence import OF_OBJECTS, Evidence, best_of_each_page
from redisnav.retrieval.exact_names import Name
from redisnav.retrieval.packing import Demand, Packer, Wishes, hits_of
from redisnav.retrieval.quoting import Quote
from redisnav.retrieval.ranking import Ranking
from redisnav.retrieval.results import Hit
from redisnav.store.views import Chunk, CommandFacts

_CLEAR_CHANCE, _TOKENS_FOR_CLEAR_ANSWER = 0.6, 900


class QuoteChoice:
    def __init__(self, evidence: Evidence, ranking: Ranking, limit: int, *, fills_limit: bool, explain: bool) -> None:
        """With `fills_limit`, each of the best `limit` pages is quoted, and no other."""
        self._evidence, self._ranking, self._explain = evidence, ranking, explain
        self._pages = {page.page_id: page for page in ranking.pages[: limit if fills_limit else None]}
        self._required = list(self._pages)[: limit if fills_limit else 1]
        self._chunks = [chunk for chunk in ranking.chunks if chunk.page_id in self._pages]
        wishes = Wishes(self._wanted_terms(), evidence.question.language, limit)
        self._packer = Packer(self._chunks, ranking.chances, wishes, self._hit_of)

    def quotes(self, tokens: int) -> list[Quote]:
        """If an exact name is then missing, the reply is packed again, with that name first."""
        raiser = self._ranking.raiser
        if self._has_clear_answer:
            tokens = min(tokens, _TOKENS_FOR_CLEAR_ANSWER)
        requests = [Demand(*raiser)] if raiser and raiser.chunk.page_id in self._pages else []
        quotes = self._packer.pack(tokens, self._demands, requests)
        if lacking := list(self._lacking_names(quotes)):
            quotes = self._packer.pack(tokens, self._demands, [*requests, *lacking])
        return quotes

    def fewer_quotes(self, tokens: int) -> list[Quote]:
        return self._packer.give_back(tokens)

    def hits(self, quotes: Sequence[Quote]) -> list[Hit]:
        by_page = hits_of(quotes, self._hit_of)
        return [by_page[page_id] for page_id in self._pages if page_id in by_page]

    @property
    def _has_clear_answer(self) -> bool:
        """One passage is far ahead, or the question only names a thing. An error's raiser seldom says what to do."""
        is_ahead = bool(self._ranking.subjects) or max(self._ranking.chances.values(), default=0) >= _CLEAR_CHANCE
        return is_ahead and len(self._required) == 1 and not (self._evidence.question.is_error or self._ranking.raiser)

    @cached_property
    def _demands(self) -> list[Demand]:
        best = best_of_each_page(self._chunks)
        return [Demand(best[page_id]) for page_id in self._required if page_id in best]

    def _lacking_names(self, quotes: Sequence[Quote]) -> Iterator[Demand]:
        shown = " ".join(f"{one.chunk.title} {one.chunk.heading} {one.text_of(one.kept)}" for one in quotes).lower()
        names = {name.own: name for search in self._evidence.searches for name in search.names}
        for name in names.values():
            if name.own.lower() not in shown and (chunk := self._best_with(name)):
                yield Demand(chunk, name.own)

    def _best_with(self, name: Name) -> Chunk | None:
        """Its best definition, or else the best chunk that has it."""
        defining = self._evidence.definitions.get(name.written, ())
        found = [chunk for chunk in self._chunks if chunk.id in defining]
        found += (chunk for chunk in self._chunks if name.is_distinctive and f" {name.term} " in chunk.text_words)
        return next(iter(found), None)

    def _wanted_terms(self) -> dict[str, float]:
        """The rarity of the question's terms, and of each hint's as far as it is trusted."""
        evidence, trust = self._evidence, self._ranking.trust
        shares = evidence.rarity.shares(evidence.question.subject_terms)
        for hint, weight in zip(evidence.hints, trust, strict=True):
            for term, share in evidence.rarity.shares(hint.subject_terms).items():
                shares[term] = shares.get(term, 0) + share * weight / len(trust)
        total = sum(shares.values())
        return {term: share / total for term, share in shares.items()}

    def _hit_of(self, quote: Quote) -> Hit:
        page_id = quote.chunk.page_id
        return quote.hit(self._evidence.pages[page_id].outline.entries, **self._details(quote.chunk))

    def _details(self, chunk: Chunk) -> dict[str, Any]:
        page_id, page = chunk.page_id, self._pages[chunk.page_id]
        details: dict[str, Any] = {"score": round(page.score, 2)}
        if command := self._command_of(chunk):
            facts = {name: fact for name, fact in facts_of(command).items() if fact and name != "group"}
            details["command"] = {"name": command.name, **facts}
        if self._explain:
            details["signals"] = {name: round(share, 2) for name, share in page.shares.items() if round(share, 2)}
            details["via"] = list(self._evidence.votes.get(page_id, ()))[:3]
        return details

    def _command_of(self, chunk: Chunk) -> CommandFacts | None:
        """The named command that a guide's chunk is about. A reference's own text has the facts already."""
        if chunk.page_id not in self._evidence.commands or chunk.kind in OF_OBJECTS:
            return None
        command, _ = self._evidence.commands[chunk.page_id]
        is_in_its_section = ids.parse(chunk.id).anchor == ids.parse(command.opening).anchor
        return command if is_in_its_section or len(self._evidence.pages[chunk.page_id].commands) == 1 else None

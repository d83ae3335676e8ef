"""A query, in the forms that searching needs."""

import math
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from redisnav.errors import ModelUnavailable
from redisnav.models.embedder import Vectors
from redisnav.retrieval.named_source import named_source
from redisnav.retrieval.pasted import message_of
from redisnav.retrieval.reader import Reader
from redisnav.store.entities import PAGES
from redisnav.store.query import Filter, any_term, pack_vector
from redisnav.store.reads import Reads
from redisnav.text.words import code_terms, lone_operators, terms

MAX_TERMS = 48
ASKING_AGAIN = re.compile(
    r";\s+|,?\s+and\s+(?:also\s+)?(?=(?:how|what|why|when|where|which|who|(?:is|are) there|can I|does (?:it|that))\b)",
    re.IGNORECASE,
)
_MAX_IDENTIFIERS = 4
_MAX_COUNTED_TERMS = 400
_RARE_TERMS = 6  # of a long paste, besides its message
_MAX_EMBEDDED_CHARACTERS = 2000


@dataclass(frozen=True, eq=False)
class Question:
    """The caller's query, or one of the further searches in `also`."""

    text: str
    """Of a pasted traceback or log, only the message."""
    terms: list[str]
    vectors: Vectors | None
    """Of the whole, then of its phrases. None if there is nothing to embed, or no model to do it."""
    named_sources: frozenset[str] = frozenset()

    @cached_property
    def vector(self) -> bytes | None:
        return None if self.vectors is None else pack_vector(self.vectors[0])

    @property
    def identifiers(self) -> list[str]:
        """The exact terms, such as that of `maxmemory-policy`."""
        return [term for term in self.terms if "_" in term][:_MAX_IDENTIFIERS]

    def words_of(self, wanted: Container[str], language: str) -> list[str]:
        """The words, as they were typed, that give any of these terms."""
        typed = dict.fromkeys(
            re.sub(r"^[(\[`'\"“]+|[)\]`'\"”.,;:!?]+$", "", word) or word for word in self.text.split()
        )
        return [word for word in typed if any(term in wanted for term in all_terms(word, language))]


def parse_question(reader: Reader, typed: str, where: Filter, sources: Sequence[str] = ()) -> Question:
    """A name of one of the `sources` is not embedded, as it would draw the vector towards that source's overviews."""
    text = message_of(typed)[:_MAX_EMBEDDED_CHARACTERS]
    named = named_source(text, sources)
    found = all_terms(text, reader.catalog.language)
    if len(every := all_terms(typed, reader.catalog.language)) > MAX_TERMS:
        found = _rarest_terms(reader, found, every, where)
    found = found or every
    if not any(map(str.isalnum, text)) or not found or "keywords_only" in reader.notices:
        return Question(text, found, None, named.sources)
    try:
        return Question(text, found, embed_query(named.rest, reader), named.sources)
    except ModelUnavailable as error:
        reader.notice("keywords_only", f"This search used keywords only. {error}")
        return Question(text, found, None, named.sources)


def all_terms(text: str, language: str) -> list[str]:
    return list(dict.fromkeys([*terms(text, language), *code_terms(text.strip()), *lone_operators(text)]))


def search_terms(text: str, reader: Reader) -> list[str]:
    return all_terms(text, reader.catalog.language)[:MAX_TERMS]


def embed_query(text: str, reader: Reader) -> Vectors:
    catalog, settings = reader.catalog, reader.settings
    if not catalog.agrees_with(settings.model, settings.language):
        reader.corpus.database.confirm(catalog)
        catalog.check_settings(settings.model, settings.language)
    embedder = reader.corpus.embedders[catalog.model]
    vectors = embedder.embed_query(text)
    if not catalog.accepts(vectors.shape[1], embedder.fingerprint):
        reader.corpus.database.confirm(catalog)
        catalog.check_vectors(vectors.shape[1], embedder.fingerprint)
    return vectors


@dataclass(frozen=True)
class Rarity:
    """How much each term says, judged by how few of the searched pages hold it."""

    pages: int
    pages_with: Mapping[str, int]

    @classmethod
    def ask(cls, reads: Reads, wanted: Iterable[str], where: Filter) -> Callable[[], "Rarity"]:
        """Queue the counts. Call the result once the reads are sent."""
        pages = reads.count(PAGES, where)
        pages_with = {term: reads.count(PAGES, any_term([term]) & where) for term in dict.fromkeys(wanted)}
        return lambda: cls(pages.value, {term: count.value for term, count in pages_with.items()})

    def shares(self, wanted: Sequence[str]) -> dict[str, float]:
        """The terms' inverse document frequencies, scaled to sum to one."""
        idf = {term: math.log((self.pages + 1) / (self.pages_with[term] + 0.5)) for term in wanted}
        total = sum(idf.values())
        return {term: value / total for term, value in idf.items()} if total > 0 else {}

    def only(self, seen: Container[str]) -> "Rarity":
        """As if no page held the terms that are not in `seen`."""
        return Rarity(self.pages, {term: count * (term in seen) for term, count in self.pages_with.items()})


def covered(shares: Mapping[str, float], found: Container[str]) -> float:
    """How much of a question's rarity the terms in `found` make up."""
    return sum(share for term, share in shares.items() if term in found)


def _rarest_terms(reader: Reader, of_message: list[str], every: list[str], where: Filter) -> list[str]:
    """Choose among too many terms, in a round trip of its own: the message's, then the rarest that some page has."""
    counted = list(dict.fromkeys([*of_message, *(term for term in every if not term.isdigit())]))[:_MAX_COUNTED_TERMS]
    # A count includes pages that a live check would refuse, and must not then decide what is searched.
    counts = dict.fromkeys(counted, 1)
    if not reader.checks_live:
        with reader.reads() as reads:
            rarity = Rarity.ask(reads, counted, where)
        counts = dict(rarity().pages_with)
    rarest = sorted(counted, key=lambda term: (not counts[term], counts[term]))
    others = [term for term in rarest if counts[term] and term not in of_message][:_RARE_TERMS]
    kept = [term for term in rarest if term in of_message][: MAX_TERMS - len(others)]
    return [term for term in counted if term in kept or term in others]

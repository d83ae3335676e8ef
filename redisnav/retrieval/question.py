"""A query, in the forms that searching needs."""

import math
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from functools import cached_property

from redisnav.errors import ModelUnavailable
from redisnav.models.embedder import Vectors
from redisnav.retrieval.reader import Reader
from redisnav.store.entities import PAGES
from redisnav.store.query import Filter, any_term, pack_vector
from redisnav.store.reads import Reads
from redisnav.words import terms

MAX_TERMS = 48
_MAX_IDENTIFIERS = 4


@dataclass(frozen=True)
class Question:
    text: str
    terms: list[str]
    vectors: Vectors | None
    """Of the whole, then of its phrases. None if there is nothing to embed, or no model to do it."""

    @cached_property
    def vector(self) -> bytes | None:
        return None if self.vectors is None else pack_vector(self.vectors[0])

    @property
    def identifiers(self) -> list[str]:
        """The joined terms, such as that of `maxmemory-policy`."""
        return [term for term in self.terms if "_" in term][:_MAX_IDENTIFIERS]

    @classmethod
    def parse(cls, text: str, reader: Reader) -> "Question":
        found = search_terms(text, reader)
        try:
            return cls(text, found, embed_query(text, reader) if found else None)
        except ModelUnavailable as error:
            reader.notice("keywords_only", f"This search used keywords only. {error}")
            return cls(text, found, None)


def search_terms(text: str, reader: Reader) -> list[str]:
    return list(dict.fromkeys(terms(text, reader.catalog.language)))[:MAX_TERMS]


def embed_query(text: str, reader: Reader) -> Vectors:
    catalog, settings = reader.catalog, reader.settings
    if not catalog.agrees_with(settings.model, settings.language):
        reader.corpus.database.confirm(catalog)
        catalog.check_settings(settings.model, settings.language)
    vectors = reader.corpus.embedders[catalog.model].embed_query(text)
    catalog.check_dimensions(vectors.shape[1])
    return vectors


@dataclass(frozen=True)
class Rarity:
    """How much each of a question's terms says, judged by how few pages hold it."""

    pages: int
    pages_with: Mapping[str, int]

    @classmethod
    def ask(cls, reads: Reads, question: Question) -> Callable[[], "Rarity"]:
        """Call the result once the reads are sent. Like BM25's own statistics, these count hidden pages too."""
        pages = reads.count(PAGES, Filter())
        pages_with = {term: reads.count(PAGES, any_term([term])) for term in question.terms}
        return lambda: cls(pages.value, {term: count.value for term, count in pages_with.items()})

    @cached_property
    def shares(self) -> dict[str, float]:
        """Inverse document frequencies that sum to one."""
        idf = {term: math.log((self.pages + 1) / (count + 0.5)) for term, count in self.pages_with.items()}
        total = sum(idf.values())
        return {term: value / total for term, value in idf.items()} if total > 0 else {}

    def covered_by(self, found: Container[str]) -> float:
        return sum(share for term, share in self.shares.items() if term in found)

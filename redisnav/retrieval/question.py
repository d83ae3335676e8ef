"""A query, in the forms that searching needs."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from redisnav.config.settings import DEFAULT_MODEL
from redisnav.errors import ModelUnavailable
from redisnav.retrieval.exact_names import Name, exact_names
from redisnav.retrieval.named_source import NamedSources, SourceNames
from redisnav.retrieval.pasted import Frame, frames_of, is_error, message_of, without_kind
from redisnav.retrieval.rarity import Rarity
from redisnav.retrieval.reader import Reader
from redisnav.store.query import Filter, pack_vector
from redisnav.text.words import lone_operators, prose_terms, terms

if TYPE_CHECKING:
    from redisnav.models.embedder import Vectors

MAX_TERMS = 48
ASKING_AGAIN = re.compile(
    r";\s+|,?\s+and\s+(?:also\s+)?(?=(?:how|what|why|when|where|which|who|(?:is|are) there|can I|does (?:it|that))\b)",
    re.IGNORECASE,
)
_ABOUT_VERSIONS = re.compile(
    r"(?i)\b(?:versions?|v?\d+\.(?:\d+|x)|v\d+|change(?:log|d|s)|release[ds]?|upgrad\w+|migrat\w+|deprecat\w+|removed|"
    r"renamed|breaking|added|introduced|since|no longer|any ?more|legacy|unexpected keyword|cannot import)\b"
)
_ABOUT_LEGACY = re.compile(r"(?i)\b(?:v\d+|legacy|deprecated)\b")
_MAX_CLAUSES, _MIN_CLAUSE_WORDS = 3, 4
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
    language: str
    sources: NamedSources = field(default_factory=NamedSources)
    frames: Sequence[Frame] = ()
    has_default_model: bool = False
    """Each embedding model has a scale of its own, and the verdict knows only the default one's."""

    @cached_property
    def vector(self) -> bytes | None:
        return None if self.vectors is None else pack_vector(self.vectors[0])

    @cached_property
    def names(self) -> list[Name]:
        return exact_names(self.text, self.language)

    @property
    def defined(self) -> list[str]:
        """What it names that may have a definition: exact names as written, and the files of frames."""
        return [*(name.written for name in self.names), *(frame.file for frame in self.frames)]

    @cached_property
    def is_error(self) -> bool:
        return bool(self.frames) or is_error(self.text)

    @cached_property
    def is_about_versions(self) -> bool:
        return bool(_ABOUT_VERSIONS.search(self.text))

    @cached_property
    def is_about_legacy(self) -> bool:
        return any(map(_ABOUT_LEGACY.search, [self.text, *(frame.file for frame in self.frames)]))

    @property
    def identifiers(self) -> list[str]:
        """The exact terms, such as that of `maxmemory-policy`."""
        return [term for term in self.terms if "_" in term][:_MAX_IDENTIFIERS]

    @cached_property
    def subject_terms(self) -> list[str]:
        """The terms that an answer should have.

        Those of a named source and of an error's class are left out, as is a joined one such as that of `app.run`.
        """
        beside = set(terms(" ".join(self.sources.words), self.language))
        if self.is_error:
            beside |= set(self.terms) - set(all_terms(without_kind(self.text), self.language))
        written = self.text.lower()
        kept = [term for term in self.terms if term not in beside and not _is_joined(term, written)]
        return kept or self.terms

    def words_of(self, wanted: Container[str]) -> list[str]:
        """The words, as they were typed, that give any of these terms."""
        typed = dict.fromkeys(
            re.sub(r"^[(\[`'\"“]+|[)\]`'\"”.,;:!?]+$", "", word) or word for word in self.text.split()
        )
        return [word for word in typed if any(term in wanted for term in all_terms(word, self.language))]


def parse_question(reader: Reader, typed: str, where: Filter, sources: SourceNames | None = None) -> Question:
    """A name of one of the `sources` is not embedded, as it would draw the vector towards that source's overviews."""
    language, sources = reader.catalog.language, sources or SourceNames(())
    text, frames = message_of(typed)[:_MAX_EMBEDDED_CHARACTERS], frames_of(typed)
    found = all_terms(text, language)
    every = found if text == typed else all_terms(typed, language)
    if len(every) > MAX_TERMS:
        found = _rarest_terms(reader, found, every, where)
    found = found or every
    vectors = _vectors(reader, sources.without_name(text)) if found and any(map(str.isalnum, text)) else None
    named = sources.named_in(text, [frame.module for frame in frames[:1]])
    return Question(text, found, vectors, language, named, frames, reader.catalog.model == DEFAULT_MODEL)


def clauses_of(text: str) -> list[str]:
    """The two or three things that a compound question asks ("…, and how do I…"). Of any other text, none."""
    clauses = [] if "\n" in text.strip() or is_error(text) else ASKING_AGAIN.split(text)
    is_compound = 1 < len(clauses) <= _MAX_CLAUSES and all(len(one.split()) >= _MIN_CLAUSE_WORDS for one in clauses)
    return clauses if is_compound else []


def all_terms(text: str, language: str) -> list[str]:
    return list(dict.fromkeys([*prose_terms(text.strip(), language), *lone_operators(text)]))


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


def _vectors(reader: Reader, text: str) -> Vectors | None:
    if "keywords_only" in reader.notices:
        return None
    try:
        return embed_query(text, reader)
    except ModelUnavailable as error:
        reader.notice("keywords_only", f"This search used keywords only. {error}")
        return None


def _is_joined(term: str, written: str) -> bool:
    """Whether the term was made of words that were written with dots or dashes between them."""
    return "_" in term and term not in written and all(part and part in written for part in term.split("_"))


def _rarest_terms(reader: Reader, of_message: list[str], every: list[str], where: Filter) -> list[str]:
    """Choose among too many terms, in a round trip of its own: the message's, then the rarest that some passage has."""
    counted = list(dict.fromkeys([*of_message, *(term for term in every if not term.isdigit())]))[:_MAX_COUNTED_TERMS]
    # A count includes pages that a live check would refuse, and must not then decide what is searched.
    counts = dict.fromkeys(counted, 1)
    if not reader.checks_live:
        with reader.reads() as reads:
            rarity = Rarity.ask(reads, counted, where)
        counts = dict(rarity().passages_with)
    rarest = sorted(counted, key=lambda term: (not counts[term], counts[term]))
    others = [term for term in rarest if counts[term] and term not in of_message][:_RARE_TERMS]
    kept = [term for term in rarest if term in of_message][: MAX_TERMS - len(others)]
    return [term for term in counted if term in kept or term in others]

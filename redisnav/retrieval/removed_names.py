"""Telling a caller that a name is gone from the version in use, where the changelog says so."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from redisnav import ids
from redisnav.ecosystems.origin import PackageOrigin, is_package, package_of
from redisnav.ecosystems.versions import numbers
from redisnav.retrieval.reader import Reader
from redisnav.store.entities import CHUNKS, COMMANDS
from redisnav.store.query import Filter, any_term
from redisnav.store.views import ChunkText, CodePlace, WholeCommand
from redisnav.text.markdown.changelog import CHANGELOG, changelog_entries
from redisnav.text.markdown.mentions import NameInText, looks_like_code, mentions, prose
from redisnav.text.markdown.split import shorten
from redisnav.text.words import terms

_MAX_NAMES = 4
_MAX_QUESTION_CHARACTERS = 1000
_MAX_READ = 20
_QUOTED_CHARACTERS = 200
_REMOVAL = re.compile(r"\b(?:remove[ds]?|drop(?:ped)?|rename[ds]?|deleted?)\b", re.IGNORECASE)
_NOT_QUITE = re.compile(
    r"\b(?:will|to|may|would) be (?:removed|dropped|renamed)|\b(?:not|n't|never|when|if|fix\w*|revert\w*)\b[^.]*remov"
    r"|(?:remove|drop)\w* (?:the )?(?:use|usage|need|call|reference|dependency|warning|restriction)s? "
    r"|\)`? (?:signature|overload|form)\b",
    re.IGNORECASE,
)
_INSTEAD = re.compile(
    r"\b(?:[Uu]se|in favou?r of|[Rr]eplaced (?:by|with)|(?:[Rr]enamed?|[Mm]oved?)\b[^.]*?\bto)\b(?: the| a)?(?: new)? "
    r"\[?(`[^`]+`)"
)
_DEPRECATION = re.compile(r"[Dd]eprecat")
_PASSIVE = re.compile(r"\b(?:is|are|was|were|has|have)(?: now| been)* (?:removed|dropped|renamed|deleted|deprecated)")
_A_PLACE = re.compile(r"\b(?:from|of|in|on|to|for|with) (?:the )?\[?`[^`]+`")
_END_OF_OBJECT = re.compile(r"\b(?:from|of|in|on|to|for|with)\b|[,;:] (?![`\[]|and\b)|\. ")
_entries = lru_cache(maxsize=256)(changelog_entries)


class _Statement(NamedTuple):
    chunk: ChunkText
    version: str
    text: str
    lead: str


def notice_removed_names(reader: Reader, question: str, where: Filter) -> None:
    if removals := removed_names(reader, question[:_MAX_QUESTION_CHARACTERS], where):
        reader.notice("removed", removals)


def removed_names(reader: Reader, text: str, where: Filter) -> str:
    """A sentence on each name in the text that was removed, or nothing."""
    asked = [one for one in dict.fromkeys(mentions(text)) if not _is_acronym(one, text)][:_MAX_NAMES]
    if not asked or not any(is_package(one.spec.origin) for one in reader.catalog.sources.values()):
        return ""
    found = {}
    with reader.reads() as reads:
        for one in asked:
            naming = any_term(terms(one.name, reader.catalog.language)[-1:], "text_words")
            changelog = where & Filter.any_of("kind", [CHANGELOG])
            if one.owner and (owners := reader.sources.named(one.owner)):
                changelog &= Filter.any_of("source", owners)
            found[one] = reads.matching(CHUNKS, naming & changelog, _MAX_READ, ChunkText)
    sentences = []
    for one, chunks in found.items():
        if not any(_may_end(chunk, one) for chunk in chunks.value):
            continue
        statements = list(_statements(reader.admit(chunks.value), one.name))
        ending = _ending(statements, one, asked)
        if not ending:
            continue
        source = ids.source_of(ending.chunk.page_id)
        package = package_of(reader.catalog.sources[source].spec.origin)
        if package and not _still_exists(reader, where, one, asked, source):
            own = [statement for statement in statements if ids.source_of(statement.chunk.page_id) == source]
            sentences.append(_sentence(one, package, ending, own))
    return " ".join(sentences)


def _is_acronym(name: NameInText, text: str) -> bool:
    """Such as JSON among other words. Changelogs are full of them."""
    is_word = name.name.isalpha() and name.name.isupper() and not name.owner
    return is_word and f"`{name.name}`" not in text and text.strip() != name.name


def _may_end(chunk: ChunkText, name: NameInText) -> bool:
    """A quick look, since parsing a chunk takes as long as a tenth of a search."""
    verbs = (_REMOVAL, _DEPRECATION) if name.owner else (_REMOVAL,)
    spelt = re.compile(rf"(?<!\w){re.escape(name.name)}(?!\w)")
    introduction, *items = re.split(r"\n(?=[-*+] )", f"\n{chunk.text}")
    naming = (f"{chunk.heading} {introduction} {item}" for item in (introduction, *items) if spelt.search(item))
    return any(verb.search(text) for text in naming for verb in verbs)


def _statements(chunks: Sequence[ChunkText], name: str) -> Iterator[_Statement]:
    """The newest first."""
    for chunk in sorted(chunks, key=lambda chunk: numbers(chunk.heading), reverse=True):
        version = re.search(r"\d+(?:\.\d+)+", chunk.heading)
        for entry in _entries(chunk.text) if version and name in chunk.text else ():
            if version and any(one.name == name for one in mentions(entry.text)):
                lead = f"{chunk.heading.rpartition(' › ')[2]} {entry.heading} {entry.lead}"
                yield _Statement(chunk, version[0], " ".join(prose(entry.text).split()), lead)


def _ending(statements: Sequence[_Statement], name: NameInText, asked: Sequence[NameInText]) -> _Statement | None:
    """What removes the name, unless a later release speaks of it.

    Changelogs often say only "Removed deprecated code", so for a full name its deprecation will do.
    """
    known = {"", *(part for one in asked for part in one)}
    for verb in (_REMOVAL, _DEPRECATION) if name.owner else (_REMOVAL,):
        for statement in statements:
            subjects = [one for one in _subjects(statement, verb) if one.name == name.name]
            later = (one for one in statements if numbers(one.version) > numbers(statement.version))
            if verb is _REMOVAL and any(not set(subjects).isdisjoint(mentions(one.text)) for one in later):
                continue
            is_instance = name.owner[:1].isupper() and any(one.owner.islower() for one in subjects)
            if is_instance or any(one.owner in known or looks_like_code(one.name) for one in subjects):
                return statement
    return None


def _subjects(statement: _Statement, verb: re.Pattern[str]) -> list[NameInText]:
    """The names that go, without where they go from and what takes their place."""
    is_announcement = verb is _REMOVAL and _NOT_QUITE.search(statement.text)
    if is_announcement or statement.text.startswith("Restore") or not verb.search(f"{statement.lead} {statement.text}"):
        return []
    sentences = re.split(r"(?<=\.) (?=[A-Z`])", statement.text)
    sentence = next(filter(verb.search, sentences), sentences[0])
    if passive := _PASSIVE.search(sentence):
        return list(mentions(_A_PLACE.sub("", sentence[: passive.start()])))
    opening = _END_OF_OBJECT.split(sentence)[0]
    return list(mentions(opening)) if verb.search(f"{statement.lead} {opening}") else []


def _still_exists(reader: Reader, where: Filter, name: NameInText, asked: Sequence[NameInText], source: str) -> bool:
    """As an object, as a parameter of something else that is asked about, or anywhere in the code if it is vague."""
    where &= Filter.any_of("source", [source])
    others = [ids.command_name(one.name if one != name else one.owner) for one in asked]
    spelt = f"{name.owner}.{name.name}" if name.owner else name.name
    with reader.reads() as reads:
        same = reads.matching(COMMANDS, where & Filter.any_of("names", [ids.command_name(spelt)]), 5, WholeCommand)
        taking = reads.matching(COMMANDS, where & Filter.any_of("names", others), 20, WholeCommand)
        defined = reads.matching(CHUNKS, where & Filter.any_of("symbols", [name.name]), 1, CodePlace)
    if any(command.name.endswith(name.name) for command in reader.admit(same.value)):
        return True
    if commands := [command for command in reader.admit(taking.value) if command.arguments]:
        return any(argument.get("name") == name.name for command in commands for argument in command.arguments)
    is_on_an_instance = name.owner.islower() and source not in reader.sources.named(name.owner)
    is_vague = is_on_an_instance or (not name.owner and name.name.isalpha() and name.name.islower())
    return is_vague and bool(reader.admit(defined.value))


def _sentence(name: NameInText, package: PackageOrigin, ending: _Statement, statements: Sequence[_Statement]) -> str:
    """What to use is often said only where it was deprecated, releases earlier."""
    deprecations = [one for one in statements if _DEPRECATION.search(f"{one.lead} {one.text}")]
    advising = next((one for one in (ending, *deprecations) if _replacement(one, name.name)), ending)
    replacement = _replacement(advising, name.name)
    advice = f"; use {replacement}" if replacement else ""
    cited = [ending] if advising is ending else [ending, advising]
    quotes = " ".join(f'"{shorten(one.text, _QUOTED_CHARACTERS)}" ({one.chunk.id})' for one in cited)
    if _subjects(ending, _REMOVAL):
        return f"`{name.name}` was removed in {package.name} {ending.version}{advice}: {quotes}"
    absence = f"`{name.owner}.{name.name}` is not in the API of {package.name} {package.version}"
    return f"{absence}. It was deprecated in {ending.version}{advice}: {quotes}"


def _replacement(statement: _Statement, name: str) -> str:
    instead = _INSTEAD.search(statement.text)
    return instead[1] if instead and instead[1].strip("`()") != name else ""

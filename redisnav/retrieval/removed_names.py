"""Telling a caller that a name is gone from the version in use, where the changelog says so."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from redisnav import ids
from redisnav.ecosystems.origin import is_package, package_of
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
_MAX_READ = 12
_QUOTED_CHARACTERS = 200
_REMOVAL = re.compile(r"\b(?:remove[ds]?|drop(?:ped)?|rename[ds]?|deleted?)\b", re.IGNORECASE)
_NOT_YET_OR_NOT_ALL = re.compile(
    r"\b(?:will|to|may|would) be (?:removed|dropped|renamed)|\b(?:not|n't|never|when|if|fix\w*|revert\w*)\b[^.]*remov"
    r"|(?:remove|drop)\w* (?:the )?(?:use|usage|need|call|reference|dependency|warning|restriction)s? ",
    re.IGNORECASE,
)
_INSTEAD = re.compile(
    r"\b(?:[Uu]se|in favou?r of|[Rr]eplaced (?:by|with)|(?:[Rr]enamed?|[Mm]oved?)\b[^.]*?\bto)\b(?: the| a)?(?: new)? "
    r"\[?(`[^`]+`)"
)
_WHERE_FROM = re.compile(r"\b(?:from|of|in|on|to|for|with)\b|[,;:] (?![`\[]|and\b)|\. ")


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
    asked = list(dict.fromkeys(mentions(text)))[:_MAX_NAMES]
    if not asked or not any(is_package(one.spec.origin) for one in reader.catalog.sources.values()):
        return ""
    found = {}
    with reader.reads() as reads:
        for one in asked:
            naming = any_term(terms(one.name, reader.catalog.language)[-1:], "text_words")
            changelog = where & Filter.any_of("kind", [CHANGELOG])
            found[one] = reads.matching(CHUNKS, naming & changelog, _MAX_READ, ChunkText)
    sentences = []
    for one, chunks in found.items():
        statements = list(_statements(reader.admit(chunks.value), one.name))
        removal = next((statement for statement in statements if _removes(statement, one, asked)), None)
        source = ids.source_of(removal.chunk.page_id) if removal else ""
        package = package_of(reader.catalog.sources[source].spec.origin) if removal else None
        if removal and package and not _still_exists(reader, where, one, asked, source):
            own = [statement for statement in statements if ids.source_of(statement.chunk.page_id) == source]
            sentences.append(_sentence(one.name, package.name, removal, own))
    return " ".join(sentences)


def _statements(chunks: Sequence[ChunkText], name: str) -> Iterator[_Statement]:
    """The newest first."""
    for chunk in sorted(chunks, key=lambda chunk: numbers(chunk.heading), reverse=True):
        version = re.search(r"\d+(?:\.\d+)+", chunk.heading)
        for entry in changelog_entries(chunk.text) if version and name in chunk.text else ():
            if version and any(one.name == name for one in mentions(entry.text)):
                lead = f"{chunk.heading.rpartition(' › ')[2]} {entry.heading} {entry.lead}"
                yield _Statement(chunk, version[0], " ".join(prose(entry.text).split()), lead)


def _removes(statement: _Statement, name: NameInText, asked: Sequence[NameInText]) -> bool:
    """Whether the name is what goes, and not where something goes from or what takes its place."""
    if _NOT_YET_OR_NOT_ALL.search(statement.text) or not _REMOVAL.search(f"{statement.lead} {statement.text}"):
        return False
    sentences = re.split(r"(?<=\.) (?=[A-Z`])", statement.text)
    sentence = next(filter(_REMOVAL.search, sentences), sentences[0])
    subjects = [one for one in mentions(_WHERE_FROM.split(sentence)[0]) if one.name == name.name]
    known = {"", *(part for one in asked for part in one)}
    return any(one.owner in known or looks_like_code(one.name) for one in subjects)


def _still_exists(reader: Reader, where: Filter, name: NameInText, asked: Sequence[NameInText], source: str) -> bool:
    """As an object, as a parameter of something else that is asked about, or for a common word anywhere in the code."""
    where &= Filter.any_of("source", [source])
    others = [ids.command_name(one.name) for one in asked if one != name]
    spelt = f"{name.owner}.{name.name}" if name.owner else name.name
    with reader.reads() as reads:
        same = reads.matching(COMMANDS, where & Filter.any_of("names", [ids.command_name(spelt)]), 5, WholeCommand)
        taking = reads.matching(COMMANDS, where & Filter.any_of("names", others), 20, WholeCommand)
        defined = reads.matching(CHUNKS, where & Filter.any_of("symbols", [name.name]), 1, CodePlace)
    if any(command.name.endswith(name.name) for command in reader.admit(same.value)):
        return True
    if commands := [command for command in reader.admit(taking.value) if command.arguments]:
        return any(argument.get("name") == name.name for command in commands for argument in command.arguments)
    return name.name.isalpha() and name.name.islower() and not name.owner and bool(reader.admit(defined.value))


def _sentence(name: str, package: str, removal: _Statement, statements: Sequence[_Statement]) -> str:
    """What to use is often said only where it was deprecated, releases earlier."""
    deprecations = [one for one in statements if "deprecat" in f"{one.lead} {one.text}".lower()]
    advising = next((one for one in (removal, *deprecations) if _replacement(one, name)), removal)
    advice = f"; use {_replacement(advising, name)}" if _replacement(advising, name) else ""
    cited = [removal] if advising is removal else [removal, advising]
    quotes = " ".join(f'"{shorten(one.text, _QUOTED_CHARACTERS)}" ({one.chunk.id})' for one in cited)
    return f"`{name}` was removed in {package} {removal.version}{advice}: {quotes}"


def _replacement(statement: _Statement, name: str) -> str:
    instead = _INSTEAD.search(statement.text)
    return instead[1] if instead and instead[1].strip("`()") != name else ""

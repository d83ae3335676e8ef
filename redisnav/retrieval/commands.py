"""Exact lookup of a command."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import filterfalse
from typing import Any, NamedTuple, Self

from pydantic import Field

from redisnav import ids
from redisnav.errors import NotFound, Unavailable
from redisnav.records import LEGACY
from redisnav.retrieval.quoting import shown_text
from redisnav.retrieval.reader import COULD_NOT_CHECK, Reader
from redisnav.retrieval.removed_names import removed_names
from redisnav.retrieval.replies import Omittable, Part, Reply
from redisnav.retrieval.similar_names import similar_names
from redisnav.store.entities import CHUNKS, COMMANDS
from redisnav.store.query import Filter, tag
from redisnav.store.reads import Reads
from redisnav.store.records import Stored
from redisnav.store.views import CommandFacts, DefiningText, Guarded, WholeCommand
from redisnav.text.markdown.split import shorten

_NAMESAKES_A_SOURCE = 20
_MAX_NAMESAKES = 5000
_MAX_OBJECTS = 8
_MAX_NAMED = 20
_SUMMARY_CHARACTERS = 500


class CommandRecord(Part):
    id: str
    name: str
    page_id: str
    url: str
    syntax: Omittable[str] = ""
    summary: Omittable[str] = ""
    arguments: Omittable[list[dict[str, Any]]] = []
    complexity: Omittable[str] = ""
    since: Omittable[str] = ""
    group: Omittable[str] = ""
    acl_categories: Omittable[list[str]] = []
    deprecated_since: Omittable[str] = ""
    replaced_by: Omittable[str] = ""
    deprecated: Omittable[str] = Field(default="", description="What the maintainers say of it, if it is.")
    legacy: Omittable[bool] = Field(
        default=False, description="Whether it is in a copy that its package keeps for old callers."
    )
    file: Omittable[str] = Field(
        default="", description="Where an object of a package is defined, from site-packages or node_modules."
    )
    line: Omittable[int] = 0
    guides: Omittable[list[str]] = Field(default=[], description="Ids of pages that use the command.")
    truncated: Omittable[bool] = False

    def lengths(self) -> list[int]:
        return [
            len(self.syntax),
            len(self.summary),
            len(self.complexity),
            len(self.deprecated),
            len(str(self.arguments or "")),
        ]

    def shortened(self, characters: int) -> "CommandRecord":
        if not characters:
            return CommandRecord(id=self.id, name=self.name, page_id=self.page_id, url=self.url, truncated=True)
        texts = {
            name: shorten(getattr(self, name), characters) for name in ("syntax", "summary", "complexity", "deprecated")
        }
        arguments = self.arguments if len(str(self.arguments)) <= characters else []
        return self.model_copy(update={**texts, "arguments": arguments, "truncated": True})

    def as_text(self) -> str:
        """Without the arguments, which the syntax shows."""
        facts = self.model_dump(exclude={"name", "arguments"})
        lines = (f"{name}: {', '.join(value) if isinstance(value, list) else value}" for name, value in facts.items())
        return "\n".join([f"## {self.name}", *lines])


class CommandReply(Reply):
    results: list[CommandRecord] = Field(
        description="One for each source that has the name. Empty for an undocumented command."
    )

    def paragraphs(self) -> Iterator[str]:
        return (command.as_text() for command in self.results)

    def given_ids(self) -> list[str]:
        return [page_id for command in self.results for page_id in (command.page_id, *command.guides)]

    def lengths(self) -> list[int]:
        return [length for command in self.results for length in command.lengths()]

    def shortened(self, characters: int) -> Self:
        return self.model_copy(update={"results": [command.shortened(characters) for command in self.results]})


class Namesake(NamedTuple):
    """A command, or a heading that names one thing, that has the name that was asked for."""

    record: WholeCommand | DefiningText
    name: str
    anchor: str | None
    """Of the section that reading it by its name gives. None for a whole page."""


def find_named(reads: Reads, reader: Reader, typed: str, where: Filter) -> Callable[[], list[Namesake]]:
    """Queue a lookup. Call the result once the reads are sent: it puts the likeliest first."""
    name, written = ids.command_name(typed), ids.written_name(typed)
    named = where & Filter.any_of("names", [name])
    limit = min(_NAMESAKES_A_SOURCE * len(reader.catalog.sources), _MAX_NAMESAKES)
    commands, headings = (
        reads.matching(COMMANDS, named, limit, WholeCommand),
        reads.matching(CHUNKS, named, limit, DefiningText),
    )

    def namesakes() -> list[Namesake]:
        found = [Namesake(command, command.name, _own_section(command)) for command in commands.value]
        found += (
            Namesake(chunk, defined, anchor or None)
            for chunk in headings.value
            for defined, anchor in chunk.defines.items()
            if name in (ids.command_name(defined), ids.bare_name(defined))
        )
        return sorted(found, key=order)

    def order(one: Namesake) -> tuple[Any, ...]:
        command = one.record if isinstance(one.record, WholeCommand) else None
        is_legacy = bool(command and LEGACY in command.tags)
        is_exact = written in map(ids.written_name, (one.name, *(command.aliases if command else ())))
        depth = one.name.count(".") + one.name.count("/") if command and command.file else 0
        source = ids.source_of(one.record.page_id)
        return is_legacy, not is_exact, not command, source in reader.sources.unlisted, depth, source, one.record.id

    return namesakes


def _own_section(command: WholeCommand) -> str | None:
    """A member of a class has a section on its page. Other commands are what their page is about."""
    return (ids.parse(command.opening).anchor or None) if command.file else None


def facts_of(command: CommandFacts) -> dict[str, str]:
    names = ("syntax", "summary", "complexity", "since", "group", "deprecated_since", "replaced_by", "deprecated")
    return {name: getattr(command, name) for name in names}


def get_command(reader: Reader, typed: str, source: str | None) -> CommandReply:
    prefix, _, rest = typed.strip().partition(":")
    prefixed = reader.sources.named(prefix) if prefix and rest else []
    if prefixed and (source is None or reader.sources.named(source) == prefixed):
        source, typed = prefix, rest
    name, where = ids.command_name(typed), reader.visible & reader.scope(source)
    # Guides were public when the links were last rebuilt, which holds until the source is written again.
    settled = [
        covered
        for covered in reader.covered_sources(source)
        if not (record := reader.catalog.sources[covered]).links_are_stale
        and not record.is_checked_live(reader.settings)
    ]
    with reader.reads() as reads:
        found = find_named(reads, reader, typed, where)
        linking = [reads.entries(reader.keys.guides(source_name), [tag(name)]) for source_name in settled]
    linked = (entry for one in linking for text in one.value.values() for entry in json.loads(text).items())
    guides = {page: list(filterfalse(reader.gate.is_restricted, page_ids)) for page, page_ids in linked}
    namesakes = found()
    opened = {record.id for record in reader.admit(one.record for one in namesakes)}
    if namesakes := _without_mentions([one for one in namesakes if one.record.id in opened]):
        spellings = {(ids.source_of(one.record.page_id), ids.written_name(one.name)) for one in namesakes}
        cases = Counter((source, spelling.upper()) for source, spelling in spellings)
        results = _likeliest([_record(one, cases, guides) for one in namesakes], reader)
        return CommandReply(results=results, notices=reader.notices)
    if reader.gate.unchecked:
        raise Unavailable(COULD_NOT_CHECK)
    return _explain_absence(reader, typed, where)


def _likeliest(records: list[CommandRecord], reader: Reader) -> list[CommandRecord]:
    """Of objects in code, each definition once, and only the first few: a project has dozens that are named Error."""
    objects: list[CommandRecord] = []
    for record in records:
        if record.file and not any(_is_passed_on(record, earlier) for earlier in objects):
            objects.append(record)
    shown, others = objects[:_MAX_OBJECTS], objects[_MAX_OBJECTS:]
    if others:
        names = ", ".join(record.name for record in others[:_MAX_NAMED])
        reader.notice("more_objects", f"{len(others)} more have this name, such as {names}. Look one up in full.")
    return [record for record in records if not record.file or record in shown]


def _is_passed_on(record: CommandRecord, earlier: CommandRecord) -> bool:
    """Whether two packages offer one definition. Under one name, it would be two versions of a package."""
    is_same_place = (record.file, record.line) == (earlier.file, earlier.line)
    is_other_source = ids.source_of(record.page_id) != ids.source_of(earlier.page_id)
    return is_same_place and is_other_source and record.name != earlier.name


def _without_mentions(namesakes: list[Namesake]) -> list[Namesake]:
    """Where a source has a command of that name, its headings only mention it."""
    declaring = {ids.source_of(one.record.page_id) for one in namesakes if isinstance(one.record, WholeCommand)}
    return [
        one
        for one in namesakes
        if isinstance(one.record, WholeCommand) or ids.source_of(one.record.page_id) not in declaring
    ]


def _record(found: Namesake, cases: Mapping[tuple[str, str], int], guides: Mapping[str, list[str]]) -> CommandRecord:
    """The id has the name in upper case, unless another name in its source differs from it only in case."""
    record, source, name = found.record, ids.source_of(found.record.page_id), ids.written_name(found.name)
    identifier = ids.command_id(name if cases[source, name.upper()] > 1 else name.upper(), source)
    place = {"id": identifier, "name": found.name, "page_id": record.page_id, "url": record.url}
    if isinstance(record, DefiningText):
        summary = shorten(text := shown_text(record), _SUMMARY_CHARACTERS)
        return CommandRecord.model_validate({**place, "summary": summary, "truncated": summary != text})
    details = {name: getattr(record, name) for name in ("arguments", "acl_categories", "file", "line")}
    details["legacy"] = LEGACY in record.tags
    return CommandRecord.model_validate(
        {**place, **facts_of(record), **details, "guides": guides.get(record.page_id, [])}
    )


def _explain_absence(reader: Reader, typed: str, where: Filter) -> CommandReply:
    name = ids.command_name(typed)
    for source in reader.catalog.sources.values():
        if name in map(ids.command_name, source.undocumented) and _reads_a_command(reader, source.spec.name, where):
            notice = f"{name} is a command, but it is undocumented: this documentation has no page for it."
            return CommandReply(results=[], notices={"undocumented": notice})
    if removal := removed_names(reader, f"`{ids.written_name(typed)}`", where):
        raise NotFound(removal)
    similar = similar_names(reader, name, where)
    advice = f"Did you mean {', '.join(similar)}?" if similar else "Use search to find one by what it does."
    stale = (f" {text}" for code, text in reader.notices.items() if code in ("versions_differ", "not_synced"))
    raise NotFound(f"No command is named {ids.written_name(typed)!r}. {advice}{''.join(stale)}")


def _reads_a_command(reader: Reader, source: str, where: Filter) -> bool:
    """A source's list of undocumented commands belongs to no page, so it is told only to such a caller."""
    with reader.reads() as reads:
        some = reads.matching(COMMANDS, where & Filter.any_of("source", [source]), 3, Stored)
    return bool(reader.pages((command.page_id for command in some.value), Guarded))

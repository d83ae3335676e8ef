"""Exact lookup of a command."""

import difflib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from redisnav import ids
from redisnav.errors import NotFound, Unavailable
from redisnav.markdown.split import shorten
from redisnav.retrieval.reader import COULD_NOT_CHECK, Reader
from redisnav.retrieval.replies import Omittable, Part, Reply
from redisnav.store.entities import COMMANDS
from redisnav.store.query import Filter, tag
from redisnav.store.reads import Match

FACTS = ("syntax", "summary", "complexity", "since", "group", "deprecated_since", "replaced_by")
_FIELDS = (*FACTS, "name", "url", "arguments", "acl_categories", "policy")
_MAX_NAMESAKES = 20
_MAX_COMPARED = 10_000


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
    guides: Omittable[list[str]] = []
    """Ids of pages that use the command."""
    truncated: Omittable[bool] = False

    def lengths(self) -> list[int]:
        return [len(self.syntax), len(self.summary), len(self.complexity), len(str(self.arguments or ""))]

    def shortened(self, characters: int) -> "CommandRecord":
        if not characters:
            return CommandRecord(id=self.id, name=self.name, page_id=self.page_id, url=self.url, truncated=True)
        texts = {name: shorten(getattr(self, name), characters) for name in ("syntax", "summary", "complexity")}
        arguments = self.arguments if len(str(self.arguments)) <= characters else []
        return self.model_copy(update={**texts, "arguments": arguments, "truncated": True})

    def as_text(self) -> str:
        """Without the arguments, which the syntax shows."""
        facts = self.model_dump(exclude={"name", "arguments"})
        lines = (f"{name}: {', '.join(value) if isinstance(value, list) else value}" for name, value in facts.items())
        return "\n".join([f"## {self.name}", *lines])


class CommandReply(Reply):
    results: list[CommandRecord]
    """One for each source that has the name. Empty for an undocumented command."""

    def paragraphs(self) -> Iterator[str]:
        return (command.as_text() for command in self.results)

    def given_ids(self) -> list[str]:
        return [page_id for command in self.results for page_id in (command.page_id, *command.guides)]

    def lengths(self) -> list[int]:
        return [length for command in self.results for length in command.lengths()]

    def shortened(self, characters: int) -> Self:
        return self.model_copy(update={"results": [command.shortened(characters) for command in self.results]})


def get_command(reader: Reader, typed: str, source: str | None) -> CommandReply:
    prefix, _, rest = typed.strip().partition(":")
    if prefix and rest and prefix in reader.catalog.sources and source in (None, prefix):
        source, typed = prefix, rest
    name, where = ids.command_name(typed), reader.visible & reader.scope(source)
    # Guides were public when the links were last rebuilt, which holds until the source is written again.
    settled = [
        record.spec.name
        for record in reader.catalog.sources.values()
        if not record.links_are_stale and not record.is_checked_live(reader.settings)
    ]
    with reader.reads() as reads:
        found = reads.matching(COMMANDS, where & Filter.any_of("names", [name]), _MAX_NAMESAKES, _FIELDS)
        linking = [reads.fields(reader.keys.guides(source_name), [tag(name)]) for source_name in settled]
    guides = {page: found for one in linking for text in one.value.values() for page, found in json.loads(text).items()}
    if matches := reader.admit(sorted(found.value, key=lambda match: (ids.source_of(match.page_id), match.id))):
        return CommandReply(results=[_record(match, guides) for match in matches], notices=reader.notices)
    if reader.gate.unchecked:
        raise Unavailable(COULD_NOT_CHECK)
    return _explain_absence(reader, name, where)


def _record(match: Match, guides: Mapping[str, list[str]]) -> CommandRecord:
    fields = match.fields
    return CommandRecord.model_validate(
        {
            **fields,
            "id": ids.command_id(match.name, ids.source_of(match.page_id)),
            "page_id": match.page_id,
            "arguments": json.loads(fields["arguments"]),
            "acl_categories": fields["acl_categories"].split(",") if fields["acl_categories"] else [],
            "guides": guides.get(match.page_id, []),
        }
    )


def _explain_absence(reader: Reader, name: str, where: Filter) -> CommandReply:
    with reader.reads() as reads:
        known = reads.matching(COMMANDS, where, _MAX_COMPARED)
    for source in reader.catalog.sources.values():
        if name in map(ids.command_name, source.undocumented):
            # The list belongs to no page, so it is told only to those who may read one of the source's commands.
            siblings = [match for match in known.value if ids.source_of(match.page_id) == source.spec.name]
            if _readable(reader, siblings[:3]):
                notice = f"{name} is a command, but it is undocumented: this documentation has no page for it."
                return CommandReply(results=[], notices={"undocumented": notice})
    by_name = {match.name: match for match in known.value}
    close = difflib.get_close_matches(name, by_name, n=5)
    similar = [match.name for match in _readable(reader, [by_name[other] for other in close])]
    advice = f"Did you mean {', '.join(similar)}?" if similar else "Use search to find one by what it does."
    raise NotFound(f"No command is named {name!r}. {advice}")


def _readable(reader: Reader, commands: Sequence[Match]) -> list[Match]:
    open_pages = reader.pages((command.page_id for command in commands), ())
    return [command for command in commands if command.page_id in open_pages]

"""Looking up what a question names: commands, headings that name one thing, and definitions in source code."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from redisnav import ids
from redisnav.retrieval.exact_names import Name
from redisnav.retrieval.mentions import Mention, may_be_subject, mentions, phrases
from redisnav.retrieval.pasted import Frame
from redisnav.retrieval.question import Question
from redisnav.store.entities import CHUNKS, COMMANDS
from redisnav.store.query import Filter, any_term, tag
from redisnav.store.reads import Later, Reads
from redisnav.store.views import CodePlace, CommandFacts, Defining

_MAX_NAMESAKES = 30
_DEFINITIONS_A_NAME = 3


class Definitions(NamedTuple):
    mentions: list[Mention]
    chunks: dict[str, list[str]]
    """For each exact name, as written, the chunks that define it."""
    deprecated: list[CommandFacts]
    """Among the commands that have those names."""


def find_definitions(
    reads: Reads, question: Question, hints: Sequence[Question], where: Filter
) -> Callable[[], Definitions]:
    """Queue the reads. Call the result once they are sent."""
    spoken = phrases(question.text)
    if not may_be_subject(question):
        spoken = {name: one for name, one in spoken.items() if one.looks_like_code or len(one.words) > 1}
    names = {name.written: (name, search) for search in (question, *hints) for name in search.names}
    wanted = [*spoken, *(ids.command_name(written) for written in names)]
    named = Filter.any_of("names", dict.fromkeys(wanted)) & where
    commands = reads.matching(COMMANDS, named, _MAX_NAMESAKES, CommandFacts)
    headings = reads.matching(CHUNKS, named, _MAX_NAMESAKES, Defining)
    in_code = {written: _in_code(reads, name, search, where) for written, (name, search) in names.items()}
    in_frames = {frame.file: _in_frame(reads, frame, where) for frame in reversed(question.frames)}

    def found() -> Definitions:
        definitions = {}
        deprecated: dict[str, CommandFacts] = {}
        for written, (name, _) in names.items():
            spelled = tag(ids.command_name(written))
            namesakes = [one for one in commands.value if spelled in one.names]
            deprecated |= {one.id: one for one in namesakes if one.deprecated and one.name.endswith(name.own)}
            documented = [one.opening for one in namesakes]
            documented += (one.id for one in headings.value if spelled in one.names)
            definitions[written] = documented[:_DEFINITIONS_A_NAME] + _closest(in_code[written].value, name)
        definitions |= {file: [place.id for place in places.value] for file, places in in_frames.items()}
        return Definitions(mentions(spoken, commands.value, headings.value), definitions, list(deprecated.values()))

    return found


def _in_code(reads: Reads, name: Name, question: Question, where: Filter) -> Later[list[CodePlace]]:
    """Among many of one name, such as `decode`, those come first that have the search's words."""
    words = any_term(dict.fromkeys([*name.part_terms(question.language), *question.terms]), "heading_words")
    defining = Filter.any_of("symbols", name.endings) & where & words.optional()
    return reads.matching(CHUNKS, defining, _DEFINITIONS_A_NAME * 2, CodePlace)


def _in_frame(reads: Reads, frame: Frame, where: Filter) -> Later[list[CodePlace]]:
    in_file = Filter.any_of("paths", [ids.page_id(ids.code_path(frame.file))])
    return reads.matching(CHUNKS, Filter.any_of("symbols", [frame.function]) & in_file & where, 2, CodePlace)


def _closest(places: Iterable[CodePlace], name: Name) -> list[str]:
    """Those whose qualified name has most of the name's parts. `app.run` must not find every `run`."""
    parts = set(name.written.lower().split("."))
    shared = {place.id: len(parts & {name.own.lower(), *place.heading.lower().split(".")}) for place in places}
    most = max([min(len(parts), 2), *shared.values()]) if not name.is_distinctive else max([1, *shared.values()])
    return [chunk_id for chunk_id, count in shared.items() if count == most][:_DEFINITIONS_A_NAME]

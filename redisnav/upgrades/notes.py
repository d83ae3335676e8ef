"""What the maintainers wrote between two versions, and which objects each entry is about."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from redisnav import ids
from redisnav.ecosystems.versions import numbers
from redisnav.records import Page
from redisnav.reference.objects import ApiObject
from redisnav.text.markdown.changelog import MIGRATION, ChangelogEntry, changelog_entries
from redisnav.text.markdown.mentions import NameInText, looks_like_code, mentions, prose
from redisnav.upgrades.report import Note

MAX_NOTES = 3
_MAX_ABOUT_A_NAME = 5
"""An object that more entries name is mostly where a change took place, and not what changed."""
_ENDS = re.compile(r"remov|\bdrop|delet|renam|replac|\bmoved|no longer", re.IGNORECASE)
_REMOVES = re.compile(r"\bremove[ds]?\b|\bdrop|\brenamed?\b", re.IGNORECASE)
_ADVISES = re.compile(r"\buse\b|instead|in favou?r of|replaced|renamed", re.IGNORECASE)
_DEPRECATES = re.compile(r"deprecat", re.IGNORECASE)
_CHANGES = re.compile(r"break|no longer|\bnow\b|instead of|rather than|by default|default (?:is|to)\b", re.I)
_ONLY_ADDS = re.compile(
    r"\W*(?:add|new\b|feat|support|allow|expos|export|introduc|implement|enabl|can now|perf|speed|optimi|improv)", re.I
)
_ONLY_MENDS = re.compile(r"\W*(?:bug ?)?fix|.*\b(?:bug|fix(?:e[sd])?)\b[^›]*$", re.IGNORECASE)
_NOT_AT_RUN_TIME = re.compile(
    r"\b(?:doc(?:s|umentation|string)s?|typos?|typing|type[- ](?:hint|annotation|check|for)\w*|mypy|pyright|internal"
    r"|packaging|contributors?|translations?|tests?|refactor\w*|chore)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class NoteEntry:
    note: Note
    lead: str
    is_guide: bool

    @cached_property
    def terms(self) -> list[NameInText]:
        return list(mentions(self.note.text))

    @cached_property
    def names(self) -> set[str]:
        return {term.name for term in self.terms}

    @cached_property
    def context(self) -> set[str]:
        """Every name in it, in its heading and in what introduces it."""
        terms = (*self.terms, *mentions(self.lead), *mentions(self.note.heading))
        return {name for term in terms for name in term}

    @cached_property
    def ends_something(self) -> bool:
        return bool(_ENDS.search(self._prose))

    @cached_property
    def removes(self) -> bool:
        return bool(_REMOVES.search(self._prose))

    @cached_property
    def says_it_changes(self) -> bool:
        return self.is_breaking or bool(_CHANGES.search(self._prose))

    @cached_property
    def deprecates(self) -> bool:
        return bool(_DEPRECATES.search(self._prose))

    @cached_property
    def is_breaking(self) -> bool:
        label = f"{self.note.heading.partition(' › ')[2]} {self.note.text[:30]}"
        return bool(re.search(r"(?<!non-)breaking|incompatible", label, re.IGNORECASE))

    @cached_property
    def changes_behaviour(self) -> bool:
        """As opposed to adding something, mending what raised, or changing only the docs."""
        section, text = self.note.heading.rpartition(" › ")[2], prose(self.note.text)
        if self.is_breaking:
            return True
        if any(_ONLY_ADDS.match(part) or _NOT_AT_RUN_TIME.search(part[:80]) for part in (section, text)):
            return False
        needs_telling = self.is_guide or _ONLY_MENDS.match(section) or _ONLY_MENDS.match(text[:20])
        return bool(_CHANGES.search(text) or _ENDS.search(text)) if needs_telling else True

    @property
    def _prose(self) -> str:
        return f"{self.note.heading.rpartition(' › ')[2]} {self.lead} {prose(self.note.text)}"


class Notes:
    def __init__(self, entries: Iterable[NoteEntry], objects: Iterable[ApiObject]) -> None:
        """`objects` are those of the older version, which are all that a project can have used."""
        self.entries = list(entries)
        self._naming: dict[str, list[NoteEntry]] = defaultdict(list)
        for entry in self.entries:
            for name in entry.names:
                self._naming[name].append(entry)
                if _is_acronym(name):  # "JSON bodies" is about the parameter `json`
                    self._naming[name.lower()].append(entry)
        objects = list(objects)
        self._classes = {found.own_name for found in objects if found.members}
        self._callables = {found.own_name for found in objects if found.signatures} | self._classes

    def explaining(self, name: str, parameter: str = "", *, is_deprecation: bool = False) -> list[Note]:
        """The entries that say most about a change to the object of this full name, or to its parameter."""
        own_name = name.rpartition(".")[2]
        scores = {}
        for entry in self._naming.get(parameter or own_name, ()):
            names_object = self._names(entry, name)
            if not (names_object or (parameter and self._may_be_about(entry, name, parameter))):
                continue
            says_so = entry.deprecates if is_deprecation else entry.ends_something
            if says_so or entry.deprecates or entry.is_guide or (parameter and entry.changes_behaviour):
                is_subject = entry.terms[0].name in (own_name, parameter)
                advises = entry.is_guide or bool(_ADVISES.search(entry.note.text))
                scores[entry] = 4 * says_so + 2 * names_object + 2 * advises + entry.deprecates + is_subject
        return distinct_notes(sorted(scores, key=lambda entry: -scores[entry]))[:MAX_NOTES]

    def on_use(
        self, found: ApiObject, given: Collection[str], strings: Collection[str], kept: Collection[str]
    ) -> list[NoteEntry]:
        """The entries on changed behaviour that are about a use of an object, with these parameters and strings.

        `kept` are the parameters that the object still has.
        """
        keys = [text for text in strings if looks_like_code(text)]
        entries = [entry for key in keys for entry in self._naming.get(key, ())]
        for parameter in given:
            for entry in self._naming.get(parameter, ()):
                is_anothers = parameter in kept and entry.removes and found.own_name not in entry.context
                if not is_anothers and self._may_be_about(entry, found.name, parameter):
                    entries.append(entry)
        if found.kind != "module":
            entries += (entry for entry in self._naming.get(found.own_name, ()) if self._is_about_all_of(entry, found))
        return [entry for entry in dict.fromkeys(entries) if entry.changes_behaviour]

    def _is_about_all_of(self, entry: NoteEntry, found: ApiObject) -> bool:
        """Not if the entry is about one of its parameters or members, or names it beside something else."""
        others = {name for name in entry.names - {found.own_name} if not _is_acronym(name)}
        parts = {*(one.name for one in found.parameters), *(one.own_name for one in found.members), *found.inherited}
        if others & parts or not self._names(entry, found.name):
            return False
        if len(self._naming[found.own_name]) > _MAX_ABOUT_A_NAME:
            return not others and entry.says_it_changes
        is_first = entry.terms[0].name == found.own_name
        return not others or (is_first and (entry.says_it_changes or entry.deprecates))

    def _names(self, entry: NoteEntry, name: str) -> bool:
        """Whether it names this object, and not another class's member of the same name."""
        *path, own_name = name.split(".")
        owners = {term.owner for term in entry.terms if term.name == own_name}
        if not owners.isdisjoint(path):
            return True
        is_member = bool(path) and path[-1] in self._classes
        others = (entry.context & self._classes) - {own_name} if is_member and "" in owners else set()
        return any(owner not in self._classes for owner in owners) and (not others or path[-1] in others)

    def _may_be_about(self, entry: NoteEntry, name: str, parameter: str) -> bool:
        """For an entry that has a parameter's name: whether it names this function too, or else no other."""
        if any(term.name == parameter and term.owner in self._classes for term in entry.terms):
            return name.rpartition(".")[2] in entry.context
        named = (entry.context & self._callables) - {parameter}
        return not named or name.rpartition(".")[2] in named


def distinct_notes(entries: Iterable[NoteEntry]) -> list[Note]:
    """A release often repeats what its pre-releases said."""
    notes: dict[str, Note] = {}
    for entry in entries:
        notes.setdefault(entry.note.excerpt(60), entry.note)
    return list(notes.values())


def entries_between(pages: Iterable[Page], source: str, old: str, new: str) -> Iterator[NoteEntry]:
    """A migration guide that names no release counts if the upgrade is to another major version."""
    is_major = _major(old) < _major(new)
    for page in pages:
        is_guide = MIGRATION in page.tags
        for entry in changelog_entries(page.markdown, page.anchor_style):
            if _padded(old) < _padded(entry.version) <= _padded(new) or (is_guide and is_major and not entry.version):
                yield NoteEntry(_note(page, source, entry), entry.lead, is_guide)


def _note(page: Page, source: str, entry: ChangelogEntry) -> Note:
    page_id = ids.page_id(page.path, source)
    note_id = ids.section_id(page_id, entry.anchor) if entry.anchor else page_id
    url = ids.section_url(page.url, entry.anchor)
    return Note(id=note_id, url=url, heading=entry.heading or page.title, text=entry.text)


def _is_acronym(name: str) -> bool:
    return name.isupper() and name.isalpha()


def _padded(version: str) -> list[int]:
    return (numbers(version) + [0] * 4)[:4]


def _major(version: str) -> list[int]:
    parts = _padded(version)
    return parts[:1] if parts[0] else parts[:2]

"""What the maintainers wrote between two versions, entry by entry, and what kind of thing each says."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from redisnav import ids
from redisnav.ecosystems.versions import numbers
from redisnav.records import Page
from redisnav.text.markdown.changelog import MIGRATION, ChangelogEntry, changelog_entries
from redisnav.text.markdown.mentions import NameInText, mentions, prose
from redisnav.upgrades.report import Note

_ADVICE = re.compile(
    r"(?:(?<=[.;,:|(] )(?:[Pp]lease |[Ii]nstead,? |You should )?[Uu]se\b|in favou?r of|[Rr]eplaced (?:by|with)"
    r"|[Rr]enamed to|[Ff]or a replacement).*?(?:\. (?=[A-Z`])|instead of|$)",
    re.DOTALL,
)
_FIRST_CELL = re.compile(r"\| (?:([\w.]+)|([^|]*`[^|]*)) \|")
_GUIDES_VERSION = re.compile(r"(?i)(?:upgrad|migrat)[^›]*?\b(?:to|in|for) (?:\w+ )?v?(\d+(?:\.\d+)*)")
_ONLY_A_LABEL = re.compile(r"[*_]*[A-Za-z]+(?: [A-Za-z]+){0,2}[*_]*:[*_]*")
_BREAKING = re.compile(r"(?<!non-)breaking|incompatible", re.IGNORECASE)
_ENDS = re.compile(r"remov|\bdrop|delet|renam|replac|\bmoved|no longer", re.IGNORECASE)
_REMOVES = re.compile(r"\bremove[ds]?\b|\bdrop|\brenamed?\b", re.IGNORECASE)
_FORECASTS = re.compile(r"\b(?:will|to|may) be (?:remov|drop|renam)", re.IGNORECASE)
_CHANGES = re.compile(r"no longer|\bnow\b|instead of|rather than|by default|default (?:is|to)\b|\bchanged?\b", re.I)
_STARTS_AS_ADDITION = re.compile(
    r"\W*(?:add|new\b|feat|support|expos|export|introduc|implement|enabl|perf|speed|optimi|improv)", re.IGNORECASE
)
_OFFERS = re.compile(r"\b(?:can|may) (?!no\b|not\b|only\b)|\ballows?\b|\bnow (?:also|supports?|accepts?)\b", re.I)
_MENDS = re.compile(r"\W*(?:bug ?)?fix|.*\b(?:bug|fix(?:e[sd])?)\b", re.IGNORECASE)
_NOT_BEHAVIOUR = re.compile(
    r"\b(?:doc(?:s|umentation|string)s?|typos?|typing|type[- ](?:hint|annotation|check|for)\w*|mypy|pyright|internal"
    r"|packaging|contributors?|translations?|tests?|refactor\w*|chore)\b",
    re.IGNORECASE,
)
_ABOUT_A_SIGNATURE = re.compile(r"(?:keyword|positional)-only")


@dataclass(frozen=True, eq=False)
class NoteEntry:
    note: Note
    lead: str
    is_guide: bool
    is_earlier: bool = False
    """It is a deprecation from before the older version, which is often the only place that says what to use."""

    @cached_property
    def subjects(self) -> list[NameInText]:
        """The names in it, without those that it says to use instead. Of a table's row, those in the first cell."""
        if cell := _FIRST_CELL.match(self._text):
            return list(mentions(cell[2] or f"`{cell[1]}`"))
        return list(mentions(_ADVICE.sub("", self._text)))

    @cached_property
    def names(self) -> set[str]:
        return {subject.name for subject in self.subjects}

    @cached_property
    def context(self) -> set[str]:
        """Its subjects with their owners, and the names in its heading and in what introduces it."""
        named = (*self.subjects, *mentions(self.lead), *mentions(self.note.heading))
        return {name for one in named for name in one}

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w{4,}", self._text))

    @cached_property
    def advises(self) -> bool:
        return self.is_guide or "instead" in self._text or bool(_ADVICE.search(self._text))

    @cached_property
    def ends_something(self) -> bool:
        return bool(_ENDS.search(self._with_context))

    @cached_property
    def removes(self) -> bool:
        return bool(_REMOVES.search(self._with_context))

    @property
    def is_forecast(self) -> bool:
        return bool(_FORECASTS.search(self._with_context))

    @cached_property
    def deprecates(self) -> bool:
        return "deprecat" in self._with_context.lower()

    @cached_property
    def is_breaking(self) -> bool:
        return bool(_BREAKING.search(f"{self.note.heading.partition(' › ')[2]} {self.lead[:30]} {self._text[:30]}"))

    @cached_property
    def says_it_changes(self) -> bool:
        return self.is_breaking or self.deprecates or self.ends_something or bool(_CHANGES.search(self._text))

    @cached_property
    def changes_behaviour(self) -> bool:
        """As opposed to adding something, mending what raised, or changing the docs or a signature."""
        section, text = self._section, self._text
        if self.is_breaking:
            return True
        if any(_STARTS_AS_ADDITION.match(part) or _NOT_BEHAVIOUR.search(part[:80]) for part in (section, text)):
            return False
        takes_away = _ENDS.search(text) or self.deprecates
        if _ABOUT_A_SIGNATURE.search(text) or (_OFFERS.search(text) and not takes_away):
            return False
        must_say_so = self.is_guide or _MENDS.match(section) or _MENDS.match(text[:20])
        return bool(_CHANGES.search(text)) or not must_say_so

    @cached_property
    def _text(self) -> str:
        return " ".join(prose(self.note.text).split())

    @property
    def _section(self) -> str:
        return self.note.heading.rpartition(" › ")[2]

    @property
    def _with_context(self) -> str:
        return f"{self._section} {self.lead} {self._text}"


def entries_between(pages: Iterable[Page], source: str, old: str, new: str) -> Iterator[NoteEntry]:
    """A migration guide that names no version counts if the upgrade is to another major one."""
    for page in pages:
        is_guide = MIGRATION in page.tags
        for entry in changelog_entries(page.markdown, page.anchor_style):
            if _ONLY_A_LABEL.fullmatch(entry.text):
                continue
            named = _GUIDES_VERSION.findall(f"{page.title} › {entry.heading}") if is_guide else []
            version = entry.version or "".join(named[-1:])
            if _padded(old) < _padded(version) <= _padded(new) or (is_guide and not version and is_major(old, new)):
                yield NoteEntry(_note(page, source, entry), entry.lead, is_guide)
            elif numbers(version) and _padded(version) <= _padded(old) and "eprecat" in entry.heading + entry.text:
                yield NoteEntry(_note(page, source, entry), entry.lead, is_guide, is_earlier=True)


def distinct_notes(entries: Iterable[NoteEntry]) -> list[Note]:
    """A release often repeats what its pre-releases said."""
    notes: dict[str, Note] = {}
    for entry in entries:
        notes.setdefault(entry.note.excerpt(60), entry.note)
    return list(notes.values())


def is_major(old: str, new: str) -> bool:
    """Before 1.0, the second number counts."""
    length = 1 if _padded(old)[0] else 2
    return _padded(old)[:length] < _padded(new)[:length]


def _note(page: Page, source: str, entry: ChangelogEntry) -> Note:
    page_id = ids.page_id(page.path, source)
    note_id = ids.section_id(page_id, entry.anchor) if entry.anchor else page_id
    url = ids.section_url(page.url, entry.anchor)
    return Note(id=note_id, url=url, heading=entry.heading or page.title, text=entry.text)


def _padded(version: str) -> list[int]:
    return (numbers(version) + [0] * 4)[:4]

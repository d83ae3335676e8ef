"""Which entries of a package's notes are about which of its objects."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from redisnav.reference.objects import ApiObject
from redisnav.text.markdown.mentions import looks_like_code
from redisnav.upgrades.entries import NoteEntry, distinct_notes
from redisnav.upgrades.report import Note

MAX_NOTES = 3
_MANY_ABOUT_A_NAME = 5
"""An object that more entries name is mostly where a change took place, and not what changed."""
_MANY_ENTRIES = 60
"""Longer notes name nearly everything, so only an entry that says that something changed counts."""


class Notes:
    def __init__(self, entries: Iterable[NoteEntry], objects: Iterable[ApiObject]) -> None:
        """`objects` are those of the older version, which are all that a project can have used."""
        entries = list(entries)
        self.entries = [entry for entry in entries if not entry.is_earlier]
        self._naming = _by_name(self.entries)
        self._advising = _by_name(entry for entry in entries if entry.is_earlier and entry.advises)
        objects = list(objects)
        self._classes = {found.own_name for found in objects if found.members}
        self._owners: dict[str, set[str]] = defaultdict(set)
        for found in objects:
            for member in found.members:
                self._owners[member.own_name].add(found.own_name)
        self._callables = {found.own_name for found in objects if found.signatures} | self._classes

    def explaining(self, name: str, parameter: str = "", *, is_deprecation: bool = False) -> list[Note]:
        """The entries that say most about a change to the object of this full name, or to its parameter."""
        key = parameter or name.rpartition(".")[2]
        best = self._ranked(self._naming.get(key, ()), name, parameter, is_deprecation)
        if not is_deprecation and not any(entry.advises for entry in best[:2]):
            best[1:1] = self._ranked(self._advising.get(key, ()), name, parameter, is_deprecation=True)[:1]
        return distinct_notes(best)[:MAX_NOTES]

    def tells_of_removal(self, name: str) -> bool:
        naming = self._naming.get(name.rpartition(".")[2], ())
        return any(entry.removes and not entry.is_forecast and self._names(entry, name) for entry in naming)

    def on_use(
        self, found: ApiObject, given: Collection[str], strings: Collection[str], kept: Collection[str]
    ) -> list[NoteEntry]:
        """The entries on changed behaviour that are about a use of an object, with these parameters and strings.

        `kept` are the parameters that the object still has.
        """
        entries = [entry for key in filter(looks_like_code, strings) for entry in self._naming.get(key, ())]
        for parameter in given:
            for entry in self._naming.get(parameter, ()):
                is_anothers = entry.removes and parameter in kept
                if not is_anothers and self._is_about_parameter(entry, found, parameter):
                    entries.append(entry)
        if found.kind != "module":
            entries += (entry for entry in self._naming.get(found.own_name, ()) if self._is_about_all_of(entry, found))
        is_short = len(self.entries) <= _MANY_ENTRIES
        return [one for one in dict.fromkeys(entries) if one.changes_behaviour and (is_short or one.says_it_changes)]

    def _ranked(self, entries: Iterable[NoteEntry], name: str, parameter: str, is_deprecation: bool) -> list[NoteEntry]:
        own_name = name.rpartition(".")[2]
        scores = {}
        for entry in entries:
            names_object = self._names(entry, name)
            if not (names_object or (parameter and self._may_be_about(entry, own_name, parameter))):
                continue
            says_so = entry.deprecates if is_deprecation else entry.ends_something
            if says_so or ("." in name and (entry.says_it_changes or entry.is_guide)):
                is_first = entry.subjects[0].name in (own_name, parameter)
                scores[entry] = 4 * says_so + 2 * names_object + 2 * entry.advises + entry.deprecates + is_first
        return sorted(scores, key=lambda entry: -scores[entry])

    def _is_about_parameter(self, entry: NoteEntry, found: ApiObject, parameter: str) -> bool:
        """It must come first among the entry's names, but for that of its function."""
        first = next((one.name for one in entry.subjects if one.name not in self._callables), parameter)
        return first.lower() == parameter.lower() and self._may_be_about(entry, found.own_name, parameter)

    def _is_about_all_of(self, entry: NoteEntry, found: ApiObject) -> bool:
        """Not if the entry is about one of its parameters or members, or names it after something else."""
        others = {name for name in entry.names - {found.own_name} if name in self._callables or not _is_acronym(name)}
        parameters = {one.name for one in found.parameters[1:]}
        members = {*(one.own_name for one in found.members), *found.inherited}
        if others & members or (others | entry.words) & parameters or not self._names(entry, found.name):
            return False
        if len(self._naming[found.own_name]) > _MANY_ABOUT_A_NAME:
            return not others and entry.says_it_changes
        return not others or (entry.subjects[0].name == found.own_name and entry.says_it_changes)

    def _names(self, entry: NoteEntry, name: str) -> bool:
        """Whether it names this object, and not another class's member of the same name."""
        *path, own_name = name.split(".")
        owners = {subject.owner for subject in entry.subjects if subject.name == own_name}
        if not owners.isdisjoint(path):
            return True
        if any(_is_short_for(owner, self._owners[own_name] - set(path)) for owner in owners):
            return any(_is_short_for(owner, path) for owner in owners)
        is_member = bool(path) and path[-1] in self._classes
        others = (entry.context & self._classes) - {own_name} if is_member and "" in owners else set()
        return any(owner not in self._classes for owner in owners) and (not others or path[-1] in others)

    def _may_be_about(self, entry: NoteEntry, function: str, parameter: str) -> bool:
        """For an entry that has a parameter's name: whether it names this function too, or else no other."""
        if any(subject.name == parameter and subject.owner in self._classes for subject in entry.subjects):
            return function in entry.context
        named = (entry.context & self._callables) - {parameter}
        return not named or function in named


def _by_name(entries: Iterable[NoteEntry]) -> dict[str, list[NoteEntry]]:
    naming = defaultdict(list)
    for entry in entries:
        acronyms = {name.lower() for name in entry.names if _is_acronym(name)}  # "JSON bodies" is about `json=`
        for name in entry.names | acronyms:
            naming[name].append(entry)
    return naming


def _is_short_for(owner: str, names: Iterable[str]) -> bool:
    """As `req` in `req.param` is for `Request`."""
    return len(owner) > 2 and any(name.lower().startswith(owner.lower()) for name in names)


def _is_acronym(name: str) -> bool:
    return name.isupper() and name.isalpha()

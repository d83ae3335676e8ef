"""Asking the type checker about a project, as little as will do.

The whole project is checked under the new versions. The checker is then asked to resolve only the names that would
matter if they were the package's. Under the old versions, it sees only enough files to tell which complaints are new.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from redisnav.ecosystems.checker import Session
from redisnav.ecosystems.uses import Complaint, Place, Problem, Site
from redisnav.upgrades.complaints import sites_of
from redisnav.upgrades.pairs import ObjectPairs

_Alike = list[tuple[Site, Complaint]]
"""The same words about the same name."""


@dataclass
class Use:
    site: Site
    after: Place | None
    """Its definition under the new versions."""
    before: Place | None = None
    """Looked for only where `after` is missing, or is not of this name."""
    complaints: list[Complaint] = field(default_factory=list)
    """Those that the old versions do not have."""

    @property
    def is_missing(self) -> bool:
        return any(complaint.problem == Problem.MISSING for complaint in self.complaints)


def survey(pairs: ObjectPairs, old: Mapping[str, Path], new: Mapping[str, Path]) -> list[Use]:
    """`old` and `new` are the releases to check against, in place of the installed ones."""
    code, checker = pairs.code, pairs.code.checker
    with ThreadPoolExecutor(2) as pool, checker.open(code.texts, new) as after, checker.open(code.texts, old) as before:
        checking = pool.submit(after.complaints, code.texts)
        suspects = list(filter(pairs.is_suspect, code.sites))
        complaints = checking.result()
        for complaint in reversed(complaints):
            if complaint.problem == Problem.SYNTAX:
                code.add_syntax_error(complaint.file, complaint.start.line, complaint.message)
        groups = _alike(sites_of([one for one in complaints if one.problem != Problem.SYNTAX], code.sites_in))
        certain = [group for group in groups if pairs.removed_member(*group[0])]
        sifting = pool.submit(_only_new, [group for group in groups if not pairs.removed_member(*group[0])], before)
        places = after.definitions([*suspects, *(site for group in groups for site, _ in group)])
        uses = {site: Use(site, place) for site, place in places.items()}
        stand_ins = {site: site for site in suspects if pairs.imported_from(site)}
        for site, complaint in chain(*certain):
            uses[site].complaints.append(complaint)
        for group in sifting.result():
            for site, complaint in group:
                uses[site].complaints.append(complaint)
                stand_ins.setdefault(site, group[0][0])
        unresolved = {site: stand_in for site, stand_in in stand_ins.items() if not _is_in_a_package(uses[site].after)}
        unresolved |= {site: site for site in suspects if _may_be_hidden(uses[site], pairs)}
        old_places = before.definitions(list(unresolved.values()))
    for site, stand_in in unresolved.items():
        uses[site].before = old_places[stand_in]
    return list(uses.values())


def _is_in_a_package(place: Place | None) -> bool:
    return bool(place and place.package)


def _may_be_hidden(use: Use, pairs: ObjectPairs) -> bool:
    """A name that a class makes up leads nowhere, or to how its value is called."""
    is_made_up = not use.after or (_is_in_a_package(use.after) and use.after.name != use.site.name)
    return is_made_up and bool(pairs.hidden_removals(use.site))


def _alike(complaints: Sequence[tuple[Site, Complaint]]) -> list[_Alike]:
    groups = defaultdict(list)
    for site, complaint in complaints:
        groups[site.name, complaint.message].append((site, complaint))
    return list(groups.values())


def _only_new(groups: Sequence[_Alike], before: Session) -> list[_Alike]:
    """If the first of a group is new, all are. If it is not, each of the others is looked at."""
    old = _places_of_complaints(before, [group[0][1].file for group in groups])
    doubted = [group for group in groups if _place(group[0][1]) in old]
    old |= _places_of_complaints(before, [complaint.file for group in doubted for _, complaint in group])
    kept = ([(site, complaint) for site, complaint in group if _place(complaint) not in old] for group in groups)
    return list(filter(None, kept))


def _places_of_complaints(session: Session, files: Sequence[str]) -> set[object]:
    return set(map(_place, session.complaints(dict.fromkeys(files))))


def _place(complaint: Complaint) -> object:
    """Without its words, which differ with the names of types."""
    return complaint.file, complaint.start, complaint.problem

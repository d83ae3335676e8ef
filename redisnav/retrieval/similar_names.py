"""The names of commands that a misspelt one may stand for."""

import difflib
import re
import string
from collections import defaultdict

from redisnav import ids
from redisnav.retrieval.reader import Reader
from redisnav.store.entities import COMMANDS
from redisnav.store.query import Filter
from redisnav.store.records import Stored
from redisnav.store.views import CommandNames, Guarded

_MAX_SUGGESTIONS = 5
_MAX_CANDIDATES = 100
_MAX_COMPARED = 10_000
_MAX_VARIED_CHARACTERS = 60
_LEAST_LIKENESS = 0.7
_BEHIND_BEST = 0.06
_LETTERS = string.ascii_uppercase + string.digits + "_.- "


def similar_names(reader: Reader, name: str, where: Filter) -> list[str]:
    """As they are written, aliases included, the closest first. `name` is in upper case."""
    tails = [name, *(".".join(name.split(".")[-length:]) for length in (2, 1))]
    candidates = _named(reader, {*tails, *_one_slip_away(name), *_one_slip_away(tails[1])}, where)
    candidates = candidates or _ending_alike(reader, name, where)
    open_pages = reader.pages((command.page_id for command in candidates), Guarded)
    likeness: dict[str, float] = {}
    for command in candidates:
        if command.page_id in open_pages:
            scores = {written: _likeness(tails, written) for written in (command.name, *command.aliases)}
            closest = max(scores, key=scores.__getitem__)
            likeness[closest] = scores[closest]
    least = max(_LEAST_LIKENESS, max(likeness.values(), default=0) - _BEHIND_BEST)
    ranked = sorted(likeness, key=lambda written: (-likeness[written], written))
    return [written for written in ranked if likeness[written] >= least][:_MAX_SUGGESTIONS]


def _one_slip_away(name: str) -> set[str]:
    """With one letter dropped, added, changed, or swapped with the next. The index finds these among any number."""
    found: set[str] = set()
    for cut in range(len(name) + 1) if len(name) <= _MAX_VARIED_CHARACTERS else ():
        start, end = name[:cut], name[cut:]
        found |= {start + end[1:], start + end[1:2] + end[:1] + end[2:]}
        found |= {start + letter + rest for letter in _LETTERS for rest in (end, end[1:])}
    return {variant for variant in found if variant and variant == variant.strip()}


def _named(reader: Reader, names: set[str], where: Filter) -> list[CommandNames]:
    with reader.reads() as reads:
        found = reads.matching(COMMANDS, where & Filter.any_of("names", sorted(names)), _MAX_CANDIDATES, CommandNames)
    return found.value


def _ending_alike(reader: Reader, name: str, where: Filter) -> list[CommandNames]:
    """For a name with several slips, or the wrong owner."""
    with reader.reads() as reads:
        known = reads.matching(COMMANDS, where, _MAX_COMPARED, Stored)
    by_ending = defaultdict(set)
    for command in known.value:
        by_ending[_last_part(command.suffix)].add(command.suffix.upper())
    close = difflib.get_close_matches(_last_part(name), by_ending, n=_MAX_SUGGESTIONS)
    names = difflib.get_close_matches(name, {one for ending in close for one in by_ending[ending]}, _MAX_CANDIDATES, 0)
    return _named(reader, set(names), where)


def _last_part(name: str) -> str:
    return re.split("[./]", name.upper().rstrip("./"))[-1]


def _likeness(tails: list[str], written: str) -> float:
    """The right name under a wrong module counts too, but for less than a slip."""
    other = ids.command_name(written)
    whole = difflib.SequenceMatcher(None, tails[0], other).ratio()
    is_slip = len(other) > 2 and sorted(tails[0]) == sorted(other)
    return max(whole, 0.9 * is_slip, _LEAST_LIKENESS * (other in tails))

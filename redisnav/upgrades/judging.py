"""What a change to one object means for one use of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from redisnav.ecosystems.checker import CodeChecker
from redisnav.ecosystems.uses import Invocation, Reaction, Role, Site
from redisnav.reference.diff import Edit, ParameterChange, deprecated, parameter_changes
from redisnav.reference.objects import ApiObject, ParameterKind
from redisnav.upgrades.notes import MAX_NOTES, distinct_notes
from redisnav.upgrades.report import Kind, Note
from redisnav.upgrades.upgrade import Upgrade, Version

REMOVED = "It was removed."


class Effect(NamedTuple):
    kind: Kind | Literal["unchecked"]
    why: str
    parameter: str = ""
    notes: Sequence[Note] = ()
    """If they are the reason. Otherwise the best are looked for."""


@dataclass(frozen=True, eq=False)
class ObjectPair:
    """An object that the project may use, before and after the upgrade."""

    upgrade: Upgrade
    before: ApiObject
    after: ApiObject | None
    after_in: Version
    """Another package's, if it moved there."""

    @cached_property
    def changes(self) -> list[ParameterChange]:
        return parameter_changes(self.before, self.after) if self.after else []


def judge(site: Site, pair: ObjectPair, checker: CodeChecker) -> list[Effect]:
    before, after = pair.before, pair.after
    if not after:
        is_override = site.role == Role.OVERRIDE
        why = "The base class no longer has it, so this may have no effect."
        return [Effect("behaviour", why) if is_override else Effect("breaks", REMOVED)]
    if site.role == Role.IMPORT:
        return []
    effects = list(_on_call(site.call, pair, checker)) if site.call else []
    if after.deprecation and not before.deprecation:
        effects.insert(0, Effect("deprecated", deprecated("It", after.deprecation)))
    return [*effects, *by_notes(site, pair)]


def by_notes(site: Site, pair: ObjectPair) -> list[Effect]:
    given = []
    if site.call:
        # Not the first, whose name is a word such as `url` or `value` that notes use for much else.
        later = pair.before.parameters[1 : len(site.call.positional)]
        by_position = [one.name for one in later if one.kind == ParameterKind.EITHER]
        given = [*site.call.keywords, *sorted(site.call.options), *by_position]
    kept = {one.name for one in pair.after.parameters} if pair.after else set()
    entries = pair.upgrade.notes.on_use(pair.before, given, site.strings, kept)
    if not entries:
        return []
    used = {pair.before.own_name, *given, *site.strings}
    named = next((term.name for term in entries[0].terms if {term.name, term.name.lower()} & used), "")
    named = named if named in used else named.lower()
    why = f"The notes name `{named}`, which this line uses."
    return [Effect("behaviour", why, named, distinct_notes(entries)[:MAX_NOTES])]


def _on_call(call: Invocation, pair: ObjectPair, checker: CodeChecker) -> Iterator[Effect]:
    reaction = _new_reaction(call, pair, checker)
    if reaction:
        outcome = "now raises an error" if reaction.raises else "is deprecated"
        subject = f"Passing `{reaction.parameter}` like this" if reaction.parameter else "This call"
        why = (
            f"{subject} {outcome}: {' '.join(reaction.message.split())}"
            if reaction.message
            else f"{subject} {outcome}."
        )
        yield Effect("breaks" if reaction.raises else "deprecated", why, reaction.parameter)
    effects = [_on_parameter(call, change, pair, checker) for change in pair.changes]
    shifted = [one for one, change in zip(effects, pair.changes, strict=True) if one and change.edit == Edit.MOVED]
    for effect in effects:
        if effect and effect not in shifted[1:] and not (reaction and reaction.parameter == effect.parameter):
            yield effect


def _on_parameter(call: Invocation, change: ParameterChange, pair: ObjectPair, checker: CodeChecker) -> Effect | None:
    by_keyword = change.name in call.keywords
    by_position = change.position is not None and change.position < len(call.positional)
    is_given = by_keyword or by_position
    is_hit = {
        Edit.RENAMED: by_keyword,
        Edit.POSITIONAL_ONLY: by_keyword,
        Edit.KEYWORD_ONLY: by_position,
        Edit.MOVED: by_position,
        Edit.REQUIRED: not is_given,
        Edit.DEFAULT: not is_given,
    }.get(change.edit, is_given)
    if change.edit == Edit.DEFAULT:
        return Effect("behaviour", change.why, change.name) if is_hit else None
    if call.unpacked and not is_given:
        is_by_position = change.edit in (Edit.KEYWORD_ONLY, Edit.MOVED)
        may_be_hit = not (is_by_position and call.unpacked.startswith("**"))
        return Effect("unchecked", f"The arguments come from {call.unpacked}. {change.why}") if may_be_hit else None
    if not is_hit:
        return None
    if change.edit == Edit.DEPRECATED:
        return Effect("deprecated", change.why, change.name)
    rest = ParameterKind.MORE_KEYWORDS if by_keyword else ParameterKind.MORE_POSITIONAL
    takes_rest = pair.after and any(one.kind == rest for one in pair.after.parameters)
    if takes_rest and change.edit in (Edit.REMOVED, Edit.RENAMED):
        if by_keyword and (callee := _unwilling_callee(change.name, pair, checker)):
            return Effect("breaks", f"{change.why} It now goes on to `{callee}`, which never got it.", change.name)
        why = f"`{change.name}` is no longer a parameter of its own, and may be passed on or ignored."
        return Effect("unchecked", why, change.name)
    return Effect("breaks", change.why, change.name)


def _unwilling_callee(keyword: str, pair: ObjectPair, checker: CodeChecker) -> str:
    """Where a keyword that the function once used up is now handed to, unless that may be where it has moved."""
    if not pair.before.location or not pair.after or not pair.after.location:
        return ""
    before, after = (
        checker.forwarding(location.path(version.folder), location.line)
        for location, version in (
            (pair.before.location, pair.upgrade.old),
            (pair.after.location, pair.after_in),
        )
    )
    takers = [found for callee in after.callees for found in pair.after_in.by_own_name.get(callee, ())]
    is_taken = any(one.name == keyword for found in takers for one in found.parameters)
    is_new_route = not after.callees <= before.callees or not after.callees.isdisjoint(checker.constructors)
    if is_taken or is_new_route or keyword in before.keywords | after.keywords:
        return ""
    return min(after.callees, default="")


def _new_reaction(call: Invocation, pair: ObjectPair, checker: CodeChecker) -> Reaction | None:
    def reaction_of(found: ApiObject | None, version: Version) -> Reaction | None:
        if not found or not found.location or not found.signatures:
            return None
        return checker.reaction(found.location.path(version.folder), found.location.line, call)

    after = reaction_of(pair.after, pair.after_in)
    before = after and reaction_of(pair.before, pair.upgrade.old)
    return after if after and (not before or after.raises > before.raises) else None

"""What a change to a function means for one call of it."""

from collections.abc import Iterator

from redisnav.ecosystems.checker import CodeChecker
from redisnav.ecosystems.uses import Forwarding, Invocation, Reaction
from redisnav.reference.diff import Edit, ParameterChange
from redisnav.reference.objects import ApiObject, ParameterKind
from redisnav.upgrades.effects import Effect, ObjectPair
from redisnav.upgrades.upgrade import Version


def effects_on_call(call: Invocation, pair: ObjectPair, checker: CodeChecker) -> Iterator[Effect]:
    """Of the arguments that have shifted, only the first is told."""
    reaction = _new_reaction(call, pair, checker)
    if reaction:
        yield _of_reaction(reaction)
    has_shifted = False
    for change in pair.changes:
        is_told = (reaction and reaction.parameter == change.name) or (has_shifted and change.edit == Edit.MOVED)
        if not is_told and (effect := _on_parameter(call, change, pair, checker)):
            has_shifted = has_shifted or change.edit == Edit.MOVED
            yield effect
    for keyword in call.keywords:
        if former := _former_taker(keyword, pair, checker):
            yield Effect(
                "breaks", f"The parameter `{keyword}` was removed from `{former}`, and nothing takes it.", keyword
            )


def _of_reaction(reaction: Reaction) -> Effect:
    subject = f"Passing `{reaction.parameter}` like this" if reaction.parameter else "This call"
    outcome = "now raises an error" if reaction.raises else "is deprecated"
    ending = f": {' '.join(reaction.message.split())}" if reaction.message else "."
    return Effect("breaks" if reaction.raises else "deprecated", f"{subject} {outcome}{ending}", reaction.parameter)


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


def _former_taker(keyword: str, pair: ObjectPair, checker: CodeChecker) -> str:
    """For a keyword that the function only hands on: what took it, if nothing in the package does any more."""
    former = pair.upgrade.old.takers.get(keyword)
    if not former or keyword in pair.after_in.takers or any(one.name == keyword for one in pair.before.parameters):
        return ""
    after = _forwarding(pair.after, pair.after_in, checker)
    return former.name if after.callees and keyword not in after.keywords else ""


def _unwilling_callee(keyword: str, pair: ObjectPair, checker: CodeChecker) -> str:
    """Where a keyword that the function once used up is now handed to, unless that may be where it has moved."""
    before = _forwarding(pair.before, pair.upgrade.old, checker)
    after = _forwarding(pair.after, pair.after_in, checker)
    takers = [found for callee in after.callees for found in pair.after_in.by_own_name.get(callee, ())]
    is_taken = any(one.name == keyword for found in takers for one in found.parameters)
    is_new_route = not after.callees <= before.callees or not after.callees.isdisjoint(checker.constructors)
    if is_taken or is_new_route or keyword in before.keywords | after.keywords:
        return ""
    return min(after.callees, default="")


def _forwarding(found: ApiObject | None, version: Version, checker: CodeChecker) -> Forwarding:
    if not found or not found.location:
        return Forwarding()
    return checker.forwarding(found.location.path(version.folder), found.location.line)


def _new_reaction(call: Invocation, pair: ObjectPair, checker: CodeChecker) -> Reaction | None:
    def reaction_of(found: ApiObject | None, version: Version) -> Reaction | None:
        if not found or not found.location or not found.signatures:
            return None
        return checker.reaction(found.location.path(version.folder), found.location.line, call)

    after = reaction_of(pair.after, pair.after_in)
    before = after and reaction_of(pair.before, pair.upgrade.old)
    return after if after and (not before or after.raises > before.raises) else None

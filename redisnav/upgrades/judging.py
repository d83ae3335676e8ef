"""What a change to one object means for one use of it."""

from redisnav.ecosystems.checker import CodeChecker
from redisnav.ecosystems.uses import Role, Site
from redisnav.reference.diff import deprecated
from redisnav.reference.objects import ParameterKind
from redisnav.upgrades.calls import effects_on_call
from redisnav.upgrades.effects import REMOVED, Effect, ObjectPair
from redisnav.upgrades.entries import distinct_notes
from redisnav.upgrades.notes import MAX_NOTES


def judge(site: Site, pair: ObjectPair, checker: CodeChecker) -> list[Effect]:
    before, after = pair.before, pair.after
    if not after:
        is_override = site.role == Role.OVERRIDE
        why = "The base class no longer has it, so this may have no effect."
        return [Effect("behaviour", why) if is_override else Effect("breaks", REMOVED)]
    if site.role == Role.IMPORT:
        return []
    effects = list(effects_on_call(site.call, pair, checker)) if site.call else []
    if after.deprecation and not before.deprecation:
        effects.insert(0, Effect("deprecated", deprecated("It", after.deprecation)))
    return [*effects, *_by_notes(site, pair)]


def _by_notes(site: Site, pair: ObjectPair) -> list[Effect]:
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
    named = next((term.name for term in entries[0].subjects if {term.name, term.name.lower()} & used), "")
    named = named if named in used else named.lower()
    why = f"The notes name `{named}`, which this line uses."
    return [Effect("behaviour", why, named, distinct_notes(entries)[:MAX_NOTES])]

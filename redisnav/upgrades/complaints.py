"""What a type checker's complaint is about, and what it means."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from redisnav.ecosystems.uses import Complaint, Problem, Role, Site
from redisnav.reference.diff import deprecated
from redisnav.reference.objects import Deprecation
from redisnav.upgrades.effects import REMOVED, Effect, ObjectPair

_MAX_MESSAGE_CHARACTERS = 240
_ABOUT_ARGUMENTS = (Problem.BAD_CALL, Problem.ARGUMENT_TYPE)


def sites_of(complaints: Sequence[Complaint], sites_in: Mapping[str, list[Site]]) -> list[tuple[Site, Complaint]]:
    """Each complaint with the name that it is about."""
    on_line: dict[tuple[str, int], list[Site]] = defaultdict(list)
    for site in (site for file in {complaint.file for complaint in complaints} for site in sites_in[file]):
        for line in range(site.start.line, (site.call or site).end.line + 1):
            on_line[site.file, line].append(site)
    found = []
    for one in complaints:
        near = dict.fromkeys([*on_line[one.file, one.start.line], *on_line[one.file, one.end.line]])
        found.append((_site_of(one, list(near)) or Site(one.file, one.subject, one.start, one.start), one))
    return found


def effect_of(complaint: Complaint, site: Site, pair: ObjectPair | None) -> Effect | None:
    message = _shortened(complaint.message)
    parameter = complaint.subject if complaint.subject != site.name else ""
    if complaint.problem == Problem.DEPRECATED:
        overloads = pair.after.signatures if pair and pair.after else []
        deprecation = next((one.deprecation for one in overloads if one.deprecation), Deprecation())
        return None if site.role == Role.IMPORT else Effect("deprecated", deprecated("It", deprecation))
    if complaint.problem == Problem.MISSING and (pair or site.path):
        return Effect("breaks", REMOVED if not parameter else message)
    if _fails(complaint, pair):
        is_on_option = parameter and site.call and site.call.start <= complaint.start
        return Effect("breaks", message, parameter, line=complaint.start.line if is_on_option else 0)
    return Effect("unchecked", f"The new types do not allow this, though it may run: {message}")


def _fails(complaint: Complaint, pair: ObjectPair | None) -> bool:
    """Types that disagree count where a signature changed. Where it was only annotated, the upgrade must be major."""
    if complaint.problem in (Problem.MISSING, Problem.BAD_CALL, Problem.FAILS):
        return True
    if complaint.problem == Problem.OTHER_TYPE or not pair or not pair.after:
        return False
    old, new = ({one.name: one.type for one in found.parameters} for found in (pair.before, pair.after))
    if complaint.problem == Problem.OVERRIDE:
        return list(old) != list(new)
    if complaint.problem == Problem.OPERATION or pair.upgrade.is_major:
        return pair.upgrade.is_major
    if complaint.subject in old:
        return old[complaint.subject] not in ("", "Any", new.get(complaint.subject))
    return old != new and (any(old.values()) or list(old) != list(new))


def _site_of(complaint: Complaint, sites: Sequence[Site]) -> Site | None:
    """The name that it ends with, or else the call whose arguments it is in, or else a name inside it."""
    candidates = [site for site in sites if site.call] if complaint.problem in _ABOUT_ARGUMENTS else sites
    is_on_argument = complaint.problem == Problem.ARGUMENT_TYPE and bool(complaint.subject)
    for site in candidates:
        is_named = site.end == complaint.end or (site.role == Role.IMPORT and site.start == complaint.start)
        if is_named and not is_on_argument:
            return site
    around = [site for site in sites if site.call and site.call.start <= complaint.start < site.call.end]
    inside = [site for site in candidates if complaint.start <= site.start and site.end <= complaint.end]
    if around and (complaint.problem in _ABOUT_ARGUMENTS or not inside):
        return max(around, key=lambda site: site.start)
    return max(inside, key=lambda site: site.start, default=None)


def _shortened(message: str) -> str:
    """Its last line, which has the cause, after its first if both fit."""
    first, *rest = (line.strip() for line in message.strip().split("\n"))
    cause = rest[-1] if rest and first.endswith(".") else first
    both = f"{first.rstrip('.')}: {cause}"
    text = both if cause != first and len(both) <= _MAX_MESSAGE_CHARACTERS else cause
    return text if len(text) <= _MAX_MESSAGE_CHARACTERS else text[:_MAX_MESSAGE_CHARACTERS].rpartition(" ")[0] + " …"

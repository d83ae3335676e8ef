"""How the APIs of two releases differ, in what can matter to code that was written for the older."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from redisnav.reference.objects import Api, ApiObject, Deprecation, Parameter, ParameterKind

_BY_POSITION = (ParameterKind.POSITIONAL, ParameterKind.EITHER)
_VARIADIC = (ParameterKind.MORE_POSITIONAL, ParameterKind.MORE_KEYWORDS)
_CONSTANT = re.compile(r"""[Tt]rue|[Ff]alse|-?\d[\d_.e-]*|(['"]).*\1""")


class ChangeKind(StrEnum):
    REMOVED = "removed"
    CHANGED = "changed"
    DEPRECATED = "deprecated"


@dataclass(frozen=True)
class Change:
    name: str
    """The object's full name. Empty for the package as a whole."""
    kind: ChangeKind
    why: str
    needs_import: bool = False
    """It breaks only code that loads the package with `require`."""


class Edit(Enum):
    """What happened to a parameter."""

    REMOVED = auto()
    RENAMED = auto()
    REQUIRED = auto()
    KEYWORD_ONLY = auto()
    POSITIONAL_ONLY = auto()
    MOVED = auto()
    DEFAULT = auto()
    DEPRECATED = auto()


@dataclass(frozen=True)
class ParameterChange:
    edit: Edit
    name: str
    position: int | None
    """From 0, if it can be given by position: before the change, or after it for one that is now required."""
    why: str


def api_changes(old: Api, new: Api) -> list[Change]:
    """In the older API's order, which has the names nearest to the top first."""
    successors = new.by_name()
    namesakes = defaultdict(list)
    for found in new.objects:
        namesakes[found.own_name, found.kind].append(found.name)

    def changes(before: ApiObject, after: ApiObject | None) -> Iterator[Change]:
        if not after:
            elsewhere = namesakes[before.own_name, before.kind] if before.module and before.kind != "module" else []
            why = f"It was removed. There is a `{elsewhere[0]}`." if elsewhere else "It was removed."
            yield Change(before.name, ChangeKind.REMOVED, why)
            return
        if f"{before.module}.default" in before.aliases and before.name not in successors:
            if after.kind == "module":  # otherwise only its local name changed, which nobody imports
                yield Change(after.name, ChangeKind.CHANGED, "It no longer has a default export.")
                return
        elif before.module and before.name not in successors:
            yield Change(before.name, ChangeKind.CHANGED, f"It moved to `{after.name}`.")
        if after.deprecation and not before.deprecation:
            yield Change(before.name, ChangeKind.DEPRECATED, deprecated("It", after.deprecation))
        for one in parameter_changes(before, after):
            yield Change(
                before.name, ChangeKind.DEPRECATED if one.edit == Edit.DEPRECATED else ChangeKind.CHANGED, one.why
            )
        if after.kind != before.kind and not (after.members or after.inherited):
            return  # such as an interface that became a union, whose members the model does not list
        for member in before.members:
            yield from changes(member, successors.get(f"{after.name}.{member.own_name}"))

    return [change for before in old.objects for change in changes(before, namesake(before, successors))]


def namesake(found: ApiObject, others: Mapping[str, ApiObject]) -> ApiObject | None:
    """What another API has under any of an object's names."""
    return next((others[name] for name in (found.name, *found.aliases) if name in others), None)


def deprecated(subject: str, deprecation: Deprecation) -> str:
    message = " ".join(deprecation.message.split())
    if "deprecated" in message.lower():
        return message
    return f"{subject} is deprecated: {message}" if message else f"{subject} is deprecated."


def parameter_changes(before: ApiObject, after: ApiObject) -> list[ParameterChange]:
    """Nothing where either has only overloads, which a type checker compares better."""
    old, new = _only_parameters(before), _only_parameters(after)
    if old is None or new is None or old == new:
        return []
    old_order, new_order = _positions(old), _positions(new)
    kept = {one.name: one for one in new}
    added = [one for one in new if one.name not in {other.name for other in old} and one.kind not in _VARIADIC]
    changes: list[ParameterChange] = []
    for was in old:
        position = old_order.get(was.name)
        in_its_place = next(
            (one for one in added if position is not None and new_order.get(one.name) == position), None
        )
        if was.kind in _VARIADIC:
            continue
        if now := kept.get(was.name):
            changes += _edits(was, now, position, new_order.get(was.name))
        elif not in_its_place:
            changes.append(
                ParameterChange(Edit.REMOVED, was.name, position, f"The parameter `{was.name}` was removed.")
            )
        else:
            added.remove(in_its_place)
            if was.kind != ParameterKind.POSITIONAL:
                why = f"The parameter `{was.name}` was removed, and `{in_its_place.name}` has its place."
                changes.append(ParameterChange(Edit.RENAMED, was.name, position, why))
    for now in added:
        if not now.optional:
            why = f"The new parameter `{now.name}` is required."
            changes.append(ParameterChange(Edit.REQUIRED, now.name, new_order.get(now.name), why))
    return changes


def _edits(was: Parameter, now: Parameter, position: int | None, new_position: int | None) -> Iterator[ParameterChange]:
    subject = f"The parameter `{was.name}`"
    if position is not None and new_position is None:
        yield ParameterChange(Edit.KEYWORD_ONLY, was.name, position, f"{subject} must now be given by keyword.")
    if position is not None and new_position is not None and position != new_position:
        why = f"{subject} moved from position {position + 1} to {new_position + 1}."
        yield ParameterChange(Edit.MOVED, was.name, position, why)
    if now.kind == ParameterKind.POSITIONAL and was.kind != now.kind:
        yield ParameterChange(Edit.POSITIONAL_ONLY, was.name, position, f"{subject} must now be given by position.")
    if was.optional and not now.optional:
        yield ParameterChange(Edit.REQUIRED, was.name, new_position, f"{subject} is now required.")
    old_default, new_default = (one.default_value or one.default for one in (was, now))
    are_constants = _CONSTANT.fullmatch(old_default) and _CONSTANT.fullmatch(new_default)
    if are_constants and old_default.strip("'\"").removesuffix(".0") != new_default.strip("'\"").removesuffix(".0"):
        why = f"The default of `{was.name}` changed from `{old_default}` to `{new_default}`."
        yield ParameterChange(Edit.DEFAULT, was.name, position, why)
    if now.deprecation and not was.deprecation:
        yield ParameterChange(Edit.DEPRECATED, was.name, position, deprecated(subject, now.deprecation))


def _only_parameters(found: ApiObject) -> Sequence[Parameter] | None:
    implementations = [one for one in found.signatures if not one.is_overload]
    return implementations[0].parameters if len(implementations) == 1 else None


def _positions(parameters: Sequence[Parameter]) -> dict[str, int]:
    return {one.name: position for position, one in enumerate(parameters) if one.kind in _BY_POSITION}

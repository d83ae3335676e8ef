"""An object at both versions, and what its change does to a line."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from redisnav.reference.diff import ParameterChange, parameter_changes
from redisnav.reference.objects import ApiObject
from redisnav.upgrades.report import Kind, Note
from redisnav.upgrades.upgrade import Upgrade, Version

REMOVED = "It was removed."


class Effect(NamedTuple):
    kind: Kind | Literal["unchecked"]
    why: str
    parameter: str = ""
    notes: Sequence[Note] = ()
    """If they are the reason. Otherwise the best are looked for."""
    line: int = 0
    """That of the option which it is about, in a call of several lines."""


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

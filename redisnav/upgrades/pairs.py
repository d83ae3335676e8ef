"""Which object of an upgrade a project's name stands for."""

import re
from collections.abc import Sequence
from functools import cache

from redisnav.ecosystems.uses import Complaint, Place, Problem, Role, Site
from redisnav.reference.objects import ApiObject
from redisnav.upgrades.effects import Effect, ObjectPair
from redisnav.upgrades.judging import judge
from redisnav.upgrades.project_code import ProjectCode
from redisnav.upgrades.upgrade import Upgrade, Version


class ObjectPairs:
    def __init__(self, code: ProjectCode, upgrades: Sequence[Upgrade]) -> None:
        self.code = code
        self.upgrades = {upgrade.package: upgrade for upgrade in upgrades}
        self._by_module = {module: upgrade for upgrade in reversed(upgrades) for module in upgrade.modules}
        self._by_path: dict[str, Upgrade | None] = {}
        self._pairs: dict[tuple[int, int], ObjectPair] = {}
        self._effects: dict[object, list[Effect]] = {}
        self._objects: dict[object, ApiObject | None] = {}
        self._namesakes: dict[str, list[ObjectPair]] = {}
        self._is_hidden = cache(self._is_hidden_removal)

    def imported_from(self, site: Site) -> Upgrade | None:
        if site.path not in self._by_path:
            prefixes = (site.path[: end.start()] for end in re.finditer(r"[./]|$", site.path))
            self._by_path[site.path] = next(filter(None, map(self._by_module.get, prefixes)), None)
        return self._by_path[site.path]

    def imported_in(self, file: str) -> list[Upgrade]:
        return list(filter(None, map(self.imported_from, self.code.imports[file])))

    def effects(self, site: Site, pair: ObjectPair) -> list[Effect]:
        key = (pair, site.shape)
        if key not in self._effects:
            self._effects[key] = judge(site, pair, self.code.checker)
        return list(self._effects[key])

    def suspicions(self, site: Site) -> list[tuple[ObjectPair, Effect]]:
        """What would follow if it were any of the objects of its name."""
        return [(one, effect) for one in self._named_like(site) for effect in self.effects(site, one)]

    def likeliest_member(self, site: Site) -> ObjectPair | None:
        """An API has its best-known objects first."""
        return next((one for one in self._named_like(site) if not one.before.module), None)

    def is_suspect(self, site: Site) -> bool:
        """The type checker finds a removal by itself, unless the type before the name is unknown or allows all."""
        if self.imported_from(site) or self.hidden_removals(site):
            return True
        likeliest = self.likeliest_member(site) if site.is_member else None
        possible = (one for one in self._named_like(site) if one.after or one is likeliest or site.base)
        return any(self.effects(site, one) for one in possible)

    def hidden_removals(self, site: Site) -> list[ObjectPair]:
        """The removed members of its name that no type checker misses, since their class answers to any name."""
        is_read = site.is_member and site.role == Role.READ
        return list(filter(self._is_hidden, self._named_like(site))) if is_read else []

    def removed_member(self, site: Site, complaint: Complaint) -> ObjectPair | None:
        """The member that a class has lost, if the complaint is that this class lacks it."""
        if complaint.problem != Problem.MISSING or not site.is_member:
            return None
        for quoted in re.findall(r"[`'](\w+)", complaint.message):
            for upgrade in self.upgrades.values():
                owners = upgrade.old.by_own_name.get(quoted, ())
                members = filter(None, (upgrade.old.by_name.get(f"{owner.name}.{site.name}") for owner in owners))
                for pair in (self._of(upgrade, member) for member in members if not member.module):
                    if not pair.after:
                        return pair
                if owners and site.name in upgrade.lost_untyped:
                    return self._pair(upgrade, upgrade.lost_untyped[site.name], None, upgrade.new)
        return None

    def by_path(self, site: Site) -> ObjectPair | None:
        upgrade = self.imported_from(site)
        before = upgrade.old.by_name.get(site.path) if upgrade else None
        return self._of(upgrade, before) if upgrade and before else None

    def by_old_place(self, site: Site, place: Place) -> ObjectPair | None:
        upgrade = self.upgrades.get(place.package)
        before = self._object_at(site, place, upgrade.old) if upgrade else None
        return self._of(upgrade, before) if upgrade and before else None

    def by_new_place(self, site: Site, place: Place) -> ObjectPair | None:
        if not (upgrade := self.upgrades.get(place.package)):
            return None
        if site.role == Role.OVERRIDE:
            base = upgrade.new.defined_at(place, ())
            was = base and upgrade.old.counterpart(base, upgrade.new)
            member = upgrade.old.by_name.get(f"{was.name}.{site.name}") if was else None
            return self._of(upgrade, member) if member else None
        if not (after := self._object_at(site, place, upgrade.new)):
            return None
        before = upgrade.old.by_name.get(site.path) or upgrade.old.counterpart(after, upgrade.new)
        if before:
            return self._pair(upgrade, before, after, upgrade.new)
        moved = next((one for one in self._named_like(site) if _has_become(one, after, upgrade)), None)
        return moved and self._pair(moved.upgrade, moved.before, after, upgrade.new)

    def _is_hidden_removal(self, pair: ObjectPair) -> bool:
        old, new = pair.upgrade.old, pair.upgrade.new
        if pair.after or pair.before.module:
            return False
        was = old.by_name.get(pair.before.name.rpartition(".")[0])
        owner = new.counterpart(was, old) if was else None
        return owner is not None and new.mentions(owner, self.code.checker.catch_alls)

    def _object_at(self, site: Site, place: Place, version: Version) -> ApiObject | None:
        is_construction = site.call is not None and place.name in self.code.checker.constructors
        key = (version.folder, place, site.name, is_construction)
        if key not in self._objects:
            find = version.class_built_at if is_construction else version.defined_at
            self._objects[key] = find(place, self.code.names_of(site))
        return self._objects[key]

    def _named_like(self, site: Site) -> list[ObjectPair]:
        if site.name not in self._namesakes:
            self._namesakes[site.name] = [
                self._of(upgrade, found)
                for upgrade in self.upgrades.values()
                for name in sorted(self.code.names_of(site))
                for found in upgrade.old.by_own_name.get(name, ())
            ]
        return self._namesakes[site.name]

    def _of(self, upgrade: Upgrade, before: ApiObject) -> ObjectPair:
        return self._pair(upgrade, before, upgrade.new.counterpart(before, upgrade.old), upgrade.new)

    def _pair(self, upgrade: Upgrade, before: ApiObject, after: ApiObject | None, after_in: Version) -> ObjectPair:
        """Each is made once, since it remembers its changes."""
        return self._pairs.setdefault((id(before), id(after)), ObjectPair(upgrade, before, after, after_in))


def _has_become(pair: ObjectPair, found: ApiObject, upgrade: Upgrade) -> bool:
    """Whether an old object is now this one, in a new base class or in another package of the upgrade."""
    if pair.after and pair.after.location and found.location:
        now, there = pair.after.location, found.location
        return (now.file, now.line) == (there.file, there.line)
    is_alike = (pair.before.own_name, pair.before.kind) == (found.own_name, found.kind)
    return is_alike and pair.upgrade is not upgrade

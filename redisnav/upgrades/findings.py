"""From a project's uses to the findings on its lines, each with the notes that explain it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from redisnav.ecosystems.uses import Role, Site
from redisnav.reference.diff import deprecated
from redisnav.reference.objects import Deprecation
from redisnav.upgrades.complaints import effect_of
from redisnav.upgrades.effects import REMOVED, Effect, ObjectPair
from redisnav.upgrades.pairs import ObjectPairs
from redisnav.upgrades.report import KINDS, LineFinding, Note, Unchecked
from redisnav.upgrades.survey import Use
from redisnav.upgrades.upgrade import Upgrade

_GRAVEST_FIRST = ("breaks", "deprecated", "unchecked", "behaviour")


@dataclass
class Outcome:
    findings: list[LineFinding] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)


def outcomes_of(uses: Iterable[Use], pairs: ObjectPairs) -> dict[Upgrade, Outcome]:
    recorder = _Recorder(pairs)
    for use in uses:
        recorder.add(use)
    return {upgrade: _tidied(outcome) for upgrade, outcome in recorder.outcomes.items()}


class _Recorder:
    def __init__(self, pairs: ObjectPairs) -> None:
        self._pairs, self._checker = pairs, pairs.code.checker
        self.outcomes = {upgrade: Outcome() for upgrade in pairs.upgrades.values()}
        self._late_name = cache(self._checker.late_name)
        self._notes = cache(self._notes_on)

    def add(self, use: Use) -> None:
        site, pair = use.site, self._pair_of(use)
        if effects := self._effects(use, pair):
            is_import = site.role == Role.IMPORT and site.path
            name = pair.before.name if pair and not is_import else site.path or site.name
            for effect in _gravest(effects):
                for affected in (site, *self._uses_of_import(site, effect)):
                    self._record(pair.upgrade if pair else self._blamed(use), affected, name, effect)
        elif site.is_member and not site.path and not use.after and not use.before:
            self._record_undecided(site)

    def _pair_of(self, use: Use) -> ObjectPair | None:
        """What is missing only from the API's model, and not to the type checker, is not taken for removed."""
        pair = self._pairs.by_old_place(use.site, use.before) if use.before else self._pairs.by_path(use.site)
        if pair in self._pairs.hidden_removals(use.site):
            return pair
        if use.after and use.after.package:
            return self._pairs.by_new_place(use.site, use.after)
        for complaint in use.complaints:
            if removed := self._pairs.removed_member(use.site, complaint):
                return removed
        return pair if pair and (pair.after or use.is_missing) else None

    def _effects(self, use: Use, pair: ObjectPair | None) -> list[Effect]:
        site = use.site
        upgrade = self._pairs.imported_from(site)
        if upgrade and use.is_missing and self._checker.may_define(upgrade.new.folder, site.path):
            return [Effect("unchecked", "Its module no longer defines it outright, but may set it as it runs.")]
        is_hidden = not use.is_missing and pair in self._pairs.hidden_removals(site)
        if pair and is_hidden and not pair.upgrade.notes.tells_of_removal(pair.before.name):
            return [Effect("unchecked", "Its class no longer defines it, but may answer to it as it runs.")]
        effects = self._on_late_name(use) or (self._pairs.effects(site, pair) if pair else [])
        if upgrade and site.role == Role.REQUIRE:
            changes = self._checker.packaging_changes(upgrade.old.folder, upgrade.new.folder)
            effects += (Effect("behaviour", change.why) for change in changes if change.needs_import)
        for complaint in use.complaints:
            effect = effect_of(complaint, site, pair)
            if effect and not any(_covers(one, effect) for one in effects):
                effects.append(effect)
        return effects

    def _on_late_name(self, use: Use) -> list[Effect]:
        """For a full name that the type checker finds no definition of, and may yet allow."""
        upgrade = self._pairs.imported_from(use.site)
        if not upgrade or use.after:
            return []
        was_defined = use.before or use.site.path in upgrade.old.by_name
        after = self._late_name(upgrade.new.folder, use.site.path)
        before = None if was_defined else self._late_name(upgrade.old.folder, use.site.path)
        if not after or (before and before.raises >= after.raises):
            return []
        if after.raises:
            return [] if use.site.path in upgrade.new.by_name else [Effect("breaks", after.message or REMOVED)]
        return [Effect("deprecated", deprecated("It", Deprecation(message=after.message)))]

    def _uses_of_import(self, imported: Site, effect: Effect) -> Iterator[Site]:
        """The lines that use a name whose import fails. To the type checker, they are of an unknown type."""
        if imported.role != Role.IMPORT or effect.kind != "breaks" or imported.is_guarded:
            return
        code = self._pairs.code
        for site in code.sites_in[imported.file]:
            is_same = site.path == imported.path if site.path else imported.name in code.names_of(site)
            if is_same and site.role == Role.READ and not site.is_member:
                yield site

    def _blamed(self, use: Use) -> Upgrade:
        """The package that defines it, or else one that the file imports."""
        defining = (self._pairs.upgrades.get(place.package) for place in (use.after, use.before) if place)
        likely = (self._pairs.imported_from(use.site), *defining, *self._pairs.imported_in(use.site.file))
        return next(filter(None, likely), next(iter(self.outcomes)))

    def _record(self, upgrade: Upgrade, site: Site, name: str, effect: Effect) -> None:
        argument = site.call.keywords.get(effect.parameter) if site.call else None
        line = argument.line if argument else effect.line or site.start.line
        why = f"{name}: {effect.why}" if name else effect.why
        if effect.kind == "unchecked":
            self.outcomes[upgrade].unchecked.append(Unchecked(file=site.file, line=line, why=why))
        elif effect.kind == "breaks" and site.is_guarded:
            why += " The `try` around it may expect that."
            self.outcomes[upgrade].unchecked.append(Unchecked(file=site.file, line=line, why=why))
        else:
            notes = list(effect.notes) or self._notes(upgrade, name, effect.parameter, effect.kind == "deprecated")
            api = site.path if site.role == Role.REQUIRE and site.path else name
            finding = LineFinding(file=site.file, line=line, kind=effect.kind, api=api, why=effect.why, notes=notes)
            self.outcomes[upgrade].findings.append(finding)

    def _record_undecided(self, site: Site) -> None:
        """For a member of something whose type is unknown, which has the name of one that changed."""
        for pair, effect in self._pairs.suspicions(site):
            if effect.kind not in ("breaks", "deprecated") or pair.before.module:
                continue
            has_its_keyword = site.call and effect.parameter in site.call.keywords
            is_likeliest = pair is self._pairs.likeliest_member(site)
            if has_its_keyword or (is_likeliest and pair.upgrade in self._pairs.imported_in(site.file)):
                why = f"The type before `.{site.name}` is unknown. If this is {pair.before.name}: {effect.why}"
                self._record(pair.upgrade, site, "", Effect("unchecked", why))
                return

    def _notes_on(self, upgrade: Upgrade, name: str, parameter: str, is_deprecation: bool) -> list[Note]:
        """The package's own, or else those of one that moves with it."""
        for one in dict.fromkeys([upgrade, *self.outcomes]):
            if notes := one.notes.explaining(name, parameter, is_deprecation=is_deprecation):
                return notes
        return []


def _covers(own: Effect, checkers: Effect) -> bool:
    """The API gives a better reason than the type checker does, and knows when an old keyword is still taken."""
    is_still_taken = own.kind == "deprecated" and bool(own.parameter) and own.parameter == checkers.parameter
    return own.kind == checkers.kind or is_still_taken


def _gravest(effects: Sequence[Effect]) -> Iterator[Effect]:
    """Those of the gravest kind, one for each parameter."""
    kind = min((effect.kind for effect in effects), key=_GRAVEST_FIRST.index)
    by_parameter = {effect.parameter: effect for effect in reversed(effects) if effect.kind == kind}
    return reversed(by_parameter.values())


def _tidied(outcome: Outcome) -> Outcome:
    """In the order of the lines. Of a line that breaks, nothing less certain is said."""
    broken = {(one.file, one.line) for one in outcome.findings if one.kind == "breaks"}
    findings = {
        (one.file, one.line, KINDS.index(one.kind), one.api, one.why): one
        for one in outcome.findings
        if one.kind != "behaviour" or (one.file, one.line) not in broken
    }
    unchecked = {(one.file, one.line): one for one in reversed(outcome.unchecked) if (one.file, one.line) not in broken}
    return Outcome([findings[key] for key in sorted(findings)], [unchecked[key] for key in sorted(unchecked)])

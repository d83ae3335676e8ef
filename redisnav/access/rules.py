"""The rules and the live check of one source: those stored with the index, and how the settings may change them.

Any configuration may add a rule. Only the one that set a rule may drop it unasked, so a sync that runs in the wrong
folder opens nothing.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from redisnav import ids
from redisnav.config.file import closing_files
from redisnav.config.settings import Rule, Settings, rules_of
from redisnav.errors import Conflict
from redisnav.records import Access, Policy
from redisnav.store.catalog import SourceRecord, StoredRule
from redisnav.text.files import rule_matches


@dataclass(frozen=True)
class RuleSet:
    rules: tuple[StoredRule, ...] = ()
    checker: str | None = None
    unknown_rules: str = ""
    """The digest of rules that format 1 applied without storing them. Each page keeps what they gave it."""

    @classmethod
    def stored(cls, source: SourceRecord) -> Self:
        return cls(source.rules, source.checker, source.rights)

    @classmethod
    def configured(cls, source: str, settings: Settings) -> Self:
        return cls(rules_for(source, settings.rules, settings.rules_origin), settings.checker_of(source))

    def recorded_in(self, source: SourceRecord) -> SourceRecord:
        return source.model_copy(update={"rules": self.rules, "checker": self.checker, "rights": self.unknown_rules})

    @property
    def digest(self) -> str:
        """Changes when pages would get other rights. Format 1 stored just this, so its recipe must stay."""
        rules = list(map(_text, self.rules))
        return ids.digest(self.checker or "", *rules) if rules or self.checker else ""

    def matching(self, paths: Iterable[str]) -> list[StoredRule]:
        paths = list(paths)
        return [rule for rule in self.rules if any(rule_matches(rule.path, path) for path in paths)]

    def labels_for(self, paths: Iterable[str]) -> tuple[Access, ...]:
        return tuple(rule.access for rule in self.matching(paths))

    def policy(self, own: Policy, paths: Iterable[str], stored: Policy | None) -> Policy:
        """The page's own part of `own`, with what these rules give a page at `paths`."""
        inherited = stored.rules if stored and self.unknown_rules else ()
        rules = tuple(dict.fromkeys((*self.labels_for(paths), *inherited)))
        return own.model_copy(update={"rules": rules, "checker": self.checker})

    def not_applied_to(self, source: SourceRecord) -> "RuleSet":
        """These rules and the source's own, less those whose labels its stored pages are known to have."""
        if source.rules_are_pending:
            return self.joined(source.rules)
        applied = set(map(_text, source.rules))
        return RuleSet(tuple(rule for rule in self.rules if _text(rule) not in applied))

    def joined(self, others: Iterable[StoredRule]) -> Self:
        own = set(map(_text, self.rules))
        return replace(self, rules=(*self.rules, *(rule for rule in others if _text(rule) not in own)))


@dataclass(frozen=True)
class RuleChange:
    wanted: RuleSet
    """What the settings ask for."""
    allowed: RuleSet
    """What a sync may end with: `wanted`, and whatever is stored that these settings may not drop."""
    strictest: RuleSet
    """The stored and the wanted together. They hold from the start of a sync to its end."""

    @classmethod
    def of(cls, source: SourceRecord, settings: Settings, *, confirmed: bool = False) -> Self:
        stored, wanted = RuleSet.stored(source), RuleSet.configured(source.spec.name, settings)
        unknown = "" if stored.unknown_rules == wanted.digest else stored.unknown_rules
        strictest = replace(
            wanted.joined(stored.rules), checker=wanted.checker or stored.checker, unknown_rules=unknown
        )
        given = settings.model_fields_set
        drops_rules = confirmed or ("rules" in given and not settings.rules)
        drops_checker = confirmed or ("sources" in given and not settings.sources)
        foreign = (rule for rule in stored.rules if "rules" not in given or rule.set_by != settings.rules_origin)
        allowed = wanted if drops_rules else replace(wanted.joined(foreign), unknown_rules=unknown)
        return cls(wanted, allowed if drops_checker else replace(allowed, checker=strictest.checker), strictest)

    @property
    def kept(self) -> list[str]:
        """In words, what stays in force although the settings lack it."""
        rules = self.allowed.rules[len(self.wanted.rules) :]
        kept = [f"the rule for {rule.path} from {rule.set_by}" for rule in rules]
        if self.allowed.unknown_rules:
            kept.append("the rules of its last sync")
        return [*kept, "the live check"] if self.allowed.checker != self.wanted.checker else kept


def rules_for(source: str, rules: Iterable[Rule], set_by: str = "") -> tuple[StoredRule, ...]:
    fields = (rule.model_dump(exclude_defaults=True) for rule in rules if rule.covers(source))
    return tuple(StoredRule(**one, set_by=set_by) for one in fields)


def require_rules_beside(origin: str, source: str, settings: Settings) -> None:
    """Refuse a folder whose own redisnav.toml has rules that the settings lack, as in another working folder."""
    if not Path(origin).is_absolute():
        return
    known = {rule.path for rule in settings.rules}
    for file in closing_files(Path(origin)):
        if any(rule.covers(source) and rule.path not in known for rule in rules_of(file)):
            raise Conflict(
                f"{file.path} has rules for this folder, which these settings lack. Run this beside that file, or set "
                "REDISNAV_CONFIG to it. To publish every page, pass --confirm-opening."
            )


def rule_paths(page_id: str, file_paths: Iterable[str]) -> list[str]:
    """All that a rule may know a page by, so that a `slug` or a `url` does not take it out of the rule's folder."""
    return [unquote(ids.path_of(page_id)), *file_paths]


def _text(rule: Rule) -> str:
    return rule.model_dump_json(include=set(Rule.model_fields))

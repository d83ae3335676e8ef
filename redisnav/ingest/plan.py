"""What a sync changes, in the order in which it must happen: close, write, open, remove. Nothing here does any I/O."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from redisnav.access.labels import parse_policy
from redisnav.access.rules import RuleChange, RuleSet, rule_paths
from redisnav.errors import Forbidden, MalformedAccess
from redisnav.ingest.findings import Findings, Loaded
from redisnav.ingest.sketch import sketch
from redisnav.records import NO_AI, FilePage, Policy
from redisnav.store.views import PageState
from redisnav.text.markdown.inline import plain_text

Stored = Mapping[str, PageState]


class Write(NamedTuple):
    page_id: str
    loaded: Loaded
    policy: Policy


@dataclass
class Plan:
    close: dict[str, Policy] = field(default_factory=dict)
    """Stored pages, each with its stricter rights."""
    withdraw: list[str] = field(default_factory=list)
    """Stored pages whose new rights cannot be read."""
    write: list[Write] = field(default_factory=list)
    open: list[Write] = field(default_factory=list)
    """Writes that widen a page's rights. Text and rights change together, so no old text gets new readers."""
    reopen: dict[str, Policy] = field(default_factory=dict)
    """Pages from `put_pages`, whose stored text is their only one, each with its wider rights."""
    remove: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    """Pages that the source no longer lists, but that are not removed."""
    unconfirmed: list[str] = field(default_factory=list)
    """Pages that the settings would open, and may not."""


def closed_by_rules(stored: Stored, rules: RuleSet) -> dict[str, Policy]:
    """The stored pages that `rules` restrict further, with their new rights. It needs no source."""
    closed = {}
    for page_id, page in stored.items():
        old = parse_policy(page.policy)
        added = tuple(one for one in rules.labels_for(rule_paths(page_id, page.file_paths)) if one not in old.rules)
        new = old.model_copy(update={"rules": (*old.rules, *added), "checker": rules.checker or old.checker})
        if not all(Policy(rules=rules.labels_for(paths)).is_as_open_as(new) for paths in page.includes.values()):
            new = _closed_to_all(new)
        if new != old:
            closed[page_id] = new
    return closed


def plan_writes(stored: Stored, found: Findings, rules: RuleChange) -> Plan:
    """The plan for the pages in `found`. The source's other pages stay as they are."""
    plan = Plan()
    for page_id, loaded in found.loaded.items():
        page, old = loaded.page, parse_policy(stored[page_id].policy) if page_id in stored else None
        own = Policy(own=page.access, confluence_space=page.confluence_space)
        paths = rule_paths(page_id, page.file_paths if isinstance(page, FilePage) else ())
        new = rules.allowed.policy(own, paths, old)
        if old and _widens(new, old):
            plan.close[page_id] = _closed_to_all(old) if _widens(old, new) else new
        (plan.open if old and _widens(old, new) else plan.write).append(Write(page_id, loaded, new))
        if _widens(new, rules.wanted.policy(own, paths, old)):
            plan.unconfirmed.append(page_id)
    for page_id in sorted(found.page_ids & stored.keys() - found.loaded.keys()):
        old, paths = parse_policy(stored[page_id].policy), rule_paths(page_id, stored[page_id].file_paths)
        if _widens(rules.allowed.policy(old, paths, old), rules.wanted.policy(old, paths, old)):
            plan.unconfirmed.append(page_id)
    for page_id, state in stored.items():
        policy = plan.close.get(page_id) or parse_policy(state.policy)
        if not all(found.file_rights.get(file, policy).is_as_open_as(policy) for file in state.includes):
            plan.close[page_id] = _closed_to_all(policy)
    refused = {failure.page_id for failure in found.failed.values() if isinstance(failure.cause, Forbidden)}
    for page_id, state in stored.items():
        if page_id in refused or page_id in found.now_private:
            plan.close[page_id] = _closed_to_all(parse_policy(state.policy))
    malformed = {failure.page_id for failure in found.failed.values() if isinstance(failure.cause, MalformedAccess)}
    plan.withdraw = [page_id for page_id in stored if page_id in malformed]
    return plan


def plan_sync(stored: Stored, known: Iterable[str], found: Findings, rules: RuleChange, max_removals: float) -> Plan:
    """The plan for a whole source. `known` are the pages of its manifest, which may not all be stored."""
    plan, listed = plan_writes(stored, found, rules), found.page_ids
    gone = [page_id for page_id in known if page_id not in listed]
    if found.is_complete and len(gone) <= max_removals:
        plan.remove = gone
    else:
        closed = (one.loaded.page for one in plan.write if one.page_id not in stored and _widens(one.policy, Policy()))
        arrived = {sketch(plain_text(page.markdown)) for page in closed} - {""}
        for page_id in gone:
            (plan.remove if page_id in stored and stored[page_id].sketch in arrived else plan.keep).append(page_id)
    # A page may have moved behind a restriction and been edited, and then no comparison can tell.
    places = _restrictions(stored, found, plan, rules.allowed)
    for page_id in filter(stored.__contains__, gone):
        policy = parse_policy(stored[page_id].policy)
        if not all(place.is_as_open_as(policy) for place in places):
            plan.close[page_id] = _closed_to_all(policy)
    return plan


def plan_relabelling(stored: Stored, rules: RuleChange) -> Plan:
    """The plan for a source that has no origin to read."""
    plan = plan_writes(stored, Findings(unchanged=set(stored)), rules)
    for page_id, page in stored.items():
        old = parse_policy(page.policy)
        if (new := rules.allowed.policy(old, rule_paths(page_id, page.file_paths), old)) != old:
            plan.reopen[page_id] = new
    return plan


def _restrictions(stored: Stored, found: Findings, plan: Plan, rules: RuleSet) -> set[Policy]:
    """The rights of every place to which a page may have moved."""
    places = {write.policy for write in (*plan.write, *plan.open) if found.is_complete or write.page_id not in stored}
    if found.is_complete:
        places |= {parse_policy(stored[page_id].policy) for page_id in found.unchanged}
        places |= {Policy(rules=(rule.access,)) for rule in rules.rules}
    if any(isinstance(failure.cause, MalformedAccess) for failure in found.failed.values()):
        places.add(_closed_to_all(Policy()))
    return places


def _widens(old: Policy, new: Policy) -> bool:
    """Whether someone may read under `new` who may not under `old`."""
    loses_check = (old.checker and not new.checker) or old.confluence_space not in ("", new.confluence_space)
    return not old.is_as_open_as(new) or bool(loses_check and not new.hidden)


def _closed_to_all(policy: Policy) -> Policy:
    """The page keeps its records and vectors, and opens again when it is next written."""
    own = policy.own.model_copy(update={"labels": (*policy.own.labels, NO_AI)})
    return policy if policy.hidden else policy.model_copy(update={"own": own})

"""Stored labels: how a page's policy is made, how it is tagged for queries, and whom it admits."""

from collections.abc import Mapping
from functools import lru_cache

from redisnav import ids
from redisnav.config.settings import Settings
from redisnav.records import ANONYMOUS, NOBODY, RESTRICTED, Caller, Policy

EVERYONE = "everyone"
NO_CONDITIONS = "none"


@lru_cache(maxsize=4096)
def parse_policy(text: str) -> Policy:
    return Policy.model_validate_json(text)


def policy_json(policy: Policy) -> str:
    return policy.model_dump_json(exclude_defaults=True)


def reader_tags(policy: Policy) -> list[str]:
    if policy.hidden:
        return [NOBODY]
    return _principal_tags(policy.own.users, policy.own.groups) or [EVERYONE]


def conditions_tag(policy: Policy) -> str:
    conditions = policy.conditions
    return NO_CONDITIONS if admits(conditions, ANONYMOUS, {}) else ids.digest(policy_json(conditions))


def caller_tags(caller: Caller) -> list[str]:
    return [EVERYONE, *_principal_tags((caller.user,) if caller.user else (), caller.groups)]


def admits(policy: Policy, caller: Caller, categories: Mapping[str, tuple[str, ...]]) -> bool:
    """The page's own labels and those of every rule must each admit the caller."""
    groups = set(caller.groups)
    return not policy.hidden and all(
        (not (access.users or access.groups) or caller.user in access.users or not groups.isdisjoint(access.groups))
        and all(not groups.isdisjoint(categories.get(category, ())) for category in access.categories)
        for access in (policy.own, *policy.rules)
    )


def checker_name(policy: Policy, source: str, settings: Settings) -> str | None:
    """Which live check a page needs, if any."""
    if checker := policy.checker or settings.checker_of(source):
        return checker
    public_spaces = settings.confluence.public_spaces if settings.confluence else ()
    is_public = policy.confluence_space in public_spaces and RESTRICTED not in policy.own.labels
    return "confluence" if policy.confluence_space and not is_public else None


def is_public(policy: Policy, source: str, settings: Settings) -> bool:
    return admits(policy, ANONYMOUS, {}) and not checker_name(policy, source, settings)


def _principal_tags(users: tuple[str, ...], groups: tuple[str, ...]) -> list[str]:
    # Hashed, so that a name matches exactly whatever characters it holds.
    tags = [*(ids.digest("user", user) for user in users), *(ids.digest("group", group) for group in groups)]
    return list(dict.fromkeys(tags))

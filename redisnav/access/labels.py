"""Stored labels: how a page's policy is made, how it is tagged for queries, and whom it admits."""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote

from pathspec import GitIgnoreSpec

from redisnav import ids
from redisnav.records import ANONYMOUS, NOBODY, Access, Caller, Policy
from redisnav.settings import Rule, Settings

EVERYONE = "everyone"
NO_CONDITIONS = "none"


def matching_rules(page_id: str, settings: Settings) -> list[Rule]:
    # Matched as a file and as a folder, so that `internal/**` also closes the section's own index page.
    path, source = unquote(ids.path_of(page_id)), ids.source_of(page_id)
    forms = [path] if path == "index" else [path, f"{path}/index"]
    return [r for r in settings.rules if r.source in (None, source) and any(map(_pattern(r.path).match_file, forms))]


def with_settings(policy: Policy, page_id: str, settings: Settings) -> Policy:
    """The page's own part of `policy`, with the rules and the live check that the settings now give it."""
    rules = tuple(Access(**rule.model_dump(exclude={"path", "source"})) for rule in matching_rules(page_id, settings))
    return policy.model_copy(update={"rules": rules, "checker": settings.checker_of(ids.source_of(page_id))})


def rights_digest(source: str, settings: Settings) -> str:
    """Changes when the settings would label the source's pages differently. Empty if they do not label them."""
    rules = [rule.model_dump_json() for rule in settings.rules if rule.source in (None, source)]
    checker = settings.checker_of(source) or ""
    return ids.digest(checker, *rules) if rules or checker else ""


def guarding_settings(policy: Policy) -> list[str]:
    """The names of the settings that this policy depends on."""
    return [name for name, part in (("rules", policy.rules), ("sources", policy.checker)) if part]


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
    return "confluence" if policy.confluence_space and policy.confluence_space not in public_spaces else None


def is_public(policy: Policy, source: str, settings: Settings) -> bool:
    return admits(policy, ANONYMOUS, {}) and not checker_name(policy, source, settings)


def _principal_tags(users: tuple[str, ...], groups: tuple[str, ...]) -> list[str]:
    # Hashed, so that a name matches exactly whatever characters it holds.
    tags = [*(ids.digest("user", user) for user in users), *(ids.digest("group", group) for group in groups)]
    return list(dict.fromkeys(tags))


@lru_cache
def _pattern(path: str) -> GitIgnoreSpec:
    """A rule may be written as a file's path, and must not then match nothing."""
    pattern = re.sub(r"\.(mdx?|markdown|html?|txt)$", "", path.lower().replace("\\", "/"))
    return GitIgnoreSpec.from_lines([re.sub(r"(?<![^/])_index$", "index", re.sub(r"^\./", "/", pattern))])

"""Stored labels: how a page's policy is made, how it is tagged for queries, and whom it admits."""

from collections.abc import Mapping
from functools import lru_cache

from pathspec import GitIgnoreSpec

from redisnav import ids
from redisnav.records import ANONYMOUS, NOBODY, Access, Caller, Page, Policy, SourceSpec
from redisnav.settings import Settings

EVERYONE = "everyone"
NO_CONDITIONS = "none"


def rules_for(path: str, source: str, settings: Settings) -> tuple[Access, ...]:
    # Matched as a file and as a folder, so that `internal/**` also closes the section's own index page.
    forms = [ids.site_path(path).lower() or "index", f"{ids.site_path(path).lower()}/index".lstrip("/")]
    return tuple(
        Access(users=rule.users, groups=rule.groups, categories=rule.categories, labels=rule.labels)
        for rule in settings.rules
        if rule.source in (None, source) and any(map(_pattern(rule.path).match_file, forms))
    )


def policy_of(page: Page, source: str, settings: Settings) -> Policy:
    return Policy(own=page.access, rules=rules_for(page.path, source, settings), confluence_space=page.confluence_space)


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
    if (options := settings.sources.get(source)) and options.checker:
        return options.checker
    public_spaces = settings.confluence.public_spaces if settings.confluence else ()
    return "confluence" if policy.confluence_space and policy.confluence_space not in public_spaces else None


def is_unchecked(source: SourceSpec, settings: Settings) -> bool:
    """Whether no page of the source can need a live check."""
    return not source.origin.startswith("confluence:") and not checker_name(Policy(), source.name, settings)


def is_public(policy: Policy, source: str, settings: Settings) -> bool:
    return admits(policy, ANONYMOUS, {}) and not checker_name(policy, source, settings)


def _principal_tags(users: tuple[str, ...], groups: tuple[str, ...]) -> list[str]:
    # Hashed, so that a name matches exactly whatever characters it holds.
    return [*(ids.digest("user", user) for user in users), *(ids.digest("group", group) for group in groups)]


@lru_cache
def _pattern(path: str) -> GitIgnoreSpec:
    """Page paths have no extension, so one that is written in a rule is dropped rather than left to match nothing."""
    pattern = path.lower().replace("\\", "/")
    for extension in (".md", ".mdx", ".markdown", ".html", ".txt"):
        pattern = pattern.removesuffix(extension)
    return GitIgnoreSpec.from_lines([pattern])

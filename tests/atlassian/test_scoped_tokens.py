"""A token with scopes works in one app, and only Jira finds an account by its email."""

from contextlib import closing

import pytest

from redisnav import Settings, Unavailable
from redisnav.access.checkers import configured_checkers
from redisnav.config.settings import JiraSite
from standins.atlassian import Confluence
from standins.atlassian_site import SERVICE


@pytest.fixture
def site():
    with Confluence("cloud").running() as wiki:
        wiki.users[SERVICE].token_is_for = "confluence"
        wiki.add_user("tracker", token_is_for="jira")
        wiki.analyst = wiki.add_user("analyst", groups=["staff"])
        wiki.add_space("ENG", groups=["staff"])
        wiki.runbook = wiki.add_page("ENG", "Runbook")
        yield wiki


def check(site, jira_url):
    tracker = site.users["tracker"]
    jira = jira_url and JiraSite(url=jira_url, email=tracker.email, token=tracker.token)
    with closing(configured_checkers(Settings(confluence=site.settings(), jira=jira))["confluence"]) as checker:
        return checker.check(site.analyst, [site.runbook])


def test_the_sites_jira_is_asked_with_its_own_token(site):
    assert check(site, f"{site.url}/") == {site.runbook: True}
    assert [exchange.user.name for exchange in site.asked("user/search")] == ["tracker"]


@pytest.mark.parametrize("other_jira", [None, "http://127.0.0.1:1"])
def test_without_it_the_error_blames_the_scopes_and_not_the_tokens_age(site, other_jira):
    with pytest.raises(Unavailable, match=r"valid, but its scopes.*jira\.token"):
        check(site, other_jira)

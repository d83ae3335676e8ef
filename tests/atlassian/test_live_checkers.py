import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from redisnav.access.confluence import ConfluenceChecker, diagnose
from redisnav.access.gateway import GatewayChecker
from redisnav.config.settings import LiveCheck
from redisnav.errors import Unavailable
from redisnav.records import ANONYMOUS, Caller

on_cloud = pytest.mark.parametrize("deployment", ["cloud"])
on_datacenter = pytest.mark.parametrize("deployment", ["datacenter"])


@pytest.fixture
def analyst(wiki):
    return wiki.add_user("analyst", groups=["staff"])


@pytest.fixture
def page(wiki):
    return wiki.add_page("ENG", "Runbook")


@pytest.fixture
def checker(wiki):
    with closing(ConfluenceChecker(wiki.settings(), LiveCheck(timeout=30))) as checker:
        yield checker


def may_read(checker, caller, page):
    return checker.check(caller, [f"wiki:{page}"])[f"wiki:{page}"]


def test_without_restrictions_the_space_decides(wiki, checker, analyst, page):
    assert may_read(checker, analyst, page)
    assert not may_read(checker, wiki.add_user("outsider"), page)


def test_every_ancestors_restriction_counts_and_not_only_the_nearest(wiki, checker, analyst, page):
    child = wiki.add_page("ENG", "Child", parent=page)
    grandchild = wiki.add_page("ENG", "Grandchild", parent=child)
    wiki.restrict(child, users=["analyst"])
    assert may_read(checker, analyst, grandchild)
    wiki.restrict(page, groups=["oncall"])
    assert not may_read(checker, analyst, grandchild)


def test_a_restriction_does_not_replace_the_space_permission(wiki, checker, page):
    wiki.restrict(page, users=["outsider"])
    assert not may_read(checker, wiki.add_user("outsider"), page)


def test_a_revocation_holds_at_the_next_check(wiki, checker, analyst, page):
    assert may_read(checker, analyst, page)
    wiki.revoke("ENG", "staff")
    assert not may_read(checker, analyst, page)


def test_callers_without_a_usable_account_are_denied(wiki, checker, page):
    callers = [
        ANONYMOUS,
        Caller(user="stranger", groups=("staff",), email="stranger@example.com"),
        wiki.add_user("leaver", groups=["staff"], active=False),
        wiki.add_user("unlicensed", groups=["staff"], licensed=False),
    ]
    assert [may_read(checker, caller, page) for caller in callers] == [False] * 4


def test_a_deleted_page_is_denied(wiki, checker, analyst, page):
    wiki.delete(page)
    assert not may_read(checker, analyst, page)


def test_verdicts_match_the_site_under_random_rights_and_small_batches(wiki, checker):
    chance = random.Random(6)
    wiki.batch = 2
    groups = ["staff", *(f"team/{number}" for number in range(5))]
    callers = [wiki.add_user(f"user{number}", chance.sample(groups, 4)) for number in range(6)]
    for number in range(12):
        page = wiki.add_page("ENG", f"Page {number}", parent=chance.choice([None, *wiki.pages]))
        if chance.random() < 0.5:
            users = [caller.user for caller in chance.sample(callers, chance.randrange(5))]
            wiki.restrict(page, users=users, groups=chance.sample(groups[1:], chance.randrange(4)))
    truth = [{page: wiki.may_read(caller.user, page) for page in wiki.pages} for caller in callers]
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda caller: checker.check(caller, list(wiki.pages)), callers)) == truth
    assert any(set(verdicts.values()) == {True, False} for verdicts in truth)


@on_cloud
def test_pages_are_asked_about_once_and_in_rank_order(wiki, analyst):
    ranked = [wiki.add_page("ENG", f"Page {number}") for number in range(6)][::-1]
    with closing(ConfluenceChecker(wiki.settings(), LiveCheck(concurrency=1))) as checker:
        assert list(checker.check(analyst, ranked * 2)) == ranked
    assert [asked.path.split("/")[5] for asked in wiki.asked("/permission/check")] == ranked


def test_concurrency_is_used_and_bounded(wiki, analyst):
    pages = [wiki.add_page("ENG", f"Page {number}") for number in range(6)]
    wiki.stall(0.1, "/content/")
    with closing(ConfluenceChecker(wiki.settings(), LiveCheck(concurrency=3))) as checker:
        assert len(checker.check(analyst, pages)) == 6
    assert wiki.most_at_once == 3


def test_pages_that_fail_or_stall_are_left_out(wiki, analyst, page):
    failing, stalling = wiki.add_page("ENG", "Failing"), wiki.add_page("ENG", "Stalling")
    wiki.fail(500, f"/{failing}")
    wiki.stall(5, f"/{stalling}")
    with closing(ConfluenceChecker(wiki.settings(), LiveCheck(timeout=1))) as checker:
        started = time.monotonic()
        assert checker.check(analyst, [stalling, failing, "wiki:../space", page]) == {page: True}
    assert time.monotonic() - started < 4


@pytest.mark.parametrize("flagged", [True, False])
@pytest.mark.parametrize("is_mapped", [True, False])
def test_an_expired_token_is_an_error_and_not_a_denial(wiki, analyst, page, flagged, is_mapped):
    wiki.expire_token(flagged=flagged)
    site = wiki.settings(accounts={"analyst": "id-analyst"} if is_mapped else {})
    with closing(ConfluenceChecker(site, LiveCheck())) as checker, pytest.raises(Unavailable, match="expired"):
        checker.check(analyst, [page])


@pytest.mark.parametrize(
    ("deployment", "path", "body"),
    [
        ("cloud", "/permission/check", {"hasPermission": "true"}),
        ("cloud", "/permission/check", {}),
        ("datacenter", "/restriction/", {"operation": "read", "restrictions": {}}),
        ("datacenter", "/content/", {"status": "current", "space": {"key": "ENG"}}),
    ],
)
def test_a_reply_that_lacks_what_was_asked_opens_nothing(wiki, checker, analyst, page, path, body):
    wiki.fail(200, path, body=body)
    with pytest.raises(Unavailable, match="cannot be used"):
        checker.check(analyst, [page])


@on_datacenter
def test_an_ancestor_that_cannot_be_read_is_not_skipped(wiki, checker, analyst, page):
    child = wiki.add_page("ENG", "Child", parent=page)
    wiki.fail(404, f"/{page}/restriction")
    with pytest.raises(Unavailable, match="404"):
        checker.check(analyst, [child])


def test_diagnosis_goes_from_the_token_to_the_page(wiki, analyst, page):
    findings = diagnose(wiki.settings(), LiveCheck(), analyst, page)
    assert [(finding.check, finding.ok) for finding in findings] == [
        ("Confluence credentials", True),
        ("Confluence account", True),
        ("Confluence page", True),
    ]
    assert len(diagnose(wiki.settings(), LiveCheck(), None, None)) == 1


def test_diagnosis_names_what_is_wrong(wiki, analyst, page):
    def complaint(caller=analyst, content_id=page, **settings):
        last = diagnose(wiki.settings(**settings), LiveCheck(), caller, content_id)[-1]
        assert not last.ok
        return last.detail

    assert "confluence.url" in complaint(url="wiki")
    assert "token is wrong" in complaint(token="other")
    assert "confluence.accounts" in complaint(Caller(user="stranger"))
    assert "Name the user" in complaint(None)
    assert "content id" in complaint(content_id="Runbook")
    wiki.restrict(page, groups=["oncall"])
    assert ("may not read" if wiki.is_cloud else f"restriction on page {page}") in complaint()
    wiki.users["service"].is_admin = False
    assert "administrator" in complaint()


def ask(gateway, page_ids, **limits):
    with closing(GatewayChecker(gateway.settings(), LiveCheck(**limits))) as checker:
        return checker.check(Caller(user="analyst", groups=("staff",), token="the-users-own"), page_ids)


def test_the_gateway_is_told_who_asks_and_decides(gateway):
    gateway.allow("a", groups=["staff"])
    gateway.unknown = {"c"}
    assert ask(gateway, ["b", "a", "c", "a"]) == {"b": False, "a": True}
    assert [asked.body for asked in gateway.requests] == [
        {"user": "analyst", "email": None, "groups": ["staff"], "page_ids": ["b", "a", "c"]}
    ]
    gateway.revoke("a", "staff")
    assert ask(gateway, ["a"]) == {"a": False}


def test_the_gateway_is_asked_in_bounded_batches(gateway):
    assert len(ask(gateway, list("abcde"), max_candidates=2)) == 5
    assert [asked.body["page_ids"] for asked in gateway.requests] == [["a", "b"], ["c", "d"], ["e"]]


def test_only_verdicts_on_the_pages_asked_about_count(gateway):
    gateway.fail(200, body={"allowed": {"a": None, "other": True}})
    assert ask(gateway, ["a"]) == {}


@pytest.mark.parametrize(
    ("status", "body"), [(500, {"allowed": {"a": True}}), (200, {"allowed": {"a": "yes"}}), (200, ["a"])]
)
def test_a_gateway_that_breaks_the_contract_opens_nothing(gateway, status, body):
    gateway.fail(status, body=body)
    with pytest.raises(Unavailable, match="The access gateway"):
        ask(gateway, ["a"])


def test_a_gateway_that_stalls_times_out(gateway):
    gateway.stall(1)
    with pytest.raises(Unavailable, match="in time"):
        ask(gateway, ["a"], timeout=0.1)

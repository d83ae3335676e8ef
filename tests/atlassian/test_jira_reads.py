from contextlib import ExitStack, closing

import pytest

from redisnav.atlassian.jira import Jira
from redisnav.atlassian.jql import build_jql
from redisnav.errors import Forbidden, InvalidInput, NotFound, Unavailable
from redisnav.records import ANONYMOUS, Caller

on_cloud = pytest.mark.parametrize("deployment", ["cloud"])
on_datacenter = pytest.mark.parametrize("deployment", ["datacenter"])


@pytest.fixture
def analyst(tracker):
    return tracker.add_user("analyst", groups=["staff"])


@pytest.fixture
def agent(tracker):
    return tracker.add_user("agent")


@pytest.fixture
def connect(tracker, analyst, agent):
    with ExitStack() as stack:
        yield lambda timeout=20, **site: stack.enter_context(closing(Jira(tracker.settings(**site), timeout=timeout)))


@pytest.fixture
def jira(connect):
    return connect()


@pytest.fixture
def key(tracker):
    return tracker.add_issue("OPS", "Replica lags", "Since the *upgrade*.", assignee="analyst")


def keys(results):
    return [issue.key for issue in results.issues]


def texts(reply):
    return [comment.text for comment in reply.comments]


def test_an_issue_has_its_details_its_address_and_markdown(tracker, jira, analyst, key):
    issue = jira.issue(analyst, " ops-1 ")
    assert (issue.key, issue.url) == (key, f"{tracker.url}/browse/OPS-1")
    assert (issue.summary, issue.status, issue.assignee, issue.priority) == ("Replica lags", "Open", "analyst", "")
    assert issue.text == (r"Since the \*upgrade\*." if tracker.is_cloud else "Since the **upgrade**.")


@pytest.mark.parametrize("read", [Jira.issue, Jira.comments, Jira.sla])
def test_a_hidden_issue_is_the_same_as_an_absent_one(tracker, jira, analyst, read):
    with pytest.raises(NotFound) as absent:
        read(jira, analyst, "HR-1")
    assert tracker.add_issue("HR", "Pay review") == "HR-1"
    with pytest.raises(NotFound) as hidden:
        read(jira, analyst, "HR-1")
    assert str(hidden.value) == str(absent.value)


def test_an_old_key_gives_no_way_into_the_new_project(tracker, jira, analyst, key):
    tracker.move(key, "HR")
    with pytest.raises(NotFound) as caught:
        jira.issue(analyst, key)
    assert "HR" not in str(caught.value)


def test_a_security_level_opens_only_to_a_members_own_token(tracker, connect, analyst, agent):
    key = tracker.add_issue("OPS", "Breach", secured_to=["analyst"])
    own = connect(own_tokens=["analyst", "agent"])
    assert keys(own.search(analyst, "breach")) == [key]
    assert own.may_read(agent, [key]) == {key: False}
    shared = connect(own_tokens=[])
    assert shared.may_read(analyst, [key]) == {key: False}
    if tracker.is_cloud:
        assert keys(shared.search(analyst, "breach")) == []


def test_may_read_follows_a_revocation(tracker, jira, analyst, key):
    asked = [key, tracker.add_issue("HR", "Pay review"), "OPS-99", "../myself"]
    assert jira.may_read(analyst, asked) == dict(zip(asked, [True, False, False, False], strict=True))
    tracker.revoke("OPS", "staff")
    assert jira.may_read(analyst, [key]) == {key: False}


@pytest.mark.parametrize("caller", [ANONYMOUS, Caller(user="stranger", email="stranger@example.com")])
def test_a_caller_without_an_account_never_borrows_the_service_accounts_rights(tracker, jira, key, caller):
    with pytest.raises(Forbidden, match=r"jira\.(accounts|user_tokens)"):
        jira.issue(caller, key)
    assert jira.may_read(caller, [key]) == {key: False}
    assert tracker.asked("/issue") == []


def test_search_looks_past_hidden_issues_to_fill_the_limit(tracker, jira, analyst):
    tracker.batch = 3
    for _ in range(7):
        tracker.add_issue("HR", "Outage review")
    readable = [tracker.add_issue("OPS", "Outage") for _ in range(5)]
    results = jira.search(analyst, "outage", limit=4)
    assert (keys(results), results.incomplete) == (readable[:4], False)


def test_search_says_when_it_stopped_early(tracker, jira, analyst):
    tracker.batch = 1
    for _ in range(7):
        tracker.add_issue("OPS", "Outage")
    results = jira.search(analyst, "outage")
    assert (len(results.issues), results.incomplete) == (5, True)


def test_search_filters(tracker, jira, analyst, key):
    done = tracker.add_issue("OPS", "Replica replaced", status="Done")
    assert keys(jira.search(analyst, "replica", project="OPS", status="Done")) == [done]
    assert keys(jira.search(analyst, assignee="me")) == [key]


def test_a_hidden_project_is_the_same_as_an_absent_one(tracker, jira, analyst):
    tracker.add_issue("HR", "Pay review")
    assert jira.search(analyst, project="HR") == jira.search(analyst, project="NOPE")


@pytest.mark.parametrize("text", ['x" OR project = "OPS', 'x\\" OR status = \\"Open', "x) OR (replica", "x\\"])
def test_user_text_stays_text(tracker, jira, analyst, key, text):
    assert keys(jira.search(analyst, text)) == keys(jira.search(analyst, status=text)) == []
    assert [asked.reply["issues"] for asked in tracker.requests if asked.body] == [[], []]


def test_jql_never_searches_comments_and_holds_no_operator_of_the_users():
    assert build_jql('lag* OR "BF.ADD"', project='A"B') == (
        r'project = "A\"B" AND (summary ~ "lag or bf.add" OR description ~ "lag or bf.add")'
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "at least one"),
        ({"text": "*?"}, "no word"),
        ({"text": "x" * 501}, "500 characters"),
        ({"project": "a\ud800"}, "cannot be printed"),
        ({"text": "x", "limit": 0}, "from 1 to 100"),
    ],
)
@on_cloud
def test_a_bad_search_is_refused(jira, analyst, arguments, message):
    with pytest.raises(InvalidInput, match=message):
        jira.search(analyst, **arguments)


@on_cloud
def test_a_key_cannot_name_another_path(jira, analyst):
    with pytest.raises(InvalidInput, match="such as OPS-12"):
        jira.issue(analyst, "OPS-1/../../myself")


def test_internal_and_restricted_comments_need_proof(tracker, connect, jira, analyst, agent, key):
    tracker.add_comment(key, "public")
    tracker.add_comment(key, "internal", internal=True)
    tracker.add_comment(key, "for staff", group="staff")
    tracker.add_comment(key, "for people", group="people")
    assert texts(jira.comments(agent, key)) == ["public", "internal"]
    assert texts(connect(own_tokens=["analyst"]).comments(analyst, key)) == ["public", "for staff"]
    if tracker.is_cloud:
        reply = jira.comments(analyst, key, limit=1)
        assert (texts(reply), reply.has_earlier) == (["public"], False)
        assert [comment.internal for comment in jira.comments(agent, key).comments] == [False, True]


def test_the_latest_comments_are_given_from_all_batches(tracker, jira, analyst, key):
    tracker.batch = 2
    for number in range(5):
        tracker.add_comment(key, f"note {number}")
    reply = jira.comments(analyst, key, limit=2)
    assert (texts(reply), reply.has_earlier) == (["note 3", "note 4"], True)
    assert reply.comments[-1].url == f"{reply.url}?focusedCommentId=5"


def test_slas_are_for_agents_only(tracker, jira, analyst, agent, key):
    assert jira.sla(agent, key).text == "OPS-1 has no SLA."
    tracker.batch = 1
    tracker.add_sla(key, "First response", completed=True)
    tracker.add_sla(key, "Resolution", breached=True, paused=True)
    sla = jira.sla(agent, key)
    assert [(clock.state, clock.breached) for clock in sla.clocks] == [("completed", False), ("paused", True)]
    assert "- Resolution: paused, breached, goal 4h, remaining -1h, breach time 2026-01-01T13" in sla.text
    with pytest.raises(Forbidden, match="only to the agents"):
        jira.sla(analyst, key)


def every_read(jira, caller, key):
    yield lambda: jira.search(caller, "replica", project="OPS")
    yield lambda: jira.may_read(caller, [key])
    for read in (jira.issue, jira.comments, jira.sla):
        yield lambda read=read: read(caller, key)


@on_cloud
@pytest.mark.parametrize("status", [400, 403, 404, 500])
def test_a_failed_permission_check_is_unavailable_and_not_empty(tracker, jira, analyst, key, status):
    tracker.fail(status, "/permissions/check")
    for read in every_read(jira, analyst, key):
        with pytest.raises(Unavailable, match=str(status)):
            read()


@pytest.mark.parametrize("flagged", [True, False])
def test_an_expired_token_is_unavailable_and_not_empty(tracker, jira, analyst, key, flagged):
    tracker.expire_token(flagged=flagged)
    for read in every_read(jira, analyst, key):
        with pytest.raises(Unavailable, match="expired"):
            read()


@on_cloud
def test_a_stalled_site_times_out(tracker, connect, analyst, key):
    tracker.stall(1, "/issue")
    with pytest.raises(Unavailable, match="in time"):
        connect(timeout=0.2).issue(analyst, key)


@on_datacenter
def test_data_center_is_read_with_the_users_token_alone(tracker, jira, analyst, key):
    jira.search(analyst, "replica")
    jira.comments(analyst, key)
    assert {asked.user.name for asked in tracker.requests} == {"analyst"}


def test_diagnosis_goes_from_the_token_to_the_issue(tracker, jira, analyst, key):
    assert [(finding.check, finding.ok) for finding in jira.diagnose(analyst, key)] == [
        ("Jira credentials", True),
        ("Jira account", True),
        ("Jira issue", True),
    ]
    last = jira.diagnose(analyst, tracker.add_issue("OPS", "Breach", secured_to=[]))[-1]
    assert not last.ok
    assert ("security level" if tracker.is_cloud else "shows no issue") in last.detail
    assert [finding.ok for finding in jira.diagnose(Caller(user="stranger"), key)] == [True, False]

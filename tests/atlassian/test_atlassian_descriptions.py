"""Ties the Cloud stand-ins, and the code that reads replies, to what Atlassian publishes."""

import json
from contextlib import closing
from functools import cache

import pytest
from jsonschema import Draft4Validator

from redisnav.access.confluence import ConfluenceChecker
from redisnav.atlassian.jira import Jira
from redisnav.atlassian.jira_records import CommentsPayload, IssuePayload, SlaPayload
from redisnav.config.settings import LiveCheck, Settings
from redisnav.records import SourceSpec
from redisnav.sources.confluence.space import open_confluence

DESCRIPTIONS = {
    "/wiki/rest/": "confluence-v1-2024-02.json",
    "/wiki/api/v2/": "confluence-v2.json",
    "/rest/api/3/": "jira-cloud-v3.json",
    "/rest/servicedeskapi/": "jira-service-management.json",
}
on_cloud = pytest.mark.parametrize("deployment", ["cloud"])


@cache
def read_json(file):
    return json.loads(file.read_text(encoding="utf-8"))


def assert_as_described(site, formats):
    assert {asked.route for asked in site.requests} == {route.split()[1] for route in site.routes()}
    for asked in site.requests:
        [name] = [name for prefix, name in DESCRIPTIONS.items() if asked.route.startswith(prefix)]
        description = read_json(formats / "atlassian-openapi" / name)
        operation = description["paths"][asked.route.removeprefix("/wiki/api/v2")][asked.method.lower()]
        messages = [(operation["responses"]["200"], asked.reply), (operation.get("requestBody"), asked.body)]
        for described, message in messages[: 2 if asked.body else 1]:
            schema = described["content"]["application/json"]["schema"]
            Draft4Validator(schema | {"components": description["components"]}).validate(message)


@on_cloud
def test_confluence_requests_and_replies_are_as_described(wiki, formats):
    wiki.batch = 2
    analyst = wiki.add_user("analyst", groups=["staff"])
    parent = wiki.add_page("ENG", "Home", "<p>text</p>", labels=["a", "b", "c"])
    pages = [wiki.add_page("ENG", f"Page {number}", parent=parent) for number in range(2)]
    with open_confluence(SourceSpec(origin="confluence:ENG"), Settings(confluence=wiki.settings())) as source:
        source.list_pages().entries[0].load()
    with closing(ConfluenceChecker(wiki.settings(), LiveCheck())) as checker:
        checker.check(analyst, pages)
    assert_as_described(wiki, formats)


@on_cloud
def test_jira_requests_and_replies_are_as_described(tracker, formats):
    tracker.batch = 1
    agent = tracker.add_user("agent")
    key = tracker.add_issue("OPS", "Outage", "Details.", assignee="agent")
    tracker.add_issue("OPS", "Outage", secured_to=[])
    tracker.add_comment(key, "internal", internal=True)
    tracker.add_comment(key, "restricted", group="staff")
    tracker.add_sla(key, "Response", completed=True)
    tracker.add_sla(key, "Resolution")
    with closing(Jira(tracker.settings())) as jira:
        jira.search(agent, "outage")
        for read in (jira.issue, jira.comments, jira.sla):
            read(agent, key)
    assert_as_described(tracker, formats)


@pytest.mark.parametrize(
    "name",
    [
        "recorded/atlassian-python-api/issue.json",
        "recorded/jira-ruby/issue-10002.json",
    ],
)
def test_a_real_issue_is_read(formats, name):
    real = read_json(formats / "atlassian-rest" / name)
    issue = IssuePayload.model_validate(real).to_issue("https://jira.example.com")
    assert (issue.key, issue.status) == (real["key"], real["fields"]["status"]["name"])


@pytest.mark.parametrize(
    "name", ["recorded/atlassian-python-api/issue-comments.json", "examples/go-atlassian/get-issue-comments.json"]
)
def test_real_comments_are_read(formats, name):
    comments = CommentsPayload.model_validate(read_json(formats / "atlassian-rest" / name)).comments
    assert {bool(comment.to_comment("https://jira.example.com").text) for comment in comments} == {True}


def test_real_slas_are_read(formats):
    real = read_json(formats / "atlassian-rest/examples/go-atlassian/get-customer-slas.json")
    clocks = [clock.to_clock() for clock in SlaPayload.model_validate(real).values]
    assert [clock.name for clock in clocks] == [clock["name"] for clock in real["values"]]
    assert clocks[0].goal

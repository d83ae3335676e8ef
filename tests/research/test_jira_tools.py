import pytest

from redisnav import Forbidden, NotFound


@pytest.fixture
def tracker(open_handbook, jira):
    return open_handbook(jira=jira.settings())


def test_the_tools_exist_only_where_jira_is_configured(handbook, tracker):
    plain, configured = ({tool["function"]["name"] for tool in one.openai_tools()} for one in (handbook, tracker))
    assert configured - plain == {"jira_search", "jira_issue", "jira_comments", "jira_sla"}


def test_each_tool_reads_within_the_callers_rights(tracker, jira):
    def ask(tool, caller, **arguments):
        return tracker.call(tool, arguments or {"key": "OPS-1"}, caller=caller)

    assert ask("jira_search", jira.analyst, text="retries").given_ids() == ["OPS-1"]
    assert ask("jira_search", jira.outsider, text="retries").results == []
    (issue,) = ask("jira_issue", jira.analyst).results
    assert (issue.fields["status"], issue.text) == ("In Progress", "Jobs give up after two attempts.")
    assert [len(ask("jira_comments", caller).results) for caller in (jira.analyst, jira.agent)] == [1, 2]
    assert "Time to resolution: running, breached" in ask("jira_sla", jira.agent).as_text()
    with pytest.raises(NotFound):
        ask("jira_issue", jira.outsider)
    with pytest.raises(Forbidden):
        ask("jira_sla", jira.analyst)


def test_a_long_description_is_cut_to_the_budget(tracker, jira):
    key = jira.add_issue("OPS", "Verbose", "A long story. " * 500)
    reply = tracker.call("jira_issue", {"key": key, "max_tokens": 300}, caller=jira.analyst)
    assert reply.tokens() <= 300 and reply.results[0].truncated and reply.results[0].text


def test_without_a_model_research_quotes_the_issue_that_is_named(tracker, jira):
    reply = tracker.research("Is the SLA of OPS-1 breached?", caller=jira.agent)
    assert "status: In Progress" in reply.answer and "running, breached" in reply.answer
    assert tracker.research("Who has OPS-1?", caller=jira.outsider).outcome == "not_found"
    jira.fail(500)
    assert tracker.research("Who has OPS-1?", caller=jira.agent).status == "failed"

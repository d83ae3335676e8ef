"""Stand-ins for Confluence and Jira, on Cloud or Data Center, that apply real permission rules and page their lists.

    with Confluence("cloud").running() as wiki:
        analyst = wiki.add_user("analyst", groups=["staff"])    # a Caller, with a verified email
        wiki.add_space("ENG", groups=["staff"])
        parent = wiki.add_page("ENG", "Runbooks", "<p>…</p>")   # the content id
        child = wiki.add_page("ENG", "Failover", "<p>…</p>", parent=parent, labels=["redis"])
        settings = Settings(confluence=wiki.settings())
        wiki.restrict(parent, groups=["oncall"])                # the analyst loses both pages at once
        wiki.edit(child, storage="<p>new</p>")

    with Jira("cloud").running() as jira:
        analyst = jira.add_user("analyst", groups=["staff"])
        jira.add_project("OPS", groups=["staff"], agents=["agent"])
        key = jira.add_issue("OPS", "Replica lags", "Since the upgrade.", status="Open")
        jira.add_comment(key, "For agents only.", internal=True)
        jira.add_sla(key, "Time to resolution", breached=True)
        settings = Settings(jira=jira.settings())
        jira.revoke("OPS", "staff")

Either can misbehave: `fail(500, "/permission/check")`, `stall(5)`, `expire_token()`; `recover()` ends that.
`requests` lists what was asked.
"""

from standins.atlassian_confluence import Confluence
from standins.atlassian_jira import Jira

__all__ = ["Confluence", "Jira"]

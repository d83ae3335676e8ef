"""Which token reads Jira for a caller, and which issues and comments the caller may then see."""

from collections.abc import Sequence
from dataclasses import dataclass

from redisnav.atlassian.accounts import account_of, how_to_link
from redisnav.atlassian.client import Client
from redisnav.atlassian.jira_records import CommentPayload, IssuePayload
from redisnav.atlassian.transport import Payload, ServiceRefused
from redisnav.config.settings import JiraSite
from redisnav.errors import Forbidden
from redisnav.records import Caller


class _Grant(Payload):
    permission: str
    issues: list[int]


class _Grants(Payload):
    project_permissions: list[_Grant]


@dataclass(frozen=True)
class JiraReader:
    """Reads Jira for one user.

    With the user's own token, Jira applies every rule itself. With the service account's, we pass on only what Jira
    confirms that the user may see.
    """

    client: Client
    account: str
    has_own_token: bool

    def readable(self, issues: Sequence[IssuePayload]) -> list[IssuePayload]:
        if self.has_own_token:
            return list(issues)
        # Jira does not promise that its permission check honours security levels.
        candidates = [issue for issue in issues if issue.security is None]
        granted = self._granted("BROWSE_PROJECTS", candidates)
        return [issue for issue in candidates if issue.id in granted]

    def readable_comments(self, issue: IssuePayload, comments: Sequence[CommentPayload]) -> list[CommentPayload]:
        if self.has_own_token:
            return list(comments)
        unrestricted = [comment for comment in comments if comment.visibility is None]
        public = [comment for comment in unrestricted if comment.jsd_public]
        return unrestricted if len(public) < len(unrestricted) and self.may_see_agent_data(issue) else public

    def may_see_agent_data(self, issue: IssuePayload) -> bool:
        try:
            return self.has_own_token or issue.id in self._granted("SERVICEDESK_AGENT", [issue])
        except ServiceRefused as error:
            if error.status == 400:  # a site without Service Management has no such permission
                return False
            raise

    def _granted(self, permission: str, issues: Sequence[IssuePayload]) -> set[int]:
        if not issues:
            return set()
        asked = {"permissions": [permission], "issues": [issue.id for issue in issues]}
        question = {"accountId": self.account, "projectPermissions": [asked]}
        grants = self.client.post("/rest/api/3/permissions/check", _Grants, question).project_permissions
        return {issue for grant in grants if grant.permission == permission for issue in grant.issues}


def reader_for(caller: Caller, site: JiraSite, client: Client) -> JiraReader:
    """Return the reader for a caller, or raise Forbidden if the caller has neither a token nor an account in Jira."""
    if caller.user in site.user_tokens:
        own = client.with_token(site.user_tokens[caller.user], "The user's token in jira.user_tokens")
        return JiraReader(own, own.signed_in_as(), has_own_token=True)
    if not client.is_cloud:
        raise Forbidden("Jira Data Center is read only with the user's own token. Add one to jira.user_tokens.")
    if not (account := account_of(caller, site, client)):
        raise Forbidden(f"The user has no Jira account. {how_to_link(site, 'jira')}")
    client.signed_in_as()
    return JiraReader(client, account, has_own_token=False)

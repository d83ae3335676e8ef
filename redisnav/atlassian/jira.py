"""Jira, live and read-only, within one user's rights."""

import re
from collections.abc import Iterator, Sequence

from redisnav.atlassian.accounts import try_credentials
from redisnav.atlassian.client import jira_client
from redisnav.atlassian.findings import DoctorStep, Finding, examine
from redisnav.atlassian.jira_records import (
    DETAIL_FIELDS,
    SUMMARY_FIELDS,
    CommentPayload,
    Comments,
    CommentsPayload,
    Issue,
    IssuePayload,
    IssueResults,
    SearchPayload,
    Sla,
    SlaClock,
    SlaPayload,
    clock_line,
)
from redisnav.atlassian.jira_rights import JiraReader, reader_for
from redisnav.atlassian.jql import build_jql
from redisnav.atlassian.transport import ServiceRefused
from redisnav.config.settings import JiraSite
from redisnav.errors import Forbidden, InvalidInput, NotFound
from redisnav.records import Caller

MAX_LIMIT = 100
MAX_BATCHES = 5
"""How many batches of matches a search looks through for those that the user may read."""
_BATCH = 100
_KEY = re.compile(r"[A-Z][A-Z0-9_]{0,254}-[0-9]{1,18}")


class Jira:
    """Reads Jira on behalf of a caller, and is safe to share between threads.

    A hidden issue raises the same NotFound as an absent one. If the rights cannot be checked, it raises Unavailable.
    """

    def __init__(self, site: JiraSite, *, timeout: float = 20) -> None:
        self._site = site
        self._timeout = timeout
        self._client = jira_client(site)
        self._api = f"/rest/api/{3 if self._client.is_cloud else 2}"

    def search(
        self, caller: Caller, text: str = "", project: str = "", status: str = "", assignee: str = "", limit: int = 10
    ) -> IssueResults:
        """Issues whose summary or description matches `text`. The assignee `me` is the caller."""
        _check_limit(limit)
        reader = self._reader(caller)
        jql = build_jql(text, project, status, reader.account if assignee.strip().lower() == "me" else assignee)
        found: dict[int, IssuePayload] = {}
        has_more = False
        batches = self._matches(reader, jql, is_filtered=bool(project or status or assignee))
        for _ in range(MAX_BATCHES):
            if len(found) >= limit or not (batch := next(batches, None)):
                break
            issues, has_more = batch
            found |= {issue.id: issue for issue in reader.readable(issues)}
        summaries = tuple(issue.to_summary(self._url(issue)) for issue in list(found.values())[:limit])
        return IssueResults(issues=summaries, incomplete=has_more and len(found) < limit)

    def issue(self, caller: Caller, key: str) -> Issue:
        issue = self._open(self._reader(caller), key, DETAIL_FIELDS)
        return issue.to_issue(self._url(issue))

    def comments(self, caller: Caller, key: str, limit: int = 20) -> Comments:
        _check_limit(limit)
        reader = self._reader(caller)
        issue = self._open(reader, key)
        readable = reader.readable_comments(issue, self._all_comments(reader, issue))
        url = self._url(issue)
        latest = tuple(comment.to_comment(url) for comment in readable[-limit:])
        return Comments(key=issue.key, url=url, comments=latest, has_earlier=len(readable) > limit)

    def sla(self, caller: Caller, key: str) -> Sla:
        """Raises Forbidden unless the caller is an agent of the issue's service project."""
        reader = self._reader(caller)
        issue = self._open(reader, key)
        for_agents = Forbidden(f"The SLAs of {issue.key} are shown only to the agents of its service project.")
        if not reader.may_see_agent_data(issue):
            raise for_agents
        try:
            clocks = self._clocks(reader, issue)
        except ServiceRefused as error:
            if error.status == 403 and reader.has_own_token:
                raise for_agents from None
            if error.status != 404:
                raise
            clocks = ()  # not a service request
        text = "\n".join(map(clock_line, clocks)) or f"{issue.key} has no SLA."
        return Sla(key=issue.key, url=self._url(issue), clocks=clocks, text=text)

    def may_read(self, caller: Caller, keys: Sequence[str]) -> dict[str, bool]:
        """Whether the caller may open each issue now. It says nothing of an issue's comments or SLAs."""
        verdicts = dict.fromkeys(keys, False)
        try:
            reader = self._reader(caller)
        except Forbidden:
            return verdicts
        issues = {key: self._fetch(reader, normal) for key in verdicts if _KEY.fullmatch(normal := key.strip().upper())}
        readable = {issue.id for issue in reader.readable([issue for issue in issues.values() if issue])}
        return verdicts | {key: issue.id in readable for key, issue in issues.items() if issue}

    def diagnose(self, caller: Caller | None = None, key: str | None = None) -> list[Finding]:
        """Try the credentials, then the caller's account, then that account's right to one issue."""
        client = self._client.within(self._timeout)
        steps: list[DoctorStep] = [("Jira credentials", lambda: try_credentials(client, self._site, "jira"))]
        if caller:
            steps.append(("Jira account", lambda: self._try_account(caller)))
        if key:
            steps.append(("Jira issue", lambda: self._try_issue(caller, key)))
        return examine(steps)

    def close(self) -> None:
        self._client.close()

    def _reader(self, caller: Caller) -> JiraReader:
        return reader_for(caller, self._site, self._client.within(self._timeout))

    def _url(self, issue: IssuePayload) -> str:
        return f"{self._client.web_url}/browse/{issue.key}"

    def _open(self, reader: JiraReader, key: str, fields: Sequence[str] = SUMMARY_FIELDS) -> IssuePayload:
        key = _checked_key(key)
        issue = self._fetch(reader, key, fields)
        # A moved issue answers to its old key, so it is the returned id that is checked.
        if issue is None or not reader.readable([issue]):
            raise NotFound(f"Jira has no issue {key}, or none that you may read.")
        return issue

    def _fetch(self, reader: JiraReader, key: str, fields: Sequence[str] = SUMMARY_FIELDS) -> IssuePayload | None:
        query = {"fields": ",".join(fields)} | ({} if reader.client.is_cloud else {"expand": "renderedFields"})
        try:
            return reader.client.find(f"{self._api}/issue/{key}", IssuePayload, query)
        except ServiceRefused as error:
            if error.status == 403 and reader.has_own_token:
                return None
            raise

    def _matches(self, reader: JiraReader, jql: str, *, is_filtered: bool) -> Iterator[tuple[list[IssuePayload], bool]]:
        """Batches of matches, each with whether Jira has more."""
        path = f"{self._api}/search/jql" if reader.client.is_cloud else f"{self._api}/search"
        position: dict[str, str | int] = {}
        seen = 0
        while True:
            question = {"jql": jql, "fields": SUMMARY_FIELDS, "maxResults": _BATCH, **position}
            try:
                reply = reader.client.post(path, SearchPayload, question)
            except ServiceRefused as error:
                # Jira rejects a project or a person that does not exist. One that is hidden must look the same.
                if error.status == 400 and is_filtered and not position:
                    return
                raise
            seen += len(reply.issues)
            following: dict[str, str | int] = {"startAt": seen} if seen < reply.total else {}
            if reply.next_page_token:
                following = {"nextPageToken": reply.next_page_token}
            yield reply.issues, bool(following)
            if not following or following == position:
                return
            position = following

    def _all_comments(self, reader: JiraReader, issue: IssuePayload) -> list[CommentPayload]:
        comments: list[CommentPayload] = []
        while True:
            query: dict[str, str | int] = {"startAt": len(comments), "maxResults": _BATCH}
            query |= {} if reader.client.is_cloud else {"expand": "renderedBody"}
            reply = reader.client.get(f"{self._api}/issue/{issue.id}/comment", CommentsPayload, query)
            comments += reply.comments
            if not reply.comments or len(comments) >= reply.total:
                return comments

    def _clocks(self, reader: JiraReader, issue: IssuePayload) -> tuple[SlaClock, ...]:
        clocks: list[SlaClock] = []
        while True:
            reply = reader.client.get(
                f"/rest/servicedeskapi/request/{issue.id}/sla", SlaPayload, {"start": len(clocks)}
            )
            clocks += [clock.to_clock() for clock in reply.values]
            if not reply.values or reply.is_last_page:
                return tuple(clocks)

    def _try_account(self, caller: Caller) -> str:
        reader = self._reader(caller)
        token = "the user's own token" if reader.has_own_token else "the service account's token"
        return f"The user's account is {reader.account}. Jira is read with {token}."

    def _try_issue(self, caller: Caller | None, key: str) -> str:
        if caller is None:
            raise InvalidInput("Name the user whose right to the issue is to be checked.")
        reader = self._reader(caller)
        if (issue := self._fetch(reader, _checked_key(key))) is None:
            raise NotFound(f"Jira shows no issue {key} to the token in use.")
        if reader.readable([issue]):
            return f"The user may read {issue.key}."
        if issue.security is not None:
            raise Forbidden(f"{issue.key} has a security level, so it is read only with a token in jira.user_tokens.")
        raise Forbidden(f"The user may not browse {issue.key}.")


def _checked_key(key: str) -> str:
    if not _KEY.fullmatch(normal := key.strip().upper()):
        raise InvalidInput("An issue key is a project's key, a hyphen and a number, such as OPS-12.")
    return normal


def _check_limit(limit: int) -> None:
    if not 1 <= limit <= MAX_LIMIT:
        raise InvalidInput(f"The limit must be from 1 to {MAX_LIMIT}.")

"""A Jira site with Service Management. `standins.atlassian` shows its use."""

import itertools
import re
from dataclasses import dataclass, field
from html import escape

from redisnav.config.settings import JiraSite
from standins.atlassian_site import SERVICE, Audience, Site, require

WHEN = "2026-01-01T09:00:00.000+0000"
_STRING = r'"((?:[^"\\]|\\.)*)"'
_CLAUSE = re.compile(
    rf"(?:(project|status|assignee) = {_STRING}|\(summary ~ {_STRING} OR description ~ {_STRING}\))( AND |$)"
)


@dataclass
class Ticket:
    id: int
    key: str
    summary: str
    description: str | dict
    status: str
    assignee: str | None
    security: Audience | None
    old_keys: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    slas: list = field(default_factory=list)

    @property
    def project(self):
        return self.key.partition("-")[0]


@dataclass
class Remark:
    text: str
    internal: bool
    group: str | None


class Jira(Site):
    def __init__(self, deployment="cloud"):
        super().__init__(deployment)
        self.projects = {}
        self.agents = {}
        self.issues = {}
        self._ids = itertools.count(10001)

    def settings(self, *, own_tokens=None, **overrides):
        """`own_tokens` names the users who read with their own token: by default all on Data Center, none on Cloud."""
        if own_tokens is None:
            own_tokens = [] if self.is_cloud else self.users.keys() - {SERVICE}
        users = [self.users[name] for name in own_tokens]
        tokens = {user.name: f"{user.email}:{user.token}" if self.is_cloud else user.token for user in users}
        return JiraSite(**self._credentials() | {"user_tokens": tokens} | overrides)

    def add_project(self, key, *, users=(), groups=(), agents=()):
        self.projects[key] = Audience({SERVICE, *users, *agents}, set(groups))
        self.agents[key] = Audience({SERVICE, *agents}, set())

    def revoke(self, project, user_or_group):
        self.projects[project].remove(user_or_group)
        self.agents[project].remove(user_or_group)

    def add_issue(self, project, summary, description="", *, status="Open", assignee=None, secured_to=None):
        """`description` is plain text or an ADF tree; `secured_to` names the users in the issue's security level."""
        security = None if secured_to is None else Audience({SERVICE, *secured_to}, set())
        issue = Ticket(next(self._ids), self._next_key(project), summary, description, status, assignee, security)
        self.issues[issue.key] = issue
        return issue.key

    def move(self, key, project):
        issue = self.issues.pop(key)
        issue.old_keys.append(key)
        issue.key = self._next_key(project)
        self.issues[issue.key] = issue
        return issue.key

    def add_comment(self, key, text, *, internal=False, group=None):
        self.issues[key].comments.append(Remark(text, internal, group))

    def add_sla(self, key, name, *, breached=False, paused=False, completed=False):
        remaining = {"millis": -3_600_000, "friendly": "-1h"} if breached else {"millis": 3_600_000, "friendly": "1h"}
        cycle = {"breached": breached, "goalDuration": {"millis": 14_400_000, "friendly": "4h"}}
        cycle |= {"remainingTime": remaining, "breachTime": {"iso8601": "2026-01-01T13:00:00+0000"}}
        cycles = {"completedCycles": [cycle]} if completed else {"ongoingCycle": cycle | {"paused": paused}}
        self.issues[key].slas.append({"id": str(len(self.issues[key].slas)), "name": name, **cycles})

    def routes(self):
        api = f"/rest/api/{3 if self.is_cloud else 2}"
        shared = {
            f"GET {api}/myself": self._myself,
            f"GET {api}/issue/{{issueIdOrKey}}": self._issue,
            f"GET {api}/issue/{{issueIdOrKey}}/comment": self._comments,
            "GET /rest/servicedeskapi/request/{issueIdOrKey}/sla": self._slas,
        }
        if not self.is_cloud:
            return shared | {f"POST {api}/search": self._search}
        return shared | {
            f"POST {api}/search/jql": self._search,
            f"POST {api}/permissions/check": self._check,
            f"GET {api}/user/search": self._search_users,
        }

    def _next_key(self, project):
        taken = {key for issue in self.issues.values() for key in (issue.key, *issue.old_keys)}
        return next(key for number in itertools.count(1) if (key := f"{project}-{number}") not in taken)

    def _may_read(self, user, issue):
        return self.projects[issue.project].admits(user) and (not issue.security or issue.security.admits(user))

    def _open(self, exchange, name):
        matches = (issue for issue in self.issues.values() if name in (str(issue.id), issue.key, *issue.old_keys))
        issue = require(next(matches, None), 404)
        require(self._may_read(exchange.user, issue), 404 if self.is_cloud else 403)
        return issue

    def _myself(self, exchange):
        user = require(exchange.user, 401)
        return {"displayName": user.display_name} | ({"accountId": user.id} if self.is_cloud else {"name": user.name})

    def _rich(self, text):
        if not self.is_cloud or isinstance(text, dict):
            return text
        paragraph = {"type": "paragraph", "content": [{"type": "text", "text": text}]}
        return {"type": "doc", "version": 1, "content": [paragraph]} if text else None

    def _bean(self, issue, wanted):
        fields = {
            "summary": issue.summary,
            "description": self._rich(issue.description),
            "status": {"name": issue.status},
            "issuetype": {"name": "Task"},
            "assignee": issue.assignee and {"displayName": issue.assignee},
            "security": issue.security and {"id": "1", "name": "Limited"},
            "priority": None,
            "created": WHEN,
            "updated": WHEN,
        }
        return {"id": str(issue.id), "key": issue.key, "fields": {n: v for n, v in fields.items() if n in wanted}}

    def _issue(self, exchange, issueIdOrKey):
        issue = self._open(exchange, issueIdOrKey)
        bean = self._bean(issue, exchange.query["fields"].split(","))
        if exchange.query.get("expand") == "renderedFields":
            bean["renderedFields"] = {"description": _rendered(issue.description)}
        return bean

    def _matches(self, jql):
        """Understands the few clauses that redisnav writes, and rejects all else."""
        issues = list(self.issues.values())
        rest = jql.removesuffix(" ORDER BY updated DESC")
        while rest:
            clause = require(_CLAUSE.match(rest), 400)
            name, rest = clause[1], rest[clause.end() :]
            value = re.sub(r"\\(.)", r"\1", clause[2] if name else clause[3])
            if name == "assignee":
                value = require(self._by_id(value) if self.is_cloud else self.users.get(value), 400).name
            require(name != "project" or value in self.projects, 400)
            issues = [issue for issue in issues if (getattr(issue, name) == value if name else _mentions(issue, value))]
        return issues

    def _search(self, exchange):
        found = [issue for issue in self._matches(exchange.body["jql"]) if self._may_read(exchange.user, issue)]
        start = int(exchange.body.get("nextPageToken" if self.is_cloud else "startAt", 0))
        end = start + min(exchange.body["maxResults"], self.batch)
        reply = {"issues": [self._bean(issue, exchange.body["fields"]) for issue in found[start:end]]}
        if not self.is_cloud:
            return reply | {"startAt": start, "total": len(found)}
        return reply | {"isLast": end >= len(found)} | ({"nextPageToken": str(end)} if end < len(found) else {})

    def _check(self, exchange):
        """Leaves security levels out of account, which Jira does not promise to include."""
        self._require_admin(exchange)
        user = self._by_id(exchange.body["accountId"]) if "accountId" in exchange.body else exchange.user
        holders = {"BROWSE_PROJECTS": self.projects, "SERVICEDESK_AGENT": self.agents}
        grants = [
            {
                "permission": permission,
                "projects": [],
                "issues": [
                    issue.id
                    for issue in self.issues.values()
                    if issue.id in asked["issues"] and holders[permission][issue.project].admits(user)
                ],
            }
            for asked in exchange.body["projectPermissions"]
            for permission in asked["permissions"]
        ]
        return {"globalPermissions": [], "projectPermissions": grants}

    def _comments(self, exchange, issueIdOrKey):
        issue, user = self._open(exchange, issueIdOrKey), exchange.user
        is_agent = self.agents[issue.project].admits(user)
        visible = [
            {"id": str(number), "author": {"displayName": "reporter"}, "created": WHEN, "body": self._rich(remark.text)}
            | ({"jsdPublic": not remark.internal} if self.is_cloud else {})
            | ({"renderedBody": _rendered(remark.text)} if exchange.query.get("expand") == "renderedBody" else {})
            | ({"visibility": {"type": "group", "value": remark.group}} if remark.group else {})
            for number, remark in enumerate(issue.comments, start=1)
            if (is_agent or not remark.internal) and (not remark.group or user.is_admin or remark.group in user.groups)
        ]
        start = int(exchange.query.get("startAt", 0))
        page = visible[start : start + self.batch]
        return {"comments": page, "startAt": start, "maxResults": self.batch, "total": len(visible)}

    def _slas(self, exchange, issueIdOrKey):
        issue = self._open(exchange, issueIdOrKey)
        require(self.agents[issue.project].admits(exchange.user), 403)
        start = int(exchange.query.get("start", 0))
        values = issue.slas[start : start + self.batch]
        return {
            "values": values,
            "start": start,
            "size": len(values),
            "isLastPage": start + self.batch >= len(issue.slas),
        }


def _mentions(issue, words):
    wanted = set(re.findall(r"\w+", words.lower()))
    return any(wanted <= set(re.findall(r"\w+", str(text).lower())) for text in (issue.summary, issue.description))


def _rendered(wiki_markup):
    return "<p>" + re.sub(r"\*(.+?)\*", r"<b>\1</b>", escape(wiki_markup)) + "</p>"

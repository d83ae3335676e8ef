"""One account's right to read Confluence pages. Each request makes its own object, so no cached right goes stale."""

from functools import cache
from typing import Protocol

from pydantic import AliasPath, Field, RootModel, StrictBool

from redisnav.atlassian.client import Batch, Client, segment
from redisnav.atlassian.transport import Payload, ServiceRefused

_BATCH = 200
_USUAL_GROUP = "confluence-users"


class ConfluenceRights(Protocol):
    def obstacle(self, content_id: str) -> str | None:
        """Why the account may not read the page, or None if it may. Raises a RedisnavError if that is unknown."""


class _Verdict(Payload):
    has_permission: StrictBool


class CloudRights:
    """Confluence Cloud gives the verdict itself."""

    def __init__(self, client: Client, account_id: str) -> None:
        self._client = client
        self._question = {"subject": {"type": "user", "identifier": account_id}, "operation": "read"}

    def obstacle(self, content_id: str) -> str | None:
        try:
            verdict = self._client.post(f"/rest/api/content/{content_id}/permission/check", _Verdict, self._question)
        except ServiceRefused as error:
            if error.status != 404:
                raise
            self._client.signed_in_as()  # raises if the token has expired, which also gives 404
            return "Confluence knows no such page or no such account."
        return None if verdict.has_permission else "Confluence says that the user may not read it."


class _Subject(Payload):
    type: str = ""
    user_key: str = ""
    name: str = ""


class _User(Payload):
    user_key: str = Field(min_length=1)
    username: str
    status: str = "current"


class _Permission(Payload):
    operation: str = Field(validation_alias=AliasPath("operation", "operationKey"))
    target: str = Field(validation_alias=AliasPath("operation", "targetType"))
    subject: _Subject = _Subject()


_Permissions = RootModel[list[_Permission]]


class _Ancestor(Payload):
    id: str


class _PagePlace(Payload):
    status: str
    space: str = Field(validation_alias=AliasPath("space", "key"))
    ancestors: list[_Ancestor]


class _Restriction(Payload):
    # Both are required: a list that the server left unexpanded must not pass for an empty one.
    users: Batch[_Subject] = Field(validation_alias=AliasPath("restrictions", "user"))
    groups: Batch[_Subject] = Field(validation_alias=AliasPath("restrictions", "group"))


class DataCenterRights:
    """Data Center gives no verdict, so its rule is applied here.

    A reader may use Confluence, may view the space, and passes the restriction on the page and on every ancestor.
    """

    def __init__(self, client: Client, user: _User) -> None:
        self._client = client
        self._user = user
        groups = client.rows("/rest/api/user/memberof", _Subject, {"key": user.user_key, "limit": _BATCH})
        self._groups = {group.name for group in groups if group.name}
        self._may_use = self._may_use_confluence()
        self._may_view = cache(self._may_view_space)
        self._passes = cache(self._passes_restriction)

    @classmethod
    def of(cls, client: Client, username: str) -> "DataCenterRights | None":
        """Return the rights of the active user with this name, or None if there is no such user."""
        client.signed_in_as()
        user = client.find("/rest/api/user", _User, {"username": username, "expand": "status"})
        is_valid = user and user.username.lower() == username.lower() and user.status in ("current", "active")
        return cls(client, user) if user and is_valid else None

    def obstacle(self, content_id: str) -> str | None:
        if not self._may_use:
            return "The user lacks the global permission to use Confluence."
        page = self._client.find(f"/rest/api/content/{content_id}", _PagePlace, {"expand": "ancestors,space"})
        if page is None or page.status != "current":
            return "Confluence shows the service account no such page."
        if not self._may_view(page.space):
            return f"The user may not view the space {page.space}."
        for restricted in (*(ancestor.id for ancestor in page.ancestors), content_id):
            if not self._passes(restricted):
                return f"The view restriction on page {restricted} leaves the user out."
        return None

    def _may_use_confluence(self) -> bool:
        # One request for each holder, so the likeliest is asked first.
        groups = sorted(self._groups, key=lambda name: (name != _USUAL_GROUP, name))
        for holder in (*(f"group/{segment(name)}" for name in groups), f"user/{segment(self._user.user_key)}"):
            grants = self._client.find(f"/rest/api/permissions/{holder}", _Permissions)
            if grants and any((grant.operation, grant.target) == ("use", "application") for grant in grants.root):
                return True
        return False

    def _may_view_space(self, key: str) -> bool:
        grants = self._client.get(f"/rest/api/space/{segment(key)}/permissions", _Permissions).root
        viewers = (grant.subject for grant in grants if (grant.operation, grant.target) == ("read", "space"))
        return any(viewer.type == "anonymous" or self._is_user(viewer) or self._is_group(viewer) for viewer in viewers)

    def _passes_restriction(self, content_id: str) -> bool:
        path = f"/rest/api/content/{segment(content_id)}/restriction/byOperation/read"
        start = 0
        while True:  # if the list never ends, the client's deadline raises
            query = {"expand": "restrictions.user,restrictions.group", "start": str(start), "limit": str(_BATCH)}
            listed = self._client.get(path, _Restriction, query)
            if any(map(self._is_user, listed.users.results)) or any(
                group.name in self._groups for group in listed.groups.results
            ):
                return True
            unfinished = [batch for batch in (listed.users, listed.groups) if batch.may_continue]
            if not unfinished:
                return start == 0 and not listed.users.results and not listed.groups.results
            start += min(len(batch.results) or _BATCH for batch in unfinished)

    def _is_user(self, subject: _Subject) -> bool:
        return subject.user_key == self._user.user_key

    def _is_group(self, subject: _Subject) -> bool:
        return subject.type == "group" and subject.name in self._groups

"""Where Confluence and Jira answer on Cloud and on Data Center, and how to sign in to them."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Generic, Self
from urllib.parse import parse_qsl, quote

from pydantic import Field, SecretStr

from redisnav.atlassian.transport import Params, Payload, Service, ServiceRefused, Shape, checked_token, checked_url
from redisnav.config.settings import AtlassianSite, ConfluenceSite, JiraSite
from redisnav.errors import Unavailable

_MAX_BATCHES = 20_000


class Links(Payload):
    next: str = ""
    webui: str = ""


class Batch(Payload, Generic[Shape]):
    """One part of a Confluence listing."""

    results: list[Shape]
    limit: int | None = None
    links: Links = Field(default=Links(), alias="_links")

    @property
    def may_continue(self) -> bool:
        """Whether there may be more results. A list nested in another reply may be cut short with no `next` link."""
        return bool(self.links.next) or (self.limit is not None and len(self.results) >= self.limit > 0)


class _CurrentUser(Payload):
    type: str = ""
    display_name: str = ""
    account_id: str | None = None
    username: str | None = None
    name: str | None = None


@dataclass(frozen=True, kw_only=True)
class Client(Service):
    web_url: str
    """Where people open the site, which is not always where its API answers."""
    is_cloud: bool
    identity_path: str

    def with_token(self, token: SecretStr, setting: str) -> Self:
        """A copy that acts as the token's owner. On Cloud, an API token is written `email:token`."""
        secret = checked_token(token, setting)
        return replace(self, authorization=_basic(secret) if self.is_cloud and ":" in secret else f"Bearer {secret}")

    def signed_in_as(self) -> str:
        """Return the account behind the token, or raise if there is none.

        Atlassian may treat an expired token as an anonymous visitor, and give empty replies in place of errors.
        """
        user = self.get(self.identity_path, _CurrentUser)
        account = user.account_id or user.username or user.name
        if not account or user.type == "anonymous":
            raise ServiceRefused(f"{self.name} treats the token as anonymous: it is wrong or has expired.", 401)
        return account

    def rows(self, path: str, shape: type[Shape], params: Params) -> Iterator[Shape]:
        """Yield every row of a Confluence listing; some may come twice.

        Only the query of a `next` link is used, so the token goes to no other address.
        """
        query = {name: str(value) for name, value in params.items()}
        asked: set[frozenset[tuple[str, str]]] = set()
        while (key := frozenset(query.items())) not in asked and len(asked) < _MAX_BATCHES:
            asked.add(key)
            batch = self.get(path, Batch[shape], query)  # type: ignore[valid-type]
            yield from batch.results
            if not batch.links.next:
                return
            following = dict(parse_qsl(batch.links.next.partition("?")[2]))
            if batch.results and "cursor" not in following:
                # Data Center can shorten a batch, yet link to where a full one would have ended.
                start = query.get("start", "0")
                following["start"] = str(int(start if start.isdecimal() else 0) + len(batch.results))
            query |= following
        raise Unavailable(f"A listing from {self.name} never ends, so it cannot be trusted to be complete.")


def confluence_client(site: ConfluenceSite) -> Client:
    web_url, api_url = _addresses(site, "confluence")
    is_cloud = site.deployment == "cloud"
    if is_cloud:
        web_url, api_url = (url.removesuffix("/wiki") + "/wiki" for url in (web_url, api_url))
    authorization = _authorization(site, "confluence")
    identity = "/rest/api/user/current"
    return Client("Confluence", api_url, authorization, web_url=web_url, is_cloud=is_cloud, identity_path=identity)


def jira_client(site: JiraSite) -> Client:
    web_url, api_url = _addresses(site, "jira")
    is_cloud = site.deployment == "cloud"
    identity = f"/rest/api/{3 if is_cloud else 2}/myself"
    return Client(
        "Jira", api_url, _authorization(site, "jira"), web_url=web_url, is_cloud=is_cloud, identity_path=identity
    )


def segment(text: str) -> str:
    """Escape `text` as one segment of a URL's path."""
    return quote(text, safe="").replace(".", "%2E")


def quoted(text: str) -> str:
    """Quote `text` as a string in CQL or JQL."""
    return '"' + " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _addresses(site: AtlassianSite, section: str) -> tuple[str, str]:
    web_url = checked_url(site.url, f"{section}.url").rstrip("/")
    return web_url, checked_url(site.api_url or web_url, f"{section}.api_url").rstrip("/")


def _authorization(site: AtlassianSite, section: str) -> str:
    token = checked_token(site.token, f"{section}.token")
    return _basic(f"{site.email}:{token}") if site.deployment == "cloud" and site.email else f"Bearer {token}"


def _basic(credentials: str) -> str:
    return f"Basic {b64encode(credentials.encode()).decode()}"

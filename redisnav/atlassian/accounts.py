"""Finding the Atlassian account whose rights apply to a caller. A caller who cannot be matched for sure gets none."""

from dataclasses import replace

from pydantic import RootModel

from redisnav.atlassian.client import Client
from redisnav.atlassian.transport import Params, Payload, ServiceRefused
from redisnav.config.settings import AtlassianSite
from redisnav.errors import Unavailable
from redisnav.records import Caller

_MAX_MATCHES = 1000  # all that the search will give
_LACKS_SCOPE = (
    "The token is valid, but its scopes do not cover Jira's user search, which finds an account by its email. "
    "Set jira.token to one that may read Jira's users, or map the user in the site's `accounts`."
)


class _Person(Payload):
    account_id: str
    account_type: str = "atlassian"
    email_address: str | None = None
    active: bool = True


def account_of(caller: Caller, site: AtlassianSite, client: Client, jira: Client | None = None) -> str | None:
    """Return the caller's account id on Cloud, or username on Data Center, or None.

    Only Jira can search by email, so that search uses the `jira` client if one is given.
    """
    if caller.user in site.accounts:
        return site.accounts[caller.user] or None
    if not client.is_cloud:
        return caller.user or None
    return _account_with_email(caller.email, jira or client) if caller.email else None


def try_credentials(client: Client, site: AtlassianSite, section: str) -> str:
    """Describe the account behind the token, or raise an error that names the settings to check."""
    try:
        return f"Signed in to {client.web_url} as {client.signed_in_as()}."
    except Unavailable as error:
        advice = f"Check {section}.{'api_url' if site.api_url else 'url'} and {section}.deployment."
        if isinstance(error, ServiceRefused) and error.status in (401, 403):
            scoped = f" and {section}.email. A token with scopes must be made for this app, and needs {section}.api_url"
            advice = f"Check {section}.token{scoped if client.is_cloud else ''}."
        raise Unavailable(f"{error} {advice}") from None


def how_to_link(site: AtlassianSite, section: str) -> str:
    """What an operator can do about a caller who has no account."""
    if site.deployment == "datacenter":
        return f"The user's name must be an active username on the site, or be mapped to one in {section}.accounts."
    return (
        f"Map the user to an account id in {section}.accounts. Otherwise the user needs a verified email that exactly"
        " one account shows, and the service account needs the permission to browse users and groups."
    )


def _account_with_email(email: str, client: Client) -> str | None:
    # Jira's account ids hold for Confluence too.
    jira = replace(client, base_url=client.base_url.removesuffix("/wiki").replace("/ex/confluence/", "/ex/jira/"))
    query: Params = {"query": email, "maxResults": _MAX_MATCHES}
    try:
        found = jira.get("/rest/api/3/user/search", RootModel[list[_Person]], query)
    except ServiceRefused as error:
        if error.status != 401:
            raise
        client.signed_in_as()  # raises if the token is bad everywhere
        raise ServiceRefused(_LACKS_SCOPE, 401) from None
    # The search matches prefixes and display names, which anyone can choose, so only a visible, equal address counts.
    accounts = {
        person.account_id
        for person in found.root
        if person.active
        and person.account_type == "atlassian"
        and (person.email_address or "").lower() == email.lower()
    }
    if not found.root:
        client.signed_in_as()  # raises if the token has expired, which also finds nobody
    return accounts.pop() if len(accounts) == 1 else None

"""From a caller to the Atlassian account whose rights apply. In doubt, there is none."""

from dataclasses import replace

from pydantic import RootModel

from redisnav.atlassian.client import Client
from redisnav.atlassian.transport import Reply
from redisnav.records import Caller
from redisnav.settings import AtlassianSite

_MAX_MATCHES = 1000  # all that the search will give


class _Person(Reply):
    account_id: str
    account_type: str = "atlassian"
    email_address: str | None = None
    active: bool = True


def account_of(caller: Caller, site: AtlassianSite, client: Client) -> str | None:
    """An account id on Cloud, a username on Data Center."""
    if caller.user in site.accounts:
        return site.accounts[caller.user] or None
    if not client.is_cloud:
        return caller.user or None
    return _account_with_email(caller.email, client) if caller.email else None


def how_to_link(site: AtlassianSite, section: str) -> str:
    """What an operator can do about a caller who has no account."""
    if site.deployment == "datacenter":
        return f"The user's name must be an active username on the site, or be mapped to one in {section}.accounts."
    return (
        f"Map the user to an account id in {section}.accounts. Otherwise the user needs a verified email that exactly"
        " one account shows, and the service account needs the permission to browse users and groups."
    )


def _account_with_email(email: str, client: Client) -> str | None:
    # Only Jira can search by email; its account ids hold for Confluence too.
    jira = replace(client, base_url=client.base_url.removesuffix("/wiki").replace("/ex/confluence/", "/ex/jira/"))
    found = jira.get("/rest/api/3/user/search", RootModel[list[_Person]], {"query": email, "maxResults": _MAX_MATCHES})
    # The search matches prefixes and display names, which anyone can choose, so only a visible, equal address counts.
    accounts = {
        person.account_id
        for person in found.root
        if person.active
        and person.account_type == "atlassian"
        and (person.email_address or "").lower() == email.lower()
    }
    if not found.root:
        client.signed_in_as()  # an expired token finds nobody
    return accounts.pop() if len(accounts) == 1 else None

"""The live check at Confluence, and its diagnosis."""

import logging
import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

from redisnav import ids
from redisnav.access.confluence_rights import CloudRights, DataCenterRights, Rights
from redisnav.atlassian.accounts import account_of, how_to_link
from redisnav.atlassian.client import Client, confluence_client
from redisnav.atlassian.findings import Finding, Step, examine
from redisnav.atlassian.transport import Refused
from redisnav.errors import Forbidden, InvalidInput, RedisnavError, Unavailable
from redisnav.records import Caller
from redisnav.settings import ConfluenceSite, LiveCheck

__all__ = ["ConfluenceChecker", "Finding", "confluence_checker", "diagnose"]

_log = logging.getLogger(__name__)


class ConfluenceChecker:
    def __init__(self, site: ConfluenceSite, limits: LiveCheck) -> None:
        self._site = site
        self._limits = limits
        self._client = confluence_client(site)

    def check(self, caller: Caller, page_ids: Sequence[str]) -> dict[str, bool]:
        """The verdicts reached within the timeout. If there is none, the first error is raised."""
        if not page_ids:
            return {}
        deadline = time.monotonic() + self._limits.timeout
        client = self._client.within(self._limits.timeout)
        rights = _rights_of(caller, self._site, client)
        if rights is None:
            return dict.fromkeys(page_ids, False)
        workers = ThreadPoolExecutor(self._limits.concurrency, "confluence-check")
        answers = {page: workers.submit(_obstacle, rights, ids.path_of(page)) for page in dict.fromkeys(page_ids)}
        finished = wait(answers.values(), deadline - time.monotonic()).done
        workers.shutdown(wait=False, cancel_futures=True)
        verdicts: dict[str, bool] = {}
        errors: list[RedisnavError] = []
        for page, answer in answers.items():
            try:
                if answer in finished:
                    verdicts[page] = answer.result() is None
                else:
                    errors.append(Unavailable("Confluence did not answer in time."))
            except RedisnavError as error:
                errors.append(error)
        if not verdicts:
            raise errors[0]
        if errors:
            _log.warning("%d of %d pages could not be checked. %s", len(errors), len(answers), errors[0])
        return verdicts

    def close(self) -> None:
        self._client.close()


def confluence_checker(site: ConfluenceSite, limits: LiveCheck) -> ConfluenceChecker:
    return ConfluenceChecker(site, limits)


def diagnose(
    site: ConfluenceSite, limits: LiveCheck, caller: Caller | None = None, content_id: str | None = None
) -> list[Finding]:
    """Try the credentials, then the caller's account, then that account's right to one page. For operators only."""
    try:
        client = confluence_client(site)
    except InvalidInput as error:
        return [Finding(check="Confluence settings", ok=False, detail=str(error))]

    def credentials() -> str:
        return f"Signed in to {client.web_url} as {client.within(limits.timeout).signed_in_as()}."

    steps: list[Step] = [("Confluence credentials", credentials)]
    if caller:
        steps.append(("Confluence account", lambda: _try_account(caller, site, client.within(limits.timeout))))
    if content_id:
        steps.append(("Confluence page", lambda: _try_page(caller, site, client.within(limits.timeout), content_id)))
    with closing(client):
        return examine(steps)


def _rights_of(caller: Caller, site: ConfluenceSite, client: Client) -> Rights | None:
    if not (account := account_of(caller, site, client)):
        return None
    return CloudRights(client, account) if client.is_cloud else DataCenterRights.of(client, account)


def _obstacle(rights: Rights, content_id: str) -> str | None:
    if not re.fullmatch(r"[0-9]+", content_id):
        raise InvalidInput("A Confluence page is named by its content id, which is a number.")
    return rights.obstacle(content_id)


def _try_account(caller: Caller, site: ConfluenceSite, client: Client) -> str:
    with _advice():
        if _rights_of(caller, site, client) is None:
            raise Forbidden(f"The user has no account, and so reads no page. {how_to_link(site, 'confluence')}")
    return f"The user's account is {account_of(caller, site, client)}."


def _try_page(caller: Caller | None, site: ConfluenceSite, client: Client, content_id: str) -> str:
    with _advice():
        if not (rights := caller and _rights_of(caller, site, client)):
            raise InvalidInput("Name the user whose right to the page is to be checked.")
        if obstacle := _obstacle(rights, ids.path_of(content_id)):
            raise Forbidden(obstacle)
    return f"The user may read page {content_id}."


@contextmanager
def _advice() -> Iterator[None]:
    try:
        yield
    except Refused as error:
        if error.status in (403, 500):  # Data Center refuses a space's permissions with 500
            raise Unavailable(f"{error} Only a Confluence administrator may check another user's rights.") from None
        raise

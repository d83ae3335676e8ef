"""Asking Confluence whether a user may read pages, and diagnosing that for `doctor`."""

import logging
import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

from redisnav import ids
from redisnav.access.confluence_rights import CloudRights, ConfluenceRights, DataCenterRights
from redisnav.atlassian.accounts import account_of, how_to_link, try_credentials
from redisnav.atlassian.client import confluence_client, jira_client
from redisnav.atlassian.findings import DoctorStep, Finding, examine
from redisnav.atlassian.transport import ServiceRefused
from redisnav.config.settings import ConfluenceSite, JiraSite, LiveCheck
from redisnav.errors import Forbidden, InvalidInput, RedisnavError, Unavailable
from redisnav.records import Caller

_log = logging.getLogger(__name__)


class ConfluenceChecker:
    def __init__(self, site: ConfluenceSite, limits: LiveCheck, jira: JiraSite | None = None) -> None:
        self._site = site
        self._limits = limits
        self._client = confluence_client(site)
        # A token with scopes works in one app only, so the site's Jira is asked with its own.
        is_same_site = jira and jira.url.rstrip("/") == self._client.web_url.removesuffix("/wiki")
        self._jira = jira_client(jira) if jira and is_same_site else None

    def check(self, caller: Caller, page_ids: Sequence[str]) -> dict[str, bool]:
        """Return whether the caller may read each page that could be checked in time.

        If no page could be checked, raise the first error.
        """
        if not page_ids:
            return {}
        deadline = time.monotonic() + self._limits.timeout
        rights = self._rights_of(caller)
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

    def diagnose(self, caller: Caller | None, content_id: str | None) -> list[Finding]:
        """Try the credentials, then the caller's account, then that account's right to one page."""
        client = self._client.within(self._limits.timeout)
        steps: list[DoctorStep] = [
            ("Confluence credentials", lambda: try_credentials(client, self._site, "confluence"))
        ]
        if caller:
            steps.append(("Confluence account", lambda: self._try_account(caller)))
        if content_id:
            steps.append(("Confluence page", lambda: self._try_page(caller, content_id)))
        return examine(steps)

    def close(self) -> None:
        self._client.close()
        if self._jira:
            self._jira.close()

    def _account_of(self, caller: Caller) -> str | None:
        seconds = self._limits.timeout
        return account_of(caller, self._site, self._client.within(seconds), self._jira and self._jira.within(seconds))

    def _rights_of(self, caller: Caller) -> ConfluenceRights | None:
        client = self._client.within(self._limits.timeout)
        if not (account := self._account_of(caller)):
            return None
        return CloudRights(client, account) if client.is_cloud else DataCenterRights.of(client, account)

    def _try_account(self, caller: Caller) -> str:
        with _advice():
            if self._rights_of(caller) is None:
                advice = how_to_link(self._site, "confluence")
                raise Forbidden(f"The user has no account, and so reads no page. {advice}")
        return f"The user's account is {self._account_of(caller)}."

    def _try_page(self, caller: Caller | None, content_id: str) -> str:
        with _advice():
            if not (rights := caller and self._rights_of(caller)):
                raise InvalidInput("Name the user whose right to the page is to be checked.")
            if obstacle := _obstacle(rights, ids.path_of(content_id)):
                raise Forbidden(obstacle)
        return f"The user may read page {content_id}."


def diagnose(
    site: ConfluenceSite,
    limits: LiveCheck,
    caller: Caller | None = None,
    content_id: str | None = None,
    jira: JiraSite | None = None,
) -> list[Finding]:
    """Try the Confluence settings, for `doctor`. Invalid settings give a failed finding, and raise nothing."""
    try:
        checker = ConfluenceChecker(site, limits, jira)
    except InvalidInput as error:
        return [Finding(check="Confluence settings", ok=False, detail=str(error))]
    with closing(checker):
        return checker.diagnose(caller, content_id)


def _obstacle(rights: ConfluenceRights, content_id: str) -> str | None:
    if not re.fullmatch(r"[0-9]+", content_id):
        raise InvalidInput("A Confluence page is named by its content id, which is a number.")
    return rights.obstacle(content_id)


@contextmanager
def _advice() -> Iterator[None]:
    try:
        yield
    except ServiceRefused as error:
        if error.status in (403, 500):  # Data Center refuses a space's permissions with 500
            raise Unavailable(f"{error} Only a Confluence administrator may check another user's rights.") from None
        raise

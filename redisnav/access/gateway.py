"""The live check at a company's own HTTP service. docs/confluence.md gives the contract."""

from collections.abc import Sequence

from pydantic import StrictBool

from redisnav.atlassian.transport import Payload, Service, checked_token, checked_url
from redisnav.config.settings import Gateway, LiveCheck
from redisnav.records import Caller


class _Verdicts(Payload):
    allowed: dict[str, StrictBool | None]


class GatewayChecker:
    def __init__(self, gateway: Gateway, limits: LiveCheck) -> None:
        authorization = f"Bearer {checked_token(gateway.token, 'gateway.token')}" if gateway.token else ""
        self._service = Service("The access gateway", checked_url(gateway.url, "gateway.url"), authorization)
        self._limits = limits

    def check(self, caller: Caller, page_ids: Sequence[str]) -> dict[str, bool]:
        service = self._service.within(self._limits.timeout)
        identity = {"user": caller.user, "email": caller.email, "groups": caller.groups}
        pages, size = list(dict.fromkeys(page_ids)), self._limits.max_candidates
        verdicts: dict[str, bool] = {}
        for start in range(0, len(pages), size):
            asked = pages[start : start + size]
            allowed = service.post("", _Verdicts, {**identity, "page_ids": asked}).allowed
            verdicts |= {page: verdict for page in asked if (verdict := allowed.get(page)) is not None}
        return verdicts

    def close(self) -> None:
        self._service.close()

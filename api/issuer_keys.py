"""The identity provider's signing keys."""

import logging
import time
from importlib.metadata import version
from typing import Any

import httpx2
import jwt

from redisnav.config.settings import Auth
from redisnav.errors import Unavailable

_TIMEOUT_SECONDS = 5
_FRESH_SECONDS = 300
_STALE_SECONDS = 3600  # how long after the last good fetch an outage is bridged
_REFETCH_SECONDS = 1  # so that tokens with made-up key ids cannot flood the issuer
_HEADERS = {"User-Agent": f"redisnav/{version('redisnav')}"}  # some CDNs refuse the HTTP libraries' own
_log = logging.getLogger("redisnav.http")


class IssuerKeys(jwt.PyJWKClient):
    """Keeps the last good keys through a short outage. Raises Unavailable when it has none."""

    def __init__(self, auth: Auth) -> None:
        url = auth.jwks_url or openid_configuration(auth.issuer or "")["jwks_uri"]
        if not url.lower().startswith(("https://", "http://")):
            raise Unavailable("auth.jwks_url must be an address that starts with https://.")
        super().__init__(
            url, lifespan=_FRESH_SECONDS, headers=_HEADERS, timeout=_TIMEOUT_SECONDS, cooldown_duration=_REFETCH_SECONDS
        )
        self._last_good: tuple[float, Any] | None = None

    def fetch_data(self) -> Any:
        try:
            self._last_good = time.monotonic(), super().fetch_data()
        except (jwt.PyJWTError, OSError, ValueError) as error:
            failure = f"{self.uri} gave no signing keys ({error.__cause__ or error}). Check auth.jwks_url."
            if not self._last_good or time.monotonic() - self._last_good[0] > _STALE_SECONDS:
                raise Unavailable(failure) from None
            _log.warning("%s The keys that it gave before are still used.", failure)
        return self._last_good[1]


def openid_configuration(issuer: str) -> dict[str, str]:
    """The `issuer` and `jwks_uri` that the provider publishes."""
    url = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    try:
        published = httpx2.get(url, headers=_HEADERS, timeout=_TIMEOUT_SECONDS).raise_for_status().json()
        return {"issuer": str(published.get("issuer", issuer)), "jwks_uri": str(published["jwks_uri"])}
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, AttributeError) as error:
        cause = f"HTTP {error.response.status_code}" if isinstance(error, httpx2.HTTPStatusError) else repr(error)
        raise Unavailable(f"{url} gave no OpenID configuration ({cause}). Check auth.issuer.") from None

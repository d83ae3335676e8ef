"""Following the redirects of an address from a package's metadata."""

import httpx

from redisnav.addresses import AddressGuard
from redisnav.errors import InvalidInput, Unavailable
from redisnav.sources.web.client import MAX_REDIRECTS, TIMEOUT_SECONDS, USER_AGENT


def after_redirects(address: str, guard: AddressGuard) -> str:
    """Where an address leads, with each step guarded."""
    with httpx.Client(timeout=TIMEOUT_SECONDS, headers={"User-Agent": USER_AGENT}) as http:
        for _ in range(MAX_REDIRECTS + 1):
            guard(address)
            try:
                with http.stream("GET", address) as response:
                    if not response.next_request:
                        return address
                    address = str(response.next_request.url)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise Unavailable(f"the request failed ({str(error) or type(error).__name__})") from None
    raise InvalidInput(f"it redirects more than {MAX_REDIRECTS} times")

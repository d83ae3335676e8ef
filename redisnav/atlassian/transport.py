"""JSON over HTTP, within a deadline: rate limits are obeyed, and credentials go to one address only."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, Self, TypeVar

import httpx2
from pydantic import BaseModel, ConfigDict, SecretStr, ValidationError
from pydantic.alias_generators import to_camel

from redisnav.errors import InvalidInput, Unavailable, describe
from redisnav.retrying import TryAgain, retry_after, with_retries

MAX_REPLY_BYTES = 50_000_000
_PATIENCE = 180  # seconds for one request and its retries, where no deadline is set
_ATTEMPTS = 5
_FIRST_PAUSE = 0.25
_HINTS = {
    401: "The token is wrong or has expired.",
    403: "The account lacks a permission that this needs.",
    429: "It is limiting the rate of requests.",
}

Params = Mapping[str, str | int]
Shape = TypeVar("Shape", bound=BaseModel)


class Payload(BaseModel):
    """The fields that we use of a service's JSON reply. Other fields are ignored."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True)


class ServiceRefused(Unavailable):
    """The service answered with an error that waiting will not cure."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def new_pool() -> httpx2.Client:
    # A session cookie would carry one user's identity into another's request.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return httpx2.Client(cookies=no_cookies, follow_redirects=False, headers={"Accept": "application/json"})


def checked_url(url: str, setting: str) -> str:
    problem = InvalidInput(f"{setting} must be an http or https address, with no user name or password in it.")
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL:
        raise problem from None
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.userinfo:
        raise problem
    return url


def checked_token(token: SecretStr, setting: str) -> str:
    if not re.fullmatch(r"[!-~]+", token.get_secret_value()):
        raise InvalidInput(f"{setting} is empty, or holds a space, a line break or a character that is not ASCII.")
    return token.get_secret_value()


@dataclass(frozen=True)
class Service:
    """A connection to one service, as one account. Copies share the pool, and may be used from any thread."""

    name: str
    base_url: str
    authorization: str = field(repr=False)
    pool: httpx2.Client = field(default_factory=new_pool, repr=False)
    deadline: float | None = None

    def within(self, seconds: float) -> Self:
        """A copy whose requests must all end within `seconds` from now."""
        return replace(self, deadline=time.monotonic() + seconds)

    def get(self, path: str, shape: type[Shape], params: Params | None = None) -> Shape:
        return self._call("GET", path, shape, params=params)

    def find(self, path: str, shape: type[Shape], params: Params | None = None) -> Shape | None:
        """As `get`, but None if there is no such thing."""
        try:
            return self.get(path, shape, params)
        except ServiceRefused as error:
            if error.status == httpx2.codes.NOT_FOUND:
                return None
            raise

    def post(self, path: str, shape: type[Shape], body: Mapping[str, Any]) -> Shape:
        """Send a query by POST. It may be retried, so it must change nothing."""
        return self._call("POST", path, shape, json=body)

    def close(self) -> None:
        self.pool.close()

    def _call(self, method: str, path: str, shape: type[Shape], **content: Any) -> Shape:
        deadline = self.deadline or time.monotonic() + _PATIENCE

        def attempt() -> Shape:
            try:
                response, body = self._send(method, path, deadline, content)
            except (httpx2.ReadError, httpx2.RemoteProtocolError):
                raise TryAgain(f"{self.name} dropped the connection.") from None
            except httpx2.HTTPError as error:
                raise Unavailable(f"{self.name} {_cause(error)}.") from None
            if _is_transient(response):
                raise TryAgain(self._failure(response), response)
            return self._read(response, body, shape)

        try:
            return with_retries(attempt, tries=_ATTEMPTS, first_pause=_FIRST_PAUSE, within=deadline - time.monotonic())
        except TryAgain as error:
            raise Unavailable(f"{error} Try again later.") from None

    def _send(self, method: str, path: str, deadline: float, content: dict[str, Any]) -> tuple[httpx2.Response, bytes]:
        headers = {"Authorization": self.authorization} if self.authorization else {}
        body = bytearray()
        url = self.base_url + path
        with self.pool.stream(method, url, headers=headers, timeout=_time_left(deadline), **content) as response:
            for part in response.iter_bytes():
                _time_left(deadline)  # httpx2 times each read, so a reply that drips would never time out
                body += part
                if len(body) > MAX_REPLY_BYTES:
                    raise Unavailable(f"A reply from {self.name} is over the limit of {MAX_REPLY_BYTES:,} bytes.")
        return response, bytes(body)

    def _read(self, response: httpx2.Response, body: bytes, shape: type[Shape]) -> Shape:
        # With a bad token, Atlassian may still answer 200, with what an anonymous visitor sees.
        if re.search("FAILED|DENIED", response.headers.get("X-Seraph-LoginReason", "")):
            raise ServiceRefused(f"{self.name} did not accept the credentials. {_HINTS[401]}", 401)
        if not response.is_success:
            raise ServiceRefused(self._failure(response), response.status_code)
        try:
            return shape.model_validate_json(body)
        except ValidationError as error:
            raise Unavailable(f"{self.name} gave a reply that cannot be used: {describe(error)[:300]}") from None

    def _failure(self, response: httpx2.Response) -> str:
        """Describe a failed response, without its path or body, which may hold what the caller must not see."""
        hint = _HINTS.get(response.status_code, "")
        if response.is_redirect:
            hint = "Redirects are not followed: set the address that answers directly."
        return f"{self.name} answered {response.status_code}. {hint}".rstrip()


def _time_left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise httpx2.TimeoutException("the deadline has passed")
    return seconds


def _cause(error: httpx2.HTTPError) -> str:
    if isinstance(error, httpx2.TimeoutException):
        return "did not answer in time"
    # The messages of other errors can quote a header.
    return f"cannot be reached: {error if isinstance(error, httpx2.ConnectError) else type(error).__name__}"


def _is_transient(response: httpx2.Response) -> bool:
    if response.status_code == httpx2.codes.FORBIDDEN:  # how Data Center sometimes throttles
        return response.headers.get("X-RateLimit-Remaining") == "0" or retry_after(response) > 0
    return response.status_code in (429, 502, 503, 504)

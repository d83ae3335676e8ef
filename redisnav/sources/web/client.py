"""Polite requests to one website: robots.txt, `Retry-After`, conditional requests and limits on size."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

import httpx2
from protego import Protego
from w3lib.encoding import html_to_unicode

from redisnav import ids
from redisnav.config.settings import Settings
from redisnav.errors import Forbidden, InvalidInput, RedisnavError, Unavailable
from redisnav.records import SourceSpec
from redisnav.retrying import TryAgain, with_retries
from redisnav.sources.web.cache import Headers, WebCache
from redisnav.sources.web.sign_in import is_sign_in_address

HTML_TYPES = ("text/html", "application/xhtml+xml")
USER_AGENT = "redisnav"
MAX_REDIRECTS = 10
MAX_TRIES = 4
MAX_WAIT_SECONDS = 60
TIMEOUT_SECONDS = 30
_MAX_ROBOTS_BYTES = 2_000_000
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class NoPage(InvalidInput):
    """The URL has nothing to index. The message is the reason, shared with its like."""


class Refused(InvalidInput):
    """The site answered with a client error."""


class Denied(Refused, Forbidden):
    """The page is not public, or not open to this credential."""


class SignInNeeded(Denied):
    """The site asks who the reader is, so the credential is missing or has expired."""


class StopCrawl(Unavailable):
    """No further request may be made."""


class WebReply(NamedTuple):
    url: httpx2.URL
    """After redirects."""
    headers: Headers
    body: bytes

    def text(self) -> str:
        """Decoded as a browser would."""
        encoding, text = html_to_unicode(
            self.headers.charset and f"text/html; charset={self.headers.charset}", self.body
        )
        if 2 * text.count("\ufffd") > len(re.findall(r"[^\0-\x7f]", text)) and "\ufffd".encode() not in self.body:
            raise InvalidInput(f"it is not {encoding} text, as it says it is")
        return text.replace("\r\n", "\n")


class WebClient:
    """Safe to share between threads. It never sends a request to another origin."""

    def __init__(self, http: httpx2.Client, origin: httpx2.URL, cache: WebCache, max_site_bytes: int) -> None:
        self.cache = cache
        self.robots = Protego.parse("")
        self.has_credential = "authorization" in http.headers
        self._http = http
        self._origin = origin
        self._max_site_bytes = max_site_bytes
        self._lock = threading.Lock()
        self._bytes = 0
        self._next_request = 0.0
        self._stop = ""

    def read_robots(self) -> None:
        """As RFC 9309 says: a missing file allows everything, and a server that fails allows nothing."""
        url = self._origin.join("/robots.txt")
        try:
            with suppress(NoPage, Refused):
                self.robots = Protego.parse(self.get(url, _MAX_ROBOTS_BYTES).body.decode("utf-8-sig", "replace"))
        except RedisnavError as error:
            raise Unavailable(f"{url} cannot be read: {error}.") from None

    def is_on_origin(self, url: httpx2.URL) -> bool:
        return (url.scheme, url.netloc, url.userinfo) == (self._origin.scheme, self._origin.netloc, b"")

    def get(self, url: httpx2.URL, max_bytes: int) -> WebReply:
        for _ in range(MAX_REDIRECTS + 1):
            if not self.is_on_origin(url):
                refuse_sign_in_address(url)
                raise NoPage(f"redirect to another origin, {url.scheme}://{url.netloc.decode()}")
            if not self.robots.can_fetch(str(url), USER_AGENT):
                raise NoPage("disallowed by robots.txt")
            try:
                request = partial(self._request, url, max_bytes)
                answer = with_retries(request, tries=MAX_TRIES, first_pause=0.1, sleep=self._pause)
            except TryAgain as error:
                raise Unavailable(f"{error}, {MAX_TRIES} times") from None
            except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
                raise Unavailable(f"the request failed ({str(error) or type(error).__name__})") from None
            if isinstance(answer, WebReply):
                return answer
            url = answer
        raise InvalidInput(f"it redirects more than {MAX_REDIRECTS} times")

    def _request(self, url: httpx2.URL, max_bytes: int) -> WebReply | httpx2.URL:
        """The content, or where it has moved."""
        cached = self.cache.get(str(url))
        self._wait_for_turn()
        with self._http.stream("GET", url, headers=cached[0].validators if cached else None) as response:
            status = response.status_code
            if response.next_request:
                return response.next_request.url.copy_with(fragment=None)
            if status == 304 and cached:
                self._count(len(cached[1]), len(cached[1]), max_bytes)
                return WebReply(url, *cached)
            if status == 200:
                return self._download(response, max_bytes)
        if status in (404, 410):
            raise NoPage("not found")
        answer = f"the site answered {status} {response.reason_phrase}"
        if status == 429 or status >= 500:
            raise TryAgain(answer, response)
        raise {401: SignInNeeded, 403: Denied}.get(status, Refused)(answer)

    def _download(self, response: httpx2.Response, max_bytes: int) -> WebReply:
        body = bytearray()
        deadline = time.monotonic() + 4 * TIMEOUT_SECONDS
        for part in response.iter_bytes():
            self._count(len(part), len(body) + len(part), max_bytes)
            body += part
            if time.monotonic() > deadline:
                raise Unavailable(f"the site took over {4 * TIMEOUT_SECONDS} seconds to send it")
        validators = {ask: value for sent, ask in _VALIDATORS.items() if (value := response.headers.get(sent))}
        headers = Headers(
            media_type=response.headers.get("content-type", "").partition(";")[0].strip().lower(),
            charset=response.charset_encoding,
            validators={ask: value for ask, value in validators.items() if value.isascii()},
        )
        self.cache.put(str(response.url), headers, bytes(body))
        return WebReply(response.url, headers, bytes(body))

    def _count(self, added: int, size: int, max_bytes: int) -> None:
        if size > max_bytes:
            raise NoPage(f"over the size limit of {max_bytes:,} bytes")
        with self._lock:
            self._bytes += added
            if self._bytes > self._max_site_bytes:
                self._stop = f"the site is over the limit of {self._max_site_bytes:,} bytes (limits.site_bytes)"
                raise StopCrawl(self._stop)

    def _pause(self, seconds: float) -> None:
        """Every thread waits: the site is asking the whole crawl to slow down."""
        with self._lock:
            if seconds > MAX_WAIT_SECONDS:
                self._stop = f"the site asks for a pause of {seconds:,.0f} seconds; try again later"
                raise StopCrawl(self._stop)
            self._next_request = max(self._next_request, time.monotonic() + seconds)

    def _wait_for_turn(self) -> None:
        while True:
            with self._lock:
                if self._stop:
                    raise StopCrawl(self._stop)
                now = time.monotonic()
                if (wait := self._next_request - now) <= 0:
                    self._next_request = now + min(self.robots.crawl_delay(USER_AGENT) or 0, MAX_WAIT_SECONDS)
                    return
            time.sleep(wait)


def refuse_sign_in_address(url: httpx2.URL) -> None:
    """For the address outside the source to which a page redirects."""
    if is_sign_in_address(url):
        raise SignInNeeded(f"it redirects to a sign-in page at {url.host}")


def authorization_for(address: str, settings: Settings) -> str | None:
    """The header that the settings give for this address's scheme, host and port."""
    for site, header in settings.site_authorization.items():
        with suppress(httpx2.InvalidURL):
            if (url := httpx2.URL(site)).scheme == (other := httpx2.URL(address)).scheme and url.netloc == other.netloc:
                return header.get_secret_value().strip()
    return None


@contextmanager
def connect(spec: SourceSpec, settings: Settings, *, anonymous: bool = False) -> Iterator[WebClient]:
    """`anonymous` is for an address that a stranger chose, which must not be read with the user's rights."""
    cache = WebCache(settings.home / "web-cache" / ids.digest(settings.namespace, spec.name, spec.origin))
    authorization = None if anonymous else authorization_for(spec.origin, settings)
    headers = {"User-Agent": USER_AGENT} | ({"Authorization": authorization} if authorization else {})
    with httpx2.Client(headers=headers, timeout=TIMEOUT_SECONDS) as http:
        yield WebClient(http, httpx2.URL(spec.origin), cache, settings.limits.site_bytes)

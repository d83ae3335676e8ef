"""Reaching the repository and the site that a package names, or giving up quickly."""

import re
import socket
import threading
import time
from concurrent.futures import Future
from functools import lru_cache
from typing import NamedTuple
from urllib.request import getproxies

import httpx2

from redisnav.addresses import AddressGuard, host_of, require_public
from redisnav.errors import InvalidInput, RedisnavError, Unavailable
from redisnav.sources.web.client import MAX_REDIRECTS, TIMEOUT_SECONDS, USER_AGENT

_TITLE = re.compile(rb"(?is)<(?:title|h1)\b[^<>]*>(.{0,500}?)</(?:title|h1)>")
_MAX_START_BYTES = 300_000
_PATIENCE_SECONDS = 2.0
_PATIENCE_AFTER_SILENCE = 0.5
_REMEMBERED_SECONDS = 60


class Landing(NamedTuple):
    """Where an address leads."""

    url: str
    title: str


class Reachability:
    """A guard that also gives up quickly on a host that does not answer, where a request would wait for long.

    Each host is tried once a minute. While the last one stayed silent, the next gets less time: the network is off.
    """

    def __init__(self, reach: AddressGuard) -> None:
        self._reach = reach
        self._patience = _PATIENCE_SECONDS
        self._attempt = lru_cache(maxsize=1000)(self._start)

    def __call__(self, address: str) -> None:
        host = host_of(address)
        attempt, deadline = self._attempt(host, int(time.monotonic() / _REMEMBERED_SECONDS))
        try:
            attempt.result(max(0, deadline - time.monotonic()))
        except TimeoutError:
            self._patience = _PATIENCE_AFTER_SILENCE
            raise Unavailable(f"{host} does not answer") from None
        self._patience = _PATIENCE_SECONDS

    def _start(self, host: str, minute: int) -> tuple[Future[None], float]:
        attempt: Future[None] = Future()

        def reach() -> None:
            try:
                attempt.set_result(self._reach(str(httpx2.URL(scheme="https", host=host))))
            except RedisnavError as error:
                attempt.set_exception(error)

        # A look-up cannot be cancelled, and must not delay the program's exit.
        threading.Thread(target=reach, daemon=True).start()
        return attempt, time.monotonic() + self._patience


def _connect_if_public(address: str) -> None:
    require_public(address)
    if "https" in getproxies():
        return
    try:
        socket.create_connection((host_of(address), 443), TIMEOUT_SECONDS).close()
    except OSError as error:
        raise Unavailable(f"{host_of(address)} cannot be reached ({error.strerror or error})") from None


require_reachable = Reachability(_connect_if_public)


def with_https(address: str) -> str:
    """Metadata often spells an address with `http` long after its site has moved to `https`."""
    return re.sub(r"^http://(?=[^/:]+(?:/|$))", "https://", address)


def after_redirects(address: str, guard: AddressGuard) -> Landing:
    """Follow an address, with each step guarded."""
    guard(address)  # before the client is made, which takes longer than being refused
    with httpx2.Client(timeout=TIMEOUT_SECONDS, headers={"User-Agent": USER_AGENT}) as http:
        for _ in range(MAX_REDIRECTS + 1):
            try:
                with http.stream("GET", address) as response:
                    if not response.next_request:
                        titles = _TITLE.findall(next(response.iter_bytes(_MAX_START_BYTES), b""))
                        return Landing(address, re.sub(r"<[^<>]*>", "", b" ".join(titles[:2]).decode(errors="replace")))
                    address = with_https(str(response.next_request.url))
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                raise Unavailable(f"the request failed ({str(error) or type(error).__name__})") from None
            guard(address)
    raise InvalidInput(f"it redirects more than {MAX_REDIRECTS} times")

"""Sending an HTTP request again when the service is busy, after the pause that it asks for."""

import math
import re
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

import httpx2
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, stop_before_delay

from redisnav.errors import Unavailable

Result = TypeVar("Result")


class TryAgain(Unavailable):
    """Raised by an attempt that may succeed later, and by `with_retries` when the last one has failed too."""

    def __init__(self, message: str, response: httpx2.Response | None = None) -> None:
        super().__init__(message)
        self.pause = retry_after(response) if response is not None else 0


def with_retries(
    attempt: Callable[[], Result],
    *,
    tries: int,
    first_pause: float,
    within: float = math.inf,
    sleep: Callable[[float], None] | None = None,
) -> Result:
    """Call `attempt` until it stops raising TryAgain, at most `tries` times.

    The pause doubles each time, and is at least what `Retry-After` asks for. It gives up rather than pause beyond
    `within` seconds.
    """

    def pause(state: RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        return max(first_pause * 2.0 ** (state.attempt_number - 1), error.pause if isinstance(error, TryAgain) else 0)

    stop = stop_after_attempt(tries) | stop_before_delay(within)
    retrying = Retrying(sleep or time.sleep, stop, pause, retry_if_exception_type(TryAgain), reraise=True)
    return retrying(attempt)


def retry_after(response: httpx2.Response) -> float:
    """The seconds that `Retry-After` asks for, as a number or as a date."""
    value = response.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    try:
        return max(0, mktime_tz(date) - time.time()) if (date := parsedate_tz(value)) else 0
    except (ValueError, OverflowError):
        return 0

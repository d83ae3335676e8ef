"""The contract of a live permission check."""

from collections.abc import Sequence
from typing import Protocol

from redisnav.records import Caller


class Checker(Protocol):
    def check(self, caller: Caller, page_ids: Sequence[str]) -> dict[str, bool]:
        """Whether `caller` may read each page, asked at the source now and in the given order.

        A page that could not be checked is left out; a RedisnavError leaves out all of them.
        """

    def close(self) -> None: ...

"""Where a long read stopped."""

from collections.abc import Sequence
from typing import NamedTuple

from redisnav.errors import Conflict, InvalidInput


class Cursor(NamedTuple):
    version: str
    chunk: int = 0
    piece: int = 0
    """Not 0 when a chunk is larger than the budget."""

    def __str__(self) -> str:
        return f"{self.version}.{self.chunk}.{self.piece}"


class Stretch(NamedTuple):
    """Text that is given whole or not at all, and where reading goes on after it."""

    text: str
    links: Sequence[str]
    after: Cursor


def parse_cursor(text: str | None, version: str, chunks: int) -> Cursor:
    if not text:
        return Cursor(version)
    given, *numbers = text.split(".")
    if len(numbers) != 2 or not all(number.isascii() and number.isdigit() for number in numbers):
        raise InvalidInput("The cursor must be the next_cursor of an earlier reply.")
    if given != version or int(numbers[0]) >= chunks:
        raise Conflict("The page has changed, or the cursor belongs to another id. Read again without a cursor.")
    return Cursor(version, *map(int, numbers))

"""A bound on how far a page grows when its markup is expanded."""

from redisnav.errors import InvalidInput

MAX_CHARACTERS = 20_000_000


class ExpansionLimit:
    """Counts the characters that expanding a page produces, and fails the page past `MAX_CHARACTERS`.

    A small file could otherwise grow without bound: a short name may stand for a long text, and nested text is copied
    once for each element around it.
    """

    def __init__(self) -> None:
        self._spent = 0

    def spend(self, text: str) -> str:
        self._spent += len(text)
        if self._spent > MAX_CHARACTERS:
            raise InvalidInput(f"its markup expands past the limit of {MAX_CHARACTERS:,} characters")
        return text

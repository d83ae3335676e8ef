"""What every tool's reply has in common, and how one is made to fit a budget."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from redisnav.errors import InvalidInput
from redisnav.models.tokens import count_tokens, fits

T = TypeVar("T")
Omittable = Annotated[T, Field(exclude_if=lambda value: not value)]
"""A field that is left out of the JSON when it is empty, to save the reader's tokens."""


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Reply(Part):
    notices: Omittable[dict[str, str]] = Field(default={}, description="What limited this reply, by a stable code.")

    def as_text(self) -> str:
        """The reply for a model or a person to read. It costs fewer tokens than the JSON."""
        return "\n\n".join([*filter(None, self.paragraphs()), *(f"Note: {text}" for text in self.notices.values())])

    def paragraphs(self) -> Iterable[str]:
        raise NotImplementedError

    def given_ids(self) -> Iterable[str]:
        """For the audit log."""
        raise NotImplementedError

    def lengths(self) -> Sequence[int]:
        """The length of each text that `shortened` can cut."""
        return ()

    def shortened(self, characters: int) -> Self:
        """With no text longer than `characters`. At 0, only what identifies each result is left."""
        return self

    def tokens(self) -> int:
        return count_tokens(self.model_dump_json())

    def within(self, max_tokens: int | None, default: int) -> Self:
        """The longest texts are cut first. Only a budget that the caller chose can be too small."""
        budget = max_tokens or default
        if fits(self.model_dump_json(), budget):
            return self
        least = self.shortened(0)
        minimum = least.tokens()
        if max_tokens and minimum > max_tokens:
            raise too_small(max_tokens, minimum)
        reply, size, characters = self, self.tokens(), max(self.lengths(), default=1)
        while size > max(budget, minimum):
            share = 0.97 * max(0, budget - minimum) / (size - minimum)
            # Always fewer than before: the marks of cuts keep a reply's lengths from falling with them.
            characters = min(characters - 1, _level(self.lengths(), int(sum(reply.lengths()) * share)))
            reply = self.shortened(characters) if characters > 0 else least
            size = reply.tokens()
        return reply


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def too_small(max_tokens: int, minimum: int) -> InvalidInput:
    return InvalidInput(f"max_tokens {max_tokens} is too small for the ids in this reply. The minimum is {minimum}.")


def _level(lengths: Sequence[int], total: int) -> int:
    """The greatest length such that texts cut to it have `total` characters at most."""
    for done, length in enumerate(sorted(lengths)):
        if (level := total // (len(lengths) - done)) < length:
            return level
        total -= length
    return max(lengths, default=0)

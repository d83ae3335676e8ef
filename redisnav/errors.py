"""The errors that redisnav raises. Each message names the cause and, where there is one, the way out."""

from pydantic import ValidationError


class RedisnavError(Exception):
    """The base of every error that redisnav raises on purpose."""

    code = "error"


class InvalidInput(RedisnavError):
    """An argument, a file or a setting cannot be used as it is."""

    code = "invalid_input"


class NotFound(RedisnavError):
    """No such page, command, tool, source or run, or none that the caller may know of."""

    code = "not_found"


class Unauthenticated(RedisnavError):
    """The caller's token is missing or does not verify."""

    code = "unauthenticated"


class Forbidden(RedisnavError):
    """The caller may know of the thing, but may not use or read it."""

    code = "forbidden"


class Conflict(RedisnavError):
    """The request contradicts what is stored, or needs a confirmation."""

    code = "conflict"


class Unavailable(RedisnavError):
    """Redis, a model or another service cannot answer now. A later try may succeed."""

    code = "unavailable"


class Busy(Unavailable):
    """The work is refused because too much of it, or the same, is already under way."""

    code = "busy"


class ModelUnavailable(Unavailable):
    """A model cannot be loaded or reached."""


class MalformedAccess(InvalidInput):
    """A page's rights cannot be read, so no copy of it may be served."""


def describe(error: ValidationError) -> str:
    """What pydantic found wrong, without the rejected values, which may be secrets."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), _cause(problem["type"], problem["msg"])]))
        for problem in error.errors()
    )


def _cause(kind: str, message: str) -> str:
    return "this name is unknown" if kind == "extra_forbidden" else message.removeprefix("Value error, ")

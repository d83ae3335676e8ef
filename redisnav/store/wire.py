"""Commands and their raw replies on one connection. A redis-py pipeline would take longer than a lookup does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import hiredis
import redis

Command = tuple[Any, ...]


@contextmanager
def borrowed_connection(server: redis.Redis) -> Iterator[redis.Connection]:
    connection = server.connection_pool.get_connection()
    try:
        yield connection
    except BaseException:
        connection.disconnect()  # replies may be left unread
        raise
    finally:
        server.connection_pool.release(connection)


def exchange(connection: redis.Connection, commands: Sequence[Command]) -> list[Any]:
    """A reply, or a ResponseError, for each command."""
    write(connection, commands)
    return read(connection, len(commands))


def write(connection: redis.Connection, commands: Sequence[Command]) -> None:
    connection.send_packed_command([b"".join(map(hiredis.pack_command, commands))])


def read(connection: redis.Connection, replies: int) -> list[Any]:
    return [_next_reply(connection) for _ in range(replies)]


def as_transaction(commands: Sequence[Command]) -> list[Command]:
    return [("MULTI",), *commands, ("EXEC",)]


def raise_first_error(replies: Sequence[Any]) -> None:
    for reply in replies:
        if isinstance(reply, Exception):
            raise reply


def _next_reply(connection: redis.Connection) -> Any:
    try:
        return connection.read_response()
    except redis.ResponseError as error:
        return error

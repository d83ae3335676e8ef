"""Connecting to Redis, and its failures in plain words."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import hiredis
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from redisnav.errors import InvalidInput, Unavailable
from redisnav.settings import Settings
from redisnav.store.embedded import DOCKER_HINT, EmbeddedServer

_MAX_CONNECTIONS = 64
# What says where the server is and who we are. The rest of an application's settings are its own business.
_COPIED = ("host", "port", "path", "db", "username", "password", "credential_provider", "connection_pool")


def connect(settings: Settings, application_client: redis.Redis | None = None) -> redis.Redis:
    """A client with a pool of its own: RESP2, as RedisVL needs, and no decoding, as vectors need."""
    if application_client is None:
        url = settings.redis_url.get_secret_value() if settings.redis_url else EmbeddedServer(settings.home).start()
        try:
            application_client = redis.Redis.from_url(url)
        except ValueError:
            raise InvalidInput("REDISNAV_REDIS_URL must look like redis://[:password@]host:port.") from None
    elif not isinstance(application_client, redis.Redis):
        raise InvalidInput("Navigator takes a synchronous redis.Redis. Otherwise set REDISNAV_REDIS_URL.")
    pool = application_client.connection_pool
    options: dict[str, Any] = {
        key: value for key, value in pool.connection_kwargs.items() if key in _COPIED or key.startswith("ssl_")
    }
    if database := int(options.get("db") or 0):
        raise InvalidInput(
            f"RediSearch works in database 0 only, and this connection selects database {database}. "
            "Connect to database 0: redisnav keeps to its own namespace there."
        )
    return redis.Redis.from_pool(
        redis.BlockingConnectionPool(
            connection_class=pool.connection_class,
            max_connections=_MAX_CONNECTIONS,
            protocol=2,
            socket_connect_timeout=5,
            socket_timeout=60,
            retry=Retry(NoBackoff(), 1, (redis.ConnectionError,)),
            **options,
        )
    )


def round_trip(client: redis.Redis, commands: Sequence[tuple[Any, ...]]) -> list[Any]:
    """A reply or a ResponseError for each command. A redis-py pipeline would take longer than a lookup does."""
    connection = client.connection_pool.get_connection()
    try:
        connection.send_packed_command([b"".join(map(hiredis.pack_command, commands))])
        return [_next_reply(connection) for _ in commands]
    except BaseException:
        connection.disconnect()  # replies may be left unread
        raise
    finally:
        client.connection_pool.release(connection)


def _next_reply(connection: redis.Connection) -> Any:
    try:
        return connection.read_response()
    except redis.ResponseError as error:
        return error


def address(client: redis.Redis) -> str:
    options = client.connection_pool.connection_kwargs
    return str(options.get("path") or f"{options.get('host', 'localhost')}:{options.get('port', 6379)}")


@contextmanager
def translated_errors(client: redis.Redis) -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise Unavailable(f"Redis at {address(client)} {_explain(error)}") from error


def _explain(error: redis.RedisError) -> str:
    # A failed pipeline quotes its command, which may hold a page's text.
    message = str(error).rpartition("caused error: ")[2]
    if isinstance(error, redis.AuthenticationError):
        return "refused the user name or password. Check REDISNAV_REDIS_URL: redis://[user]:password@host:port."
    if isinstance(error, redis.BusyLoadingError):
        return "is still loading its data. Try again in a few seconds."
    if isinstance(error, redis.ConnectionError | redis.TimeoutError):
        return (
            f"cannot be reached ({message.rstrip('.')}). Start it, or correct REDISNAV_REDIS_URL; "
            "with that unset, any redisnav command starts the embedded server."
        )
    if isinstance(error, redis.OutOfMemoryError) or "maxmemory" in message:
        return "has reached its maxmemory. Raise the limit or remove a source, then run the command again."
    if isinstance(error, redis.ReadOnlyError):
        return "is a read-only replica. Send ingests and research to the primary."
    if "unknown command" in message.lower():
        return f"has no search module. Use Redis 8 or Redis Stack. {DOCKER_HINT}"
    if "timeout" in message.lower():
        return "gave up on a query that ran past its time limit. Try again, or raise the search module's TIMEOUT."
    if "no such index" in message.lower() or "unknown index" in message.lower():
        return "has lost an index of this namespace. Run `redisnav reindex`."
    return f"answered with an error: {message}"

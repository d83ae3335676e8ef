"""Connecting to Redis."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from redisnav.config.settings import Settings
from redisnav.errors import InvalidInput, Unavailable
from redisnav.store.embedded import EmbeddedServer
from redisnav.store.redis_errors import explain

_MAX_CONNECTIONS = 64
# What says where the server is and who we are. The rest of an application's settings are its own business.
_COPIED = ("host", "port", "path", "db", "username", "password", "credential_provider", "connection_pool")


def connect(settings: Settings, application_client: redis.Redis | None = None) -> redis.Redis:
    """A client with a pool of its own: RESP2, as RedisVL needs, and no decoding, as vectors need."""
    if application_client is not None:
        if not isinstance(application_client, redis.Redis):
            raise InvalidInput("Navigator takes a synchronous redis.Redis. Otherwise set REDISNAV_REDIS_URL.")
        pool = application_client.connection_pool
    elif settings.redis_url:
        pool = redis.ConnectionPool(**url_options(settings.redis_url.get_secret_value()))
    else:
        return _embedded_client(EmbeddedServer(settings.home))
    options: dict[str, Any] = {
        key: value for key, value in pool.connection_kwargs.items() if key in _COPIED or key.startswith("ssl_")
    }
    if database := int(options.get("db") or 0):
        raise InvalidInput(
            f"RediSearch works in database 0 only, and this connection selects database {database}. "
            "Connect to database 0: redisnav keeps to its own namespace there."
        )
    return _pooled_client(pool.connection_class, options)


def url_options(url: str) -> dict[str, Any]:
    try:
        return dict(parse_url(url))
    except ValueError:
        raise InvalidInput("REDISNAV_REDIS_URL must look like redis://[:password@]host:port.") from None


def _embedded_client(server: EmbeddedServer) -> redis.Redis:
    """Each connection asks where the server is, which starts it if it has gone. So a long-lived program outlives it."""

    class EmbeddedConnection(redis.Connection):
        def connect_check_health(self, check_health: bool = True, retry_socket_connect: bool = True) -> None:
            if not self.is_connected:
                where = url_options(server.start())
                self.port, self.password = where["port"], where["password"]
                client.connection_pool.connection_kwargs.update(where)
            super().connect_check_health(check_health, retry_socket_connect)

    client = _pooled_client(EmbeddedConnection, url_options(server.start()))
    return client


def _pooled_client(connection_class: type[Any], options: dict[str, Any]) -> redis.Redis:
    return redis.Redis.from_pool(
        redis.BlockingConnectionPool(
            connection_class=connection_class,
            max_connections=_MAX_CONNECTIONS,
            protocol=2,
            socket_connect_timeout=5,
            socket_timeout=60,
            retry=Retry(NoBackoff(), 1, (redis.ConnectionError,)),
            **options,
        )
    )


def address(client: redis.Redis) -> str:
    options = client.connection_pool.connection_kwargs
    return str(options.get("path") or f"{options.get('host', 'localhost')}:{options.get('port', 6379)}")


@contextmanager
def translated_errors(client: redis.Redis) -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise Unavailable(f"Redis at {address(client)} {explain(error)}") from error

"""Connecting to Redis."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode, RedisCluster
from redis.connection import parse_url
from redis.exceptions import RedisClusterException
from redis.retry import Retry

from redisnav.config.settings import Settings
from redisnav.errors import InvalidInput, Unavailable
from redisnav.store import wire
from redisnav.store.cluster import Cluster
from redisnav.store.embedded import EmbeddedServer
from redisnav.store.index_info import pairs
from redisnav.store.redis_errors import ShardMissing, explain

ApplicationClient = redis.Redis | RedisCluster

OLDEST_COORDINATOR = 80000  # version 8.0.0 of the search module
SHARD_SECONDS = 10.0  # a coordinator waits without end for a shard that hangs
_CONNECT_SECONDS = 5
_MAX_CONNECTIONS = 64
# What says where the server is and who we are. The rest of an application's settings are its own business.
_COPIED = ("host", "port", "path", "db", "username", "password", "credential_provider", "connection_pool")


def connect(settings: Settings, application_client: ApplicationClient | None = None) -> redis.Redis:
    """A client with a pool of its own: RESP2, as RedisVL needs, and no decoding, as vectors need.

    A server that says it is a node of a cluster gets a client for the whole cluster.
    """
    if isinstance(application_client, RedisCluster):
        return _applications_cluster(application_client)
    if application_client is not None:
        if not isinstance(application_client, redis.Redis):
            raise InvalidInput(
                "Navigator takes a synchronous redis.Redis or RedisCluster. Otherwise set REDISNAV_REDIS_URL."
            )
        pool = application_client.connection_pool
    elif settings.redis_url:
        pool = redis.ConnectionPool(**url_options(settings.redis_url.get_secret_value()))
    else:
        return _embedded_client(EmbeddedServer(settings.home))
    client = _pooled_client(pool.connection_class, _copied_options(pool))
    if _greeting(client).get("mode") != b"cluster":
        return client
    where = pool.connection_kwargs
    if "path" in where:
        raise InvalidInput("This Redis is a node of a cluster. Connect to its host and port, not to its socket.")
    return _cluster(client, [ClusterNode(where.get("host", "localhost"), where.get("port", 6379))])


def _copied_options(pool: redis.ConnectionPool) -> dict[str, Any]:
    options = {key: value for key, value in pool.connection_kwargs.items() if key in _COPIED or key.startswith("ssl_")}
    if database := int(options.get("db") or 0):
        raise InvalidInput(
            f"RediSearch works in database 0 only, and this connection selects database {database}. "
            "Connect to database 0: redisnav keeps to its own namespace there."
        )
    return options


def _greeting(server: redis.Redis) -> dict[str, Any]:
    """What HELLO says, which needs no right. Empty from a managed server that refuses it."""
    with translated_errors(server), wire.borrowed_connection(server) as connection:
        (reply,) = wire.exchange(connection, [("HELLO",)])
    return pairs(reply) if isinstance(reply, list) else {}


def _require_coordinator(node: redis.Redis) -> None:
    """An older search module would answer from one shard's records alone."""
    modules = map(pairs, _greeting(node).get("modules", []))
    if not any(module["name"] == b"search" and module["ver"] >= OLDEST_COORDINATOR for module in modules):
        raise Unavailable(f"Redis at {address(node)} is a cluster, and cannot search across shards. Use Redis 8.")


def _applications_cluster(theirs: RedisCluster) -> Cluster:
    nodes = theirs.get_nodes()
    pool = theirs.get_redis_connection(nodes[0]).connection_pool
    first_contact = _pooled_client(pool.connection_class, _copied_options(pool))
    known_nodes = [ClusterNode(node.host, node.port) for node in nodes]
    return _cluster(first_contact, known_nodes, theirs.nodes_manager.address_remap)


def _cluster(first_contact: redis.Redis, known_nodes: list[ClusterNode], address_remap: Any = None) -> Cluster:
    pool = first_contact.connection_pool
    identity = {key: value for key, value in _copied_options(pool).items() if key not in ("host", "port", "db")}
    with translated_errors(first_contact):
        try:
            nodes = RedisCluster(
                startup_nodes=known_nodes,
                address_remap=address_remap,
                connection_class=pool.connection_class,
                connection_pool_class=redis.BlockingConnectionPool,
                max_connections=_MAX_CONNECTIONS,
                protocol=2,
                socket_connect_timeout=_CONNECT_SECONDS,
                socket_timeout=SHARD_SECONDS,
                **identity,
            )
        except RedisClusterException as error:
            raise _underlying(error) from None
    _require_coordinator(nodes.get_redis_connection(nodes.get_default_node()))
    return Cluster(nodes, first_contact)


def _underlying(error: RedisClusterException) -> redis.RedisError:
    """redis-py words a refused user as a server that is no cluster."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, redis.RedisError):
            return cause
        cause = cause.__cause__ or cause.__context__
    return ShardMissing(str(error))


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
            socket_connect_timeout=_CONNECT_SECONDS,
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

"""Waiting until a shard's replicas have a write. Otherwise a failover could undo it, and reopen a closed page."""

import time
from typing import Any

import redis

from redisnav.store import wire
from redisnav.store.redis_errors import ReplicaBehind, ShardMissing

WAIT_SECONDS = 25.0  # longer than a cluster takes, by default, to give up on a replica
_TRY_MILLISECONDS = 500


def await_replicas(primary: redis.Connection) -> None:
    """Return once each replica that could take over has all that this connection wrote."""
    deadline = time.monotonic() + WAIT_SECONDS
    while replicas := _live_replicas(primary):
        if _ask(primary, "WAIT", replicas, _TRY_MILLISECONDS) >= replicas:
            return
        if time.monotonic() > deadline:
            raise ReplicaBehind(f"{primary.host}:{primary.port}")


def _live_replicas(primary: redis.Connection) -> int:
    """The cluster's own count, since a cached one could lack a replica that has just joined."""
    nodes = [line.split() for line in _ask(primary, "CLUSTER", "NODES").decode().splitlines()]
    own_id, own_flags = next((node_id, flags) for node_id, _, flags, *_ in nodes if "myself" in flags)
    if "master" not in own_flags:
        raise ShardMissing("a failover is under way")
    return sum(follows == own_id and "fail" not in flags.split(",") for _, _, flags, follows, *_ in nodes)


def _ask(connection: redis.Connection, *command: str | int) -> Any:
    replies = wire.exchange(connection, [command])
    wire.raise_first_error(replies)
    return replies[0]

"""Asking a cluster's coordinator, and making sure that every shard took part.

The coordinator leaves out a shard that it cannot reach, and reports no error. FT.PROFILE lists the shards that
answered, but slows a real query down. So a profiled query that finds nothing goes before the commands and after them,
in the same round trip.
"""

from collections.abc import Sequence
from typing import Any

import redis

from redisnav.store import wire
from redisnav.store.index_info import pairs
from redisnav.store.redis_errors import ShardMissing
from redisnav.store.wire import Command

_INDEX_POSITION = {"FT.SEARCH": 1, "FT.INFO": 1, "FT.ALIASUPDATE": 2}
_NO_MEMORY = "failed to execute the query due to insufficient memory"


def ask_every_shard(coordinator: redis.Connection, commands: Sequence[Command]) -> list[Any]:
    """A whole reply, or a ResponseError, for each command."""
    indexes = [command[_INDEX_POSITION[command[0]]] for command in commands if command[0] in _INDEX_POSITION]
    if not indexes:
        return wire.exchange(coordinator, commands)
    state = ("CLUSTER", "INFO")
    roll_call = ("FT.PROFILE", indexes[0], "SEARCH", "LIMITED", "QUERY", "redisnavrollcall", "LIMIT", 0, 0)
    sent = [state, roll_call, *commands, roll_call, state]
    state_before, call_before, *replies, call_after, state_after = wire.exchange(coordinator, sent)
    for reply in (state_before, call_before, call_after, state_after):
        if isinstance(reply, Exception):
            return [reply] * len(commands)
    before, after = _fields(state_before), _fields(state_after)
    if before["cluster_state"] != "ok" or after["cluster_state"] != "ok":
        raise ShardMissing("the cluster says that it is down")
    if before["cluster_current_epoch"] != after["cluster_current_epoch"]:
        raise ShardMissing("a failover is under way")
    for profile in (call_before, call_after):
        _require_shards(profile, int(after["cluster_size"]))
    return replies


def _require_shards(reply: list[Any], shards: int) -> None:
    if _NO_MEMORY in repr(reply):
        raise redis.ResponseError(f"A shard {_NO_MEMORY}")
    _results, profile = reply
    answered = sum(not isinstance(shard, Exception) for shard in pairs(profile)["Shards"])
    if answered != shards:
        raise ShardMissing(f"{answered} of {shards} shards answered")


def _fields(info: bytes) -> dict[str, str]:
    return dict(line.split(":", 1) for line in info.decode().splitlines() if ":" in line)

"""A Redis Cluster that the rest of the store can use as one server.

redis-py's cluster client knows the shards, and which of them has a key. Its pipelines are not used, because a write
must be followed by WAIT, and a search by its roll call, on the same connection. The search itself is distributed by
Redis's coordinator.
"""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import redis
from redis.client import Pipeline
from redis.cluster import RedisCluster
from redis.commands.cluster import READ_COMMANDS
from redis.exceptions import (
    AskError,
    ClusterDownError,
    RedisClusterException,
    SlotNotCoveredError,
    TryAgainError,
)

from redisnav.store import wire
from redisnav.store.redis_errors import ShardMissing
from redisnav.store.replicas import await_replicas
from redisnav.store.roll_call import ask_every_shard
from redisnav.store.wire import Command

T = TypeVar("T")
Step = Sequence[Command]
"""What one shard runs as a whole: a command, or a transaction."""

RETRY_SECONDS = 3.0
_REDIRECTIONS = (AskError, TryAgainError, ClusterDownError)  # MOVED is a kind of AskError


class Cluster(redis.Redis):
    def __init__(self, nodes: RedisCluster, first_contact: redis.Redis) -> None:
        super().__init__(connection_pool=first_contact.connection_pool)
        self._nodes = nodes

    def close(self) -> None:
        self._nodes.close()
        self.connection_pool.disconnect()

    def shards(self) -> list[redis.Redis]:
        """A client for each primary, as they are now."""
        self._learn_the_shards()
        return [self._nodes.get_redis_connection(node) for node in self._nodes.get_primaries()]

    def execute_command(self, *command: Any, **options: Any) -> Any:
        if command[0] == "SCRIPT LOAD":
            return [shard.execute_command(*command, **options) for shard in self.shards()][-1]
        pipeline = self.pipeline(transaction=False)
        pipeline.execute_command(*command, **options)
        return pipeline.execute()[0]

    def pipeline(self, transaction: bool = True, shard_hint: object = None) -> Pipeline:
        return _ShardedPipeline(self, transaction)

    def scan_iter(self, *arguments: Any, **options: Any) -> Iterator[Any]:
        for shard in self.shards():
            yield from shard.scan_iter(*arguments, **options)

    def exchange(self, commands: Sequence[Command]) -> list[Any]:
        """A reply, or a ResponseError, for each command. The search module's commands run before all others."""
        searching = [command for command in commands if _is_search(command)]
        keyed = [[command] for command in commands if not _is_search(command)]
        found = iter(self._retrying(lambda: self._coordinate(searching)) if searching else ())
        read = (reply for (reply,) in self.send(keyed))
        return [next(found if _is_search(command) else read) for command in commands]

    def send(self, steps: Sequence[Step]) -> list[list[Any]]:
        """The replies to each step, from the shard that has its keys. The shards work at the same time."""
        slots = [self._slot(step) for step in steps]
        return self._retrying(lambda: self._send_once(steps, slots))

    def _coordinate(self, commands: Sequence[Command]) -> list[Any]:
        coordinator = self._nodes.get_redis_connection(random.choice(self._nodes.get_primaries()))
        with wire.borrowed_connection(coordinator) as connection:
            replies = ask_every_shard(connection, commands)
        _raise_redirection(replies)
        return replies

    def _send_once(self, steps: Sequence[Step], slots: Sequence[int]) -> list[list[Any]]:
        places_by_shard = defaultdict(list)
        for place, slot in enumerate(slots):
            places_by_shard[self._nodes.nodes_manager.get_node_from_slot(slot)].append(place)
        replies: list[list[Any]] = [[] for _ in steps]
        with ExitStack() as stack:
            connections = {}
            # Always in one order, so that threads cannot wait for each other's connections.
            for shard in sorted(places_by_shard, key=lambda shard: shard.name):
                server = self._nodes.get_redis_connection(shard)
                connections[shard] = stack.enter_context(wire.borrowed_connection(server))
                wire.write(
                    connections[shard], [command for place in places_by_shard[shard] for command in steps[place]]
                )
            for shard, places in places_by_shard.items():
                for place in places:
                    replies[place] = wire.read(connections[shard], len(steps[place]))
                    _raise_redirection(replies[place])
            for shard, places in places_by_shard.items():
                if any(command[0] not in READ_COMMANDS for place in places for command in steps[place]):
                    await_replicas(connections[shard])
        return replies

    def _slot(self, step: Step) -> int:
        slots = {self._nodes.determine_slot(*command) for command in step if command[0] not in ("MULTI", "EXEC")}
        slot = slots.pop()
        if slots or slot is None:
            raise ValueError("The keys of one transaction must share a hash tag.")
        return slot

    def _retrying(self, attempt: Callable[[], T]) -> T:
        """Try again while keys or shards move. All of an attempt is sent again, which keeps the order of its writes."""
        deadline = time.monotonic() + RETRY_SECONDS
        while True:
            try:
                return attempt()
            except redis.AuthenticationError:
                raise
            except (
                redis.ConnectionError,
                redis.TimeoutError,
                ShardMissing,
                SlotNotCoveredError,
                *_REDIRECTIONS,
            ) as error:
                is_last = time.monotonic() > deadline
                with suppress(ShardMissing):
                    self._learn_the_shards()
                if is_last:
                    raise ShardMissing(str(error)) from error
            time.sleep(0.1)

    def _learn_the_shards(self) -> None:
        try:
            self._nodes.nodes_manager.initialize(disconnect_startup_nodes_pools=False)
        except RedisClusterException as error:
            raise ShardMissing(str(error.__cause__ or error)) from error


class _ShardedPipeline(Pipeline):
    """It queues commands as redis-py's does, and gives their replies in the same form."""

    def __init__(self, cluster: Cluster, transaction: bool) -> None:
        super().__init__(cluster.connection_pool, cluster.response_callbacks, transaction, None)
        self._cluster = cluster
        self._is_transaction = transaction

    def execute(self, raise_on_error: bool = True) -> list[Any]:
        queued, self.command_stack = self.command_stack, []
        commands = [command for command, _options in queued]
        if self._is_transaction and commands:
            (received,) = self._cluster.send([wire.as_transaction(commands)])
            wire.raise_first_error(received)
            replies = received[-1]
        else:
            replies = self._cluster.exchange(commands)
        if raise_on_error:
            wire.raise_first_error(replies)
        return [
            self._parsed(reply, command[0], options) for reply, (command, options) in zip(replies, queued, strict=True)
        ]

    def _parsed(self, reply: Any, name: str, options: dict[str, Any]) -> Any:
        if isinstance(reply, Exception) or name not in self.response_callbacks:
            return reply
        options.pop("keys", None)
        return self.response_callbacks[name](reply, **options)


def _is_search(command: Command) -> bool:
    return bool(command[0].startswith("FT."))


def _raise_redirection(replies: Sequence[Any]) -> None:
    wire.raise_first_error([reply for reply in replies if isinstance(reply, _REDIRECTIONS)])

"""Many transactions in one round trip. On a cluster, each may hold the keys of one page only."""

from itertools import chain

import redis
from redis.client import Pipeline

from redisnav.store import wire
from redisnav.store.cluster import Cluster


class Transactions:
    def __init__(self, client: redis.Redis) -> None:
        self._client = client
        self._begun: list[Pipeline] = []

    def begin(self) -> Pipeline:
        """A transaction in which to queue commands. `send` runs it."""
        self._begun.append(self._client.pipeline(transaction=True))
        return self._begun[-1]

    def send(self) -> None:
        """Raises the first error, once all have been tried."""
        queues = [[command for command, _options in begun.command_stack] for begun in self._begun]
        steps = [wire.as_transaction(commands) for commands in queues if commands]
        self._begun.clear()
        if not steps:
            return
        if isinstance(self._client, Cluster):
            replies = list(chain.from_iterable(self._client.send(steps)))
        else:
            with wire.borrowed_connection(self._client) as connection:
                replies = wire.exchange(connection, list(chain.from_iterable(steps)))
        for reply in replies:
            wire.raise_first_error(reply if isinstance(reply, list) else [reply])

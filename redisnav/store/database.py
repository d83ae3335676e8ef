"""One namespace of one Redis."""

import copy
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import redis
from redis.client import Pipeline

from redisnav.config.settings import Settings
from redisnav.errors import Busy
from redisnav.store import wire
from redisnav.store.catalog import FORMAT, Catalog, SourceRecord
from redisnav.store.cluster import Cluster
from redisnav.store.connection import ApplicationClient, connect, translated_errors
from redisnav.store.keys import Keys
from redisnav.store.reads import Changed, Reads
from redisnav.store.transactions import Transactions

T = TypeVar("T")
_READ_ATTEMPTS = 8


class Database:
    def __init__(
        self,
        settings: Settings,
        application_client: ApplicationClient | None = None,
        migrate: Callable[["Database"], None] | None = None,
    ) -> None:
        self._migrate = migrate
        self.keys = Keys(settings.namespace)
        self.uses_application_client = application_client is not None
        self._connect = partial(connect, settings, application_client)
        self._connecting = threading.Lock()
        self._client: redis.Redis | None = None
        self._cached = Catalog()

    @property
    def client(self) -> redis.Redis:
        """Made on first use, which may start the embedded server."""
        with self._connecting:
            self._client = self._client or self._connect()
            return self._client

    def close(self) -> None:
        if self._client:
            self._client.close()

    def call(self, *command: Any) -> Any:
        with translated_errors(self.client):
            return self.client.execute_command(*command)

    def call_all(self, commands: Sequence[wire.Command]) -> list[Any]:
        """The raw replies, from one round trip. It takes a fraction of a pipeline's time for each command."""
        if not commands:
            return []
        with translated_errors(self.client):
            if isinstance(self.client, Cluster):
                replies = self.client.exchange(commands)
            else:
                with wire.borrowed_connection(self.client) as connection:
                    replies = wire.exchange(connection, commands)
            wire.raise_first_error(replies)
        return replies

    @contextmanager
    def pipeline(self, *, transaction: bool = False) -> Iterator[Pipeline]:
        """Whatever is still queued is sent when the block ends."""
        with translated_errors(self.client), self.client.pipeline(transaction=transaction) as pipeline:
            yield pipeline
            pipeline.execute()

    @contextmanager
    def transactions(self) -> Iterator[Transactions]:
        """Those that were begun are sent together when the block ends."""
        batch = Transactions(self.client)
        yield batch
        with translated_errors(self.client):
            batch.send()

    def shards(self) -> list[redis.Redis]:
        """The servers that hold the keys, for what each must be asked itself, such as its settings."""
        with translated_errors(self.client):
            return self.client.shards() if isinstance(self.client, Cluster) else [self.client]

    def text_hash(self, key: str) -> dict[str, str]:
        return {name.decode(): value.decode() for name, value in self.call("HGETALL", key).items()}

    def catalog(self) -> Catalog:
        """The catalog as it is now. Data in an older format is migrated first."""
        catalog = Catalog.parse(self.text_hash(self.keys.catalog), f"The namespace {self.keys.namespace}")
        if catalog.format < FORMAT and self._migrate:
            as_stored = copy.copy(self)
            as_stored._migrate = None
            self._migrate(as_stored)
            catalog = as_stored.catalog()
        if not catalog.revision:
            self.call("FT._LIST")  # an empty server may be one that cannot search
        self._cached = catalog
        return catalog

    def change_catalog(self, fields: Mapping[str, str], *, without: Sequence[str] = ()) -> Catalog:
        with self.pipeline(transaction=True) as transaction:
            set_fields(transaction, self.keys.catalog, {**fields, "revision": secrets.token_hex(8)})
            for name in without:
                transaction.hdel(self.keys.catalog, name)
        return self.catalog()

    def record_source(self, source: SourceRecord) -> Catalog:
        return self.change_catalog({f"source:{source.spec.name}": source.model_dump_json(exclude_defaults=True)})

    def reads(self, catalog: Catalog) -> Reads:
        return Reads(self.client, self.keys, catalog)

    def confirm(self, catalog: Catalog) -> None:
        """Before an error is raised on the word of a cached catalog: raises Changed if that is out of date."""
        if self.catalog().revision != catalog.revision:
            raise Changed

    def consistently(self, read: Callable[[Catalog], T]) -> T:
        """Run `read` on the cached catalog, which costs no round trip, and again if anything changed under it."""
        catalog = self._cached if self._cached.revision else self.catalog()
        for _ in range(_READ_ATTEMPTS):
            try:
                return read(catalog)
            except Changed:
                catalog = self.catalog()
        raise Busy("The index kept changing during this read. Try again; if it persists, run `redisnav check`.")


def set_fields(pipeline: Pipeline, key: str, fields: Mapping[str, str | bytes]) -> None:
    pipeline.execute_command("HSET", key, *chain.from_iterable(fields.items()))

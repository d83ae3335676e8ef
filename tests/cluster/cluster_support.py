"""A real Redis Cluster on loopback."""

import os
import signal
from contextlib import contextmanager

from redisnav import Navigator, Settings
from standins.serving import free_port, wait_until
from support import RedisProcess

SLOTS = 16384
_CLUSTER_SETTINGS = """
cluster-enabled yes
cluster-port {bus_port}
cluster-node-timeout 4000
enable-debug-command local
masterauth test-password
repl-diskless-sync-delay 0
repl-ping-replica-period 1
"""


class ClusterProcesses:
    def __init__(self, embedded, folder):
        self.primaries, self.replicas = [], []
        self._embedded, self._folder, self._nodes = embedded, folder, []

    @property
    def url(self):
        return self.primaries[0].url

    def navigator(self, **settings):
        return Navigator(settings=Settings(redis_url=self.url, **settings))

    def start(self, shards, replicas):
        self.primaries = [self._new_node() for _ in range(shards)]
        for place, node in enumerate(self.primaries):
            ask(node, "CLUSTER ADDSLOTSRANGE", SLOTS * place // shards, SLOTS * (place + 1) // shards - 1)
            ask(node, "CLUSTER SET-CONFIG-EPOCH", place + 1)
        self.replicas = [self._new_node() for _ in range(shards * replicas)]
        for place, node in enumerate(self._nodes):
            for other in self._nodes[:place]:
                ask(node, "CLUSTER MEET 127.0.0.1", other.port, other.bus_port)
        self.wait_until_whole()
        for replica, primary in zip(self.replicas, self.primaries, strict=False):
            ask(replica, "CLUSTER REPLICATE", ask(primary, "CLUSTER MYID"))
        for replica in self.replicas:
            wait_until(lambda replica=replica: replica.client.info("replication")["master_link_status"] == "up")
        for node in self._nodes:
            wait_until(lambda node=node: all(len(listed) == 3 + replicas for listed in ask(node, "CLUSTER SLOTS")))

    def stop(self):
        for node in self._nodes:
            node.__exit__()

    def wait_until_whole(self):
        def is_whole(node):
            nodes = ask(node, "CLUSTER NODES")
            knows_all = nodes.count(b" connected") == len(self._nodes) and b"handshake" not in nodes
            return knows_all and b"cluster_state:ok" in ask(node, "CLUSTER INFO")

        wait_until(lambda: all(map(is_whole, self._nodes)))

    def primary_of(self, key):
        slot = ask(self.primaries[0], "CLUSTER KEYSLOT", key)
        shards = len(self.primaries)
        return next(node for place, node in enumerate(self.primaries) if slot < SLOTS * (place + 1) // shards)

    def move_slot_of(self, key, target):
        """Move one slot with its keys, as resharding does."""
        source, slot = self.primary_of(key), ask(target, "CLUSTER KEYSLOT", key)
        source_id, target_id = ask(source, "CLUSTER MYID"), ask(target, "CLUSTER MYID")
        ask(target, "CLUSTER SETSLOT", slot, "IMPORTING", source_id)
        ask(source, "CLUSTER SETSLOT", slot, "MIGRATING", target_id)
        keys = ask(source, "CLUSTER GETKEYSINSLOT", slot, 1000)
        ask(source, "MIGRATE 127.0.0.1", target.port, "", 0, 5000, "AUTH", "test-password", "KEYS", *keys)
        for node in (target, source):
            ask(node, "CLUSTER SETSLOT", slot, "NODE", target_id)

    def _new_node(self):
        bus_port = free_port()
        folder = self._folder / f"node-{len(self._nodes)}"
        node = RedisProcess(self._embedded, folder, _CLUSTER_SETTINGS.format(bus_port=bus_port))
        node.bus_port = bus_port
        node.start()
        self._nodes.append(node)
        return node


def ask(node, words, *arguments):
    """The raw reply, which redis-py does not parse when a subcommand is an argument of its own."""
    name, *rest = words.split()
    return node.client.execute_command(name, *rest, *arguments)


def has_coordinator(node):
    return any(module[b"name"] == b"search" and module[b"ver"] >= 80000 for module in node.client.module_list())


@contextmanager
def paused(node):
    process_id = node.client.info("server")["process_id"]
    os.kill(process_id, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(process_id, signal.SIGCONT)

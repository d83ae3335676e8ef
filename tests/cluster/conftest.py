import pytest
from cluster_support import ClusterProcesses

from redisnav.store import cluster, locks
from redisnav.store.embedded import EmbeddedServer


@pytest.fixture
def start_cluster(may_own_a_server, home, tmp_path, monkeypatch):
    """Makes a cluster of the embedded server's build, which the test may break."""
    monkeypatch.setattr(locks, "LOCK_SECONDS", 4)
    monkeypatch.setattr(cluster, "RETRY_SECONDS", 1)
    made = []

    def start(shards, replicas=0):
        made.append(ClusterProcesses(EmbeddedServer(home), tmp_path))
        made[-1].start(shards, replicas)
        return made[-1]

    yield start
    for processes in made:
        processes.stop()
